"""Computing the metric values that the store lacks."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from bench.data.dataset import Dataset
from bench.errors import InputError
from bench.metrics import METRICS
from bench.plugins.user_code import UserCode
from bench.runner.progress import say
from bench.runner.reuse import Reuse
from bench.store.manifest import MetricEntry
from bench.store.records import MetricValue, key_of, stored_key
from bench.workers import memory
from bench.workers.executors import Executor, shared_name
from bench.workers.slots import Call, Reply

# Forecasts are made for this many of a suite's first splits.
FORECAST_SPLITS = 3


def metric_key(dataset: Dataset, metric: str, split: int = 0) -> str:
    entry = METRICS[metric]
    nodes = dataset.splits[split].fingerprint if entry.uses_split else None
    return key_of(dataset=dataset.fingerprint, metric=metric, revision=entry.revision, split=nodes)


class _Task(NamedTuple):
    """One call: some built-in metrics of a dataset, or one of the user's."""

    dataset: str
    code: UserCode | None
    # metric -> key
    keys: dict[str, str]
    split: int


class Measuring:
    def __init__(
        self,
        datasets: dict[str, Dataset],
        reuse: Reuse,
        published: dict[str, MetricValue],
        own: Sequence[UserCode] = (),
        builtin: Sequence[str] = tuple(METRICS),
        runs: Mapping[str, int] | None = None,
    ) -> None:
        self.datasets, self.reuse, self.published = datasets, reuse, published
        self._entries: list[MetricEntry] = []
        self._tasks: list[_Task] = []
        # The entries that wait for each key.
        self._waiting: dict[str, list[MetricEntry]] = {}
        for name, dataset in datasets.items():
            self._plan(name, None, {metric: metric_key(dataset, metric) for metric in builtin})
            forecasts = [metric for metric in builtin if METRICS[metric].uses_split]
            # The runs of a dataset with one split are seeds of it, and share its forecast.
            for run in range(1, min(runs[name] if runs else 1, FORECAST_SPLITS)):
                split = run % len(dataset.splits)
                keys = {metric: metric_key(dataset, metric, split) for metric in forecasts}
                self._plan(name, None, keys, run)
        for code in own:
            for name, dataset in datasets.items():
                key = key_of(dataset=shared_name(dataset), code=code.identity)
                self._plan(name, code, {code.name: key})

    @property
    def entries(self) -> list[MetricEntry]:
        """For the manifest: those that have a value by now, dataset by dataset."""
        order = {name: index for index, name in enumerate(self.datasets)}
        done = (entry for entry in self._entries if entry.key not in self._waiting)
        return sorted(done, key=lambda entry: order[entry.dataset])

    def bytes_needed(self) -> int:
        return max((memory.metrics_bytes(self.datasets[t.dataset]) for t in self._tasks), default=0)

    def finish(self, executor: Executor) -> list[str]:
        """Returns a line for each dataset whose metrics failed. A user's that fails is refused."""
        if self._tasks:
            say(f"Computing the metrics of {len({t.dataset for t in self._tasks})} dataset(s).")
        problems, running = [], {self._submit(task, executor): task for task in self._tasks}
        while running:
            for future in executor.some_done(running):
                task, reply = running.pop(future), executor.reply(future)
                if reply.error and task.code:
                    raise InputError(
                        f"The metric {task.code.name} failed on {task.dataset}: {reply.error}"
                    )
                if reply.error:
                    problems.append(f"The metrics of {task.dataset} failed. {reply.error}")
                for metric, value in (reply.value or {}).items():
                    value.generation = self.reuse.generation(self._scope(task.dataset, task.code))
                    key = stored_key(task.keys[metric], value)
                    self.reuse.store.put("metrics", key, value.as_json())
                    for entry in self._waiting.pop(task.keys[metric]):
                        entry.key = key
        return problems

    def _plan(self, name: str, code: UserCode | None, keys: dict[str, str], run: int = 0) -> None:
        missing = {}
        for metric, key in keys.items():
            entry = MetricEntry(dataset=name, metric=metric, key=key, split=run)
            self._entries.append(entry)
            current = self.reuse.current("metrics", MetricValue, key, self._scope(name, code), code)
            if found := next(current, None):
                entry.key = found[0]
            elif key in self.published:
                entry.result = self.published[key]
            else:
                if key not in self._waiting:
                    missing[metric] = key
                self._waiting.setdefault(key, []).append(entry)
        if missing:
            self._tasks.append(_Task(name, code, missing, run))

    def _scope(self, name: str, code: UserCode | None) -> str:
        return key_of(metrics=code and code.identity, dataset=self.datasets[name].fingerprint)

    def _submit(self, task: _Task, executor: Executor) -> "Future[Reply]":
        name, code = shared_name(self.datasets[task.dataset]), task.code
        executor.share(name, self.datasets[task.dataset])
        if code is None:
            arguments = name, list(task.keys), task.split
            return executor.submit(Call("bench.workers.jobs:measure", arguments))
        executor.share(code.place, code)
        function = "bench.workers.jobs:measure_own"
        return executor.submit(Call(function, (name, code.place), owner=code.place))
