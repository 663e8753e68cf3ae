"""Computing the metric values that the store lacks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bench.data.dataset import Dataset
from bench.errors import InputError
from bench.metrics import METRICS
from bench.metrics.definitions import default_keys
from bench.plugins.user_code import UserCode
from bench.runner.progress import say
from bench.runner.reuse import Reuse
from bench.store.records import MetricValue, key_of
from bench.workers import memory
from bench.workers.calls import Call
from bench.workers.executor import Executor, shared_name

# Forecasts are made for this many of a suite's first splits.
FORECAST_SPLITS = 3


class _Task(NamedTuple):
    """One call: some built-in metrics of a dataset, or one of the user's."""

    number: int
    dataset: str
    code: UserCode | None
    # metric -> key
    keys: dict[str, str]
    split: int
    scope: str


class Measuring:
    """`runs` has the number of runs of each dataset that gets the built-in metrics."""

    def __init__(
        self,
        datasets: dict[str, Dataset],
        reuse: Reuse,
        own: Sequence[UserCode],
        runs: Mapping[str, int],
    ) -> None:
        self.datasets, self.reuse = datasets, reuse
        self._wanted: list[tuple[str, str, str, int]] = []
        self._values: dict[str, MetricValue | None] = {}
        self._tasks: list[_Task] = []
        for name, dataset in datasets.items():
            for run in range(min(runs.get(name, 0), FORECAST_SPLITS)):
                metrics = [
                    key for key in default_keys(dataset) if METRICS[key].uses_split or not run
                ]
                self._plan(name, None, {m: _metric_key(dataset, m, run) for m in metrics}, run)
            for code in own:
                key = key_of(dataset=shared_name(dataset), code=code.identity)
                self._plan(name, code, {code.name: key}, 0)

    def values(self) -> list[MetricValue]:
        return [
            value.model_copy(update={"dataset": dataset, "metric": metric, "split": split})
            for dataset, metric, key, split in self._wanted
            if (value := self._values[key])
        ]

    def finish(self, executor: Executor) -> list[str]:
        """Returns a line for each dataset whose metrics failed. A user's that fails is refused."""

        def call_for(task: _Task) -> Call:
            dataset = self.datasets[task.dataset]
            name = executor.share(shared_name(dataset), dataset)
            if task.code is None:
                return Call("bench.workers.jobs:measure", (name, list(task.keys), task.split))
            arguments = name, executor.share_code(task.code)
            return Call("bench.workers.jobs:measure_own", arguments, fresh=True)

        def needs_of(task: _Task) -> memory.Bytes:
            return memory.Bytes(memory.metrics_bytes(self.datasets[task.dataset]))

        if self._tasks:
            say(f"Computing the metrics of {len({t.dataset for t in self._tasks})} dataset(s).")
        problems = []
        for task, reply in executor.replies(self._tasks, call_for, needs_of):
            if reply.error and task.code:
                raise InputError(
                    f"The metric {task.code.name} failed on {task.dataset}: {reply.error}"
                )
            if reply.error:
                problems.append(f"The metrics of {task.dataset} failed. {reply.error}")
            with self.reuse.store.transaction():
                for metric, value in (reply.value or {}).items():
                    value.generation = self.reuse.generation(task.scope)
                    value.request = task.keys[metric]
                    self.reuse.store.add(value)
                    self._values[task.keys[metric]] = value
        return problems

    def _plan(self, name: str, code: UserCode | None, keys: dict[str, str], run: int) -> None:
        scope = key_of(metrics=code and code.identity, dataset=self.datasets[name].fingerprint)
        self._wanted += [(name, metric, key, run) for metric, key in keys.items()]
        new = {metric: key for metric, key in keys.items() if key not in self._values}
        for key in new.values():
            self._values[key] = next(self.reuse.current(MetricValue, key, name, scope, code), None)
        if missing := {metric: key for metric, key in new.items() if not self._values[key]}:
            self._tasks.append(_Task(len(self._tasks), name, code, missing, run, scope))


def own_titles(metrics: Sequence[UserCode]) -> dict[str, str]:
    return {code.name: f"Not built in: {code.label}, code {code.identity[:12]}" for code in metrics}


def _metric_key(dataset: Dataset, metric: str, run: int) -> str:
    """The runs of a dataset with one split are seeds of it, and share its forecast."""
    entry = METRICS[metric]
    nodes = dataset.splits[run % len(dataset.splits)].fingerprint if entry.uses_split else None
    return key_of(dataset=dataset.fingerprint, metric=metric, revision=entry.revision, split=nodes)
