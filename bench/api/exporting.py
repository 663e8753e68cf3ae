"""`bench.export`: a dataset for other programs to train on."""

import io
import os
import zipfile
from pathlib import Path
from typing import Any

from bench.data import Columns, with_links
from bench.data.formats.npz import archive_bytes
from bench.errors import InputError
from bench.report.files import check_target, replace
from bench.suite.entries import ListedDataset, one_dataset

# In the archive's comment, which saving it again with NumPy drops.
_MARK = b"Written by bench export"


def export(dataset: Any, to: str | os.PathLike[str]) -> None:
    """Do as `bench export` does: write the graph and its splits to an .npz file."""
    write_archive(one_dataset(dataset, Columns()), Path(to))


def write_archive(listed: ListedDataset, to: Path) -> None:
    if to.suffix.lower() != ".npz":
        raise InputError(f"{to} must end in .npz, since that is what is written.")
    check_target(to, listed.files, _is_export)
    content = io.BytesIO(archive_bytes(with_links(listed.load())))
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = _MARK
    replace(to, content.getvalue())


def _is_export(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == _MARK
    except zipfile.BadZipFile:
        return False
