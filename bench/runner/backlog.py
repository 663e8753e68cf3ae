"""Feeding cells' jobs to the workers, and their results to the store."""

import heapq
import itertools
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from bench.plugins.inputs import CHANGED
from bench.runner.cell import Cell, Steps
from bench.runner.outside import scored
from bench.runner.reuse import Reuse
from bench.store.predictions import unpack
from bench.store.records import Run, stored_key
from bench.workers.assessment import Finished
from bench.workers.executors import Executor
from bench.workers.jobs import Job
from bench.workers.slots import Call, Reply

Identity = tuple[str, str]


@dataclass(eq=False)
class _Waiting:
    cell: Cell
    steps: Steps
    jobs: list[Job] | None = None


@dataclass
class Known:
    run: Run
    # Where the store has it. None for a run that failed or that is a published one.
    key: str | None = None
    borrowed: bool = False


@dataclass(order=True)
class _Queued:
    # Built-in models first, then one user's model after another, since each needs its own workers.
    # Within that, cell by cell, so that an interrupted command leaves whole ones.
    turn: tuple[int, int, int]
    cell: Cell = field(compare=False)
    job: Job = field(compare=False)


class Backlog:
    """On construction, every cell goes as far as stored runs take it. `finish` trains the rest."""

    def __init__(self, cells: list[Cell], reuse: Reuse, published: dict[str, Run]) -> None:
        self.reuse, self.store, self.published = reuse, reuse.store, published
        self.known: dict[Identity, Known] = {}
        # Each with the runs of it that failed or, if reported, diverged.
        self.problems: dict[Cell, list[Run]] = {}
        # Whether a manifest that lists the planned keys would by now miss something.
        self.outgrown = False
        self._queue: list[_Queued] = []
        self._waiting: dict[Identity, list[_Waiting]] = {}
        self._had: dict[Cell, set[str]] = {cell: set() for cell in cells}
        self._open: dict[Cell, int] = {}
        self._files: dict[str, str] = {}
        self._numbers = itertools.count()
        owners = list(dict.fromkeys(["", *(cell.model.owner for cell in cells)]))
        self._turns = {cell: (owners.index(cell.model.owner), i) for i, cell in enumerate(cells)}
        for cell in cells:
            sequences = cell.steps()
            self._open[cell] = len(sequences)
            for steps in sequences:
                self._advance(_Waiting(cell, steps))

    def unfinished(self) -> list[Cell]:
        return [cell for cell, sequences in self._open.items() if sequences]

    def remaining(self) -> int:
        """The runs that are known to be needed, and the most that searches may still ask for."""
        unasked = (c.most_runs() - len(self._had[c]) for c in self.unfinished() if c.trials)
        return len(self._waiting) + sum(unasked)

    def is_shadowed(self, job: Job) -> bool:
        """Whether the job is still to be done, while an outdated run holds its key."""
        return job.identity not in self.known and self.store.get("runs", job.key) is not None

    def finish(
        self,
        executor: Executor,
        device: str,
        on_run: Callable[[Cell, Run], None],
        meanwhile: Callable[[], None],
    ) -> None:
        """`meanwhile` is called about once a second or more, when the workers have their jobs."""
        running: dict[Future[Reply], _Queued] = {}
        while self._queue or running:
            capacity = executor.capacity()
            while self._queue and len(running) < capacity:
                queued = heapq.heappop(self._queue)
                running[_submit(queued.cell, queued.job, executor, device)] = queued
            meanwhile()
            for future in executor.some_done(running):
                queued, reply = running.pop(future), executor.reply(future)
                cell, job = queued.cell, queued.job
                finished = reply.value or Finished(Run(status="failed", error=reply.error))
                self.known[job.identity] = known = self._keep(cell, job, finished)
                for waiter in self._waiting.pop(job.identity):
                    if all(other.identity in self.known for other in waiter.jobs or ()):
                        self._advance(waiter)
                on_run(cell, known.run)

    def _keep(self, cell: Cell, job: Job, finished: Finished) -> Known:
        run = finished.run.model_copy(update={"generation": self.reuse.generation(cell.scope)})
        key = stored_key(job.key, run)
        self.outgrown |= key != job.key or run.status != "ok" or self.is_shadowed(job)
        # Another command may have finished this run meanwhile.
        if run.status == "ok" or (run.status == "diverged" and not self._stored(cell, job, True)):
            self.store.put_run(key, run.as_json(), finished.outputs)
        files = run.inputs.files if run.inputs else {}
        for path, state in ((path, files[path]) for path in finished.opened):
            if state == CHANGED or self._files.setdefault(path, state) != state:
                error = f"{path} changed after this command began, so runs would not be alike."
                self.outgrown = True
                return Known(Run(status="failed", error=error))
        return Known(run, key if run.status == "ok" else None)

    def _advance(self, waiter: _Waiting) -> None:
        cell = waiter.cell
        while True:
            runs = None if waiter.jobs is None else self._take(waiter, waiter.jobs)
            if waiter.jobs is not None and runs is None:
                return
            chosen = len(cell.reported)
            try:
                waiter.jobs = waiter.steps.send(runs)  # type: ignore[arg-type]
            except StopIteration:
                self._open[cell] -= 1
                return
            self.outgrown |= len(cell.reported) > chosen

    def _take(self, waiter: _Waiting, jobs: list[Job]) -> list[Run] | None:
        """These jobs' runs, or None once the missing ones are queued."""
        cell = waiter.cell
        reported = {job.key for job, _ in cell.reported.values()}
        self._had[cell] |= {job.key for job in jobs if cell.of(job) is cell}
        missing = [job for job in jobs if not self._find(cell.of(job), job, job.key in reported)]
        for job in missing:
            if job.identity not in self._waiting:
                turn = *self._turns.get(cell.of(job), self._turns[cell]), next(self._numbers)
                heapq.heappush(self._queue, _Queued(turn, cell.of(job), job))
            self._waiting.setdefault(job.identity, []).append(waiter)
        if missing:
            return None
        runs = [self.known[job.identity].run for job in jobs]
        for job, run in zip(jobs, runs, strict=True):
            if run.status == "failed" or (run.status != "ok" and job.key in reported):
                self.problems.setdefault(cell, []).append(run)
        return runs

    def _find(self, cell: Cell, job: Job, reported: bool) -> bool:
        if job.identity not in self.known and job.identity not in self._waiting:
            if known := self._stored(cell, job, reported):
                self.known[job.identity] = known
            elif (run := self.published.get(job.key)) and not (
                cell.may_be_cut_short(job, run) or (self.reuse.rerun and self.is_shadowed(job))
            ):
                self.known[job.identity] = Known(run, borrowed=True)
        return job.identity in self.known

    def _stored(self, cell: Cell, job: Job, reported: bool) -> Known | None:
        """A run with no score is tried again, except a trial that diverged: that is its result."""
        for key, run in self.reuse.current("runs", Run, job.key, cell.scope, cell.code):
            if cell.may_be_cut_short(job, run):
                continue
            if run.status == "diverged" and not reported:
                return Known(run, key)
            if run.status == "ok" and (not job.all_nodes or self._predicts_all(key)):
                return Known(run, key)
        return None

    def _predicts_all(self, key: str) -> bool:
        outputs = self.store.outputs(key)
        return bool(outputs and unpack(outputs).classes.min() >= 0)


def _submit(cell: Cell, job: Job, executor: Executor, device: str) -> "Future[Reply]":
    if (refusal := cell.refusal(job)) or cell.outside:
        here: Future[Reply] = Future()
        here.set_result(Reply(error=refusal) if refusal else Reply(scored(cell, job)))
        return here
    executor.share(job.dataset, cell.dataset)
    if cell.code:
        executor.share(cell.code.place, cell.code)
    limit = cell.suite.file.training.time_limit
    function = "bench.workers.training_jobs:train"
    return executor.submit(Call(function, (job, device), limit, cell.model.owner))
