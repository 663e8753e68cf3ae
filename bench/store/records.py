"""What is stored of a run and of a metric, and the keys under which results are found."""

import hashlib
import json
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, Field

Json = dict[str, Any]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Record(BaseModel):
    def as_json(self) -> Json:
        return self.model_dump(exclude_defaults=True)


class Inputs(Record):
    """What a user's code read beyond its own modules, as `bench.plugins.inputs` follows it."""

    # The folders that it could have built paths from: its own, and the working one.
    roots: list[str] = []
    # Each path, with a hash of what was there.
    files: dict[str, str] = {}
    # The built-in models that it builds on, such as gcn@1.
    builtins: list[str] = []


class Result(Record):
    # None for built-in code, and for a user's if format 1 stored it.
    inputs: Inputs | None = None
    # How often --rerun had been asked for this code on this dataset.
    generation: int = 0


class Curve(Record):
    """One value an epoch. A loss that is not finite is None."""

    loss: list[float | None]
    val: list[float]


class Run(Result):
    """The outcome of training one model with one setting on one split."""

    status: Literal["ok", "diverged", "failed"]
    val: Fraction | None = None
    test: Fraction | None = None
    epochs: int = 0
    best_epoch: int = 0
    # It was made by a bench that waits for slow starters: see `Cell.may_be_cut_short`.
    waited: bool = False
    seconds: float = 0.0
    parameters: int = 0
    error: str = ""
    settings: Json = {}
    # Accuracy, macro-F1 and balanced accuracy on the test nodes, whichever score was chosen.
    scores: dict[str, Fraction] = {}
    # It gave every test node the same class.
    one_class: bool = False
    # The test nodes that it got right, in the first run on a dataset with one split.
    hits: str = Field(default="", pattern=r"^(\d{1,8}:[A-Za-z0-9+/=]+)?$")
    # {"homophily" | "degree": {bin: [correct, total]}} over the test nodes.
    breakdown: dict[Literal["homophily", "degree"], dict[str, tuple[int, int]]] | None = None
    # What the model's `diagnostics` gave for a sample of nodes. Format 1 had only gates.
    diagnostics: dict[str, list[float | None]] | None = Field(
        default=None, validation_alias=AliasChoices("diagnostics", "gates")
    )
    # The store keeps this with the predictions. A filled manifest has it for each first split.
    curve: Curve | None = None
    # Versions and hardware, which are recorded but stay out of the key.
    environment: str = ""


class MetricValue(Result):
    value: float | None
    reason: str = ""
    estimate: bool = False
    low: float | None = None
    high: float | None = None


def key_of(**inputs: Any) -> str:
    """A hash of everything that decides a result."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:24]


def stored_key(key: str, result: Result) -> str:
    """Results that read different files are kept side by side, after the key that they share."""
    read = result.inputs
    return f"{key}+{key_of(**read.as_json())}" if read and (read.files or read.builtins) else key


def planned_key(key: str) -> str:
    return key.partition("+")[0]
