"""Which settings a model gets on a dataset."""

from typing import Any, NamedTuple

from bench.errors import InputError, unknown
from bench.models.builtin import Builtin
from bench.models.description import (
    MAX_NUMBER,
    NORMALIZATIONS,
    TRAINING_DEFAULTS,
    Description,
    is_plain,
    like_default,
)
from bench.plugins.prediction_folder import PredictionFolder
from bench.store.manifest import Search
from bench.suite.entries import ListedDataset, ListedModel
from bench.suite.loading import Suite, is_table

Settings = dict[str, Any]
# In a dataset's table: the number of trials that found these settings.
SEARCHED = "searched"
# What kind of search that was, and on what: the fields of `Search`, with spaces between.
SEARCHED_WITH = "searched_with"
# The settings whose value is None, which TOML lacks.
UNSET = "unset"


class Choice(NamedTuple):
    """Settings with defaults filled in, and the search budget behind them."""

    settings: Settings
    trials: int = 0
    search: Search | None = None


def own_settings(
    suite: Suite, model: ListedModel, dataset: ListedDataset, description: Description
) -> list[Choice]:
    """What the suite itself sets, which no search changes: one for all splits, or one for each."""
    table = suite.file.settings.get(model.table or model.name, {})
    general = model.settings | {key: value for key, value in table.items() if not is_table(value)}
    here: Any = next(
        (table[key] for key in (dataset.name, dataset.path) if is_table(table.get(key))), {}
    )
    return [
        checked_settings(general | one | model.overrides, model, description)
        for one in _as_list(here)
    ]


def tuned_settings(
    suite: Suite, model: ListedModel, dataset: ListedDataset, description: Description
) -> list[Choice]:
    if isinstance(model.model, PredictionFolder):
        return [Choice({})]
    found = suite.tuned.get(model.table or model.name, {}).get(dataset.name, {})
    return [checked_settings(one, model, description) for one in _as_list(found)]


def combined(defaults: Settings, tuned: Choice, own: Choice) -> Choice:
    overruled = any(tuned.settings.get(key, value) != value for key, value in own.settings.items())
    behind = own if own.trials or overruled else tuned
    return behind._replace(settings=defaults | tuned.settings | own.settings)


def check_required(settings: Settings, model: ListedModel, description: Description) -> None:
    if missing := [key for key in description.required if key not in settings]:
        flags = " ".join(f"--set {key}=…" for key in missing)
        raise InputError(
            f"{model.name}'s constructor has no default for {', '.join(missing)}. Give {flags}, "
            f"or put them under [settings.{model.name}] in the suite."
        )


def search_text(search: Search) -> str:
    return " ".join(map(str, search.model_dump().values()))


def _read_search(text: Any, model: ListedModel) -> Search | None:
    try:
        fields = zip(Search.model_fields, str(text).split(), strict=False)
        return None if text is None else Search.model_validate(dict(fields))
    except ValueError:
        raise InputError(
            f"`{SEARCHED_WITH}` of {model.name} is {text!r}. Leave it as the search wrote it, or "
            "delete the line."
        ) from None


def _as_list(tables: Settings | list[Settings]) -> list[Settings]:
    return tables if isinstance(tables, list) else [tables]


def checked_settings(table: Settings, model: ListedModel, description: Description) -> Choice:
    settings, defaults = dict(table), description.defaults
    trials, unset = settings.pop(SEARCHED, 0), settings.pop(UNSET, [])
    search = _read_search(settings.pop(SEARCHED_WITH, None), model)
    known = [*defaults, *description.required]
    if not isinstance(unset, list) or not all(isinstance(key, str) for key in unset):
        raise InputError(f"`{UNSET}` of {model.name} is {unset!r}. Give a list of settings' names.")
    settings |= dict.fromkeys(unset)
    if type(trials) is not int or trials < 0:
        raise InputError(f"`{SEARCHED}` of {model.name} is {trials!r}. Give a number of trials.")
    for key, value in settings.items():
        if key in ("epochs", "patience") and key not in known:
            raise InputError(f"`{key}` is the same for every model. Put it under [training].")
        if isinstance(model.model, PredictionFolder) or not (known or description.open_settings):
            raise InputError(f"{model.name} has no settings, so `{key}` cannot be set. Drop it.")
        if key not in known and not description.open_settings:
            raise unknown(f"setting of {model.name}:", key, known)
        settings[key] = value = like_default(value, defaults.get(key))
        if key == "normalize" and description.normalizes and value not in NORMALIZATIONS:
            wanted = f"one of {', '.join(NORMALIZATIONS)}"
        else:
            wanted = _wanted(key, value, defaults.get(key), isinstance(model.model, Builtin))
        if wanted:
            raise InputError(f"`{key}` of {model.name} is {value!r}. It must be {wanted}.")
    return Choice(settings, trials, search)


def _wanted(key: str, value: Any, default: Any, is_builtin: bool) -> str:
    """What the value should have been, or nothing if it will do."""
    if value is None and not is_builtin and key not in TRAINING_DEFAULTS:
        return ""
    if isinstance(default, bool | str) and not isinstance(value, type(default)):
        return "true or false" if isinstance(default, bool) else "text in quotes"
    if type(default) in (int, float):
        if type(value) not in (int, float) or not abs(value) < MAX_NUMBER:
            return "a number"
        if is_builtin and type(default) is int and (type(value) is not int or value < 1):
            return "a whole number, at least 1"
        if key in ("lr", "weight_decay") and value < 0:
            return "at least 0"
    return "" if is_plain(value) else "a number, a text, true or false, or a list of those"
