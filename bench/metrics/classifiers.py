"""What aggregation does to the accuracy of two classifiers that need no gradient step."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from bench.data.splits import random_stream
from bench.metrics.arrays import Matrix, gram, inverse
from bench.metrics.prepared import Graph, shared
from bench.metrics.value import Value, need

ROUNDS = 10
SAMPLE_NODES = 500
FIT_SHARE = 0.6

# Rows, and the labels of the first of them, to predictions for the rest.
Classifier = Callable[[Matrix, np.ndarray], np.ndarray]


class Round(NamedTuple):
    fit: np.ndarray
    scored: np.ndarray


def kr_gain(graph: Graph) -> Value:
    return _gain(graph, _kernel_regression)


def gnb_gain(graph: Graph) -> Value:
    return _gain(graph, _naive_bayes)


@shared
def rounds(graph: Graph) -> list[Round]:
    """Every class has the same quota, and a smaller one gives all it has."""
    quota = SAMPLE_NODES // graph.several_classes()
    need(quota > 1, f"there are too many classes for a sample of {SAMPLE_NODES} nodes")
    need(graph.sizes.max() > 1, "every class has only one node")
    drawn = []
    for index in range(ROUNDS):
        random = random_stream(0, index)
        picks = [random.permutation(nodes)[:quota] for nodes in graph.members]
        parts = [np.split(nodes, [round(FIT_SHARE * len(nodes))]) for nodes in picks]
        drawn.append(Round(*map(np.concatenate, zip(*parts, strict=True))))
    return drawn


def _gain(graph: Graph, classify: Classifier) -> Value:
    graph.need_neighbours()
    x, gains = graph.x, []
    for fit, scored in rounds(graph):
        nodes = np.concatenate([fit, scored])
        after, before = (
            np.mean(classify(rows, graph.labels[fit]) == graph.labels[scored])
            for rows in (graph.averaging(nodes) @ x, x[nodes])
        )
        gains.append(after - before)
    return Value(float(np.mean(gains)), estimate=True)


def _kernel_regression(rows: Matrix, labels: np.ndarray) -> np.ndarray:
    dots = gram(rows)
    norms = np.sqrt(np.diag(dots))
    angles = np.arccos(np.clip(dots * np.outer(inverse(norms), inverse(norms)), -1, 1))
    kernel = (dots * (np.pi - angles) + np.outer(norms, norms) * np.sin(angles)) / (2 * np.pi)
    fit = len(labels)
    # Equal rows make the kernel singular.
    weights = np.linalg.pinv(kernel[:fit, :fit], 1e-10, hermitian=True)
    scores = kernel[fit:, :fit] @ (weights @ np.eye(labels.max() + 1)[labels])
    return scores.round(9).argmax(axis=1)  # so that noise breaks no tie


def _naive_bayes(rows: Matrix, labels: np.ndarray) -> np.ndarray:
    from sklearn.naive_bayes import GaussianNB  # takes a second to import

    fit = len(labels)
    # A column that is constant among the fitted rows says the same of every class.
    if isinstance(rows, sp.csr_array):
        rows = rows[:, np.unique(rows[:fit].indices)].toarray()
    rows = rows[:, np.ptp(rows[:fit], axis=0) > 1e-12 * np.abs(rows[:fit]).max(axis=0)]
    if not rows.shape[1]:
        return np.full(len(rows) - fit, np.bincount(labels).argmax())
    return GaussianNB().fit(rows[:fit], labels).predict(rows[fit:])
