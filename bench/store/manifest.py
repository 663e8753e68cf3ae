"""A suite's manifest: the list of the runs and metric values that make up its report.

Each run and metric entry has a `key` into the store, or carries its own `result`, as borrowed and
published ones do. Every field that format 1 lacks has a default.
"""

import json
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError, model_validator

from bench.errors import InputError
from bench.store.database import Store
from bench.store.predictions import unpack
from bench.store.records import Fraction, Json, MetricValue, Record, Run

FORMAT = 2
FILE_NAME = "results.json"
MAX_BYTES = 500_000_000

Select = Literal["pooled", "per-split"]


class DatasetEntry(Record):
    dataset: str
    # Why it was not run. The fields below are then missing.
    error: str = ""
    nodes: int | None = None
    edges: int | None = None
    features: int | None = None
    classes: int | None = None
    score: str | None = None
    # Runs planned for each model.
    splits: int | None = None
    shared_test: bool | None = None
    test_ratio: float | None = None
    # The fingerprints of the graph and of its splits.
    graph: str | None = None
    split_keys: list[str] = []
    generator: str | None = None
    family: str = ""
    warnings: list[str] = []
    # The mean test score of always answering the commonest training class.
    majority: Fraction | None = None
    # How to load a user's files again. It holds a path, so it is never published.
    source: Json | None = None


class ModelEntry(Record):
    model: str
    # The built-in or the class behind it.
    base: str
    identity: str
    kind: Literal["built-in", "user", "self-reported"] = "built-in"
    # For a user's model: its code as it was named, and the SHA-256 of each of its files.
    code: str = ""
    files: dict[str, str] = {}
    # The listed model that this is a variant of.
    parent: str = ""
    # For a row that an earlier command left: "compared", or "merged from …".
    origin: str = ""

    @model_validator(mode="after")
    def _kind_in_format_1(self) -> "ModelEntry":
        if self.kind == "built-in" and "@" not in self.identity:
            self.kind = "user"
        return self


class RunEntry(Record):
    split: int
    seed: int
    key: str
    published: bool = False
    result: Run | None = None


class Search(Record):
    """The search behind a setting."""

    select: Select
    # The trials asked for. A small space gives fewer.
    budget: int
    # How many splits scored its best trials.
    splits: int = Field(ge=1, le=1000)
    # Hashes of the graph with the splits searched on, and of the [training] values.
    data: str
    training: str
    # 1 ran every trial in full on all those splits, and 2 drops the poor ones in stages.
    design: int = 1


class CellEntry(Record):
    """One model on one dataset, with one setting."""

    dataset: str
    model: str
    settings: Json
    trials: int
    sampled: bool
    search: Search | None = None
    # Whether that search was on this data, trained in this way.
    searched_on: Literal["same", "other", "unknown"] = "same"
    # The fingerprint of the direction and weights, for a model that takes them.
    links: str = ""
    runs: list[RunEntry]


class TrialEntry(Record):
    dataset: str
    model: str
    # None where the trial was pooled over the first splits.
    split: int | None = None
    trial: int
    settings: Json
    # The mean over the splits that it reached.
    val: Fraction | None
    splits: int
    seconds: float
    chosen: bool = False


class MetricEntry(Record):
    dataset: str
    metric: str
    key: str
    # For a forecast: it was made for the runs with this `split`.
    split: int = 0
    result: MetricValue | None = None


class TrainingEntry(Record):
    """A suite's [training] table."""

    epochs: int
    patience: int
    time_limit: float | None
    sampling: str
    fanouts: list[int]
    batch_size: int
    batches: int


class Manifest(Record):
    suite: str
    description: str
    select: Select
    training: TrainingEntry
    candidate: str | None
    against: str | None
    metric_titles: dict[str, str]
    # The keys of the user's own metrics.
    own_metrics: list[str] = []
    datasets: list[DatasetEntry]
    models: list[ModelEntry]
    cells: list[CellEntry]
    trials: list[TrialEntry] = []
    metrics: list[MetricEntry]

    @model_validator(mode="after")
    def _cells_are_listed(self) -> "Manifest":
        datasets, models = {d.dataset for d in self.datasets}, {m.model for m in self.models}
        for cell in self.cells:
            if cell.dataset not in datasets or cell.model not in models:
                raise ValueError(f"{cell.model} on {cell.dataset} is not in its lists")
        return self

    def as_json(self) -> Json:
        return {"format": FORMAT, **super().as_json()}


def stored_manifest(store: Store, suite: str | None) -> Manifest:
    """None means the latest suite."""
    names = store.keys("suites")
    found = store.get("suites", suite or names[-1]) if names else None
    if found is None:
        held = f" It holds: {', '.join(names)}." if names else ""
        option = f" --suite {suite}" if suite else ""
        raise InputError(
            f"{store.path} has no results{f' for the suite {suite}' if suite else ''}.{held} Run "
            f"`bench run{option}` first, check --out, or add --published for the shipped results."
        )
    return Manifest.model_validate(found)


def filled(manifest: Manifest, store: Store) -> Manifest:
    """With every stored result in its entry, and without the entries that have none yet."""
    manifest = manifest.model_copy(deep=True)
    for cell in manifest.cells:
        for entry in cell.runs:
            if entry.result is None and (run := store.get("runs", entry.key)):
                entry.result = Run.model_validate(run)
                if entry.split == 0 and (outputs := store.outputs(entry.key)):
                    entry.result.curve = unpack(outputs).curve
        cell.runs = [entry for entry in cell.runs if entry.result]
    for metric in manifest.metrics:
        if metric.result is None and (value := store.get("metrics", metric.key)):
            metric.result = MetricValue.model_validate(value)
    manifest.metrics = [metric for metric in manifest.metrics if metric.result]
    return manifest


def to_text(manifest: Manifest) -> str:
    """What is published: one dataset, cell or metric a line, so that a change is a small diff."""

    def compact(value: object) -> str:
        return json.dumps(value, separators=(",", ":"))

    def lines(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(map(compact, value)) + "\n]"
        return compact(value)

    # Paths on this machine, and the settings that each run's cell already has.
    local = {"result": {"inputs", "generation", "settings"}}
    private: Json = {
        "datasets": {"__all__": {"source"}},
        "cells": {"__all__": {"runs": {"__all__": local}}},
        "metrics": {"__all__": local},
    }
    fields = {"format": FORMAT, **manifest.model_dump(exclude_defaults=True, exclude=private)}
    return "{\n" + ",\n".join(f'"{key}":{lines(v)}' for key, v in fields.items()) + "\n}\n"


def read_manifest(path: Path) -> Manifest:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES:,} bytes")
        fields = json.loads(path.read_bytes())
        if fields["format"] <= FORMAT:
            return Manifest.model_validate(fields)
    except OSError as error:
        reason = str(error.strerror)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".lstrip(": ")
    except (ValueError, RecursionError) as error:
        reason = str(error)
    except (KeyError, TypeError):
        reason = "it has no `format`"
    else:
        raise InputError(f"{path} was written by a newer bench. Upgrade bench to read it.")
    raise InputError(
        f"Cannot read the results in {path}: {reason}. Give a {FILE_NAME} as `bench publish` "
        "wrote it."
    )
