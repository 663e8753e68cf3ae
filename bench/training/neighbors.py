"""Drawing some of each node's neighbours: by DGL on its back end, and else by NumPy."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp
import torch

from bench.nn.graph import dgl
from bench.nn.kernels import backend_on

# Given nodes and a fanout, [2, E]: at most that many different neighbours of each, and the node.
Draw = Callable[[np.ndarray, int], np.ndarray]

_random = np.random.default_rng(0)


def seed_draws(seed: int) -> None:
    _random.bit_generator.state = np.random.default_rng(seed).bit_generator.state
    if dgl is not None:
        dgl.seed(seed)


def neighbor_draws(adjacency: sp.csr_array, device: str) -> Draw:
    """Always on the CPU. Neither way copies the matrix, whose mapped arrays the workers share."""
    if backend_on(device) == "torch":
        return partial(_draw, adjacency)
    columns = torch.from_numpy(adjacency.indptr), torch.from_numpy(adjacency.indices)
    no_ids = torch.empty(0, dtype=columns[1].dtype)
    graph = dgl.graph(("csc", (*columns, no_ids)), num_nodes=adjacency.shape[0])

    def draw(nodes: np.ndarray, fanout: int) -> np.ndarray:
        ids = torch.from_numpy(nodes).to(graph.idtype)
        return torch.stack(dgl.sampling.sample_neighbors(graph, ids, fanout).edges()).numpy()

    return draw


def _draw(adjacency: sp.csr_array, nodes: np.ndarray, fanout: int) -> np.ndarray:
    starts = adjacency.indptr[nodes]
    degrees = adjacency.indptr[nodes + 1] - starts
    counts, crowded = np.minimum(degrees, min(fanout, adjacency.shape[0])), degrees > fanout
    # Each drawn edge's place among its node's edges.
    places = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    if crowded.any():
        places[np.repeat(crowded, counts)] = _subsets(degrees[crowded], fanout).ravel()
    sources = adjacency.indices[np.repeat(starts, counts) + places]
    return np.stack([sources, np.repeat(nodes, counts)])


def _subsets(sizes: np.ndarray, count: int) -> np.ndarray:
    """`count` different numbers below each size, by Floyd's algorithm: a hub costs no more."""
    chosen = np.empty((count, len(sizes)), np.int64)
    for step in range(count):
        last = sizes - count + step
        drawn = _random.integers(last + 1)
        chosen[step] = np.where((chosen[:step] == drawn).any(axis=0), last, drawn)
    return chosen.T
