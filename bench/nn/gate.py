"""The gate of ALaGCN and ALaGAT: how much each node should aggregate."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

SIGNALS = ("both", "similarity", "entropy", "constant")


class Gates(NamedTuple):
    """One layer's gates, and the two scores behind them. Each is [N, heads]."""

    gate: Tensor
    similarity: Tensor
    entropy: Tensor


def last_gates(history: list[Gates]) -> dict[str, Tensor]:
    """The last layer's first head, as a model's diagnostics."""
    return {name: values[:, 0] for name, values in history[-1]._asdict().items()}


def predicted_labels(logits: Tensor) -> Tensor:
    """[N, C] one-hot rows, with no gradient."""
    one_hot = torch.eye(logits.shape[1], dtype=logits.dtype, device=logits.device)
    return one_hot.index_select(0, logits.detach().max(dim=1).indices)


class Gate(nn.Module):
    """z = σ(τ₁ − Norm(similarity)) · σ(τ₂ − Norm(entropy)), with τ₁ and τ₂ learned.

    An ablation puts 0, the mean of a normalised score, in place of each score it leaves out. The
    `constant` gate is then one learned number for all nodes.
    """

    def __init__(self, signals: str = "both") -> None:
        super().__init__()
        if signals not in SIGNALS:
            raise ValueError(f"gate must be one of {', '.join(SIGNALS)}, not {signals!r}")
        self.thresholds = nn.Parameter(torch.full((2, 1, 1), 0.5))
        used = [signals in ("both", "similarity"), signals in ("both", "entropy")]
        self.register_buffer("used", torch.tensor(used).float().view(2, 1, 1), persistent=False)
        self.used: Tensor

    def forward(self, labels: Tensor, votes: Tensor) -> Gates:
        """`labels` [N, C] are one-hot; `votes` [N, heads, C] are the neighbours' shares of them."""
        # Classes first and nodes last: torch is slow along a short last axis.
        labels, votes = labels.T.unsqueeze(1), votes.permute(2, 1, 0).contiguous()
        similarity = (votes * labels).sum(0)
        entropy = votes.clamp(min=1e-30).log_().mul_(votes).sum(0).neg_()
        scores = torch.stack([similarity, entropy])  # [2, heads, N]
        normalised = torch.layer_norm(scores, scores.shape[2:], eps=1e-5).mul_(self.used)
        by_similarity, by_entropy = torch.sigmoid(self.thresholds - normalised)
        return Gates((by_similarity * by_entropy).T, similarity.T, entropy.T)
