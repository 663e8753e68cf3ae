"""A linear layer that is fast on sparse features too."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bench.nn.dropout import Dropout
from bench.nn.sparse_product import note_pattern, sparse_product

# With fewer dense features, picking rows out costs about what it saves.
WIDE = 256
# The two products cost the same at about 30% density, at widths from 16 to 256.
SPARSE_IS_FASTER = 0.25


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
        # Notes on a dense x no longer hold once it is changed in place.
        notes = x.__dict__ if x.__dict__ and not (x._version or x.requires_grad) else {}
        if x.layout == torch.sparse_csr:
            out = sparse_product(x, self.dropout(x.values()), self.weight)
        elif "_bench_pattern" in notes:
            out = sparse_product(x, self.dropout(x).flatten(), self.weight)
        elif "_bench_rows" in notes:
            rows, picked = notes["_bench_rows"]
            if (mask := self.dropout.mask_for(x)) is not None:
                picked = mask.index_select(0, rows).mul_(picked)
            out = x.new_zeros(len(x), self.weight.shape[1])
            out.index_copy_(0, rows, self._dense_product(picked))
        else:
            out = self._dense_product(self.dropout(x))
        return out if self.bias is None else out.add_(self.bias)

    def _dense_product(self, x: Tensor) -> Tensor:
        if self.weight.shape[1] < self.weight.shape[0]:
            # With few outputs, BLAS is several times faster on a weight stored the other way round.
            return F.linear(x, self.weight.T.contiguous())
        return x @ self.weight

    def extra_repr(self) -> str:
        return " → ".join(map(str, self.weight.shape))


def for_many_products(x: Tensor, rows: Tensor | None) -> Tensor:
    """x again, with notes that make `Linear` faster on it. Each value meets the same dropout.

    With `rows`, the other rows of a product may be left at zero.
    """
    marked = x.detach()
    if x.layout == torch.sparse_csr:
        if rows is not None:
            note_pattern(marked, rows)
    elif x.shape[1] >= WIDE and x.count_nonzero() <= SPARSE_IS_FASTER * x.numel():
        note_pattern(marked, rows)
    elif x.shape[1] >= WIDE and rows is not None:
        marked.__dict__["_bench_rows"] = rows, x.index_select(0, rows)
    return marked
