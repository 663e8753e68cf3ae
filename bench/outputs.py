"""From a stored or published manifest to a report."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from filelock import FileLock

from bench.analysis import results as columns
from bench.analysis.results import Results
from bench.errors import InputError
from bench.metrics import METRICS
from bench.report.folder import ALWAYS_WRITTEN, ANOTHER_NAME, write_report
from bench.report.ledger import Ledger, content_of
from bench.report.publish import publish
from bench.store import manifest as manifests
from bench.store.manifest import Manifest
from bench.store.records import Json
from bench.suite import chosen
from bench.suite.loading import Suite

# How every format marks a graph whose features are structural stand-ins.
_STAND_INS = "The graph has no node features"


def results_of(manifest: Manifest) -> Results:
    scores = {entry.dataset: entry.score for entry in manifest.datasets}
    runs = [
        {
            **entry.result.model_dump(),
            **entry.result.scores,
            **dict(entry),
            **dict(cell),
            "score": scores[cell.dataset],
            "budget": cell.search.budget if cell.search else cell.trials,
            "select": cell.search.select if cell.search else manifest.select,
            "design": cell.search.design if cell.search else 1,
        }
        for cell in manifest.cells
        for entry in cell.runs
        if entry.result
    ]
    datasets = {name: index for index, name in enumerate(scores)}
    models = {entry.model: index for index, entry in enumerate(manifest.models)}
    runs.sort(key=lambda run: (datasets[run["dataset"]], models[run["model"]], run["split"]))
    metrics = [dict(entry) | dict(entry.result) for entry in manifest.metrics if entry.result]
    listed = {row["metric"] for row in metrics} - set(manifest.own_metrics)
    forecasts = {key: m.forecasts for key, m in METRICS.items() if m.forecasts and key in listed}
    first = [row for row in metrics if row["split"] == 0]
    made = [row for row in metrics if row["metric"] in forecasts]
    graphs = [
        dict(entry) | {"stand_ins": any(w.startswith(_STAND_INS) for w in entry.warnings)}
        for entry in manifest.datasets
    ]
    trials = _frame(list(map(dict, manifest.trials)), columns.TRIAL_COLUMNS, floats=("val",))
    return Results(
        suite=manifest.suite,
        datasets=pd.DataFrame(graphs, columns=columns.DATASET_COLUMNS),
        models=pd.DataFrame(map(dict, manifest.models), columns=columns.MODEL_COLUMNS),
        runs=_frame(runs, columns.RUN_COLUMNS, floats=("val", "test", *columns.SIDE_SCORES)),
        metrics=_frame(first, columns.METRIC_COLUMNS, floats=("value", "low", "high")),
        description=manifest.description,
        trials=trials.astype({"split": "Int64"}),
        stopping=(manifest.training.epochs, manifest.training.patience),
        metric_titles=manifest.metric_titles,
        own_metrics=tuple(manifest.own_metrics),
        forecast_models=forecasts,
        forecasts=_frame(made, columns.FORECAST_COLUMNS, floats=("value", "low", "high")),
        environments=tuple(sorted({run["environment"] for run in runs} - {""})),
        candidate=manifest.candidate,
        against=manifest.against,
    )


def check_folder(suite: Suite, out: Path) -> None:
    """Refuse, before any training, a folder in which the report could not be written."""
    if (folder := out / suite.name).exists():
        names = [*ALWAYS_WRITTEN, *["comparison.csv"] * bool(suite.candidate)]
        names += [chosen.FILE_NAME, "trials.csv"] * bool(suite.file.trials)
        with _one_at_a_time(out):
            Ledger(folder).refuse_clashes(names, ANOTHER_NAME)


def write_folder(manifest: Manifest, out: Path) -> Results:
    results, folder = results_of(manifest), out / manifest.suite
    with _one_at_a_time(out):
        # A suite may name this file under `tuned`, so no report removes it or any table in it.
        # Once it is edited, only a new search would have to write it.
        path = folder / chosen.FILE_NAME
        edited = path.exists() and chosen.FILE_NAME not in Ledger(folder).ours
        extras = {} if edited and not manifest.trials else _settings_file(manifest, path)
        write_report(results, folder, extras, spared=[chosen.FILE_NAME])
    return results


def write_shipped(manifest: Manifest, out: Path, name: str | None) -> tuple[Results, Path]:
    """A report of the shipped results goes beside the user's own report, never over it."""
    results = results_of(manifest)
    with _one_at_a_time(out):
        for place in [name] if name else [manifest.suite, f"{manifest.suite}-published"]:
            folder = out / place
            if not any(folder.glob("*")) or Ledger(folder).shipped:
                write_report(results, folder, _settings_file(manifest), shipped=True)
                return results, folder
    raise InputError(f"{folder} holds a report of your own. Keep it, and {ANOTHER_NAME}.")


def publish_manifest(manifest: Manifest, to: Path, check: bool) -> bool:
    """Whether `to` was up to date. A folder also gets the runs, in the form that bench ships."""
    extras = _settings_file(manifest) | {manifests.FILE_NAME: manifests.to_text(manifest)}
    earlier = content_of(to, chosen.FILE_NAME) or b""
    if not check and chosen.FILE_NAME not in extras and earlier.startswith(chosen.HEADING.encode()):
        # An edited one can't be deleted, and would pass for the settings of these runs.
        Ledger(to).refuse_clashes([chosen.FILE_NAME], "publish to another folder")
    return publish(results_of(manifest), to, check, extras)


@contextmanager
def _one_at_a_time(out: Path) -> Iterator[None]:
    """Another command's half-written report would look like files that are not ours."""
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".reports.lock"):
        yield


def _settings_file(manifest: Manifest, earlier: Path | None = None) -> dict[str, str]:
    settings = chosen.chosen_settings(manifest, earlier)
    return {chosen.FILE_NAME: settings} if settings else {}


def _frame(rows: list[Json], names: list[str], floats: tuple[str, ...]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=names).astype(dict.fromkeys(floats, float))
