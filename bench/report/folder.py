"""The report's folder: a pure function of the results."""

import json
from contextlib import suppress
from pathlib import Path

import pandas as pd

from bench.analysis import correlation
from bench.analysis.comparison import compare
from bench.analysis.results import Results
from bench.analysis.scores import leaderboard
from bench.report import latex, markdown
from bench.report.escaping import csv_text
from bench.report.figures import selection
from bench.report.files import replace
from bench.report.tables.score_tables import main_table

RUN_COLUMNS = [
    *("dataset", "model", "split", "seed", "score", "val", "test"),
    *("epochs", "seconds", "status", "settings"),
]
# Files that only some results call for. Nothing else in the folder is ever deleted.
OPTIONAL = [
    "comparison.csv",
    "correlations-generated.csv",
    *(f"figures/{name}.{extension}" for name in selection.NAMES for extension in selection.FORMATS),
]


def write_report(results: Results, folder: Path, extras: dict[str, str] | None = None) -> None:
    """Bring the report in `folder` up to date. `extras` are more files, by name."""
    apply(changes(results, folder, extras), folder)


def changes(
    results: Results, folder: Path, extras: dict[str, str] | None = None
) -> dict[str, bytes | None]:
    """The files of `folder` that are out of date, with their new content, or None to delete."""
    wanted = {**dict.fromkeys(OPTIONAL), **_contents(results, folder)}
    wanted |= {name: text.encode() for name, text in (extras or {}).items()}
    return {
        name: content
        for name, content in wanted.items()
        if content != ((folder / name).read_bytes() if (folder / name).is_file() else None)
    }


def apply(changed: dict[str, bytes | None], folder: Path) -> None:
    for name, content in changed.items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
        else:
            replace(folder / name, content)
    with suppress(OSError):  # it goes only if it is empty
        (folder / "figures").rmdir()


def _contents(results: Results, folder: Path) -> dict[str, bytes]:
    board = leaderboard(results)
    found = correlation.correlations(results, board)
    comparison = compare(results) if results.candidate else None
    shown = selection.figures(results, board, found)
    settings = [
        json.dumps(settings, sort_keys=True, default=str) for settings in results.runs["settings"]
    ]
    runs = results.runs.assign(settings=settings).astype({"epochs": "Int64", "seconds": float})
    texts = {
        "leaderboard.md": markdown.page(results, board, found, comparison, shown),
        "leaderboard.tex": latex.document(main_table(results, board)),
        "runs.csv": csv_text(runs[RUN_COLUMNS].round({"seconds": 4})),
        "metrics.csv": csv_text(results.metrics[["dataset", "metric", "value"]]),
        "correlations.csv": csv_text(pd.DataFrame(columns=correlation.COLUMNS)),
    }
    for name, group in zip(("correlations.csv", "correlations-generated.csv"), found, strict=False):
        texts[name] = _statistics_csv(group.table)
    if comparison:
        texts["comparison.csv"] = _statistics_csv(comparison.table)
    contents = {name: text.encode() for name, text in texts.items()}
    for figure in shown:
        contents |= figure.files(folder)
    return contents


def _statistics_csv(table: pd.DataFrame) -> str:
    """Without the last digits, which differ between machines."""
    rounded = {
        name: table[name].map(lambda value: float(f"{round(value, 12):.8g}") + 0.0)
        for name in table.select_dtypes(float)
    }
    return csv_text(table.assign(**rounded))
