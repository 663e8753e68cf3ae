"""`bench.run`, `bench.compare` and `bench.merge`."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from bench.analysis import comparison
from bench.analysis.results import Results
from bench.analysis.scores import leaderboard
from bench.outputs import check_folder, write_folder
from bench.report import captions
from bench.runner import merging
from bench.runner.session import Options, run_suite
from bench.suite.loading import Suite, load_suite, suite_name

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
    settings: Mapping[str, Any] | None = None,
    metrics: Any = None,
    name: str | None = None,
    rerun: bool = False,
) -> pd.DataFrame:
    """Do as `bench run` does, and return the leaderboard: a row for each dataset and model.

    A dataset is a name, a path, a `Dataset`, a DGL or networkx graph that carries its labels, or a
    tuple (graph or edges, labels, features). A model is a name, "FILE.py:Class", a class, a folder
    of predictions, or {"model": …, "name": …, "settings": {…}}. A metric is "FILE.py:function" or a
    function. Give one of each, or a list. `settings` is the command's --set.
    """
    loaded = _suite(suite, datasets, models, splits, trials, settings, metrics, name=name)
    return leaderboard(_results(loaded, Options(Path(out), jobs, scheduler, device, rerun=rerun)))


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
    settings: Mapping[str, Any] | None = None,
    metrics: Any = None,
    name: str | None = None,
    rerun: bool = False,
) -> pd.DataFrame:
    """Do as `bench compare` does, and return the verdicts: a row for each dataset."""
    sides = {"candidate": model, "against": against, "name": name}
    loaded = _suite(suite, datasets, models, splits, trials, settings, metrics, **sides)
    options = Options(Path(out), jobs, scheduler, device, rerun=rerun)
    found = comparison.compare(_results(loaded, options))
    for warning in found.warnings:
        warnings.warn(warning, stacklevel=2)
    return found.table


def merge(paths: Any, *, suite: Place | None = None, out: Place = "runs") -> pd.DataFrame:
    """Do as `bench merge` does with a path or a list of them, and return the leaderboard."""
    name = None if suite is None else suite_name(os.fspath(suite))
    manifest = merging.merge([Path(path) for path in as_list(paths)], name, Path(out))
    return leaderboard(write_folder(manifest, Path(out)))


def _suite(
    suite: Place | None,
    datasets: Any,
    models: Any,
    splits: int | None,
    trials: int | None,
    settings: Mapping[str, Any] | None,
    metrics: Any,
    **more: Any,
) -> Suite:
    file = None if suite is None else os.fspath(suite)
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in (settings or {}).items()}
    lists = as_list(datasets), as_list(models)
    return load_suite(
        file, *lists, splits, trials, settings=plain, metrics=as_list(metrics), **more
    )


def as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    # A tuple is one graph in parts, unless it holds only names, paths, classes or functions.
    names = isinstance(given, tuple) and all(
        isinstance(part, str | os.PathLike | type | FunctionType) for part in given
    )
    return list(given) if names or isinstance(given, list) else [given]


def _results(suite: Suite, options: Options) -> Results:
    check_folder(suite, options.out)
    outcome = run_suite(suite, options, lambda warning: warnings.warn(warning, stacklevel=5))
    assert outcome.manifest is not None
    results = write_folder(outcome.manifest, options.out)
    for problem in (*outcome.problems, *captions.leaks(results, leaderboard(results))):
        warnings.warn(problem, stacklevel=3)
    return results
