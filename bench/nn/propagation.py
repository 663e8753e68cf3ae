"""Sums and means over each node's neighbours. A node with a self-loop is its own neighbour.

Degrees scale the nodes before and after a plain sum, which DGL runs over ten times faster than a
sum with a weight on every edge.
"""

from typing import Any

import torch
from torch import Tensor

from bench.nn.graph import Graph, degree_power, sum_scale, transpose
from bench.nn.kernels import kernels_of


def neighbor_sum(graph: Graph, x: Tensor) -> Tensor:
    """A x, for x of shape [N, width]."""
    return propagate(graph, x, 0.0, 0.0)


def neighbor_mean(graph: Graph, x: Tensor) -> Tensor:
    """D⁻¹ A x."""
    return propagate(graph, x, -1.0, 0.0)


def neighbor_symmetric(graph: Graph, x: Tensor) -> Tensor:
    """D^-½ A D^-½ x: GCN's operator."""
    return propagate(graph, x, -0.5, -0.5)


def propagate(graph: Graph, x: Tensor, left: float, right: float) -> Tensor:
    """D^left A D^right x."""
    if x.dim() < 2:  # a column of degrees would broadcast it to N × N
        raise ValueError(f"x must be [N, width], not {list(x.shape)}: use x.unsqueeze(1)")
    after = sum_scale(graph, left, x.dtype)
    before = degree_power(graph, right, x.dtype) if right else None
    if torch.is_grad_enabled():
        return _ScaledSum.apply(graph, x, after, before)
    return _scaled_sum(graph, x, after, before)


def _scaled_sum(graph: Graph, x: Tensor, after: Tensor | None, before: Tensor | None) -> Tensor:
    total = kernels_of(graph).sum_neighbors(graph, x if before is None else x * before)
    return total if after is None else total.mul_(after)


class _ScaledSum(torch.autograd.Function):
    """One step of autograd in place of three, which scales in place and saves no activation."""

    @staticmethod
    def forward(
        ctx: Any, graph: Graph, x: Tensor, after: Tensor | None, before: Tensor | None
    ) -> Tensor:
        ctx.operator = graph, after, before
        return _scaled_sum(graph, x, after, before)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, None, None]:
        graph, after, before = ctx.operator
        return None, _scaled_sum(transpose(graph), gradient, before, after), None, None
