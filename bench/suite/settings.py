"""Which settings a model gets on a dataset."""

import math
from typing import Any, NamedTuple

import numpy as np

from bench.errors import InputError, unknown
from bench.models.builtin import Builtin
from bench.models.description import NORMALIZATIONS, TRAINING_DEFAULTS, Description, is_plain
from bench.suite.entries import ListedDataset, ListedModel
from bench.suite.loading import Suite, is_table

Settings = dict[str, Any]
# In a dataset's table: the number of trials that found these settings.
SEARCHED = "searched"
# The settings whose value is None, which TOML lacks.
UNSET = "unset"


class Choice(NamedTuple):
    """Settings with defaults filled in, and the search budget behind them."""

    settings: Settings
    trials: int = 0


def own_settings(
    suite: Suite, model: ListedModel, dataset: ListedDataset, description: Description
) -> list[Choice]:
    """What the suite itself sets, which no search changes: one for all splits, or one for each."""
    table = suite.file.settings.get(model.table or model.name, {})
    general = model.settings | {key: value for key, value in table.items() if not is_table(value)}
    here: Any = next(
        (table[key] for key in (dataset.name, dataset.path) if is_table(table.get(key))), {}
    )
    return [checked_settings(general | one, model, description) for one in _as_list(here)]


def tuned_settings(
    suite: Suite, model: ListedModel, dataset: ListedDataset, description: Description
) -> list[Choice]:
    found = suite.tuned.get(model.table or model.name, {}).get(dataset.name, {})
    return [checked_settings(one, model, description) for one in _as_list(found)]


def combined(defaults: Settings, tuned: Choice, own: Choice) -> Choice:
    overruled = any(tuned.settings.get(key, value) != value for key, value in own.settings.items())
    trials = own.trials or (0 if overruled else tuned.trials)
    return Choice(defaults | tuned.settings | own.settings, trials)


def like_default(value: Any, default: Any) -> Any:
    """0 and 0.0 are one setting, and must give one key."""
    value = value.item() if isinstance(value, np.generic) else value
    if type(default) is float and type(value) is int:
        return float(value)
    return value


def _as_list(tables: Settings | list[Settings]) -> list[Settings]:
    return tables if isinstance(tables, list) else [tables]


def checked_settings(table: Settings, model: ListedModel, description: Description) -> Choice:
    settings, defaults = dict(table), description.defaults
    trials, unset = settings.pop(SEARCHED, 0), settings.pop(UNSET, [])
    if not isinstance(unset, list) or not all(isinstance(key, str) for key in unset):
        raise InputError(f"`{UNSET}` of {model.name} is {unset!r}. Give a list of settings' names.")
    settings |= dict.fromkeys(unset)
    if type(trials) is not int or trials < 0:
        raise InputError(f"`{SEARCHED}` of {model.name} is {trials!r}. Give a number of trials.")
    for key, value in settings.items():
        if key in ("epochs", "patience") and key not in defaults:
            raise InputError(f"`{key}` is the same for every model. Put it under [training].")
        if key not in defaults:
            raise unknown(f"setting of {model.name}:", key, defaults)
        settings[key] = value = like_default(value, defaults[key])
        if key == "normalize" and description.normalizes and value not in NORMALIZATIONS:
            wanted = f"one of {', '.join(NORMALIZATIONS)}"
        else:
            wanted = _wanted(key, value, defaults[key], isinstance(model.model, Builtin))
        if wanted:
            raise InputError(f"`{key}` of {model.name} is {value!r}. It must be {wanted}.")
    return Choice(settings, trials)


def _wanted(key: str, value: Any, default: Any, is_builtin: bool) -> str:
    """What the value should have been, or nothing if it will do."""
    if value is None and not is_builtin and key not in TRAINING_DEFAULTS:
        return ""
    if isinstance(default, bool | str) and not isinstance(value, type(default)):
        return "true or false" if isinstance(default, bool) else "text in quotes"
    if type(default) in (int, float):
        if type(value) not in (int, float) or not math.isfinite(value):
            return "a number"
        if is_builtin and type(default) is int and (type(value) is not int or value < 1):
            return "a whole number, at least 1"
        if key in ("lr", "weight_decay") and value < 0:
            return "at least 0"
    return "" if is_plain(value) else "a number, a text, true or false, or a list of those"
