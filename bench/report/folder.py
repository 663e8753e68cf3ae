"""The report's folder: a pure function of the results."""

from collections.abc import Collection, Mapping
from pathlib import Path

from bench.analysis import correlation
from bench.analysis.comparison import compare
from bench.analysis.ranks import rankings
from bench.analysis.results import Results
from bench.analysis.scores import leaderboard
from bench.report import latex, markdown
from bench.report.csv_files import csv_files
from bench.report.figures.selection import figures, ranking_figures
from bench.report.ledger import Ledger, content_of
from bench.report.tables.score_tables import comparison_tables, main_table

ALWAYS_WRITTEN = (
    "leaderboard.md",
    "leaderboard.tex",
    "runs.csv",
    "metrics.csv",
    "correlations.csv",
)
ANOTHER_NAME = "give another --name or --out"


def write_report(
    results: Results,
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
    ledger = Ledger(folder)
    wanted = _contents(results, folder) | {name: t.encode() for name, t in (extras or {}).items()}
    written = {name: new for name, new in wanted.items() if new != content_of(folder, name)}
    deleted = [name for name in ledger.ours if name not in wanted and name not in spared]
    if not check:
        ledger.refuse_clashes(written, way_out)
        ledger.shipped = shipped
        ledger.apply({**written, **dict.fromkeys(deleted)}, wanted)
    return not (written or deleted)


def _contents(results: Results, folder: Path) -> dict[str, bytes]:
    def analysed(some: Results) -> tuple:
        board = leaderboard(some)
        found = correlation.correlations(some, board)
        return board, rankings(some, board), found, some.candidate and compare(some)

    board, ranked, found, comparison = analysed(results)
    texts = csv_files(results, ranked, found, comparison)
    if (labelled := results.labelled()) is not results:
        board, ranked, found, comparison = analysed(labelled)
    shown = [*ranking_figures(ranked), *figures(labelled, board, found, comparison)]
    texts["leaderboard.md"] = markdown.page(labelled, board, ranked, found, comparison, shown)
    texts["leaderboard.tex"] = latex.document(main_table(labelled, board), results.suite)
    if comparison and (verdicts := comparison_tables(labelled, comparison).get("Verdicts")):
        texts["comparison.tex"] = latex.document(verdicts, f"{results.suite}-comparison")
    contents = {name: text.encode() for name, text in texts.items()}
    for figure in shown:
        contents |= figure.files(folder)
    return contents
