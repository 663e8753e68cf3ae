"""Results as tables on standard output."""

from dataclasses import replace
from textwrap import shorten

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from bench.analysis.correlation import MIN_GRAPHS
from bench.report import captions
from bench.report.computed import Report
from bench.report.escaping import one_line
from bench.report.tables.answer_tables import answer, graph_help_table
from bench.report.tables.experiment_tables import sweep_tables
from bench.report.tables.graph_tables import focus, focus_table, metric_table
from bench.report.tables.rank_tables import overall_verdict, place_sentence, ranking_table
from bench.report.tables.score_tables import comparison_tables, main_table, variant_table
from bench.report.tables.table import Best, Table, count

# With more, their table is left to the report.
MAX_VARIANTS = 12
# So is a table with more scores or datasets than these, and any further warning.
MOST_SCORES, MOST_DATASETS, MOST_WARNINGS = 250, 16, 3
WARNING_LETTERS, LEADERS = 300, 10
_ASCII = str.maketrans({"±": "+/-", "†": "~", "–": "-", "…": "...", "−": "-"})
_RULE = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


def print_leaderboard(report: Report) -> None:
    """The answers, and then the tables behind them, in as many parts as the width needs."""
    console, results, board = Console(), report.results, report.board
    _say(console, answer(report.graph_help), "bold")
    _say(console, place_sentence(report.rankings.get("all")), "bold")
    if 0 < report.graph_help["dataset"].nunique() <= MOST_DATASETS:
        _show(console, graph_help_table(results, report.graph_help))
    if len(results.datasets) * len(results.rivals) > MOST_SCORES and report.rankings:
        table = ranking_table(results, report.rankings["all"]).without("surely ahead of")
        _show(console, replace(table, rows=table.rows[:LEADERS], caption=""))
    else:
        _show(console, main_table(results, board, emphasis="*"))
    _print_experiments(console, report)
    _print_caveats(console, report, captions.doubts(results, board))


def _print_experiments(console: Console, report: Report) -> None:
    if len(report.results.datasets) > MOST_DATASETS:
        return
    if 0 < len((variants := variant_table(report.results, report.board)).rows) <= MAX_VARIANTS:
        _show(console, variants)
    for table in sweep_tables(report.sweeps):
        _show(console, table)


def _print_caveats(console: Console, report: Report, warnings: list[str]) -> None:
    """They qualify the results, so they are printed with them and survive a redirect."""
    _say(console, shorten(captions.published(report.results), 2 * console.width))
    for warning in warnings[:MOST_WARNINGS]:
        _say(console, f"Warning: {shorten(warning, WARNING_LETTERS)}", "yellow")
    if len(warnings) > MOST_WARNINGS:
        more = count(len(warnings) - MOST_WARNINGS, "more warning")
        _say(console, f"The report has {more}.", "yellow")


def print_own_metrics(report: Report) -> None:
    """Each of the user's metrics among the leading ones, or its values where graphs are too few."""
    if not (results := report.results).own_metrics:
        return
    console, own = Console(), results.own_metrics
    groups = report.correlations
    for found in groups:
        table = focus_table(found, *focus(found))
        rows = [row for place, row in enumerate(table.rows) if place < 3 or row[0] in own]
        _show(console, replace(table, rows=rows), f"metrics on {found.kind} graphs")
    if not groups:
        values = results.metrics[results.metrics["metric"].isin(own)]
        _show(console, metric_table(replace(results, metrics=values)))
        _say(console, f"Correlations need at least {MIN_GRAPHS} graphs.")


def print_comparison(report: Report) -> None:
    """The overall verdict and the candidate's place, and then each dataset's verdict."""
    console, results, comparison = Console(), report.results, report.comparison
    assert comparison is not None
    _say(console, overall_verdict(results, comparison), "bold")
    _say(console, place_sentence(report.rankings.get("all"), comparison.model), "bold")
    if len(comparison.table) > MOST_DATASETS:
        console.print()
        for verdict, names in comparison.table.groupby("verdict")["dataset"]:
            _say(console, f"{verdict} on {len(names)}: {', '.join(names)}")
        console.print()
    else:
        table = comparison_tables(results, comparison)["Verdicts"]
        caption = (
            f"The gain of {comparison.model} is in points, ± its 95% interval. p is corrected "
            "across the rows."
        )
        _show(console, replace(table.without("equal gain", "equal p"), caption=caption))
    _print_experiments(console, report)
    doubts = captions.of_users_models(results, report.board)
    doubts += [one for one in captions.doubts(results, report.board) if comparison.model in one]
    _print_caveats(console, report, [*dict.fromkeys([*comparison.warnings, *doubts])])


def _plain(console: Console, text: str) -> str:
    """`text` without control characters, in letters that the output can encode."""
    text = (
        one_line(text) if console.encoding.startswith("utf") else one_line(text).translate(_ASCII)
    )
    return text.encode(console.encoding, "backslashreplace").decode(console.encoding)


def _say(console: Console, text: str, style: str = "") -> None:
    if text:
        console.print(Text(_plain(console, text), style))  # a Text is never read as markup


def _show(console: Console, table: Table, title: str = "") -> None:
    def cell(text: str) -> str:
        # The star survives a pipe, which bold does not.
        plain = _plain(console, text)
        return Best(plain + "*") if isinstance(text, Best) else plain

    if title:
        console.print()
        _say(console, title, "bold")
    header, *rows = ([cell(text) for text in row] for row in [table.header, *table.rows])
    for part in Table(header, rows, labels=table.labels).split(console.width):
        grid = RichTable(box=_RULE, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for position, name in enumerate(part.header):
            flush_left = position < part.labels
            grid.add_column(Text(name), justify="left" if flush_left else "right", overflow="fold")
        for row in part.rows:
            grid.add_row(*(Text(text, "bold" if isinstance(text, Best) else "") for text in row))
        console.print()
        console.print(grid)
    console.print()
    _say(console, table.caption)
