"""Fitting `stack`, in four steps. Each learns from what earlier ones give nodes that they left out.

1. Experts: ridge regressions on views of the graph, and the shares of the neighbours' labels.
2. A pool of the experts guesses every node.
3. The guesses are passed along the edges, and a second pool takes in what arrives,
   and trees on a node's own features.
4. Extra trees decide node by node how far to trust that pool.
"""

from collections.abc import Callable, Collection
from functools import cached_property

import numpy as np

from bench.data.targets import Target
from bench.stack.evidence import Labels, label_shares, node_columns, second_round
from bench.stack.features import MOST_COLUMNS
from bench.stack.folds import folds_of
from bench.stack.forest import Forest
from bench.stack.graph import Graph
from bench.stack.linear import LinearModel
from bench.stack.model import Model, tree_table
from bench.stack.outputs import OUTPUTS
from bench.stack.plan import plan_for, sources_of
from bench.stack.pool import fitted_pool
from bench.stack.ridge import Solution, TrainingView, factors_of, solutions
from bench.stack.trees import final_trees, own_trees

TREES = 90

# Is told what share of the work is done.
Progress = Callable[[float], None]


class Fitting:
    """The fits on one set of training labels. Those with different sources share their experts.

    `labels` has a row of outputs for each of the `train` nodes, and `kind` is their target's.
    """

    def __init__(
        self, graph: Graph, train: np.ndarray, labels: np.ndarray, kind: str, seed: int = 0
    ) -> None:
        self._whole, self._train, self._places = graph, train, None
        if graph.times is not None:  # so that no statistic can read a later node
            self._places = np.flatnonzero(graph.times <= graph.times[train].max())
            graph, train = graph.among(self._places), self._places.searchsorted(train)
        self.graph, self.kind, self.seed, self.outputs = graph, kind, seed, OUTPUTS[kind]
        self._given = labels = labels.astype(np.float32)
        self._log_scale = self.outputs.log_scale(labels)
        self.labels = self._log_scale.forward(labels) if self._log_scale else labels
        self.basis = self.outputs.basis(labels.shape[1])
        self.folds = folds_of(train, self.outputs.order(labels), labels.shape[1], graph.times, seed)
        self.feature_maps = graph.feature_maps()
        self.features, self.columns = graph.encoded(self.feature_maps)
        self.sources = sources_of(graph)
        self._views: dict[str, TrainingView] = {}
        self._solutions: dict[tuple[str, ...], list[Solution]] = {}

    @classmethod
    def of(cls, graph: Graph, target: Target, train: np.ndarray) -> "Fitting":
        known = target.for_training(train)
        return cls(
            graph, train, known.as_outputs(known.in_model_units(known.truth[train])), known.kind
        )

    def predict(self, model: Model, nodes: np.ndarray, graph: Graph | None = None) -> np.ndarray:
        """`graph` has the same nodes as the fitted one, which is the default."""
        return model.predict(graph or self._whole, self._train, self._given, nodes)

    def one_view(self, view: str, nodes: np.ndarray) -> np.ndarray:
        """Returns the outputs of one view of the features, with no other expert and no trees."""
        labels = self.labels[self.folds.held]
        pool, held = fitted_pool(
            self.expert((view,)), [], self._views, labels, self.folds, self.outputs
        )
        features = self._whole.encoded(self.feature_maps).matrix
        scores = pool.final(self.folds).scores(self._whole, features, [], self.basis)
        outputs = self.outputs.outputs_of(scores[nodes, 0])
        return (
            self._log_scale.calibrated(held, labels).back(outputs) if self._log_scale else outputs
        )

    def expert(self, views: tuple[str, ...]) -> list[Solution]:
        """Returns the ridge regressions on the sum of these views: a cautious and a bold one."""
        for name in views:
            if name not in self._views:
                factors = factors_of(name, self.graph, self.features)
                self._views[name] = TrainingView(factors, self.folds)
        if views not in self._solutions:
            chosen = {name: self._views[name] for name in views}
            targets = self.labels @ self.basis.T
            self._solutions[views] = list(solutions(chosen, targets, self.folds))
        return self._solutions[views]

    def model(self, sources: Collection[str] | None = None, trees: int = TREES) -> Model:
        """The default is every source. With none, the model is the blind twin."""
        return self.model_and_held_out(sources, trees)[0]

    def model_and_held_out(
        self,
        sources: Collection[str] | None = None,
        trees: int = TREES,
        progress: Progress = lambda share: None,
    ) -> tuple[Model, np.ndarray, np.ndarray]:
        """Also returns training nodes, and what the pool of experts that left each out gives it."""
        graph, folds, outputs = self.graph, self.folds, self.outputs
        plan = plan_for(graph, self.sources if sources is None else sources)
        held_labels, steps = self.labels[folds.held], len(plan.experts) + 3
        prior = self.labels.mean(axis=0)
        known = Labels.of(graph.num_nodes, folds.nodes, self.labels, folds.learns, prior)

        ridges: list[Solution] = []
        for done, views in enumerate(plan.experts):
            progress(done / steps)
            ridges += self.expert(views)
        shares = label_shares(graph, plan, known)
        members, shares = [*map(outputs.scores_of, shares)], [*map(folds.held_rows, shares)]
        own_model = own_forest = None
        if self._has_few_features:
            own = self.features[folds.nodes]
            own_model = LinearModel.fit(own, self.labels, folds.learns, outputs)
            members.append(outputs.bounded(own_model.scores(self.features)))

        progress(1 - 3 / steps)
        held = [folds.held_rows(member) for member in members]
        first_pool, _ = fitted_pool(ridges, held, self._views, held_labels, folds, outputs)
        scores = first_pool.scores(graph, self.features, members, self.basis)
        del members

        progress(1 - 2 / steps)
        second = second_round(
            graph, plan, known, scores, shares, self.columns, outputs, folds.held_rows
        )
        del scores, shares, known
        others = folds.held_in[:, None] != np.arange(len(folds.final))
        second_model = LinearModel.fit(second.table, held_labels, others, outputs)
        linear = second_model.scores(second.table)[np.arange(len(folds.held)), folds.held_in]
        held += [*second.members, outputs.bounded(linear)]
        # Not in the first pool: a neighbour's trees have seen the label of a held node.
        if self._has_few_features:
            own_forest, own_scores = self._own_trees
            held.append(own_scores)
        second_pool, scores = fitted_pool(ridges, held, self._views, held_labels, folds, outputs)

        progress(1 - 1 / steps)
        pooled = outputs.outputs_of(scores)
        fixed = node_columns(graph, plan, self.columns, folds.nodes[folds.held])
        table = tree_table(pooled, second.tree_columns, fixed)
        forest, share = final_trees(table, held_labels, pooled, folds, outputs, trees, self.seed)

        log_scale = self._log_scale and self._log_scale.calibrated(pooled, held_labels)
        model = Model(
            self.kind,
            plan,
            prior,
            self.feature_maps,
            own_model and own_model.final(folds),
            own_forest,
            first_pool.final(folds),
            second_model.final(folds),
            second_pool.final(folds),
            forest,
            share,
            log_scale,
        )
        if self._places is not None:
            model = model.moved(self._places, self._whole.num_nodes)
        return model, self._train[folds.held], log_scale.back(pooled) if log_scale else pooled

    @property
    def _has_few_features(self) -> bool:
        is_dense = isinstance(self.features, np.ndarray)
        return is_dense and 0 < self.features.shape[1] <= 2 * MOST_COLUMNS

    @cached_property
    def _own_trees(self) -> tuple[Forest, np.ndarray]:
        features = self.features[self.folds.nodes]
        return own_trees(features, self.labels, self.folds, self.outputs, self.seed)
