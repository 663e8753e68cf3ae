"""From a model's predictions to the record of its run. It needs no torch."""

from typing import Any, NamedTuple

import numpy as np

from bench.analysis.hits import pack_hits
from bench.data.dataset import Dataset
from bench.metrics import local_homophily
from bench.store.predictions import Outputs, pack
from bench.store.records import Run
from bench.training.scoring import SCORES, guess_score

# Each bin's name and lower end.
HOMOPHILY_BINS = {"0–0.2": 0.0, "0.2–0.4": 0.2, "0.4–0.6": 0.4, "0.6–0.8": 0.6, "0.8–1": 0.8}
DEGREE_BINS = {"0–1": 0, "2–3": 2, "4–7": 4, "8–15": 8, "16+": 16}
SIDE_SCORES = ("accuracy", "macro_f1", "balanced_accuracy")


class Finished(NamedTuple):
    run: Run
    # As `bench.store.predictions` packs them.
    outputs: bytes | None = None
    # The files that a user's code opened and left unchanged.
    opened: tuple[str, ...] = ()


class Assessor:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.homophily = dataset, local_homophily(dataset)
        kinds: dict[str, tuple[dict[str, Any], np.ndarray]] = {
            "homophily": (HOMOPHILY_BINS, np.nan_to_num(self.homophily, nan=-1) + 1e-9),
            "degree": (DEGREE_BINS, dataset.degrees),
        }
        # For each kind of bin, their names and each node's (−1 for none).
        self._bins = {
            kind: (list(ends), (np.digitize(values, list(ends.values())) - 1).astype(np.int8))
            for kind, (ends, values) in kinds.items()
        }

    def score(self, nodes: np.ndarray, scores: np.ndarray) -> float:
        return SCORES[self.dataset.score](scores, self.dataset.labels[nodes])

    def run(self, test: np.ndarray, scores: np.ndarray, index: int, **facts: Any) -> Run:
        """`scores` are those of the `test` nodes, in the cell's run of this index."""
        labels, classes = self.dataset.labels[test], scores.argmax(axis=1)
        breakdown = {}
        for kind, (names, bins) in self._bins.items():
            inside = [(classes == labels)[bins[test] == index] for index in range(len(names))]
            counts = ((int(correct.sum()), len(correct)) for correct in inside)
            breakdown[kind] = dict(zip(names, counts, strict=True))
        found = {
            "status": "ok",
            "test": self.score(test, scores),
            "scores": {name: round(SCORES[name](scores, labels), 6) for name in SIDE_SCORES},
            "one_class": bool(np.ptp(classes) == 0 and np.ptp(labels) > 0),
            "breakdown": breakdown,
        }
        if index == 0 and len(self.dataset.splits) == 1 and self.dataset.score == "accuracy":
            found["hits"] = pack_hits(classes == labels)
        return Run.model_validate(found | facts)

    def outputs(
        self, nodes: np.ndarray, scores: np.ndarray, probabilities: np.ndarray, curve: Any = ()
    ) -> bytes:
        count, ranked = self.dataset.num_nodes, self.dataset.score == "roc_auc"
        classes, probability = np.full(count, -1), np.zeros(count, np.float32)
        classes[nodes], probability[nodes] = scores.argmax(axis=1), probabilities.max(axis=1)
        margin = np.full(count * ranked, np.nan, np.result_type(scores.dtype, np.float32))
        if ranked:
            margin[nodes] = scores[:, 1] - scores[:, 0]
        history = np.array(curve, dtype=float).reshape(-1, 2)
        return pack(Outputs(classes, probability, margin, history))


def majority_score(dataset: Dataset, runs: int) -> float:
    """The mean test score of always answering the commonest training class."""
    return float(np.mean([guess_score(dataset, s.train, s.test) for s in dataset.splits[:runs]]))
