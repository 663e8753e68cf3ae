"""Bring shipped suites up to date, computing only the runs and metric values that they lack.

    python results/refresh.py [--out DIR] [--dataset NAME]... [OPTION] [SUITE...]

The default is every shipped suite. A suite is run one graph after another, and each graph's runs
are shipped as soon as they are finished. With --dataset, only those graphs are, and the suite's
leaderboard stays as it is. Runs that the store in DIR holds are taken before the shipped ones. A
report is written for each suite that has a folder beside this file.

An ensemble needs its members' outputs, which are not shipped. So after a change to one member, all
are trained again, which takes most of the time. --no-ensembles leaves such ensembles out,
and --render-only only writes the reports. --prune drops the shipped results that no suite shows
or lends any more, such as those of a model's earlier revision.
"""

import argparse
import gzip
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from bench.report import files
from bench.reporting import publish_leaderboard
from bench.runner.session import Options, run_suite
from bench.store import shipped
from bench.store.leaderboard import FORMAT, Leaderboard
from bench.store.records import Json, Result
from bench.store.results_file import board_tables, published_row
from bench.store.tables import TABLES
from bench.suite.chosen import chosen_tables
from bench.suite.loading import Suite, load_suite

HERE = Path(__file__).parent
# The budget of every model on each split of a suite that names itself under `tuned`.
TRIALS = 3
OTHER_TRIALS = {"regression": 4}
# Later trials that no leaderboard shows are shipped too, so that `compare --trials` borrows them.
BORROWABLE_TRIALS = {"broad-small": 8}
# A leaderboard's rows say where a shipped result belongs.
PLACES = {"origin", "dataset", "metric", "split"}


def write(path: Path, tables: Json) -> None:
    text = json.dumps(tables, separators=(",", ":")).encode()
    if not path.exists() or json.loads(gzip.decompress(path.read_bytes())) != json.loads(text):
        files.replace(path, gzip.compress(text, mtime=0))


def results_in(board: Leaderboard) -> list[tuple[str, Result]]:
    """Each with its dataset."""
    runs = [(entry.dataset, entry.run) for entry in board.entries if entry.run]
    return runs + [(result.dataset, result) for result in (*board.metrics, *board.ensembles)]


def ship_results(board: Leaderboard) -> None:
    """Adds every run, metric value and ensemble to its dataset's file.

    A shipped run is replaced only by one with other scores, which another CPU may give, because
    an ensemble's request holds its members' scores.
    """
    results: dict[str, list[Result]] = defaultdict(list)
    for dataset, result in results_in(board):
        results[dataset].append(result)
    for dataset, some in results.items():
        tables = shipped.shipped_rows(dataset)
        for result in some:
            row = {
                name: value for name, value in published_row(result).items() if name not in PLACES
            }
            held = tables[TABLES[type(result)].name].setdefault(result.request, row)
            if any(held.get(score) != row.get(score) for score in ("val", "test")):
                tables[TABLES[type(result)].name][result.request] = row
        rows = {name: list(table.values()) for name, table in tables.items()}
        write(shipped.dataset_file(dataset), {"format": FORMAT} | rows)


def completed(suite: Suite, out: Path) -> Leaderboard:
    """Trains and ships what is lacking."""
    outcome = run_suite(suite, Options(out, borrow=True))
    if outcome.problems or (board := outcome.board) is None:
        raise SystemExit("\n".join(outcome.problems))
    if extras := [model.model for model in board.models if model.origin]:
        raise SystemExit(f"{out} has other rows under {suite.name}: {extras}. Give another --out.")
    ship_results(board)
    return board


def with_budget(name: str, graphs: list[str], /, **options: object) -> Suite:
    is_searched = name in load_suite(name, graphs, trials=0).file.tuned
    trials = OTHER_TRIALS.get(name, TRIALS) if is_searched else None
    return load_suite(name, graphs, trials=trials, **options)


def with_later_trials(name: str, graphs: list[str]) -> Suite:
    return load_suite(name, graphs, trials=BORROWABLE_TRIALS[name], name=f"{name}-search")


def ship_later_trials(name: str, graph: str, out: Path) -> None:
    if name in BORROWABLE_TRIALS:
        completed(with_later_trials(name, [graph]), out)


def finish_graph(name: str, graph: str, out: Path) -> None:
    """An ensemble needs its members' outputs, so where it is lacking they are trained again.

    On another CPU they may score otherwise, and then the search may choose other members.
    """
    ship_later_trials(name, graph, out)
    suite, trained = with_budget(name, [graph], name=f"{name}-search"), None
    while True:
        board = completed(suite, out)
        splits = {entry.split for entry in board.entries}
        lacking = splits - {ensemble.split for ensemble in board.ensembles}
        if not lacking or (chosen := chosen_tables(board)) == trained:
            return
        members = load_suite(name, [graph], [], max(lacking) + 1, 0, name=f"{name}-members")
        run_suite(replace(members, tuned=members.tuned | chosen), Options(out))
        trained = chosen


def refresh(name: str, out: Path, with_ensembles: bool) -> None:
    for graph in load_suite(name).datasets:
        (finish_graph if with_ensembles else ship_later_trials)(name, graph.name, out)
    board = completed(with_budget(name, []), out)
    for entry in board.entries:
        entry.key = None  # a shipped run is found by its request
    write(shipped.FOLDER / (name + shipped.SUFFIX), board_tables(board))


def prune(out: Path) -> None:
    boards = [shipped.shipped_leaderboard(name) for name in shipped.shipped_suites()]
    boards += [completed(with_later_trials(name, []), out) for name in BORROWABLE_TRIALS]
    needed = {result.request for board in boards for _, result in results_in(board)}
    for file in (shipped.FOLDER / "datasets").iterdir():
        tables = shipped.shipped_rows(unquote(file.name.removesuffix(shipped.SUFFIX)))
        rows = {
            name: [row for request, row in table.items() if request in needed]
            for name, table in tables.items()
        }
        if any(rows.values()):
            write(file, {"format": FORMAT} | rows)
        else:
            file.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=shipped.shipped_suites())
    parser.add_argument("--out", type=Path, default=Path("runs"))
    parser.add_argument("--dataset", action="append", default=[])
    parser.add_argument("--no-ensembles", action="store_true")
    parser.add_argument("--render-only", action="store_true")
    parser.add_argument("--prune", action="store_true")
    arguments = parser.parse_args()
    for suite in arguments.suites:
        for graph in arguments.dataset:
            finish_graph(suite, graph, arguments.out)
        if not (arguments.dataset or arguments.render_only):
            refresh(suite, arguments.out, not arguments.no_ensembles)
        if not arguments.dataset and (HERE / suite).is_dir():
            board = shipped.shipped_leaderboard(suite)
            publish_leaderboard(board, HERE / suite, check=False, with_runs=False)
    if arguments.prune:
        prune(arguments.out)
