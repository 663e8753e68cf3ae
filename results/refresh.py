"""Bring shipped suites up to date, computing only the runs and metric values that they lack.

    python results/refresh.py [--out DIR] [--dataset NAME]... [--render-only] [SUITE...]

A suite that names `tuned` is searched one graph after another, and each graph's runs are shipped
as soon as they are finished. With --dataset, only those graphs are, and the suite's leaderboard
stays as it is. Runs that the store in DIR holds are taken before the shipped ones. A report is
written for each suite that has a folder beside this file.
"""

import argparse
import gzip
import json
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from bench.report import files
from bench.reporting import publish_leaderboard
from bench.runner.session import Options, run_suite
from bench.store import shipped
from bench.store.database import Store
from bench.store.leaderboard import Leaderboard
from bench.store.records import Json
from bench.store.results_file import LOCAL_FIELDS, published_fields
from bench.suite.chosen import chosen_tables
from bench.suite.loading import Suite, load_suite

HERE = Path(__file__).parent
# The budget of every model on each split, unless OTHER_TRIALS has one for the suite.
TRIALS = 3
OTHER_TRIALS = {"regression": 4}
# Later trials that no leaderboard shows are shipped too, so that `compare --trials` borrows them.
BORROWABLE_TRIALS = {"broad-small": 8}


def write(path: Path, fields: Json) -> None:
    text = json.dumps(fields, separators=(",", ":")).encode()
    if not path.exists() or json.loads(gzip.decompress(path.read_bytes())) != json.loads(text):
        files.replace(path, gzip.compress(text, mtime=0))


def ship_runs(board: Leaderboard) -> None:
    """Adds every run, metric value and ensemble to its dataset's file.

    A shipped run is replaced only by one with other scores, which another CPU may give, because
    an ensemble's key holds its members' scores.
    """
    found: dict[str, Json] = defaultdict(dict)
    runs = [(cell.dataset, entry) for cell in board.cells for entry in cell.runs]
    others = [(entry.dataset, entry) for entry in (*board.metrics, *board.ensembles)]
    for dataset, entry in (*runs, *others):
        fields = entry.result.model_dump(exclude_defaults=True, exclude=LOCAL_FIELDS | {"origin"})
        held = shipped.shipped_results(dataset).get(entry.key)
        if held is None or any(held.get(score) != fields.get(score) for score in ("val", "test")):
            found[dataset][entry.key] = fields
    for dataset, results in found.items():
        write(shipped.dataset_file(dataset), shipped.shipped_results(dataset) | results)
    shipped.shipped_results.cache_clear()


def ship_leaderboard(board: Leaderboard) -> None:
    fields = published_fields(board)
    for entry in (entry for cell in fields["cells"] for entry in cell["runs"]):
        del entry["result"]
    write(shipped.FOLDER / (board.suite + shipped.SUFFIX), fields)


def completed(suite: Suite, out: Path) -> Leaderboard:
    """Trains and ships what is lacking, and returns the leaderboard of the chosen runs."""
    outcome = run_suite(suite, Options(out, borrow=True))
    if outcome.problems or (board := outcome.board) is None:
        raise SystemExit("\n".join(outcome.problems))
    if extras := [model.model for model in board.models if model.origin]:
        raise SystemExit(f"{out} has other rows under {suite.name}: {extras}. Give another --out.")
    ship_runs(board)  # first, since only the chosen runs come with their curves
    with closing(Store(out)) as store:
        ship_runs(store.leaderboard(suite.name) or board)
    return board


def searched(name: str, graph: str, out: Path) -> Leaderboard:
    """An ensemble needs its members' outputs, so where it is lacking they are trained again.

    On another CPU they may score otherwise, and then the search may choose other members.
    """
    if longer := BORROWABLE_TRIALS.get(name):
        completed(load_suite(name, [graph], trials=longer, name=f"{name}-search"), out)
    trials = OTHER_TRIALS.get(name, TRIALS)
    search, trained = load_suite(name, [graph], trials=trials, name=f"{name}-search"), None
    while True:
        board = completed(search, out)
        splits = {run.split for cell in board.cells for run in cell.runs}
        lacking = splits - {ensemble.split for ensemble in board.ensembles}
        if not lacking or (chosen := chosen_tables(board)) == trained:
            return board
        members = load_suite(name, [graph], splits=max(lacking) + 1, name=f"{name}-members")
        run_suite(replace(members, tuned=chosen), Options(out))
        trained = chosen


def refresh(name: str, out: Path) -> None:
    suite, tuned, trials = load_suite(name), defaultdict(dict), []
    for graph in suite.datasets if suite.file.tuned else ():
        search = searched(name, graph.name, out)
        trials += search.trials
        for model, tables in chosen_tables(search).items():
            tuned[model] |= tables
    board = completed(replace(suite, tuned=dict(tuned)), out)
    ship_leaderboard(board.model_copy(update={"trials": trials}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=shipped.shipped_suites())
    parser.add_argument("--out", type=Path, default=Path("runs"))
    parser.add_argument("--dataset", action="append", default=[])
    parser.add_argument("--render-only", action="store_true")
    arguments = parser.parse_args()
    for suite in arguments.suites:
        for graph in arguments.dataset:
            searched(suite, graph, arguments.out)
        if not (arguments.dataset or arguments.render_only):
            refresh(suite, arguments.out)
        if not arguments.dataset and (HERE / suite).is_dir():
            publish_leaderboard(shipped.shipped_leaderboard(suite), HERE / suite, check=False)
