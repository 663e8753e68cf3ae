"""Made-up archives in OGB's layout, and registry entries for them."""

import gzip
import hashlib
import zipfile
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np

from bench.data import REGISTRY
from bench.data.formats.ogb_archive import Release, read_ogb_archive
from bench.data.registry.download import File

ARXIV_SIZE = {"nodes": 169_343, "edges": 1_166_243, "features": 128, "classes": 40}


def write_archive(path, nodes=60, edges=200, features=4, classes=3, split="time", changes=None):
    """Write `path`, such as arxiv.zip, and return the arrays in it. Its labels can be learned.

    `changes` maps members' full names to other bytes, or to None to leave them out.
    """
    rng = np.random.default_rng(0)
    labels = np.arange(nodes) % classes
    sources, targets = rng.integers(nodes - classes, size=(2, edges))
    targets += np.where(rng.random(edges) < 0.65, (sources - targets) % classes, 0)
    cents = rng.integers(-99, 100, (nodes, features), dtype=np.int16)
    cents += rng.integers(-30, 31, (classes, features), dtype=np.int16)[labels]
    # Fixed-width cells from a table: formatting 20 million floats would take half a minute.
    cells = np.array([f"{value / 100:+.2f},".encode() for value in range(-129, 130)])
    text = cells[cents + 129].view(np.uint8).reshape(nodes, -1)
    text[:, -1] = ord("\n")
    parts = np.split(rng.permutation(nodes), [nodes // 2, nodes * 3 // 4])

    tables = {
        "raw/edge": _lines(f"{u},{v}" for u, v in np.c_[sources, targets].tolist()),
        "raw/node-feat": text.tobytes(),
        "raw/node-label": _lines(labels),
        "raw/node_year": _lines([2017] * nodes),
        "raw/num-node-list": _lines([nodes]),
        "raw/num-edge-list": _lines([edges]),
    }
    for name, part in zip(("train", "valid", "test"), parts, strict=True):
        tables[f"split/{split}/{name}"] = _lines(part)
    members = {f"{path.stem}/{k}.csv.gz": gzip.compress(v, 1) for k, v in tables.items()}
    members |= {f"{path.stem}/RELEASE_v1.txt": b"Made up for a test.\n", **(changes or {})}
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content)
    return SimpleNamespace(
        sources=sources, targets=targets, labels=labels, features=cents / 100, parts=parts
    )


def entry_for(path, url, nodes=60, edges=200, split="time"):
    """An entry for `REGISTRY` that fetches this archive from `url` and checks its hash."""
    file = File(f"ogb/{path.name}", url, hashlib.sha256(path.read_bytes()).hexdigest())
    read = partial(read_ogb_archive, release=Release(split, nodes, edges))
    return replace(REGISTRY["ogbn-arxiv"], files=(file,), read=read)


def _lines(values):
    return "".join(f"{value}\n" for value in values).encode()
