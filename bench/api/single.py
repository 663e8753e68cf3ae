"""`bench.train`: one model, in this process, to look inside it afterwards."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from bench.data.structural import with_stand_in_features
from bench.errors import InputError
from bench.plugins.tryout import check_device, describe_class
from bench.runner.preflight import check_trainable
from bench.suite.entries import listed_datasets, listed_model
from bench.suite.settings import checked_settings
from bench.suite.suite_file import Training, validated
from bench.training.loop import Trainer
from bench.training.regime import Regime


class Trained:
    """`model` is the torch module at its best epoch; `val` and `test` are its scores."""

    def __init__(self, trainer: Trainer, test_nodes: np.ndarray) -> None:
        self._trainer, self.model = trainer, trainer.model
        self._nodes = torch.arange(len(trainer.labels))
        self.val = trainer.fit().val
        nodes = torch.tensor(test_nodes)
        self.test = trainer.score(trainer.predict(nodes), trainer.labels[nodes])

    def logits(self) -> np.ndarray:
        """[N, C]"""
        return self._trainer.predict(self._nodes).cpu().numpy()

    def gates(self) -> pd.DataFrame:
        """Of ALaGCN or ALaGAT: `layer, head, node, gate, similarity, entropy`.

        Layers count from 2, since the first has no gate.
        """
        frames = []
        for layer, gates in enumerate(self._trainer.gates(self._nodes), start=2):
            for head in range(gates.gate.shape[1]):
                values = {name: v[:, head].cpu().numpy() for name, v in gates._asdict().items()}
                frames.append(
                    pd.DataFrame({"layer": layer, "head": head, "node": self._nodes, **values})
                )
        if not frames:
            raise InputError(f"{type(self.model).__name__} has no gates. alagcn and alagat do.")
        return pd.concat(frames, ignore_index=True)


def train(
    model: Any,
    dataset: Any,
    *,
    split: int = 0,
    seed: int | None = None,
    settings: dict[str, Any] | None = None,
    epochs: int = Regime.epochs,
    patience: int = Regime.patience,
    device: str = "cpu",
) -> Trained:
    """Train on the whole graph with the loop that suites use, and store nothing.

    `model` and `dataset` are as in `bench.run`. The seed defaults to the split's number.
    """
    validated(Training, {"epochs": epochs, "patience": patience})
    check_device(device)
    (listed, *_), entry = listed_datasets(dataset, Path()), listed_model(model, Path())
    loaded = with_stand_in_features(listed.load())
    if not 0 <= split < len(loaded.splits):
        raise InputError(f"{listed.name} has splits 0 to {len(loaded.splits) - 1}, not {split}.")
    check_trainable(listed.name, loaded, split + 1)
    with entry.model.loaded() as model_class:
        description = describe_class(model_class)
        own = checked_settings(entry.settings | (settings or {}), entry, description).settings
        trainer = Trainer(
            model if isinstance(model, type) else model_class,
            loaded,
            loaded.splits[split],
            description.defaults | own,
            split if seed is None else seed,
            Regime(epochs, patience),
            device,
        )
        return Trained(trainer, loaded.splits[split].test)
