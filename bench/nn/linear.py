"""A linear layer that is fast on sparse features too."""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.errors import InputError
from bench.nn.dropout import Dropout


class Linear(nn.Module):
    """Dropout, then x W + b, for a dense x or a sparse CSR one. W is [in_features, out_features].

    Only the stored values of a sparse x are dropped out, which is the same as dropping all.
    """

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(in_features, out_features)))
        self.bias = nn.Parameter(torch.zeros(out_features)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        if x.layout == torch.sparse_csr:
            out = _sparse_product(x, self.dropout(x.values()), self.weight)
        elif self.weight.shape[1] < self.weight.shape[0]:
            # With few outputs, BLAS is several times faster on a weight stored the other way round.
            out = F.linear(self.dropout(x), self.weight.T.contiguous())
        else:
            out = self.dropout(x) @ self.weight
        return out if self.bias is None else out.add_(self.bias)

    def extra_repr(self) -> str:
        return " → ".join(map(str, self.weight.shape))


def _sparse_product(x: Tensor, values: Tensor, weight: Tensor) -> Tensor:
    """x W, with these values in the place of x's own."""
    pattern = _pattern(x)
    if not torch.is_grad_enabled():
        return _bags(pattern.row_starts, pattern.columns, values, weight.detach())
    if x.requires_grad:
        raise InputError(
            "bench.nn.Linear gives no gradient to a sparse input, and this one needs it. "
            "Pass x.to_dense(), or x.detach() if it is not to be learned."
        )
    return _SparseProduct.apply(pattern, values, weight)


class _Pattern(NamedTuple):
    """Where a sparse matrix has values, by row and by column."""

    row_starts: Tensor
    columns: Tensor
    column_starts: Tensor
    rows: Tensor
    by_column: Tensor  # the order of the values in the transpose


def _pattern(x: Tensor) -> _Pattern:
    if "_bench_pattern" not in x.__dict__:
        starts, columns = x.crow_indices().long(), x.col_indices().long()
        order = columns.argsort(stable=True)
        counts = columns.bincount(minlength=x.shape[1])
        rows = torch.repeat_interleave(starts.diff())[order]
        parts = starts[:-1], columns, counts.cumsum(0) - counts, rows, order
        x.__dict__["_bench_pattern"] = _Pattern(*(part.int() for part in parts))
    return x.__dict__["_bench_pattern"]


class _SparseProduct(torch.autograd.Function):
    """`embedding_bag` is torch's fastest sparse product, but its own gradient is slow."""

    @staticmethod
    def forward(ctx: Any, pattern: _Pattern, values: Tensor, weight: Tensor) -> Tensor:
        ctx.matrix = pattern, values
        return _bags(pattern.row_starts, pattern.columns, values, weight.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        pattern, values = ctx.matrix
        values = values.index_select(0, pattern.by_column)
        return None, None, _bags(pattern.column_starts, pattern.rows, values, gradient.contiguous())


def _bags(starts: Tensor, indices: Tensor, values: Tensor, dense: Tensor) -> Tensor:
    return F.embedding_bag(indices, dense, starts, mode="sum", per_sample_weights=values)
