"""The text tables and split files of Pei et al. (2020). Checksums vouch for their form."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from bench.data.build import build_dataset
from bench.data.dataset import Dataset, Split


def read_geom_gcn(name: str, paths: Sequence[Path], *, indexed: bool = False) -> Dataset:
    """`indexed`: a row lists the features that are set, in place of a 0 or 1 for each."""
    edge_file, node_file, *split_files = paths
    edges = np.loadtxt(edge_file, dtype=np.int64, skiprows=1)
    rows = [line.split(b"\t") for line in node_file.read_bytes().splitlines()[1:]]
    rows.sort(key=lambda row: int(row[0]))
    labels = np.array([int(row[2]) for row in rows])

    if indexed:
        # Some rows repeat an index, and the header's count of columns is one short.
        ones = [sorted(set(map(int, row[1].split(b",")))) for row in rows]
        nodes = np.repeat(np.arange(len(rows)), [len(row) for row in ones])
        columns = np.concatenate(ones)
        width = int(columns.max()) + 1
    else:
        digits = np.frombuffer(b",".join(row[1] for row in rows), dtype=np.uint8)[::2]
        width = len(digits) // len(rows)
        nodes, columns = np.divmod(np.flatnonzero(digits == ord("1")), width)
    features = sp.csr_array(
        (np.ones(len(nodes), np.float32), (nodes.astype(np.int32), columns.astype(np.int32))),
        shape=(len(rows), width),
    )
    splits = read_splits(split_files)
    return build_dataset(name, edges[:, 0], edges[:, 1], labels, features, splits, directed=True)


def read_splits(paths: Sequence[Path]) -> list[Split]:
    splits = []
    for path in paths:
        with np.load(path) as masks:
            splits.append(Split(*(np.flatnonzero(masks[f"{part}_mask"]) for part in Split._fields)))
    return splits
