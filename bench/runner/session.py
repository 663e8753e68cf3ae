"""One `run` or `compare`: plan, leave out what is stored, compute the rest."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import scipy.sparse as sp

from bench.data.dataset import Dataset
from bench.data.structural import with_stand_in_features
from bench.errors import DataUnavailable, InputError
from bench.runner import extras, preflight
from bench.runner.budgets import EqualBudget, equal_budgets
from bench.runner.cell import Cell, Runs
from bench.runner.ensembling import ensembles
from bench.runner.listing import dataset_rows, leaderboard_of
from bench.runner.measuring import Measuring
from bench.runner.pending import PendingRuns
from bench.runner.planning import Plan
from bench.runner.progress import say
from bench.runner.reuse import Reuse
from bench.runner.stored import with_curves
from bench.store.database import Store
from bench.store.leaderboard import Leaderboard
from bench.store.selection import chosen
from bench.store.shipped import shipped_suites
from bench.suite.loading import Suite
from bench.workers import memory
from bench.workers.executor import Executor
from bench.workers.jobs import Job

# What a run's rows and learning curve take in the store.
ROW_BYTES = 4000
# Of registered datasets. More are only counted.
MOST_WARNINGS = 3
# From here on, a product with dense features is nearly all of an epoch.
MANY_DENSE_BYTES = memory.GB // 4


@dataclass(frozen=True)
class Options:
    out: Path = Path("runs")
    jobs: int | None = None
    scheduler: str | None = None
    device: str = "cpu"
    dry_run: bool = False
    rerun: bool = False
    # Take shipped runs, as `compare` always does.
    borrow: bool = False


class Tally(NamedTuple):
    stored: int
    published: int
    remaining: int

    def sentence(self, suite: Suite) -> str:
        published = f", {self.published:,} taken from the published results"
        published = published if self.published else ""
        return (
            f"{suite.name}: {self.stored:,} runs stored{published}, {self.remaining:,} remaining."
        )


@dataclass
class Outcome:
    tally: Tally
    # As a report shows it. None after a dry run.
    board: Leaderboard | None = None
    # A line for each dataset that could not be had, and each cell with runs that gave no score.
    problems: list[str] = field(default_factory=list)
    # After a dry run: about how much the remaining runs would add to the store.
    expected_bytes: int = 0


class Interrupted(KeyboardInterrupt):
    """Ctrl-C came during training, and the store has a leaderboard of what had finished."""


def run_suite(suite: Suite, options: Options, warn: Callable[[str], None] = say) -> Outcome:
    """`warn` is told, before any training, what the results may not show."""
    if options.jobs is not None and not 1 <= options.jobs <= memory.most_workers():
        raise InputError(
            f"--jobs is {options.jobs}. Give a number from 1 to {memory.most_workers()}."
        )
    with ExitStack() as stack:
        loaded, problems = _load(suite)
        store = stack.enter_context(closing(Store(options.out, create=not options.dry_run)))
        executor = stack.enter_context(closing(_executor(options)))
        gpu = preflight.check_device(executor, options.device)
        executor.free_on_gpu = gpu.free if gpu else 0
        reuse = Reuse(store, options.rerun, borrows=bool(suite.candidate or options.borrow))
        trainable = {name: with_stand_in_features(dataset) for name, dataset in loaded.items()}
        inspector = preflight.Inspector(reuse, executor, options.device, not options.dry_run, warn)
        plan = Plan(suite, trainable, inspector.describe, executor.memory(), gpu)
        for warning in (*plan.warnings(), *(c.warning for c in suite.metrics if c.warning)):
            warn(warning)
        cells, pending = _pending(suite, plan.cells, reuse)
        equal = equal_budgets(cells, pending.runs)
        pending.add(_cells_of(equal))
        if suite.candidate and (notice := _why_baselines_train(suite, pending)):
            say(notice)
        shipped = sum(run.origin == "shipped" for run in pending.runs.values())
        tally = Tally(len(pending.runs) - shipped, shipped, pending.remaining())
        unfinished = set(pending.unfinished())
        recipes = inspector.recipes(cells, () if options.dry_run else unfinished)
        _say_recipes(recipes, unfinished)
        if notice := _why_features_are_slow(unfinished):
            say(notice)
        if options.dry_run:
            size = sum(_stored_bytes(cell, job) for _, cell, job in pending.queue)
            return Outcome(tally, problems=problems + plan.problems, expected_bytes=size)

        counts = {cell.listed.name: cell.count for cell in cells if not suite.predicts}
        measuring = Measuring(loaded, reuse, suite.metrics, counts)
        say(tally.sentence(suite))
        reuse.begin()
        problems += plan.problems + measuring.finish(executor)
        rows = dataset_rows(suite, loaded, cells), measuring.values(), plan.inapplicable, recipes
        listed = partial(leaderboard_of, suite, *rows, pending.runs, cells)
        if pending.remaining():  # for a report on a command that is killed
            extras.take_over(store, listed(equal))
        try:
            pending.finish(executor, options.device)
            # Only now is each dataset's best baseline known.
            equal = equal_budgets(cells, pending.runs) | equal
            pending.add(_cells_of(equal))
            pending.finish(executor, options.device)
        except KeyboardInterrupt:
            extras.take_over(store, listed(equal))
            raise Interrupted from None
        board = listed(equal)
        if not suite.predicts:
            board.ensembles = list(ensembles(board, cells, reuse))
        board = extras.take_over(store, board)
        problems += filter(None, (_problem(c, pending.runs) for c in (*cells, *_cells_of(equal))))
        return Outcome(tally, with_curves(extras.shown(board), store), problems)


def _say_recipes(recipes: dict[str, list[str]], unfinished: set[Cell]) -> None:
    """A variant's name says how it differs from its parent."""
    models = {cell.model.name: cell.model for cell in unfinished}
    for name, lines in recipes.items():
        if name in models and not ((parent := models[name].parent) and parent.name in models):
            say("\n  ".join([f"{name} will be trained like this:", *lines]))


