"""A fitted `stack`. It holds only arrays and plain values, and predicts on any later graph."""

from dataclasses import dataclass, replace

import numpy as np

from bench.stack.evidence import Labels, distinct_columns, label_shares, node_columns, second_round
from bench.stack.features import FeatureMaps
from bench.stack.forest import Forest
from bench.stack.graph import Graph
from bench.stack.linear import LinearModel
from bench.stack.log_scale import LogScale
from bench.stack.outputs import OUTPUTS
from bench.stack.plan import IDENTITY_VIEWS, Plan
from bench.stack.pool import Pool


@dataclass(frozen=True)
class Model:
    # The target's `kind`.
    kind: str
    plan: Plan
    prior: np.ndarray
    feature_maps: FeatureMaps | None
    # On a node's own features, where those are few.
    own_model: LinearModel | None
    own_forest: Forest | None
    first_pool: Pool
    second_model: LinearModel
    second_pool: Pool
    forest: Forest
    # The trees' part in the answer. The second pool has the rest.
    trees_share: float
    log_scale: LogScale | None

    def predict(
        self, graph: Graph, labelled: np.ndarray, labels: np.ndarray, nodes: np.ndarray
    ) -> np.ndarray:
        """Returns outputs for `nodes`, given the `labelled` nodes' rows of outputs.

        A labelled node's own label comes back to it through its neighbours, so its output is
        no evidence of how good the model is.
        """
        outputs = OUTPUTS[self.kind]
        basis = outputs.basis(len(self.prior))
        features, columns = graph.encoded(self.feature_maps)
        labels = self.log_scale.forward(labels) if self.log_scale else labels
        everyone = np.ones((len(labelled), 1), np.float32)
        known = Labels.of(graph.num_nodes, labelled, labels, everyone, self.prior)

        shares = label_shares(graph, self.plan, known)
        members = [outputs.scores_of(share) for share in shares]
        if self.own_model:
            members.append(outputs.bounded(self.own_model.scores(_dense(features))))
        scores = self.first_pool.scores(graph, features, members, basis)

        shares = [share[:, 0] for share in shares]
        second = second_round(
            graph, self.plan, known, scores, shares, columns, outputs, lambda rows: rows[:, 0]
        )
        members += [member[:, None] for member in second.members]
        members.append(outputs.bounded(self.second_model.scores(second.table)))
        if self.own_forest:
            own = np.zeros_like(scores)
            own[nodes, 0] = outputs.scores_of(self.own_forest.mean_leaf(_dense(features)[nodes]))
            members.append(own)
        scores = self.second_pool.scores(graph, features, members, basis)
        pooled = outputs.outputs_of(scores[nodes, 0])

        table = tree_table(
            pooled,
            [part[nodes] for part in second.tree_columns],
            node_columns(graph, self.plan, columns, nodes),
        )
        trees = outputs.trees_answer(self.forest.mean_leaf(table), pooled)
        answer = pooled + np.float32(self.trees_share) * (trees - pooled)
        return self.log_scale.back(answer) if self.log_scale else answer

    def moved(self, places: np.ndarray, size: int) -> "Model":
        """Returns the model for a graph of `size` nodes, where the fitted ones have these places.

        A node that has gone has the place −1.
        """

        def moved_pool(pool: Pool) -> Pool:
            weights = dict(pool.view_weights)
            for view in weights.keys() & IDENTITY_VIEWS:
                weights[view] = np.zeros((size, *weights[view].shape[1:]), np.float32)
                weights[view][places[places >= 0]] = pool.view_weights[view][places >= 0]
            return replace(pool, view_weights=weights)

        first, second = moved_pool(self.first_pool), moved_pool(self.second_pool)
        return replace(self, first_pool=first, second_pool=second)


def tree_table(pooled: np.ndarray, heard: list[np.ndarray], fixed: np.ndarray) -> np.ndarray:
    return np.hstack([distinct_columns(pooled), *heard, fixed], dtype=np.float32)


def _dense(features: object) -> np.ndarray:
    """A later graph's features may be stored as sparse where the fitted one's were not."""
    return features if isinstance(features, np.ndarray) else features.toarray()  # type: ignore[attr-defined]
