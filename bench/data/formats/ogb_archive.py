"""OGB's archives, unpacked here and read by the `ogb` package, once."""

import gzip
import hashlib
import io
import shutil
import sys
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.data.build import build_dataset
from bench.data.dataset import Dataset, Split
from bench.data.registry.download import writing_cache
from bench.errors import DataUnavailable

_PARTS = ("train", "valid", "test")
_ARRAYS = ("sources", "targets", "labels", "features", *_PARTS)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError)


class Release(NamedTuple):
    """What an archive must hold: the name of its split, its nodes and its edge rows."""

    split: str
    nodes: int
    edges: int


def read_ogb_archive(
    name: str, paths: Sequence[Path], *, release: Release, directed: bool = False
) -> Dataset:
    """The first load keeps the arrays beside the archive. Later ones need neither ogb nor torch."""
    archive = paths[0]
    try:
        converted = archive.with_name(f"{archive.stem}-{_identity(archive, release)}.npz")
        arrays = _stored(converted)
        if arrays is None:
            with writing_cache(name):
                arrays = _stored(converted) or _convert(name, archive, release, converted)
    except _DAMAGE as error:
        archive.unlink(missing_ok=True)
        raise DataUnavailable(
            f"{archive} is not OGB's release of {name}: {error}. It has been removed from the "
            "cache. Check BENCH_MIRROR if it is set, and try again."
        ) from None
    sources, targets, labels, features, *parts = arrays
    return build_dataset(
        name, sources, targets, labels, features, [Split(*parts)], directed=directed
    )


def _identity(archive: Path, release: Release) -> str:
    with zipfile.ZipFile(archive) as members:
        listing = [(member.filename, member.CRC) for member in members.infolist()]
    return hashlib.sha256(repr((listing, tuple(release))).encode()).hexdigest()[:16]


def _stored(converted: Path) -> list[np.ndarray] | None:
    """None if the file is missing or damaged: each array in it has a CRC."""
    try:
        with converted.open("rb") as file, np.load(file) as arrays:
            return [arrays[key] for key in _ARRAYS]
    except Exception:  # NumPy's header parser raises many kinds
        return None


def _convert(name: str, archive: Path, release: Release, converted: Path) -> list[np.ndarray]:
    print(f"Unpacking {name}; later loads skip this.", file=sys.stderr)
    # A fixed name, so that what a killed command left is cleared by the next.
    scratch = archive.with_suffix(".unpacking")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # ogb's use of torch, which a user cannot change
            arrays = _through_ogb(_unpack(archive, scratch, release), release)
        draft = scratch / converted.name
        np.savez(draft, **dict(zip(_ARRAYS, arrays, strict=True)))  # type: ignore[arg-type]
        draft.replace(converted)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return arrays


def _unpack(archive: Path, scratch: Path, release: Release) -> Path:
    """Only these members are unpacked, so no name in the archive decides where a file lands."""
    tables = [
        *(f"raw/{table}" for table in ("edge", "node-feat", "node-label")),
        *(f"raw/num-{kind}-list" for kind in ("node", "edge")),
        *(f"split/{release.split}/{part}" for part in _PARTS),
    ]
    with zipfile.ZipFile(archive) as members:
        for name in ("RELEASE_v1.txt", *(f"{table}.csv.gz" for table in tables)):
            if f"{archive.stem}/{name}" not in members.namelist():
                raise ValueError(f"it lacks {archive.stem}/{name}")
            members.extract(f"{archive.stem}/{name}", scratch)
    return scratch / archive.stem


def _through_ogb(folder: Path, release: Release) -> list[np.ndarray]:
    # Without this, importing ogb checks its version over the network.
    sys.modules.setdefault("outdated", None)  # type: ignore[arg-type]
    import pandas as pd
    from ogb.io.read_graph_raw import read_csv_graph_raw

    def table(path: str) -> np.ndarray:
        return pd.read_csv(folder / f"{path}.csv.gz", header=None).to_numpy()

    try:
        # The reader under ogb's dataset classes, which would each write a second copy to disk.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            (graph,) = read_csv_graph_raw(str(folder / "raw"))
        labels = table("raw/node-label")
        parts = [table(f"split/{release.split}/{part}")[:, 0] for part in _PARTS]
    except gzip.BadGzipFile as error:  # an OSError, but no fault of the disk
        raise ValueError(error) from None
    ends, nodes = graph["edge_index"], graph["num_nodes"]
    if (nodes, ends.shape[1]) != (release.nodes, release.edges):
        raise ValueError(
            f"it has {nodes:,} nodes and {ends.shape[1]:,} edges in place of "
            f"{release.nodes:,} and {release.edges:,}"
        )
    if not 0 <= ends.min() <= ends.max() < nodes:
        raise ValueError("an edge names a node that it does not have")
    if not len(labels) == len(graph["node_feat"]) == nodes:
        raise ValueError("its labels or features are not one row a node")
    return [*ends.astype(np.int32), labels, graph["node_feat"], *parts]
