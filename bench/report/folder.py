"""The report's folder: a pure function of the results."""

from collections.abc import Collection, Mapping
from pathlib import Path

from bench.report import markdown
from bench.report.computed import Report
from bench.report.csv_files import csv_files
from bench.report.figures.figure import Figure
from bench.report.figures.selection import (
    figures,
    graph_help_figures,
    ranking_figures,
    sweep_figures,
)
from bench.report.owned_files import OwnedFiles, content_of
from bench.report.paper import paper_files

ALWAYS_WRITTEN = (
    "leaderboard.md",
    "leaderboard.tex",
    "runs.csv",
    "metrics.csv",
    "correlations.csv",
    "cost.csv",
    "cost.tex",
    "references.bib",
    "versions.txt",
)
ANOTHER_NAME = "give another --name or --out"


def write_report(
    report: Report,
    folder: Path,
    extras: Mapping[str, str] | None = None,
    *,
    spared: Collection[str] = (),
    shipped: bool = False,
    check: bool = False,
    way_out: str = ANOTHER_NAME,
) -> bool:
    """Bring the report in `folder` up to date, and say whether it already was.

    `extras` are more files, by name. Our files that the results no longer call for are deleted,
    unless they are `spared`. With `check`, nothing is written.
    """
    owned = OwnedFiles(folder)
    wanted = _contents(report, folder) | {name: t.encode() for name, t in (extras or {}).items()}
    written = {name: new for name, new in wanted.items() if new != content_of(folder, name)}
    deleted = [name for name in owned.ours if name not in wanted and name not in spared]
    if not check:
        owned.refuse_clashes(written, way_out)
        owned.shipped = shipped
        owned.apply({**written, **dict.fromkeys(deleted)}, wanted)
    return not (written or deleted)


def texts_and_figures(report: Report) -> tuple[dict[str, str], list[Figure]]:
    shown = report.labelled
    results, comparison = shown.results, shown.comparison
    drawn = figures(results, shown.board, shown.correlations, comparison)
    drawn = [*graph_help_figures(shown.graph_help), *ranking_figures(shown.rankings), *drawn]
    drawn += sweep_figures(results, shown.sweeps)
    page = {"leaderboard.md": markdown.page(shown, drawn)}
    return csv_files(report) | page | paper_files(shown), drawn


def _contents(report: Report, folder: Path) -> dict[str, bytes]:
    texts, drawn = texts_and_figures(report)
    contents = {name: text.encode() for name, text in texts.items()}
    for figure in drawn:
        contents |= figure.files(folder)
    return contents
