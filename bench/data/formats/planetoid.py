"""The Python 2 pickles of Yang, Cohen and Salakhutdinov (2016)."""

import pickle
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from bench.data.build import build_dataset
from bench.data.dataset import UNLABELLED, Dataset, Split
from bench.data.formats.geom_gcn import read_splits
from bench.errors import DataUnavailable

PARTS = ("allx", "tx", "ally", "ty", "y", "graph", "test.index")
PUBLIC_VAL_NODES = 500

# All that the files name. Two of the modules are deprecated, so nothing is imported by name.
_GLOBALS = {
    ("numpy", "dtype"): np.dtype,
    ("numpy", "ndarray"): np.ndarray,
    ("numpy.core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],
    ("scipy.sparse.csr", "csr_matrix"): sp.csr_matrix,
    ("collections", "defaultdict"): defaultdict,
    ("__builtin__", "list"): list,
}


def unpickle(path: Path) -> Any:
    class Restricted(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if (module, name) not in _GLOBALS:
                raise DataUnavailable(
                    f"{path} was refused: it names {module}.{name}, which no Planetoid file does. "
                    "Delete it and fetch the dataset again."
                )
            return _GLOBALS[module, name]

    with path.open("rb") as file:
        return Restricted(file, encoding="latin1").load()


def read_planetoid(name: str, paths: Sequence[Path]) -> Dataset:
    """The files of `PARTS`, then any split files. With none, the public split is used."""
    *pickles, test_file = paths[: len(PARTS)]
    first_x, test_x, first_y, test_y, train_y, neighbours = map(unpickle, pickles)
    test = np.loadtxt(test_file, dtype=np.int64)

    # The test ids are not sorted, and Citeseer's skip nodes that have no features and no label.
    node_of_row = np.concatenate([np.arange(len(first_y)), test]).astype(np.int32)
    nodes = int(node_of_row.max()) + 1
    labels = np.full(nodes, UNLABELLED)
    labels[node_of_row] = np.concatenate([first_y, test_y]).argmax(axis=1)
    rows = sp.vstack([first_x, test_x]).tocoo()
    features = sp.csr_array(
        (rows.data, (node_of_row[rows.row], rows.col)), shape=(nodes, rows.shape[1])
    )

    sources = np.repeat(list(neighbours), [len(ends) for ends in neighbours.values()])
    targets = np.array([end for ends in neighbours.values() for end in ends])
    trained = len(train_y)
    public = Split(np.arange(trained), np.arange(trained, trained + PUBLIC_VAL_NODES), test)
    splits = read_splits(paths[len(PARTS) :]) or [public]
    return build_dataset(name, sources, targets, labels, features, splits)
