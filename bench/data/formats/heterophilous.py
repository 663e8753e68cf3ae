"""The archives of Platonov et al. (2023)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench.data.build import build_dataset
from bench.data.dataset import Dataset
from bench.data.splits import splits_from_masks


def read_heterophilous(name: str, paths: Sequence[Path], *, directed: bool = False) -> Dataset:
    with np.load(paths[0]) as arrays:
        edges, labels, features = (arrays[k] for k in ("edges", "node_labels", "node_features"))
        splits = splits_from_masks(*(arrays[f"{part}_masks"] for part in ("train", "val", "test")))
    return build_dataset(
        name, edges[:, 0], edges[:, 1], labels, features, splits, directed=directed
    )
