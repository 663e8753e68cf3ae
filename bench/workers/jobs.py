"""What a worker is asked to do. Each function takes the folder of shared data first."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.metrics import compute
from bench.models.builtin import Builtin
from bench.store.records import Json
from bench.training.regime import Regime
from bench.workers.executors import shared


@dataclass(frozen=True)
class Job:
    key: str
    # The names under which the dataset, and a user's model, were shared.
    dataset: str
    model: Builtin | str
    settings: dict[str, Any]
    split: int
    seed: int
    regime: Regime
    # Keep a sample of the gates, if the model has any.
    gates: bool


def measure(folder: Path, dataset: str, keys: list[str]) -> dict[str, Json]:
    return {key: value._asdict() for key, value in compute(shared(folder, dataset), keys).items()}
