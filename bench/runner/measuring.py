"""Computing the metric values that the store lacks."""

from bench.data.dataset import Dataset
from bench.metrics import METRICS
from bench.runner.progress import say
from bench.store.database import Store
from bench.store.records import Json, key_of
from bench.workers import memory
from bench.workers.executors import Executor, shared_name
from bench.workers.slots import Call


def metric_key(dataset: Dataset, metric: str) -> str:
    entry = METRICS[metric]
    split = dataset.splits[0].fingerprint if entry.uses_split else None
    return key_of(dataset=dataset.fingerprint, metric=metric, revision=entry.revision, split=split)


class Measuring:
    def __init__(
        self, datasets: dict[str, Dataset], store: Store, published: dict[str, Json]
    ) -> None:
        self.datasets, self.store = datasets, store
        # The manifest's entries.
        self.entries: list[Json] = []
        # dataset -> metric -> key
        self._missing: dict[str, dict[str, str]] = {}
        planned = set()
        for name, dataset in datasets.items():
            for metric in METRICS:
                key = metric_key(dataset, metric)
                self.entries.append({"dataset": name, "metric": metric, "key": key})
                if key in planned or store.get("metrics", key):
                    continue
                if key in published:
                    self.entries[-1]["result"] = published[key]
                else:
                    self._missing.setdefault(name, {})[metric] = key
                    planned.add(key)

    def bytes_needed(self) -> int:
        return max((memory.metrics_bytes(self.datasets[name]) for name in self._missing), default=0)

    def finish(self, executor: Executor) -> list[str]:
        """Returns a line for each dataset whose metrics failed."""
        if self._missing:
            say(f"Computing the metrics of {len(self._missing)} dataset(s).")
        problems, running = [], {}
        for name, keys in self._missing.items():
            dataset = self.datasets[name]
            executor.share(shared_name(dataset), dataset)
            call = Call("bench.workers.jobs:measure", (shared_name(dataset), list(keys)))
            running[executor.submit(call)] = name
        while running:
            for future in executor.some_done(running):
                name, reply = running.pop(future), executor.reply(future)
                if reply.error:
                    problems.append(f"The metrics of {name} failed. {reply.error}")
                for metric, value in (reply.value or {}).items():
                    self.store.put("metrics", self._missing[name][metric], value)
        return problems
