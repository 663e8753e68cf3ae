"""The user's own graph on disk: a folder of tables, or a NumPy archive."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from bench.data.dataset import Dataset
from bench.data.formats.table_folder import read_folder
from bench.data.own.assemble import assemble, splits_of
from bench.data.own.columns import Columns
from bench.data.own.edge_arrays import edge_ends
from bench.data.own.feature_encoding import Encoded, encode_matrix
from bench.data.own.label_encoding import encode_labels
from bench.data.own.names import listed
from bench.errors import InputError

MAX_ARCHIVE_BYTES = 16_000_000_000
_MASKS = ("train_masks", "val_masks", "test_masks")
_ARRAYS = ("edges", "node_labels", "node_features", *_MASKS)
# RuntimeError: encrypted, or compressed in an unknown way. MemoryError: a made-up shape.
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError)
# How NumPy fails on pickled objects, and on a header that it cannot parse.
_UNREADABLE = (ValueError, SyntaxError, TokenError)


def read_path(path: Path, columns: Columns) -> Dataset:
    """Read a folder with nodes.csv and edges.csv, or an .npz in heterophilous-graphs' layout."""
    try:
        if path.is_dir():
            return read_folder(path, columns)
        if path.suffix.lower() == ".npz":
            return _read_archive(path, columns)
        problem = "is neither a folder nor an .npz file" if path.exists() else "does not exist"
    except OSError as error:
        problem = f"cannot be read ({error.strerror or error})"
    raise InputError(
        f"{path} {problem}. Give the folder that holds nodes.csv and edges.csv, or an .npz file."
    )


def _read_archive(path: Path, columns: Columns) -> Dataset:
    arrays, others = _arrays(path)
    for name in ("edges", "node_labels"):
        if name not in arrays:
            raise InputError(
                f"{path} has no array '{name}'; it holds {listed([*arrays, *others], 10)}. Save "
                "edges (E × 2), node_labels (N) and, if any, node_features (N × F)."
            )
    classes = encode_labels(arrays["node_labels"], f"node_labels of {path}")
    sources, targets = edge_ends(arrays["edges"], f"edges of {path}", pairs=True)
    features = Encoded(None)
    if "node_features" in arrays:
        features = encode_matrix(arrays["node_features"], f"node_features of {path}")
    splits = []
    if masks := [arrays[name] for name in _MASKS if name in arrays]:
        if len(masks) < len(_MASKS):
            raise InputError(f"{path} has only some of {listed(_MASKS)}. Save all three or none.")
        splits = splits_of(masks, len(classes.labels), f"The masks of {path}")

    # A misnamed array would otherwise vanish without a word.
    warnings = []
    if others:
        warnings.append(f"Left out the arrays {listed(others)}: only {listed(_ARRAYS, 6)} count.")
    if columns != Columns(score=columns.score):
        warnings.append(f"{path.name} has no named columns, so the column options had no effect.")
    return assemble(
        path.stem,
        sources,
        targets,
        classes,
        features,
        splits,
        score=columns.score,
        warnings=warnings,
    )


def _arrays(path: Path) -> tuple[dict[str, np.ndarray], list[str]]:
    """The arrays of the layout, and the names of any others."""
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
            wanted = [name for name in _ARRAYS if name in members]
            size = sum(members[name].file_size for name in wanted)
            for name in wanted if size <= MAX_ARCHIVE_BYTES else ():
                with archive.open(members[name]) as file:
                    arrays[name] = np.lib.format.read_array(file, allow_pickle=False)
    except (*_DAMAGED, *_UNREADABLE) as error:
        raise InputError(
            f"{path} is not an archive of plain arrays ({error}). Save it again with numpy.savez; "
            "Python objects and sparse matrices cannot be read."
        ) from None
    if size > MAX_ARCHIVE_BYTES:
        raise InputError(
            f"{path} unpacks to {size / 1e9:,.1f} GB; the limit is {MAX_ARCHIVE_BYTES / 1e9:g} GB. "
            "Use a subgraph or fewer features."
        )
    return arrays, [name for name in members if name not in arrays]
