"""Rough needs of memory, to choose full-batch or sampled training, and what may run at once."""

import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import psutil

from bench.data.dataset import Dataset
from bench.models.description import Description
from bench.training.options import Sampling

GB = 1 << 30
# torch, DGL and their libraries.
WORKER_BYTES = GB // 2
# What a worker holds on a GPU besides: CUDA's context and cuBLAS's workspace.
CUDA_BYTES = GB // 2


class Bytes(NamedTuple):
    """What a call needs, or what there is room for."""

    main: int = 0
    gpu: int = 0


def fit_together(needs: Iterable[Bytes], room: Bytes) -> bool:
    return all(sum(some) <= free for free, *some in zip(room, *needs, strict=True))


def total_memory(root: Path = Path("/")) -> int:
    """The machine's, or less where a container or a SLURM job limits this process."""
    limits = [psutil.virtual_memory().total]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # there is no such group here, or it says "max"
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    """Of the process's own cgroup and of each above it, in versions 2 and 1."""
    groups = {"": "/", "memory": "/"}
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            groups |= dict.fromkeys(controllers.split(","), group)
    for controller, name in ("", "memory.max"), ("memory", "memory.limit_in_bytes"):
        own = Path(groups[controller].lstrip("/"))
        yield from (root / "sys/fs/cgroup" / controller / g / name for g in (own, *own.parents))


def free_memory() -> int:
    own = psutil.Process().memory_info().rss
    return min(psutil.virtual_memory().available, total_memory() - own)


def cores() -> int:
    """Those that this process may use, also under a container's CPU quota."""
    return min(joblib.cpu_count(), most_workers())


def most_workers() -> int:
    """On Windows, a wait takes at most 63 handles, and the server needs one for each worker."""
    return 60 if sys.platform == "win32" else 1024


def metrics_bytes(dataset: Dataset) -> int:
    values = 0 if dataset.features is None else dataset.features.size
    outputs = dataset.num_nodes * dataset.num_classes
    return WORKER_BYTES + 96 * dataset.num_edges + 300 * outputs + 24 * values


def training_bytes(
    dataset: Dataset, settings: dict[str, Any], model: Description, sampling: Sampling | None
) -> int:
    """Guessed from the usual names for width and depth."""

    def size(name: str, usual: int) -> int:
        return value if isinstance(value := settings.get(name), int) else usual

    nodes, edges = dataset.num_nodes, 2 * dataset.num_edges + dataset.num_nodes
    if sampling:
        reach = sum(math.prod(sampling.fanouts[:hop]) for hop in range(len(sampling.fanouts) + 1))
        nodes = min(nodes, sampling.batch_size * reach)
        edges = min(edges, 3 * sampling.batch_size * reach)
    inputs: float = dataset.num_features
    stored = dataset.features
    if model.sparse_features and stored is not None and not isinstance(stored, np.ndarray):
        inputs = 3 * stored.nnz / dataset.num_nodes
    layers, hidden = size("layers", 2), size("hidden", 64)
    if model.edge_messages:
        layers, hidden = size("num_layers", layers), size("hidden_channels", hidden)
    width = hidden * size("heads", 1)
    floats_a_node = 4 * inputs + 6 * layers * width + 6 * dataset.num_classes
    floats_an_edge = 4 + 24 * layers * size("heads", 0)
    if model.edge_messages:  # a layer may keep two copies of its messages, and the one at work more
        floats_an_edge += 2 * (layers + 1) * width
    parameters = dataset.num_features * width + (layers - 2) * width**2
    return WORKER_BYTES + int(4 * (nodes * floats_a_node + edges * floats_an_edge + 6 * parameters))
