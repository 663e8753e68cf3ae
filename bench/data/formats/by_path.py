"""Which reader a user's path gets. Each is imported late, since pandas is slow to import."""

import os
from pathlib import Path

from bench.data.dataset import Dataset
from bench.data.formats.matlab import read_mat
from bench.data.formats.npz import read_npz
from bench.data.formats.ogb_folder import read_ogb_folder
from bench.data.formats.table_folder import read_folder
from bench.data.own.columns import Columns
from bench.errors import InputError


def read_path(path: Path, columns: Columns) -> Dataset:
    try:
        if os.path.isfile(path / "raw" / "edge.csv.gz"):  # noqa: PTH113 (never raises)
            return read_ogb_folder(path, columns)
        if path.is_dir():
            return read_folder(path, columns)
        if path.suffix.lower() == ".npz":
            return read_npz(path, columns)
        if path.suffix.lower() == ".mat":
            return read_mat(path, columns)
        problem = "is neither a folder nor an .npz file" if path.exists() else "does not exist"
    except OSError as error:
        problem = f"cannot be read ({error.strerror or error})"
    raise InputError(
        f"{path} {problem}. Give the folder that holds nodes.csv and edges.csv, or an .npz file."
    )
