"""One `run` or `compare`: plan, leave out what is stored, compute the rest."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bench.data.dataset import Dataset
from bench.data.structural import with_stand_in_features
from bench.errors import DataUnavailable, InputError
from bench.metrics import METRICS
from bench.runner import guests, preflight
from bench.runner.backlog import Backlog
from bench.runner.cell import Cell, run_count
from bench.runner.measuring import Measuring
from bench.runner.planning import Plan
from bench.runner.progress import RunProgress, say
from bench.runner.recording import Recorder, build_manifest, dataset_entries
from bench.runner.reuse import Reuse
from bench.store.database import Store
from bench.store.manifest import Manifest
from bench.store.published import Published, published_results
from bench.store.records import Run
from bench.suite.loading import Suite
from bench.training.regime import GpuMemory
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
    rerun: bool = False
    # Take published runs, as `compare` always does.
    borrow: bool = False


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
    manifest: Manifest | None = None
    # A line for each dataset that could not be had, and each cell with runs that gave no score.
    problems: list[str] = field(default_factory=list)


def run_suite(suite: Suite, options: Options, warn: Callable[[str], None] = say) -> Outcome:
    """`warn` is told, before any training, what the results may not show."""
    if options.jobs is not None and not 1 <= options.jobs <= MAX_JOBS:
        raise InputError(f"--jobs is {options.jobs}. Give a number from 1 to {MAX_JOBS}.")
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(options.out, create=False)))
        loaded, unavailable = _load(suite)
        if not options.dry_run:
            store = stack.enter_context(closing(Store(options.out)))
        executor = stack.enter_context(closing(_executor(options)))
        gpu = preflight.check_device(executor, options.device)
        reuse = Reuse(store, options.rerun)
        trainable = {name: with_stand_in_features(dataset) for name, dataset in loaded.items()}
        plan = Plan(
            suite,
            trainable,
            lambda m: preflight.identify(m, reuse, executor, options.device, not options.dry_run),
            executor.memory(),
            gpu,
        )
        for warning in (*plan.warnings, *(code.warning for code in suite.metrics if code.warning)):
            warn(warning)
        borrows = suite.candidate or options.borrow
        published = published_results() if borrows else Published({}, {})
        cells, backlog = _backlog(suite, plan.cells, reuse, published.runs)
        borrowed = sum(known.borrowed for known in backlog.known.values())
        tally = Tally(len(backlog.known) - borrowed, borrowed, backlog.remaining())
        outcome = Outcome(tally, problems=[*unavailable.values(), *plan.problems])
        if options.dry_run:
            return outcome

        preflight.check_settings(backlog.unfinished(), executor, options.device)
        metrics = () if suite.predicts else tuple(METRICS)
        runs = {name: run_count(suite, name, dataset) for name, dataset in loaded.items()}
        measuring = Measuring(loaded, reuse, published.metrics, suite.metrics, metrics, runs)
        datasets = dataset_entries(suite, trainable)

        def write_manifest() -> None:
            manifest = build_manifest(suite, datasets, cells, backlog, measuring)
            store.put("suites", suite.name, manifest.as_json())
            listed = {model.model for model in manifest.models} - set(suite.regulars)
            for name in (suite.against, suite.candidate):
                if name and name in listed:
                    guests.keep(store, suite.name, manifest, name, guests.COMPARED)

        def on_run(cell: Cell, run: Run) -> None:
            progress.update(cell.place, run, backlog.remaining())

        say(tally.sentence(suite))
        reuse.begin()
        _fit_workers(executor, backlog.unfinished(), measuring, gpu)
        guests.keep_last_candidate(store, suite.name)
        outcome.problems += measuring.finish(executor)
        recorder = Recorder(backlog, write_manifest)
        recorder.now()
        try:
            with RunProgress(tally.remaining) as progress:
                backlog.finish(executor, options.device, on_run, recorder.if_due)
        finally:
            recorder.now()
        outcome.problems += [_problem(cell, runs) for cell, runs in backlog.problems.items()]
        outcome.manifest = guests.leaderboard_of(store, suite.name)
        return outcome


def _backlog(
    suite: Suite, cells: list[Cell], reuse: Reuse, published: dict[str, Run]
) -> tuple[list[Cell], Backlog]:
    """With an opponent named, other baselines are listed only where they cost nothing."""
    backlog = Backlog(cells, reuse, published)
    if not suite.against:
        return cells, backlog
    spare = {cell.model.name for cell in backlog.unfinished()} - {suite.candidate, suite.against}
    cells = [cell for cell in cells if cell.model.name not in spare]
    return cells, Backlog(cells, reuse, published)


def _load(suite: Suite) -> tuple[dict[str, Dataset], dict[str, str]]:
    """The datasets, and why the others could not be had."""
    loaded, unavailable = {}, {}
    for listed in suite.datasets:
        try:
            loaded[listed.name] = dataset = listed.load()
        except DataUnavailable as error:
            unavailable[listed.name] = str(error)
            continue
        runs = run_count(suite, listed.name, dataset)
        preflight.check_trainable(listed.name, dataset, runs)
        own = listed.path or isinstance(listed.source, Dataset)
        for line in (*(dataset.notes if own else ()), *dataset.warnings):
            say(f"{listed.name}: {line}")
        if runs < suite.file.splits_for(listed.name):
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


def _fit_workers(
    executor: Executor, cells: list[Cell], measuring: Measuring, gpu: GpuMemory | None
) -> None:
    jobs = [(cell, cell.job(0, cell.choices[0].settings)) for cell in cells]
    needs = {c: c.bytes_needed(j.settings, j.regime.sampling) for c, j in jobs if not c.refusal(j)}
    rooms = [("memory", memory.free_memory(), max([measuring.bytes_needed(), *needs.values()]))]
    if gpu and (modules := [need for cell, need in needs.items() if not cell.description.plain]):
        rooms.append(("the GPU's memory", gpu.free, max(modules) + memory.CUDA_BYTES))
    for kind, free, largest in rooms:
        if largest and executor.limit_workers(max(free // largest, 1)):
            say(
                f"Using {executor.capacity()} worker(s): the largest job needs about "
                f"{largest / memory.GB:.1f} GB of {kind}."
            )


def _problem(cell: Cell, runs: list[Run]) -> str:
    return f"{cell.place}: {len(runs)} run(s) gave no score. {runs[0].error}"
