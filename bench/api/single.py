"""`bench.train`: one model, in this process, to look inside it afterwards."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from bench.data import Dataset, with_links
from bench.data.announced import announce
from bench.data.structural import with_stand_in_features
from bench.errors import InputError
from bench.nn.gate import Gates
from bench.plugins.tryout import check_device, describe_class
from bench.runner.preflight import check_trainable
from bench.suite.entries import listed_datasets, listed_model
from bench.suite.settings import checked_settings
from bench.suite.suite_file import Training, validated
from bench.training.methods import Fitted, FittedModule, fitted
from bench.training.regime import Regime
from bench.training.scoring import SCORES


class Trained:
    """`model` is the trained model, a module at its best epoch; `val` and `test` are its scores."""

    def __init__(self, found: Fitted, dataset: Dataset, test_nodes: np.ndarray) -> None:
        self._fitted, self.model, self.val = found, found.model, found.fit.val
        self._nodes = np.arange(dataset.num_nodes)
        self.test = SCORES[dataset.score](found.predict(test_nodes), dataset.labels[test_nodes])

    def logits(self) -> np.ndarray:
        """[N, C]. For a plain class, the scores that its `predict` returned."""
        return self._fitted.predict(self._nodes)

    def probabilities(self) -> np.ndarray:
        """[N, C], with rows that sum to 1."""
        return self._fitted.probabilities(self._nodes)

    def curve(self) -> pd.DataFrame:
        """`epoch, loss, val`: the training loss and the validation score. Empty with no epochs."""
        rows = [(epoch, *point) for epoch, point in enumerate(self._fitted.fit.curve, start=1)]
        return pd.DataFrame(rows, columns=["epoch", "loss", "val"])

    def diagnostics(self) -> pd.DataFrame:
        """A row for each node, and a column for each of the model's own diagnostics."""
        return pd.DataFrame(self._fitted.diagnostics(self._nodes)).rename_axis("node")

    def gates(self) -> pd.DataFrame:
        """Of ALaGCN or ALaGAT: `layer, head, node, gate, similarity, entropy`.

        Layers count from 2, since the first has no gate.
        """
        history = []
        if isinstance(self._fitted, FittedModule) and hasattr(self.model, "explain"):
            (batch,) = self._fitted.trainer.inputs.batches(torch.tensor(self._nodes))
            with torch.no_grad():
                history = [
                    Gates(*one) for one in batch.inputs.given_to(self.model.eval().explain)[1]
                ]
        frames = []
        for layer, gates in enumerate(history, start=2):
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
    said = getattr(dataset, "warnings", ())  # a Dataset gave these when it was made
    announce(listed.name, [warning for warning in loaded.warnings if warning not in said])
    if not 0 <= split < len(loaded.splits):
        raise InputError(f"{listed.name} has splits 0 to {len(loaded.splits) - 1}, not {split}.")
    check_trainable(listed.name, loaded, split + 1)
    with entry.model.loaded() as model_class:
        description = describe_class(model_class)
        own = checked_settings(entry.settings | (settings or {}), entry, description).settings
        found = fitted(
            model if isinstance(model, type) else model_class,
            # A copy, so that a `prepare_graph` whose helpers were edited since then runs again.
            replace(with_links(loaded) if description.uses_links else loaded),
            loaded.splits[split],
            description.defaults | own,
            split if seed is None else seed,
            Regime(epochs, patience),
            device,
        )
        return Trained(found, loaded, loaded.splits[split].test)
