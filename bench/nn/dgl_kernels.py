"""The kernels on DGL, by which the published results were made."""

from collections.abc import Callable
from typing import Any

import dgl
import torch
import torch.nn.functional as F
from dgl._sparse_ops import _CAPI_DGLKernelSpMM, to_dgl_nd
from torch import Tensor

from bench.nn.graph import Graph, check_rows, per_graph, reverse, zeros_at

# DGL's fast kernel can't broadcast, so each edge's weight is repeated for a slice this wide.
SLICE = 16
_NOTHING = to_dgl_nd(None)

add_ends = dgl.ops.u_add_v
multiply_ends = dgl.ops.u_mul_v
sum_edges = dgl.ops.copy_e_sum
softmax_edges = dgl.ops.edge_softmax


def sum_neighbors(graph: Graph, x: Tensor, weights: Tensor | None = None) -> Tensor:
    """`dgl.ops.copy_u_sum` or `u_mul_e_sum`, with no gradient.

    This is the kernel under both. On a small graph, their wrappers take longer than it does.
    """
    x = x.detach().contiguous()
    total = torch.zeros_like(x)
    if check_rows(graph, len(x)):
        operands = to_dgl_nd(x), to_dgl_nd(weights), to_dgl_nd(total)
        operation = "copy_lhs" if weights is None else "mul"
        _CAPI_DGLKernelSpMM(graph._graph, operation, "sum", *operands, _NOTHING, _NOTHING)
    return total


def weighted_sum(graph: Graph, weights: Tensor) -> Callable[[Tensor], Tensor]:
    by_head = weights.T.contiguous().unbind()
    repeated = [w.detach()[:, None].expand(-1, SLICE).contiguous() for w in by_head]

    def total(x: Tensor) -> Tensor:
        heads = zip(x.unbind(1), by_head, repeated, strict=True)
        return torch.stack([_OneHead.apply(graph, *head) for head in heads], dim=1)

    return total


class _OneHead(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, graph: Graph, x: Tensor, _: Tensor, repeated: Tensor) -> Tensor:
        x = x.contiguous()
        ctx.graph = graph
        ctx.save_for_backward(x, repeated)
        return _in_slices(graph, x, repeated)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor, None]:
        x, repeated = ctx.saved_tensors
        gradient = gradient.contiguous()
        by_x = _in_slices(reverse(ctx.graph), gradient, repeated)
        # The same as dgl.ops.u_dot_v, in a third of the time.
        pattern, positions = _edge_pattern(ctx.graph, x.dtype)
        by_weight = torch.sparse.sampled_addmm(pattern, gradient, x.T, beta=0).values()
        return None, by_x, by_weight if positions is None else by_weight[positions], None


def _in_slices(graph: Graph, x: Tensor, repeated: Tensor) -> Tensor:
    width = x.shape[1]
    padded = F.pad(x, (0, -width % SLICE)) if width % SLICE else x
    sums = [sum_neighbors(graph, part, repeated) for part in padded.split(SLICE, dim=1)]
    return (sums[0] if len(sums) == 1 else torch.cat(sums, dim=1))[:, :width]


@per_graph
def _edge_pattern(graph: Graph, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
    """A CSR matrix with a row for each target, and each edge's place, unless that is its id."""
    starts, sources, ids = graph.adj_tensors("csc")
    return zeros_at(starts, sources, dtype), None if (ids.diff() > 0).all() else ids.argsort()
