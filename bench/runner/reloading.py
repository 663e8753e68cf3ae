"""Going back to the datasets of results that are already stored or published."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from bench import data
from bench.data import Columns, Dataset
from bench.data.structural import with_stand_in_features
from bench.errors import InputError
from bench.plugins.user_code import UserCode
from bench.runner.measuring import Measuring
from bench.runner.recording import own_titles
from bench.runner.reuse import Reuse
from bench.store.database import Store
from bench.store.manifest import DatasetEntry, Manifest, filled
from bench.suite.entries import ListedDataset
from bench.workers import memory
from bench.workers.executors import Executor


def reloaded(entry: DatasetEntry, way_out: str) -> Dataset:
    name = entry.dataset
    if entry.source:
        fields = entry.source["columns"].items()
        columns = Columns(**{k: tuple(v) if isinstance(v, list) else v for k, v in fields})  # type: ignore[arg-type]
        listed = ListedDataset(name, entry.source["path"], columns)
    elif name.partition(":")[0] in data.REGISTRY | data.GENERATORS:
        listed = ListedDataset(name, name)
    else:
        raise InputError(f"These results do not say where the files of {name} are. {way_out}")
    dataset = listed.load()
    if with_stand_in_features(dataset).fingerprint != entry.graph:
        raise InputError(f"{name} is no longer the graph that these results are for. {way_out}")
    return dataset


def with_own_metrics(manifest: Manifest, own: Sequence[UserCode], out: Path) -> Manifest:
    """The manifest with these metrics too. Nothing is trained."""
    way_out = "Give --metric to `bench run` instead."
    datasets = {e.dataset: reloaded(e, way_out) for e in manifest.datasets if not e.error}
    with closing(Store(out)) as store, closing(Executor(out, memory.cores())) as executor:
        measuring = Measuring(datasets, Reuse(store), {}, own, builtin=())
        executor.limit_workers(max(memory.free_memory() // max(measuring.bytes_needed(), 1), 1))
        measuring.finish(executor)
        titles = own_titles(own)
        changes = {
            "metrics": [e for e in manifest.metrics if e.metric not in titles] + measuring.entries,
            "metric_titles": manifest.metric_titles | titles,
            "own_metrics": list(dict.fromkeys([*manifest.own_metrics, *titles])),
        }
        return filled(manifest.model_copy(update=changes), store)
