"""One `run` or `compare`: plan, leave out what is stored, compute the rest."""

import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bench.data.dataset import Dataset
from bench.data.structural import with_stand_in_features
from bench.errors import DataUnavailable, InputError
from bench.runner import preflight
from bench.runner.backlog import Backlog
from bench.runner.cell import Cell, run_count
from bench.runner.measuring import Measuring
from bench.runner.progress import RunProgress, say
from bench.runner.recording import build_manifest
from bench.store.database import Store
from bench.store.manifest import stored_manifest
from bench.store.published import published_results
from bench.store.records import Json, Run
from bench.suite.loading import Suite
from bench.workers import memory
from bench.workers.executors import Executor

MAX_JOBS = 1024


@dataclass(frozen=True)
class Options:
    out: Path = Path("runs")
    jobs: int | None = None
    scheduler: str | None = None
    device: str = "cpu"
    dry_run: bool = False


class Tally(NamedTuple):
    stored: int
    published: int
    remaining: int

    def sentence(self, suite: Suite) -> str:
        published = f", {self.published:,} taken from the published results" * bool(self.published)
        most = "at most " if suite.file.trials and self.remaining else ""
        return (
            f"{suite.name}: {self.stored:,} runs stored{published}, "
            f"{most}{self.remaining:,} remaining."
        )


@dataclass
class Outcome:
    tally: Tally
    # With every result filled in. None after a dry run.
    manifest: Json | None = None
    # A line for each dataset that could not be had, and each cell with runs that gave no score.
    problems: list[str] = field(default_factory=list)


def run_suite(suite: Suite, options: Options) -> Outcome:
    if options.jobs is not None and not 1 <= options.jobs <= MAX_JOBS:
        raise InputError(f"--jobs is {options.jobs}. Give a number from 1 to {MAX_JOBS}.")
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(options.out, create=False)))
        loaded, unavailable = _load(suite)
        if not options.dry_run:
            store = stack.enter_context(closing(Store(options.out)))
        executor = stack.enter_context(closing(_executor(options)))
        preflight.check_device(executor, options.device)
        trainable = {name: with_stand_in_features(dataset) for name, dataset in loaded.items()}
        cells = _cells(suite, trainable, store, executor, options)
        published = published_results() if suite.candidate else {}
        backlog = Backlog(cells, store, published)
        if suite.against:  # other baselines are listed only where they cost nothing
            spare = {c.model.name for c in backlog.unfinished()} - {
                suite.candidate,
                suite.against,
            }
            cells = [cell for cell in cells if cell.model.name not in spare]
            backlog = Backlog(cells, store, published)
        borrowed = len(backlog.borrowed)
        tally = Tally(len(backlog.runs) - borrowed, borrowed, backlog.remaining())
        outcome = Outcome(tally, problems=list(unavailable.values()))
        if options.dry_run:
            return outcome

        preflight.check_settings(backlog.unfinished(), executor, options.device)
        measuring = Measuring(loaded, store, published)

        def record() -> None:
            manifest = build_manifest(suite, trainable, unavailable, cells, backlog, measuring)
            store.put("suites", suite.name, manifest)

        say(tally.sentence(suite))
        _fit_workers(executor, backlog.unfinished(), measuring)
        record()  # so that `bench report` can show an unfinished suite
        outcome.problems += measuring.finish(executor)
        with RunProgress(tally.remaining) as progress:
            backlog.finish(
                executor,
                options.device,
                lambda cell, run: progress.update(_place(cell), run, backlog.remaining()),
            )
        record()
        outcome.problems += [_problem(cell, runs) for cell, runs in backlog.problems.items()]
        outcome.manifest = stored_manifest(store, suite.name)
        return outcome


def _load(suite: Suite) -> tuple[dict[str, Dataset], dict[str, str]]:
    """The datasets, and why the others could not be had."""
    loaded, unavailable = {}, {}
    for listed in suite.datasets:
        try:
            loaded[listed.name] = dataset = listed.load()
        except DataUnavailable as error:
            unavailable[listed.name] = str(error)
            continue
        runs = run_count(suite, dataset)
        preflight.check_trainable(listed.name, dataset, runs)
        own = listed.path or isinstance(listed.source, Dataset)
        for line in (*(dataset.notes if own else ()), *dataset.warnings):
            say(f"{listed.name}: {line}")
        if runs < suite.file.splits:
            say(f"{listed.name} has only {runs} splits, so {runs} are run.")
    if not loaded:
        raise DataUnavailable("\n\n".join(unavailable.values()))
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


def _cells(
    suite: Suite, datasets: dict[str, Dataset], store: Store, executor: Executor, options: Options
) -> list[Cell]:
    limit, models = executor.memory(), []
    for model in suite.models:
        found = preflight.identify(model, store, executor, options.device, not options.dry_run)
        models.append((model, *found))
        if warning := getattr(model.model, "warning", ""):
            say(warning)
    return [
        Cell(suite, listed, datasets[listed.name], *model, limit)
        for listed in suite.datasets
        if listed.name in datasets
        for model in models
    ]


def _fit_workers(executor: Executor, cells: list[Cell], measuring: Measuring) -> None:
    jobs = [(cell, cell.job(0, cell.choices[0].settings)) for cell in cells]
    needs = [c.bytes_needed(j.settings, j.regime.sampling) for c, j in jobs if not c.refusal(j)]
    largest = max([measuring.bytes_needed(), *needs])
    if largest and executor.limit_workers(max(memory.free_memory() // largest, 1)):
        say(
            f"Using {executor.capacity()} worker(s): the largest job needs about "
            f"{largest / memory.GB:.1f} GB of memory."
        )


def _place(cell: Cell) -> str:
    return f"{cell.model.name} on {cell.listed.name}"


def _problem(cell: Cell, runs: list[Run]) -> str:
    return f"{_place(cell)}: {len(runs)} run(s) gave no score. {runs[0].error}"
