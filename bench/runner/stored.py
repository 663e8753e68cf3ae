"""Finding the results that a command names, with no training."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from bench import data
from bench.data import Dataset
from bench.data.structural import with_stand_in_features
from bench.errors import InputError
from bench.plugins.user_code import UserCode
from bench.runner import extras
from bench.runner.measuring import Measuring, own_titles
from bench.runner.reuse import Reuse
from bench.store.database import Store
from bench.store.leaderboard import DatasetRow, Leaderboard
from bench.store.outputs import unpack
from bench.store.selection import reported
from bench.store.shipped import shipped_leaderboard
from bench.suite.entries import ListedDataset, columns_of
from bench.suite.loading import suite_name
from bench.workers import memory
from bench.workers.executor import Executor

MAIN_PUBLISHED_SUITE = "heterophily"


def find_leaderboard(
    suite: str | None,
    out: Path,
    published: bool = False,
    metrics: Sequence[UserCode] = (),
    dropped: Sequence[str] = (),
) -> Leaderboard:
    """Returns it as a report shows it. None names the suite that was run last."""
    name = suite and suite_name(suite)
    if published and dropped:
        raise InputError("The shipped results cannot be changed. Give --drop without --published.")
    if published:
        board = shipped_leaderboard(name or MAIN_PUBLISHED_SUITE)
    else:
        with closing(Store(out, create=bool(dropped) and out.exists())) as store:
            board = _stored(store, name)
            if dropped:
                store.put_leaderboard(board := extras.dropped(board, list(dropped)))
            board = with_curves(extras.shown(board), store)
    return _with_own_metrics(board, metrics, out) if metrics else board


def with_curves(board: Leaderboard, store: Store) -> Leaderboard:
    for run in filter(None, (entry.run for entry in reported(board) if entry.split == 0)):
        if outputs := store.outputs(run):
            run.curve = unpack(outputs).curve
    return board


def reloaded(entry: DatasetRow, way_out: str) -> Dataset:
    name = entry.dataset
    if entry.source:
        listed = ListedDataset(name, entry.source["path"], columns_of(entry.source["columns"]))
    elif name.partition(":")[0] in data.REGISTRY | data.GENERATORS:
        listed = ListedDataset(name, name)
    else:
        raise InputError(f"These results do not say where the files of {name} are. {way_out}")
    dataset = listed.load()
    if with_stand_in_features(dataset).fingerprint != entry.graph:
        raise InputError(f"{name} is no longer the graph that these results are for. {way_out}")
    return dataset


def _stored(store: Store, suite: str | None) -> Leaderboard:
    names = store.board_names()
    if names and (board := store.leaderboard(suite or names[-1])):
        return board
    held = f" It holds: {', '.join(names)}." if names else ""
    option = f" --suite {suite}" if suite else ""
    raise InputError(
        f"{store.path} has no results{f' for the suite {suite}' if suite else ''}.{held} Run "
        f"`bench run{option}` first, check --out, or add --published for the shipped results."
    )


def _with_own_metrics(board: Leaderboard, own: Sequence[UserCode], out: Path) -> Leaderboard:
    way_out, titles = "Give --metric to `bench run` instead.", own_titles(own)
    datasets = {e.dataset: reloaded(e, way_out) for e in board.datasets if not e.error}
    with closing(Store(out)) as store:
        measuring = Measuring(datasets, Reuse(store), own, runs={})
        with closing(Executor(out, memory.cores())) as executor:
            measuring.finish(executor)
    board.metrics = [e for e in board.metrics if e.metric not in titles] + measuring.values()
    board.metric_titles |= titles
    board.own_metrics = list(dict.fromkeys([*board.own_metrics, *titles]))
    return board
