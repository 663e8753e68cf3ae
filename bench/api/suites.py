"""`bench.run` and `bench.compare`."""

import os
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from bench.analysis import comparison
from bench.analysis.results import Results
from bench.analysis.scores import leaderboard
from bench.outputs import write_folder
from bench.runner.session import Options, run_suite
from bench.suite.loading import Suite, load_suite

Place = str | os.PathLike[str]


def run(
    suite: Place | None = None,
    *,
    datasets: Any = None,
    models: Any = None,
    splits: int | None = None,
    trials: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    out: Place = "runs",
) -> pd.DataFrame:
    """Do as `bench run` does, and return the leaderboard: a row for each dataset and model.

    A dataset is a name, a path, a `Dataset`, a DGL or networkx graph that carries its labels, or a
    tuple (graph or edges, labels, features). A model is a name, "FILE.py:Class", a class, or
    {"model": …, "name": …, "settings": {…}}. Give one of them, or a list.
    """
    loaded = _suite(suite, datasets, models, splits, trials)
    return leaderboard(_results(loaded, Options(Path(out), jobs, scheduler, device)))


def compare(
    model: Any,
    against: Any = None,
    *,
    suite: Place | None = None,
    datasets: Any = None,
    models: Any = None,
    splits: int | None = None,
    trials: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    out: Place = "runs",
) -> pd.DataFrame:
    """Do as `bench compare` does, and return the verdicts: a row for each dataset."""
    loaded = _suite(suite, datasets, models, splits, trials, candidate=model, against=against)
    found = comparison.compare(_results(loaded, Options(Path(out), jobs, scheduler, device)))
    for warning in found.warnings:
        warnings.warn(warning, stacklevel=2)
    return found.table


def _suite(
    suite: Place | None,
    datasets: Any,
    models: Any,
    splits: int | None,
    trials: int | None,
    **sides: Any,
) -> Suite:
    name = None if suite is None else os.fspath(suite)
    return load_suite(name, _as_list(datasets), _as_list(models), splits, trials, **sides)


def _as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    # A tuple is one graph in parts, unless it holds only names or classes.
    names = isinstance(given, tuple) and all(isinstance(part, str | type) for part in given)
    return list(given) if names or isinstance(given, list) else [given]


def _results(suite: Suite, options: Options) -> Results:
    outcome = run_suite(suite, options)
    assert outcome.manifest is not None
    for problem in outcome.problems:
        warnings.warn(problem, stacklevel=3)
    return write_folder(outcome.manifest, options.out)
