"""From a stored or published manifest to a report."""

from pathlib import Path

import pandas as pd

from bench.analysis import results as columns
from bench.analysis.results import Results
from bench.report.folder import write_report
from bench.report.publish import publish
from bench.store import manifest as manifests
from bench.store.records import Json
from bench.suite import chosen


def results_of(manifest: Json) -> Results:
    runs = [
        {"published": False, **cell, **run, **run["result"]}
        for cell in manifest["cells"]
        for run in cell["runs"]
    ]
    scores = {entry["dataset"]: entry.get("score") for entry in manifest["datasets"]}
    cells = {
        cell: i for i, cell in enumerate(dict.fromkeys((r["dataset"], r["model"]) for r in runs))
    }
    runs.sort(key=lambda run: (cells[run["dataset"], run["model"]], run["split"]))
    scored = [run | {"score": scores[run["dataset"]]} for run in runs]
    metrics = [entry | entry["result"] for entry in manifest["metrics"]]
    return Results(
        suite=manifest["suite"],
        datasets=pd.DataFrame(manifest["datasets"], columns=columns.DATASET_COLUMNS),
        models=pd.DataFrame(manifest["models"], columns=columns.MODEL_COLUMNS),
        runs=_frame(scored, columns.RUN_COLUMNS, floats=("val", "test")),
        metrics=_frame(metrics, columns.METRIC_COLUMNS, floats=("value", "low", "high")),
        description=manifest["description"],
        select=manifest["select"],
        stopping=(manifest["training"]["epochs"], manifest["training"]["patience"]),
        metric_titles=manifest["metric_titles"],
        environments=tuple(sorted({run["environment"] for run in runs} - {""})),
        candidate=manifest["candidate"],
        against=manifest["against"],
    )


def write_folder(manifest: Json, out: Path) -> Results:
    results = results_of(manifest)
    folder = out / results.suite
    write_report(results, folder, _settings_file(manifest, folder / chosen.FILE_NAME))
    return results


def publish_manifest(manifest: Json, to: Path, check: bool) -> bool:
    """Whether `to` was up to date. A folder also gets the runs, in the form that bench ships."""
    extras = _settings_file(manifest) | {manifests.FILE_NAME: manifests.to_text(manifest)}
    return publish(results_of(manifest), to, check, extras)


def _settings_file(manifest: Json, earlier: Path | None = None) -> dict[str, str]:
    # A suite may name this file under `tuned`, so no report removes it or any table in it.
    settings = chosen.chosen_settings(manifest, earlier)
    return {chosen.FILE_NAME: settings} if settings else {}


def _frame(rows: list[Json], names: list[str], floats: tuple[str, ...]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=names).astype(dict.fromkeys(floats, float))
