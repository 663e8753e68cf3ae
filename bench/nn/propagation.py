"""Sums and means over each node's neighbours. A node with a self-loop is its own neighbour.

Degrees scale the nodes before and after a plain sum, which DGL runs over ten times faster than a
sum with a weight on every edge.
"""

from typing import Any

import dgl
import torch
from torch import Tensor

from bench.nn.graph import degree_power, sum_messages, sum_scale, transpose


def neighbor_sum(graph: dgl.DGLGraph, x: Tensor) -> Tensor:
    """A x, for x of shape [N, width]."""
    return propagate(graph, x, 0.0, 0.0)


def neighbor_mean(graph: dgl.DGLGraph, x: Tensor) -> Tensor:
    """D⁻¹ A x."""
    return propagate(graph, x, -1.0, 0.0)


def neighbor_symmetric(graph: dgl.DGLGraph, x: Tensor) -> Tensor:
    """D^-½ A D^-½ x: GCN's operator."""
    return propagate(graph, x, -0.5, -0.5)


def propagate(graph: dgl.DGLGraph, x: Tensor, left: float, right: float) -> Tensor:
    """D^left A D^right x."""
    after = sum_scale(graph, left, x.dtype)
    before = degree_power(graph, right, x.dtype) if right else None
    if torch.is_grad_enabled():
        return _ScaledSum.apply(graph, x, after, before)
    return _scaled_sum(graph, x, after, before)


def _scaled_sum(
    graph: dgl.DGLGraph, x: Tensor, after: Tensor | None, before: Tensor | None
) -> Tensor:
    total = sum_messages(graph, x if before is None else x * before)
    return total if after is None else total.mul_(after)


class _ScaledSum(torch.autograd.Function):
    """One step of autograd in place of three, which scales in place and saves no activation."""

    @staticmethod
    def forward(
        ctx: Any, graph: dgl.DGLGraph, x: Tensor, after: Tensor | None, before: Tensor | None
    ) -> Tensor:
        ctx.operator = graph, after, before
        return _scaled_sum(graph, x, after, before)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, None, None]:
        graph, after, before = ctx.operator
        return None, _scaled_sum(transpose(graph), gradient, before, after), None, None
