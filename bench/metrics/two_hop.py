"""Metrics of the labels within two steps, whose cost is the number of two-step walks, Σ d²."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from bench.data.splits import random_stream
from bench.metrics.arrays import blocks, row_dots, row_sums, with_data
from bench.metrics.prepared import Graph, shared
from bench.metrics.value import Value, need

# Up to this many walks, and pairs of nodes that they can join, every node counts. A walk that
# finds a new node costs several times one that doesn't, hence the two limits.
WALK_BUDGET = 600_000_000
PAIR_BUDGET = 150_000_000
# Past them, a seeded sample does: as many nodes as the budget pays for, within these limits.
FEWEST_NODES = 500
MOST_NODES = 20_000


class _Reach(NamedTuple):
    """For each node visited, counts of other nodes."""

    at_two: np.ndarray
    alike_at_two: np.ndarray
    within_two: np.ndarray
    commonest_within_two: np.ndarray
    sampled: bool


def h_2hop(graph: Graph) -> Value:
    reach = _reach(graph)
    some = reach.at_two > 0
    need(some.any(), "no two labelled nodes were found at distance 2")
    shares = reach.alike_at_two[some] / reach.at_two[some]
    return Value(float(shares.mean()), estimate=reach.sampled)


def h_neighborhood(graph: Graph) -> Value:
    reach = _reach(graph)
    shares = reach.commonest_within_two / reach.within_two
    return Value(float(shares.mean()), estimate=reach.sampled)


@shared
def _reach(graph: Graph) -> _Reach:
    nodes = np.flatnonzero(graph.linked)
    walks = (graph.adjacency @ (graph.labelled_degrees * graph.labelled))[nodes]
    pairs = np.minimum(walks, len(graph.labels)).astype(np.int64)
    affordable = min(WALK_BUDGET / walks.mean(), PAIR_BUDGET / pairs.mean())
    size = int(np.clip(affordable, FEWEST_NODES, MOST_NODES))
    sampled = bool(max(affordable, size) < len(nodes))
    if sampled:
        drawn = np.sort(random_stream(0).permutation(len(nodes))[:size])
        nodes, pairs = nodes[drawn], pairs[drawn]

    # Booleans add by "or", so a node that many walks reach counts once.
    steps = with_data(graph.adjacency, np.ones(graph.adjacency.nnz, bool))
    parts = []
    for block in blocks(pairs):
        centres = nodes[block]
        first = graph.looped(centres)
        first = with_data(first, graph.labelled[first.indices])
        first.eliminate_zeros()  # no walk passes through an unlabelled node
        own = graph.one_hot[centres]
        within = sp.csr_array((first @ steps) @ graph.one_hot - own)
        at_two = within - graph.counts[centres]
        commonest = within.max(axis=1).toarray().ravel()
        parts.append([row_sums(at_two), row_dots(at_two, own), row_sums(within), commonest])
    at_two, alike, within, commonest = np.hstack(parts)
    return _Reach(at_two, alike, within, commonest, sampled)
