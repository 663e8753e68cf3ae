"""Building DGL graphs, and remembering what has been worked out about each."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, TypeVar

import dgl
import numpy as np
import scipy.sparse as sp
import torch
from dgl._sparse_ops import _CAPI_DGLKernelSpMM, to_dgl_nd

T = TypeVar("T")
_NOTHING = to_dgl_nd(None)


class Sample(NamedTuple):
    """What a sampled graph knows of the graph that it was drawn from."""

    # Each node's degrees in the whole graph.
    in_degrees: np.ndarray
    out_degrees: np.ndarray
    # Given a function of the whole graph's matrix with a value a node, the values of these nodes.
    look_up: Callable[[Callable[[sp.csr_array], np.ndarray]], np.ndarray]


def undirected_graph(
    adjacency: sp.csr_array, device: torch.device | str, idtype: torch.dtype
) -> dgl.DGLGraph:
    """The graph of a symmetric matrix, whose memory it may share."""
    graph = directed_graph(adjacency, device, idtype)
    _memory(graph)["undirected"] = True
    return graph


def directed_graph(
    incoming: sp.csr_array, device: torch.device | str, idtype: torch.dtype
) -> dgl.DGLGraph:
    """Row v of the matrix holds the edges into v, and edges are numbered in its order."""
    indptr, indices = (torch.from_numpy(p).to(idtype) for p in (incoming.indptr, incoming.indices))
    # DGL's fast kernel for edge weights crashes on a graph that has no edge ids.
    edge_ids = torch.arange(len(indices), dtype=idtype)
    return dgl.graph(("csc", (indptr, indices, edge_ids)), num_nodes=len(indptr) - 1).to(device)


def mark_as_sample(graph: dgl.DGLGraph, sample: Sample) -> None:
    _memory(graph)["sample"] = sample


def sample_of(graph: dgl.DGLGraph) -> Sample | None:
    return _memory(graph).get("sample")


def sum_messages(
    graph: dgl.DGLGraph, x: torch.Tensor, weights: torch.Tensor | None = None
) -> torch.Tensor:
    """`dgl.ops.copy_u_sum` or `u_mul_e_sum`, with no gradient.

    This is the kernel under both. On a small graph, their wrappers take longer than it does.
    """
    x = x.detach().contiguous()
    total = torch.zeros_like(x)
    if _edge_count(graph, len(x)):
        operands = to_dgl_nd(x), to_dgl_nd(weights), to_dgl_nd(total)
        operation = "copy_lhs" if weights is None else "mul"
        _CAPI_DGLKernelSpMM(graph._graph, operation, "sum", *operands, _NOTHING, _NOTHING)
    return total


def per_graph(compute: Callable[..., T]) -> Callable[..., T]:
    """Remember `compute(graph, ...)` for as long as the graph keeps its edges."""

    @wraps(compute)
    def remembered(graph: dgl.DGLGraph, *arguments: Any) -> T:
        memory, key = _memory(graph), (compute, *arguments)
        if key not in memory:
            memory[key] = compute(graph, *arguments)
        return memory[key]

    return remembered


def _memory(graph: dgl.DGLGraph) -> dict[Any, Any]:
    # DGL swaps `_graph` whenever edges change, also in copies, which inherit this attribute.
    structure, memory = graph.__dict__.get("_bench_memory", (None, {}))
    if structure is not graph._graph:
        memory = {}
        graph.__dict__["_bench_memory"] = graph._graph, memory
    return memory


@per_graph
def _edge_count(graph: dgl.DGLGraph, rows: int) -> int:
    if not rows == graph.num_src_nodes() == graph.num_dst_nodes():
        raise ValueError(f"the graph has {graph.num_dst_nodes()} nodes, but x has {rows} rows")
    return int(graph.num_edges())


@per_graph
def reverse(graph: dgl.DGLGraph) -> dgl.DGLGraph:
    """Every edge turned round, keeping its id."""
    turned = graph.reverse(copy_ndata=False)
    if sample := sample_of(graph):
        swapped = sample._replace(in_degrees=sample.out_degrees, out_degrees=sample.in_degrees)
        mark_as_sample(turned, swapped)
    return turned


def transpose(graph: dgl.DGLGraph) -> dgl.DGLGraph:
    """`reverse`, for when edge ids do not matter: an undirected graph needs no second copy."""
    return graph if "undirected" in _memory(graph) else reverse(graph)


@per_graph
def degree_power(graph: dgl.DGLGraph, power: float, dtype: torch.dtype) -> torch.Tensor:
    """[N, 1], of the whole graph's in-degrees also in a sample.

    An isolated node counts as having degree 1, as in DGL's own layers.
    """
    sample = sample_of(graph)
    degrees = torch.tensor(sample.in_degrees, device=graph.device) if sample else graph.in_degrees()
    return degrees.clamp(min=1).to(dtype).pow(power).unsqueeze(1)


@per_graph
def sum_scale(graph: dgl.DGLGraph, power: float, dtype: torch.dtype) -> torch.Tensor | None:
    """[N, 1]: the factor that makes a sum over neighbours D^power A x. None if it is 1.

    In a sample, the neighbours that were drawn also stand in for those that were not.
    """
    if sample_of(graph) is None:
        return degree_power(graph, power, dtype) if power else None
    return degree_power(graph, power + 1, dtype) / graph.in_degrees().clamp(min=1).unsqueeze(1)
