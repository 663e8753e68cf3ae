"""The results that ship with the package."""

from functools import cache
from typing import NamedTuple

from bench.errors import unknown
from bench.shipped import shipped_folder
from bench.store.manifest import FILE_NAME, Manifest, read_manifest
from bench.store.records import MetricValue, Run


class Published(NamedTuple):
    """Results by key."""

    runs: dict[str, Run]
    metrics: dict[str, MetricValue]


def published_suites() -> list[str]:
    return sorted(path.parent.name for path in shipped_folder("results").glob(f"*/{FILE_NAME}"))


def published_manifest(suite: str) -> Manifest:
    if suite not in published_suites():
        raise unknown("published suite", suite, published_suites())
    return read_manifest(shipped_folder("results") / suite / FILE_NAME)


@cache
def published_results() -> Published:
    found = Published({}, {})
    for manifest in map(published_manifest, published_suites()):
        for run in (run for cell in manifest.cells for run in cell.runs):
            if run.result and run.result.status == "ok":
                found.runs.setdefault(run.key, run.result)
        found.metrics.update(
            {entry.key: entry.result for entry in manifest.metrics if entry.result}
        )
    return found
