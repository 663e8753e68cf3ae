"""The runs that the store lacks, fed to the workers split by split."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from bench.plugins.inputs import CHANGED, other_variables
from bench.plugins.prediction_folder import PredictionFolder, log_probabilities
from bench.runner.cell import Cell
from bench.runner.progress import RunProgress
from bench.runner.reuse import Reuse
from bench.store.records import Run
from bench.workers.assessment import Assessor, Finished
from bench.workers.calls import Call
from bench.workers.executor import Executor
from bench.workers.fork_server import Reply
from bench.workers.jobs import Job
from bench.workers.memory import CUDA_BYTES, Bytes

_assessor = lru_cache(maxsize=1)(Assessor)


class Queued(NamedTuple):
    # The split first, so that a whole table exists early.
    turn: tuple[int, int]
    cell: Cell
    job: Job


class PendingRuns:
    """On construction, `runs` gets the stored and shipped ones. `finish` trains the rest."""

    def __init__(self, cells: list[Cell], reuse: Reuse) -> None:
        self.reuse, self.runs, self.queue = reuse, dict[tuple[str, str], Run](), list[Queued]()
        # The cells and splits that need each unfinished run, and the variants that await it.
        self._needed_by: dict[tuple[str, str], list[Cell]] = defaultdict(list)
        self._awaited_by: dict[tuple[str, str], list[tuple[Cell, int]]] = defaultdict(list)
        self._planned: set[tuple[Cell, int]] = set()
        self._numbers = itertools.count()
        # The state of each file that users' code has read in this command.
        self._files: dict[str, str] = {}
        self.add(cells)

    def add(self, cells: Iterable[Cell]) -> None:
        for cell in cells:
            for index in range(cell.count):
                self._plan(cell, index)

    def unfinished(self) -> list[Cell]:
        """Returns a cell once for each run that it still needs, shared runs included."""
        variants = (cell for waiting in self._awaited_by.values() for cell, _ in waiting)
        return [*itertools.chain(*self._needed_by.values()), *variants]

    def remaining(self) -> int:
        return len(self._needed_by) + sum(map(len, self._awaited_by.values()))

    def finish(self, executor: Executor, device: str) -> None:
        def call_for(queued: Queued) -> Call | Reply:
            progress.start(queued.job)
            return _call(queued.cell, queued.job, executor, device)

        def needs_of(queued: Queued) -> Bytes:
            needed = queued.cell.bytes_needed(queued.job)
            is_on_gpu = device != "cpu" and not queued.cell.description.plain
            return Bytes(needed, needed + CUDA_BYTES if is_on_gpu else 0)

        with RunProgress(self._work_left) as progress:
            for (_, cell, job), reply in executor.replies(self.queue, call_for, needs_of):
                finished = reply.value or Finished(Run(status="failed", error=reply.error))
                self.runs[job.identity] = run = self._kept(cell, job, finished)
                del self._needed_by[job.identity]
                for variant, index in self._awaited_by.pop(job.identity, ()):
                    self._plan(variant, index)
                progress.update(cell, job, run)

    def _work_left(self) -> Iterator[Cell]:
        yield from (cells[0] for cells in self._needed_by.values())
        yield from (cell for waiting in self._awaited_by.values() for cell, _ in waiting)

    def _plan(self, cell: Cell, index: int) -> None:
        if awaited := cell.awaited(index):
            for job in awaited:  # the command may have left the parent out
                self._plan_parent(cell, job.index)
            if missing := [job for job in awaited if job.identity not in self.runs]:
                self._awaited_by[missing[-1].identity].append((cell, index))
                return
        if (cell, index) in self._planned:
            return
        self._planned.add((cell, index))
        for job, *_ in cell.trials(index, self.runs):
            is_new = job.identity not in self.runs and job.identity not in self._needed_by
            if is_new and (run := self._stored(cell, job)):
                self.runs[job.identity] = run
            elif is_new:
                heapq.heappush(self.queue, Queued((index, next(self._numbers)), cell, job))
            if job.identity not in self.runs:
                self._needed_by[job.identity].append(cell)

    def _plan_parent(self, cell: Cell, index: int) -> None:
        while cell.parent:
            cell = cell.parent
        self._plan(cell, index)

    def _stored(self, cell: Cell, job: Job) -> Run | None:
        """A run with no score is tried again, except a trial that diverged: that is its result."""
        for run in self.reuse.current(Run, job.request, cell.listed.name, cell.scope, cell.code):
            is_enough = run.status == "ok" and (not job.all_nodes or self._has_every_node(run))
            if is_enough or (run.status == "diverged" and cell.searches):
                return run
        return None

    def _has_every_node(self, run: Run) -> bool:
        return run.all_nodes and self.reuse.store.outputs(run) is not None  # unless it was pruned

    def _kept(self, cell: Cell, job: Job, finished: Finished) -> Run:
        run = finished.run
        if names := run.inputs and other_variables(run.inputs):
            error = (
                f"It read {', '.join(names)}, which its worker has otherwise than this command. "
                "Spell the name out in the model's file, so that its value is sent along."
            )
            run, finished = Run(status="failed", error=error), Finished(run)
        run.request, run.generation = job.request, self.reuse.generation(cell.scope)
        self.reuse.store.add_run(run, finished.outputs, cell.suite.name)
        for path in finished.opened if run.inputs else ():
            state = run.inputs.files[path]  # type: ignore[union-attr]
            if state == CHANGED or self._files.setdefault(path, state) != state:
                error = f"{path} changed after this command began, so runs would not be alike."
                return Run(request=job.request, status="failed", error=error)
        return run


def _call(cell: Cell, job: Job, executor: Executor, device: str) -> Call | Reply:
    if refusal := cell.refusal(job):
        return Reply(error=refusal)
    if isinstance(folder := cell.model.model, PredictionFolder):
        assessor, val = _assessor(cell.dataset), cell.dataset.splits[job.split].val
        scores = folder.scores(cell.listed.name, cell.dataset, job.index, cell.count)
        facts = {"val": assessor.score(val, scores), "settings": job.settings}
        return Reply(
            assessor.finished(job, scores, log_probabilities, origin="self-reported", **facts)
        )
    executor.share(job.dataset, cell.dataset)
    if cell.code:
        executor.share_code(cell.code)
    # A process that has used a GPU keeps its share of the memory.
    fresh, limit = bool(cell.code) or device != "cpu", cell.suite.file.training.time_limit
    function = "bench.workers.training_jobs:train"
    return Call(function, (job, device), fresh, tuple(cell.description.libraries), limit)
