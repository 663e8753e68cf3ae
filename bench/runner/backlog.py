"""Feeding cells' jobs to the workers, and their results to the store."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field

from bench.plugins.user_model import UserModel
from bench.runner.cell import Cell, Steps
from bench.store.database import Store
from bench.store.records import Json, Run
from bench.workers.executors import Executor
from bench.workers.jobs import Job
from bench.workers.slots import Call, Reply


@dataclass(eq=False)
class _Waiting:
    cell: Cell
    steps: Steps
    jobs: list[Job] = field(default_factory=list)


class Backlog:
    """On construction, every cell goes as far as stored runs take it. `finish` trains the rest."""

    def __init__(self, cells: list[Cell], store: Store, published: dict[str, Json]) -> None:
        self.store, self.published = store, published
        self.runs: dict[str, Run] = {}
        self.borrowed: set[str] = set()
        # Each with the runs of it that failed or, if reported, diverged.
        self.problems: dict[Cell, list[Run]] = {}
        self._queue: deque[tuple[Cell, Job]] = deque()
        self._waiting: dict[str, list[_Waiting]] = {}
        self._had: dict[Cell, set[str]] = {cell: set() for cell in cells}
        self._open: dict[Cell, int] = {}
        for cell in cells:
            sequences = cell.steps()
            self._open[cell] = len(sequences)
            for steps in sequences:
                self._advance(_Waiting(cell, steps, next(steps)))

    def unfinished(self) -> list[Cell]:
        return [cell for cell, sequences in self._open.items() if sequences]

    def remaining(self) -> int:
        """The runs that are known to be needed, and the most that searches may still ask for."""
        unasked = (c.most_runs() - len(self._had[c]) for c in self.unfinished() if c.trials)
        return len(self._waiting) + sum(unasked)

    def finish(self, executor: Executor, device: str, on_run: Callable[[Cell, Run], None]) -> None:
        running: dict[Future[Reply], tuple[Cell, Job]] = {}
        while self._queue or running:
            capacity = executor.capacity()
            while self._queue and len(running) < capacity:
                cell, job = self._queue.popleft()
                running[self._submit(cell, job, executor, device)] = cell, job
            for future in executor.some_done(running):
                cell, job = running.pop(future)
                reply = executor.reply(future)
                run = Run("failed", error=reply.error) if reply.error else reply.value
                # Another command may have finished this run meanwhile.
                if run.status == "ok" or self._stored(job.key, reported=True) is None:
                    self.store.put("runs", job.key, asdict(run))
                self.runs[job.key] = run
                for waiter in self._waiting.pop(job.key):
                    if all(other.key in self.runs for other in waiter.jobs):
                        self._advance(waiter)
                on_run(cell, run)

    def _submit(self, cell: Cell, job: Job, executor: Executor, device: str) -> "Future[Reply]":
        if refusal := cell.refusal(job):
            refused: Future[Reply] = Future()
            refused.set_result(Reply(error=refusal))
            return refused
        executor.share(job.dataset, cell.dataset)
        if isinstance(cell.model.model, UserModel):
            executor.share(cell.model.model.identity, cell.model.model)
        limit = cell.suite.file.training.time_limit
        return executor.submit(Call("bench.workers.training_jobs:train", (job, device), limit))

    def _advance(self, waiter: _Waiting) -> None:
        cell = waiter.cell
        while True:
            reported = {job.key for job, _ in cell.reported.values()}
            self._had[cell] |= {job.key for job in waiter.jobs}
            missing = [job for job in waiter.jobs if not self._known(job.key, job.key in reported)]
            for job in missing:
                if job.key not in self._waiting:
                    self._queue.append((cell, job))
                self._waiting.setdefault(job.key, []).append(waiter)
            if missing:
                return
            for job in waiter.jobs:
                run = self.runs[job.key]
                if run.status == "failed" or (run.status != "ok" and job.key in reported):
                    self.problems.setdefault(cell, []).append(run)
            try:
                waiter.jobs = waiter.steps.send([self.runs[job.key] for job in waiter.jobs])
            except StopIteration:
                self._open[cell] -= 1
                return

    def _known(self, key: str, reported: bool) -> bool:
        if key not in self.runs:
            if (run := self._stored(key, reported)) is not None:
                self.runs[key] = run
            elif self.published.get(key, {}).get("status") == "ok":
                self.runs[key] = Run(**self.published[key])
                self.borrowed.add(key)
        return key in self.runs

    def _stored(self, key: str, reported: bool) -> Run | None:
        """A run with no score is tried again, except a trial that diverged: that is its result."""
        stored = self.store.get("runs", key)
        if stored and stored["status"] in (("ok",) if reported else ("ok", "diverged")):
            return Run(**stored)
        return None
