"""Post-aggregation similarity: is a node more like its own class than like the rest?

For a matrix R, a_v is the mean of ⟨R_v, R_u⟩ over v's class and b_v the mean over all other
labelled nodes. With R = LX and class sums M = ZᵀR, both come from RMᵀ = L(XMᵀ), so neither RRᵀ
nor R is formed.
"""

import numpy as np

from bench.metrics.arrays import Matrix, absolute_sums, inverse, scale_columns
from bench.metrics.prepared import Graph, shared

# a and b this close, relative to their size, are tied.
TIE = 1e-11
# Rows have absolute sum at most 2, so less than this is rounding noise around an exact zero.
NOISE = 1e-14
_CLASSES_AT_ONCE = 10


def h_agg(graph: Graph) -> float:
    return np.mean(label_margin(graph)[graph.labelled] >= 0)


def h_agg_mod(graph: Graph) -> float:
    return max(2 * h_agg(graph) - 1, 0)


@shared
def s_agg(graph: Graph) -> float:
    margin, scale = feature_margin(graph), _unit_sum(graph)
    # An all-zero row ties but must fail, so only the tied rows of ÂX are formed.
    tied = np.flatnonzero(margin == 0)
    passed = np.count_nonzero(margin > 0)
    for block in graph.row_blocks(graph.x, tied) if len(tied) else ():
        rows = scale_columns(graph.averaging(tied[block]), scale) @ graph.x
        passed += np.count_nonzero(absolute_sums(rows) > NOISE)
    return passed / graph.sizes.sum()


def s_agg_mod(graph: Graph) -> float:
    return max(2 * s_agg(graph) - 1, 0)


def s_agg_x(graph: Graph) -> float:
    scale = _unit_sum(graph)
    margin = _margin(*_affinities(graph, graph.x, scale, np.ones(len(scale))))
    return np.mean(((margin >= 0) & (scale > 0))[graph.labelled])


def dd(graph: Graph) -> float:
    graph.need_neighbours()
    share = 1 / (graph.degrees + 1)
    a, b = _affinities(graph, graph.x, _unit_sum(graph), 1 - share, -share)
    slack = _slack(a, b)
    return np.mean(((a >= -slack) & (b <= slack))[graph.labelled])


@shared
def label_margin(graph: Graph) -> np.ndarray:
    """a − b for ÂZ on the labelled subgraph: exactly 0 at a tie, NaN for an unlabelled node."""
    share = 1 / (graph.labelled_degrees + 1)
    return _margin(*_affinities(graph, graph.one_hot, np.ones(len(share)), share, share))


@shared
def feature_margin(graph: Graph) -> np.ndarray:
    """The same for ÂX on the whole graph."""
    graph.need_neighbours()
    share = 1 / (graph.degrees + 1)
    return _margin(*_affinities(graph, graph.x, _unit_sum(graph), share, share))


@shared
def _unit_sum(graph: Graph) -> np.ndarray:
    return inverse(absolute_sums(graph.x))


def _affinities(
    graph: Graph, x: Matrix, scale: np.ndarray, own: np.ndarray, around: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """a and b for R = (diag(own) + diag(around) A) diag(scale) x.

    A node needs only its own class's sum and the others' total, so each edge is read twice,
    however many classes there are.
    """
    classes = graph.several_classes()
    batches = np.split(np.arange(classes), np.arange(_CLASSES_AT_ONCE, classes, _CLASSES_AT_ONCE))
    sums = np.empty((classes, x.shape[1]))
    for batch in batches:
        weights = np.zeros((len(batch), len(scale)))
        for row, k in zip(weights, batch, strict=True):
            nodes = graph.members[k]
            row[nodes] = own[nodes]
            if around is not None:
                row += graph.adjacency[nodes].T @ around[nodes]
            row *= scale
        sums[batch] = weights @ x

    means = np.full((2, len(scale)), np.nan)
    others = 1 - np.eye(classes)  # subtracting from the total would lose a small class's digits
    centres = np.stack([sums, others @ sums], axis=1)
    centres /= np.column_stack([graph.sizes, others @ graph.sizes])[:, :, None]
    for batch in batches:
        dots = (centres[batch].reshape(2 * len(batch), -1) @ x.T).reshape(len(batch), 2, -1)
        for pair, k in zip(dots, batch, strict=True):
            nodes = graph.members[k]
            pair *= scale
            means[:, nodes] = own[nodes] * pair[:, nodes]
            if around is not None:
                rows = graph.adjacency[nodes]
                means[:, nodes] += [around[nodes] * (rows @ column) for column in pair]
    return means[0], means[1]


def _slack(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum(TIE * np.maximum(np.abs(a), np.abs(b)), NOISE)


def _margin(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where(np.abs(a - b) <= _slack(a, b), 0.0, a - b)
