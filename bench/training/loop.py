"""The one training loop."""

import math
import random
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import dgl
import numpy as np
import torch
from torch import Tensor

from bench.data.dataset import Dataset, Split
from bench.nn.gate import Gates
from bench.training.adam import Adam
from bench.training.construction import arguments_of, build_model
from bench.training.inputs import WholeGraph, normalized
from bench.training.regime import Regime
from bench.training.sampling import Subgraphs
from bench.training.scoring import SCORES, cross_entropy


class Diverged(ArithmeticError):
    def __init__(self, epoch: int) -> None:
        super().__init__(f"The model's output is not finite (NaN or infinity) in epoch {epoch}.")
        self.epoch = epoch


@dataclass(frozen=True)
class Fit:
    val: float
    best_epoch: int
    epochs: int
    seconds: float


class Trainer:
    """One model on one split. `fit` never sees the test nodes."""

    def __init__(
        self,
        model_class: type,
        dataset: Dataset,
        split: Split,
        settings: Mapping[str, Any],
        seed: int,
        regime: Regime,
        device: str = "cpu",
    ) -> None:
        assert dataset.features is not None
        _seed_everything(seed)
        self.regime, self.score = regime, SCORES[dataset.score]
        self.model = build_model(model_class, dataset, settings).to(device)
        scaling = "none" if "normalize" in arguments_of(model_class) else settings["normalize"]
        features = normalized(dataset.features, scaling)
        self.inputs: WholeGraph | Subgraphs
        if regime.sampling is None:
            self.inputs = WholeGraph(dataset, features, self.model, device)
        else:
            self.inputs = Subgraphs(dataset, features, self.model, device, regime.sampling)
        self.labels = torch.tensor(dataset.labels, device=device)
        self.train_nodes = torch.tensor(split.train)
        self.val_nodes = self.inputs.validation_nodes(torch.tensor(split.val))
        self.val_labels = self.labels[self.val_nodes]
        self.optimizer = Adam(self.model, settings["lr"], settings["weight_decay"])

    def fit(self) -> Fit:
        """Train, and leave the model at its best validation score; ties go to the lower loss."""
        state = [*self.model.parameters(), *self.model.buffers()]
        best, best_epoch, best_state = (-math.inf, -math.inf), 0, state
        start = time.perf_counter()
        for epoch in range(1, self.regime.epochs + 1):
            logits = self.epoch()
            if not logits.sum().isfinite():
                raise Diverged(epoch)
            score = self.score(logits, self.val_labels)
            if score >= best[0]:
                merit = score, -float(cross_entropy(logits, self.val_labels))
                if merit > best:
                    state = [*self.model.parameters(), *self.model.buffers()]
                    best, best_epoch, best_state = merit, epoch, [t.detach().clone() for t in state]
            if epoch - best_epoch >= self.regime.patience:
                break
        seconds = time.perf_counter() - start
        with torch.no_grad():
            for tensor, value in zip(state, best_state, strict=True):
                tensor.copy_(value)
        return Fit(best[0], best_epoch, epoch, seconds)

    def epoch(self) -> Tensor:
        """One pass of training, then the logits of the validation nodes."""
        self.model.train()
        for graph, x, rows, nodes in self.inputs.training_batches(self.train_nodes):
            logits = self.model(graph, x).index_select(0, rows)
            cross_entropy(logits, self.labels[nodes]).backward()
            self.optimizer.step()
        return self.predict(self.val_nodes)

    @torch.no_grad()
    def predict(self, nodes: Tensor) -> Tensor:
        self.model.eval()
        batches = self.inputs.batches(nodes)
        parts = [self.model(b.graph, b.x).index_select(0, b.rows) for b in batches]
        return parts[0] if len(parts) == 1 else torch.cat(parts)

    @torch.no_grad()
    def gates(self, nodes: Tensor) -> list[Gates]:
        """Each gated layer's values on the first batch of these nodes. Empty for other models."""
        explain = getattr(self.model.eval(), "explain", None)
        if explain is None:
            return []
        graph, x, rows, _ = next(self.inputs.batches(nodes))
        return [Gates(*(values[rows] for values in layer)) for layer in explain(graph, x)[1]]


def _seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
    dgl.seed(seed)