def _why_features_are_slow(unfinished: set[Cell]) -> str:
    """Names the user's module whose sparse features take the most room once they are dense."""

    def dense_bytes(cell: Cell) -> int:
        return 4 * cell.dataset.num_nodes * cell.dataset.num_features

    modules = [cell for cell in unfinished if cell.code and not cell.description.plain]
    widened = [
        cell
        for cell in modules
        if sp.issparse(cell.dataset.features) and not cell.description.sparse_features
    ]
    cell = max(widened, key=lambda cell: (dense_bytes(cell), cell.label), default=None)
    if cell is None or dense_bytes(cell) < MANY_DENSE_BYTES:
        return ""
    return (
        f"{cell.label} will be slow: it gets dense features of {dense_bytes(cell) / memory.GB:.1f} "
        "GB, which are mostly zero. If they go straight into a linear layer, set "
        "`sparse_features = True` on the class."
    )


def _cells_of(equal: dict[str, EqualBudget]) -> list[Cell]:
    return [one.cell for one in equal.values() if one.cell]


def _stored_bytes(cell: Cell, job: Job) -> int:
    """A run keeps about a byte for each node, and for each output of the nodes that are scored."""
    dataset, (_, val, test) = cell.dataset, cell.dataset.splits[job.split]
    return ROW_BYTES + dataset.num_nodes + (len(val) + len(test)) * dataset.target.num_outputs // 2


def _pending(suite: Suite, cells: list[Cell], reuse: Reuse) -> tuple[list[Cell], PendingRuns]:
    """With an opponent named, other baselines are listed only where they cost nothing."""
    pending = PendingRuns(cells, reuse)
    spare = {cell.model.name for cell in _baselines(pending)} - {suite.against}
    if not (suite.against and spare):
        return cells, pending
    cells = [cell for cell in cells if cell.model.name not in spare]
    return cells, PendingRuns(cells, reuse)


def _baselines(pending: PendingRuns) -> list[Cell]:
    return [cell for cell in pending.unfinished() if not cell.suite.is_candidates(cell.model)]


def _why_baselines_train(suite: Suite, pending: PendingRuns) -> str:
    if not (cells := _baselines(pending)):
        return ""
    if {suite.name, *suite.file.tuned}.isdisjoint(shipped_suites()):
        reason = f"{suite.name} has no published results"
    else:
        reason = "no published run has these splits, trials, settings and [training] values"
    names = list(dict.fromkeys(cell.listed.name for cell in cells))
    datasets = ", ".join(names) if len(names) <= 5 else f"{len(names)} datasets"
    way_out = "" if suite.against else " `--against MODEL` trains only that one."
    return f"{len(cells):,} runs of baselines must be trained, on {datasets}: {reason}.{way_out}"


def _load(suite: Suite) -> tuple[dict[str, Dataset], list[str]]:
    """Returns the datasets, and why the others could not be had."""
    loaded, unavailable, known_faults = {}, [], []
    for listed in suite.datasets:
        try:
            loaded[listed.name] = dataset = replace(listed.load(), reading=None)
        except DataUnavailable as error:
            unavailable.append(str(error))
            continue
        runs = suite.run_count(listed.name, dataset)
        preflight.check_trainable(listed.name, dataset, runs)
        lines = [f"{listed.name}: warning: {warning}" for warning in dataset.warnings]
        if listed.path or isinstance(listed.source, Dataset):
            say("\n".join([*(f"{listed.name}: {note}" for note in dataset.notes), *lines]))
        else:
            known_faults += lines
        if runs < suite.file.splits_for(listed.name):
            say(f"{listed.name} has only {runs} splits, so {runs} are run.")
    if not loaded:
        raise DataUnavailable("\n\n".join(unavailable))
    if len(known_faults) > MOST_WARNINGS:
        known_faults = [f"The datasets have {len(known_faults)} warnings, which the report lists."]
    for line in known_faults:
        say(line)
    return loaded, unavailable


def _executor(options: Options) -> Executor:
    scratch = options.out if options.out.is_dir() else None
    if options.scheduler is None:
        return Executor(scratch, options.jobs or memory.cores())
    try:
        from bench.workers.cluster import Cluster
    except ImportError:
        raise InputError(
            "--scheduler needs Dask, which is bench's `cluster` extra. Install it with: "
            f'{sys.executable} -m pip install "dask[distributed]"'
        ) from None
    return Cluster(scratch, options.scheduler, say)


def _problem(cell: Cell, runs: Runs) -> str:
    """A trial that diverged is no problem, as long as it lost."""
    entries = cell.entries(runs)
    bad = [entry.run for entry in entries if entry.run and entry.run.status == "failed"]
    bad += [entry.run for entry in chosen(entries) if entry.run and entry.run.status == "diverged"]
    return f"{cell.label}: {len(bad)} run(s) gave no score. {bad[0].error}" if bad else ""
