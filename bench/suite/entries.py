"""The items of a suite's two lists, from the forms in which users give them."""

import itertools
import math
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bench import data
from bench.data import Columns, Dataset
from bench.errors import InputError, unknown
from bench.models.builtin import MODELS, Builtin
from bench.plugins import user_model
from bench.suite.suite_file import ModelEntry, PathEntry, validated

MAX_SWEEP = 2_000


@dataclass(frozen=True)
class ListedDataset:
    name: str
    # A spec for `data.load`, with any path made absolute; or the dataset itself.
    source: str | Dataset
    columns: Columns = field(default_factory=Columns)
    # The path as the user wrote it, if it is one.
    path: str = ""

    @property
    def content(self) -> object:
        return self.name, self.source, self.columns

    def load(self) -> Dataset:
        if isinstance(self.source, Dataset):
            return self.source
        return data.load(self.source, columns=self.columns)


@dataclass(frozen=True)
class ListedModel:
    name: str
    model: Builtin | user_model.UserModel
    settings: dict[str, Any] = field(default_factory=dict)
    # Its name under [settings], where that is not `name`.
    table: str = ""

    @property
    def content(self) -> object:
        return self.name, self.model.identity, self.settings


def listed_datasets(entry: Any, base: Path, columns: Columns | None = None) -> list[ListedDataset]:
    """One entry is several datasets if it sweeps a generator's arguments."""
    if isinstance(entry, str | os.PathLike):
        spec = str(entry).strip()
        if isinstance(entry, os.PathLike) or data.is_path(spec, base):
            return [_at_path(spec, base, columns or Columns())]
        data.check(spec, base)
        return [ListedDataset(spec, spec)]
    if isinstance(entry, dict) and "generator" in entry:
        return [one for spec in _sweep(entry) for one in listed_datasets(spec, base)]
    if isinstance(entry, dict) and "graph" not in entry:
        given = validated(PathEntry, entry)
        fields = given.model_dump(exclude={"path", "name"})
        named = Columns(**{k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()})  # type: ignore[arg-type]
        listed = _at_path(given.path, base, named)
        return [replace(listed, name=given.name or listed.name)]
    if isinstance(entry, int | float):
        raise InputError(f"{entry!r} is not a dataset. Give a name or a path, in quotes.")
    if not isinstance(entry, Dataset):
        from bench.data.own.in_memory import from_graph

        arguments = entry if isinstance(entry, tuple) else (entry,)
        entry = from_graph(**entry) if isinstance(entry, dict) else from_graph(*arguments)
    return [ListedDataset(entry.name, entry)]


def _at_path(spec: str, base: Path, columns: Columns) -> ListedDataset:
    path = Path(os.path.normpath((base / Path(spec).expanduser()).absolute()))
    data.check(str(path))
    return ListedDataset(path.name.removesuffix(".npz") or spec, str(path), columns, spec)


def _sweep(entry: dict[str, Any]) -> list[str]:
    arguments = dict(entry)
    name = str(arguments.pop("generator"))
    if name not in data.GENERATORS:
        raise unknown("generator", name, data.GENERATORS)
    for key in ("sizes", "compatibility"):
        values = arguments.get(key)
        if isinstance(values, list) and not all(isinstance(value, str) for value in values):
            rows = values if all(isinstance(row, list) for row in values) else [values]
            arguments[key] = "/".join(":".join(map(str, row)) for row in rows)
    choices = {key: v if isinstance(v, list) else [v] for key, v in arguments.items()}
    size = math.prod(map(len, choices.values()))
    if not 1 <= size <= MAX_SWEEP:
        raise InputError(
            f"The sweep of {name} has {size:,} graphs. It must have 1 to {MAX_SWEEP:,}."
        )
    pairs = ([f"{key}={value}" for value in values] for key, values in choices.items())
    return [f"{name}:{','.join(one)}".rstrip(":") for one in itertools.product(*pairs)]


def listed_model(entry: Any, base: Path) -> ListedModel:
    if isinstance(entry, dict):
        inner = entry.get("model")
        given = validated(ModelEntry, entry | {"model": ""} if isinstance(inner, type) else entry)
        listed = listed_model(inner, base)
        return replace(listed, name=given.name or listed.name, settings=given.settings)
    if isinstance(entry, type):
        for builtin in MODELS.values():
            if entry.__module__ == builtin.module:
                return ListedModel(builtin.name, builtin)
        return ListedModel(entry.__name__, user_model.from_class(entry))
    if not isinstance(entry, str):
        raise InputError(
            f"A model is a name, FILE.py:Class, or a class, not a {type(entry).__name__} object. "
            "In Python, pass the class itself: Net, not Net(...)."
        )
    spec = entry.strip()
    if spec in MODELS:
        return ListedModel(spec, MODELS[spec])
    if ".py" not in spec and ":" not in spec:
        raise InputError(f"{unknown('model', spec, MODELS)} Or give FILE.py:Class.")
    model = user_model.from_file(spec, base)
    return ListedModel(model.name, model)
