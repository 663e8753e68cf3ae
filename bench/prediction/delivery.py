"""The table of predictions, from the answers of a model and of its fallbacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench.data.dataset import UNLABELLED, Dataset
from bench.data.targets import Target
from bench.metrics.uncertainty import periods_of
from bench.prediction.fallbacks import FALLBACKS, far_more
from bench.prediction.outputs import Outputs
from bench.prediction.promise import ANSWERS, Answers, Judged
from bench.stack.features import FeatureMaps
from bench.stack.graph import ALL, Graph


class Prediction(NamedTuple):
    table: pd.DataFrame
    # What score to expect, and why.
    lines: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Nodes:
    """A graph's nodes, with their rows of answers."""

    # With the types and the spelling that they came in.
    ids: np.ndarray
    target: Target
    # False on the other side of a two-sided graph, which has no labels to predict.
    is_listed: np.ndarray
    is_unknown: np.ndarray
    # [fallbacks, N]: whether each suits a node.
    lacks: np.ndarray
    # [models, N, any]: the answers of the main model, and of each fallback.
    rows: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, target: Target, rows: Sequence[np.ndarray]) -> "Nodes":
        reading, is_listed = dataset.reading, np.ones(dataset.num_nodes, bool)
        ids = reading.given_ids if reading else dataset.node_ids
        if reading and reading.other_side is not None:
            is_listed[reading.other_side] = False
        return cls(
            np.arange(dataset.num_nodes) if ids is None else ids,
            target,
            is_listed,
            is_listed & (target.strata == UNLABELLED),
            _lacks(dataset, target.strata != UNLABELLED),
            np.stack(rows),
        )


@dataclass(frozen=True)
class Delivery:
    """All that turns outputs into a table, whichever model they are from."""

    # Each class as it was given.
    classes: tuple
    # The main model's, and each fallback's.
    answers: list[Answers]
    judged: Judged
    # The share of the judged nodes that each fallback suits.
    usual_lacks: np.ndarray
    # Each member's share in the main model.
    weights: dict[str, float]

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        columns: np.ndarray,
        outputs: Sequence[Outputs],
        weights: dict[str, float],
    ) -> tuple["Delivery", Nodes]:
        target, held = dataset.target, outputs[0].judged
        found = [ANSWERS[target.kind].fit(dataset, some, columns) for some in outputs]
        nodes = Nodes.of(dataset, target, [rows for _, rows in found])
        periods = periods_of(dataset.times, held)
        judged = Judged(dataset.score, target.truth[held], nodes.rows[:, held], periods)
        known = target.strata != UNLABELLED
        known[held] = not dataset.by_time
        usual = (_lacks(dataset, known)[:, held].sum(axis=1) + 0.5) / (len(held) + 1)
        classes = dataset.reading.given_classes if dataset.reading else dataset.class_names
        classes = classes or tuple(range(target.num_classes or 0))
        return cls(classes, [answers for answers, _ in found], judged, usual, weights), nodes

    def prediction(self, nodes: Nodes) -> Prediction:
        choices, warnings = self._choices(nodes)
        answers, listed = self.answers[0], np.flatnonzero(nodes.is_listed)
        promise = self.judged.promise(answers, self.classes, choices[nodes.is_unknown])
        rows = nodes.rows[choices[listed], listed]
        columns = answers.table(rows, nodes.target.truth[listed], self.classes)
        table = pd.DataFrame({"id": pd.Series(nodes.ids[listed]).infer_objects(), **columns})
        table.attrs = {"model": next(iter(self.weights)), "weights": self.weights}
        table.attrs |= {"score": self.judged.score, **promise.figures}
        return Prediction(table, promise.lines, warnings + answers.warnings(rows, self.classes))

    def _choices(self, nodes: Nodes) -> tuple[np.ndarray, list[str]]:
        """Returns the model that answers for each node, and a warning for each fallback in use."""
        unknown, choices = nodes.is_unknown, np.zeros(len(nodes.ids), np.int64)
        for at, (lacks, usual) in enumerate(zip(nodes.lacks, self.usual_lacks, strict=True)):
            if far_more(lacks[unknown], usual):
                choices[lacks & unknown] = at + 1
        return choices, [
            f"{count:,} of the {unknown.sum():,} nodes to predict {fallback.lack}, against "
            f"{self.usual_lacks[at]:.0%} of the labelled ones. Their model reads {fallback.basis}"
            f"{self.answers[at + 1].rule(self.classes)}. The expected score allows for that. If "
            "earlier nodes or edges are missing, add them."
            for at, fallback in enumerate(FALLBACKS)
            if (count := np.count_nonzero(choices == at + 1))
        ]


def describing_columns(maps: FeatureMaps | None, graph: Graph) -> np.ndarray:
    """Returns the few columns by which an answer may differ: a node's own, and its degree."""
    degrees = np.log1p(np.diff(graph.relation(ALL).indptr))
    return np.column_stack([graph.encoded(maps).columns, degrees])


def _lacks(dataset: Dataset, known: np.ndarray) -> np.ndarray:
    incoming = dataset.incoming
    return np.stack([fallback.suits(incoming, known) for fallback in FALLBACKS])
