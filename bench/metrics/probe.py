"""Probe gain: ridge regression on P²X against X, as a forecast of a GCN against an MLP."""

import numpy as np
import scipy.sparse as sp

from bench.data.splits import random_stream
from bench.metrics.arrays import Matrix, dense, gram, ranks_in_class, scale_columns, scale_rows
from bench.metrics.prepared import Graph
from bench.metrics.value import Value, need

SAMPLE_NODES = 3000
FOLDS = 10
# In units of the mean eigenvalue.
STRENGTHS = (0.01, 0.1, 1.0, 10.0, 100.0)
RESAMPLES = 1000


def probe_gain(graph: Graph) -> Value:
    graph.need_neighbours()
    x, random = graph.x, random_stream(0)
    nodes, labels, folds = draw_folds(graph, random)
    by_auc = graph.dataset.score == "roc_auc"

    def best(rows: Matrix) -> list[np.ndarray]:
        outcomes = [
            _pair_wins(scores, labels, folds) if by_auc else [scores.argmax(axis=1) == labels]
            for scores in held_out_predictions(rows, labels, folds)
        ]
        return [part.astype(np.float64) for part in max(outcomes, key=_score)]

    after, before = best(_propagated_twice(graph, nodes)), best(x[nodes])
    changes = [new - old for new, old in zip(after, before, strict=True)]
    resampled = np.mean([_bootstrap(change, random) for change in changes], axis=0)
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Value(_score(changes), estimate=True, low=float(low), high=float(high))


def draw_folds(
    graph: Graph, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """A stratified sample of the first split's known nodes, its labels, and folds of it."""
    need(graph.dataset.splits, "the dataset has no split")
    train, val, _ = graph.dataset.splits[0]
    nodes = np.union1d(train, val).astype(np.int64)
    need(len(nodes) >= FOLDS, f"there are fewer than {FOLDS} training and validation nodes")
    graph.several_classes()
    # Classes are counted afresh, so that one seen only among the test nodes leaves no trace.
    _, labels, sizes = np.unique(graph.labels[nodes], return_inverse=True, return_counts=True)
    need(len(sizes) > 1, "the training and validation nodes are all of one class")
    quotas, count = np.ceil(sizes * SAMPLE_NODES / len(nodes)), FOLDS
    if graph.dataset.score == "roc_auc":  # every fold must hold both classes
        need(len(sizes) == 2, "ROC AUC needs exactly two classes")
        need(sizes.min() > 1, "a class has only one training or validation node")
        quotas, count = np.maximum(quotas, FOLDS), min(FOLDS, sizes.min())
    ranks = ranks_in_class(labels, random)
    kept = np.flatnonzero(ranks < quotas[labels])
    kept = kept[np.lexsort((ranks[kept], labels[kept]))]
    return nodes[kept], labels[kept], [np.arange(k, len(kept), count) for k in range(count)]


def held_out_predictions(rows: Matrix, labels: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
    """[strength, node, class]: what ridge regression fitted on the other folds gives each node.

    With H the hat matrix of the fit to all nodes, leaving fold f out turns its residuals r into
    (I − H_ff)⁻¹r. So one eigendecomposition serves every fold and strength.
    """
    targets = np.eye(labels.max() + 1)[labels]
    values, components = _principal_components(rows)
    centred = targets - targets.mean(axis=0)
    loadings = components.T @ centred
    predictions = np.empty((len(STRENGTHS), *targets.shape))
    for scores, strength in zip(predictions, STRENGTHS, strict=True):
        shrink = 1 / (values + strength * (values.mean() or 1))
        residuals = centred - components @ (shrink[:, None] * loadings)
        for fold in folds:
            part = components[fold] * np.sqrt(shrink)
            rest = np.eye(len(fold)) - part @ part.T - 1 / len(labels)  # the last is the intercept
            scores[fold] = targets[fold] - np.linalg.solve(rest, residuals[fold])
    return predictions.round(9)  # equal rows must tie, whatever the rounding noise


def _principal_components(rows: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The squared singular values of the centred rows, and the rows in that basis."""
    if rows.shape[1] <= rows.shape[0]:
        centred = dense(rows) - dense(rows).mean(axis=0)
        values, axes = np.linalg.eigh(centred.T @ centred)
        components = centred @ axes
    else:
        dots = gram(rows)
        dots -= dots.mean(axis=0)
        values, axes = np.linalg.eigh(dots - dots.mean(axis=1, keepdims=True))
        components = axes * np.sqrt(np.maximum(values, 0))
    # Centring equal rows leaves only noise, which the relative strengths would take for signal.
    real = values > 1e-14 * abs(rows).max() ** 2 * rows.shape[0]
    return values * real, components * real


def _propagated_twice(graph: Graph, nodes: np.ndarray) -> Matrix:
    """These rows of P²X, through the rows of PX that they touch."""
    root = 1 / np.sqrt(graph.degrees + 1)

    def rows_of_p(some: np.ndarray) -> sp.csr_array:
        return scale_rows(root[some], scale_columns(graph.looped(some), root))

    outer = rows_of_p(nodes)
    touched = np.unique(outer.indices)
    outer = outer[:, touched]
    return sum(
        outer[:, block] @ (rows_of_p(touched[block]) @ graph.x)
        for block in graph.row_blocks(graph.x, touched)
    )


def _pair_wins(scores: np.ndarray, labels: np.ndarray, folds: list[np.ndarray]) -> list[np.ndarray]:
    """For each fold, whether each positive node outranks each negative one. The mean is ROC AUC."""
    pairs = ((scores[fold, 1], labels[fold] == 1) for fold in folds)
    return [(np.sign(s[positive, None] - s[~positive]) + 1) / 2 for s, positive in pairs]


def _score(outcomes: list[np.ndarray]) -> float:
    return float(np.mean([part.mean() for part in outcomes]))


def _bootstrap(change: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Its mean, with the nodes along each axis drawn with replacement."""
    first, *second = (
        random.multinomial(size, np.full(size, 1 / size), RESAMPLES) for size in change.shape
    )
    totals = first @ change
    return ((totals * second[0]).sum(axis=1) if second else totals) / change.size
