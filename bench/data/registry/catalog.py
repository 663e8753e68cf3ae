"""The datasets known by name: where each comes from, whom to credit, and how it is scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.data.build import build_dataset
from bench.data.dataset import Dataset, Score
from bench.data.formats.geom_gcn import read_geom_gcn
from bench.data.formats.heterophilous import read_heterophilous
from bench.data.formats.ogb_archive import Release, read_ogb_archive
from bench.data.formats.planetoid import PARTS, read_planetoid
from bench.data.registry.download import File


class Public(NamedTuple):
    """What the `:public` and `:N%` protocols need."""

    files: tuple[File, ...]
    nodes: int
    # Labelled nodes outside the public test set.
    spare: int


@dataclass(frozen=True)
class Entry:
    description: str
    # Graphs from one source, or made in one way.
    family: str
    source: str
    citation: str
    licence: str
    splits: str
    # Called with the dataset's name and the cached copies of `files`.
    read: Callable[..., Dataset]
    files: tuple[File, ...] = ()
    score: Score = "accuracy"
    # These become the dataset's warnings.
    warnings: tuple[str, ...] = ()
    public: Public | None = None
    # The same graph with its direction, in the form of `files`, where those have none.
    directed_twin: tuple[File, ...] = ()


_SHA256 = {
    path: digest
    for digest, path in map(
        str.split, Path(__file__).with_name("SHA256SUMS").read_text("ascii").splitlines()
    )
}
_PLANETOID = "kimiyoung/planetoid", "af6abf468a772cc055bec88c52e4d6f51b7c37e3"
_GEOM = "graphdml-uiuc-jlu/geom-gcn", "1124af17444d7fd09686504ec46caa3f39f4f632"
# Later commits lack Chameleon and Squirrel; this one lacks the corrected Cornell.
_GEOM_OLD = "graphdml-uiuc-jlu/geom-gcn", "f1fc0d14b3b019c562737240d06ec83b07d16a8f"
_YANDEX = "yandex-research/heterophilous-graphs", "a431395582e929d88271309716bea4fe24ce6318"

_SEN = "Sen et al. 2008"
_WEBKB = "CMU's WebKB project"
_WIKIPEDIA = "Rozemberczki, Allen and Sarkar 2021"
_DUPLICATES = (
    "Many nodes are duplicates (same label, same neighbours), which leaks labels from training "
    "to test. Prefer {}-filtered."
)
_OLD_CORNELL = (
    "This release of Cornell holds Texas's features and labels by mistake. Use it only to compare "
    "with results published before mid-2022."
)


def _pinned(origin: tuple[str, str], folder: str, path: str) -> File:
    url = f"https://raw.githubusercontent.com/{origin[0]}/{origin[1]}/{path}"
    return File(f"{folder}/{path}", url, _SHA256[f"{folder}/{path}"])


def _fixed_splits(key: str) -> tuple[File, ...]:
    paths = (f"splits/{key}_split_0.6_0.2_{index}.npz" for index in range(10))
    return tuple(_pinned(_GEOM, "geom-gcn", path) for path in paths)


def _planetoid(key: str, authors: str, nodes: int, unlabelled: int = 0) -> Entry:
    files = tuple(_pinned(_PLANETOID, "planetoid", f"data/ind.{key}.{part}") for part in PARTS)
    return Entry(
        description="Papers and their citations",
        family="citation",
        source=f"https://github.com/{_PLANETOID[0]}",
        citation=f"{authors}; Yang, Cohen and Salakhutdinov 2016; splits: Pei et al. 2020",
        licence="MIT (repository)",
        splits="10 fixed, 48/32/20; also :public and :N%",
        read=read_planetoid,
        files=files + _fixed_splits(key),
        public=Public(files, nodes, nodes - unlabelled - 1000),
    )


def _geom_gcn(
    key: str,
    description: str,
    authors: str,
    origin: tuple[str, str] = _GEOM,
    folder: str = "geom-gcn",
    warning: str | None = None,
) -> Entry:
    tables = ("out1_graph_edges.txt", "out1_node_feature_label.txt")
    files = tuple(_pinned(origin, folder, f"new_data/{key}/{table}") for table in tables)
    return Entry(
        description=description,
        family={_WEBKB: "webkb", _WIKIPEDIA: "wikipedia"}.get(authors, "actors"),
        source=f"https://github.com/{origin[0]}",
        citation=f"{authors}; Pei et al. 2020",
        licence="none stated",
        splits="10 fixed, 48/32/20",
        read=partial(read_geom_gcn, indexed=key == "film"),
        files=files + _fixed_splits(key),
        warnings=(warning,) if warning else (),
    )


def _wikipedia(key: str) -> Entry:
    description = "Wikipedia pages and their links"
    return _geom_gcn(key, description, _WIKIPEDIA, _GEOM_OLD, warning=_DUPLICATES.format(key))


def _heterophilous(key: str, family: str, description: str, score: Score = "accuracy") -> Entry:
    filtered = key.endswith("_filtered")
    twins = [f"data/{key}_directed.npz"] if filtered else []
    return Entry(
        description=description,
        family=family,
        source=f"https://github.com/{_YANDEX[0]}",
        citation=f"{_WIKIPEDIA}; Platonov et al. 2023" if filtered else "Platonov et al. 2023",
        licence="MIT (repository)",
        splits="10 fixed, about 48/32/20" if filtered else "10 fixed, 50/25/25",
        read=read_heterophilous,
        files=(_pinned(_YANDEX, "heterophilous-graphs", f"data/{key}.npz"),),
        score=score,
        directed_twin=tuple(_pinned(_YANDEX, "heterophilous-graphs", twin) for twin in twins),
    )


def _ogb(key: str, family: str, description: str, licence: str, release: Release) -> Entry:
    url = f"https://snap.stanford.edu/ogb/data/nodeproppred/{key}.zip"
    return Entry(
        description=description,
        family=family,
        source="https://ogb.stanford.edu",
        citation="Hu et al. 2020",
        licence=licence,
        splits=f"1 official, by {release.split.replace('_', ' ')}",
        read=partial(read_ogb_archive, release=release, directed=key == "arxiv"),
        files=(File(f"ogb/{key}.zip", url, _SHA256.get(f"ogb/{key}.zip")),),
    )


def _karate(name: str, paths: Sequence[Path]) -> Dataset:
    import networkx as nx

    graph = nx.karate_club_graph()
    clubs, labels = np.unique([club for _, club in graph.nodes(data="club")], return_inverse=True)
    edges = np.array(graph.edges)
    return build_dataset(
        name,
        edges[:, 0],
        edges[:, 1],
        labels,
        np.eye(len(labels)),
        weights=np.array([weight for *_, weight in graph.edges(data="weight")], np.float32),
        class_names=clubs.tolist(),
        notes=["A node's only feature is its own identity, so an MLP can only guess."],
    )


REGISTRY: dict[str, Entry] = {
    "cora": _planetoid("cora", _SEN, 2708),
    "citeseer": _planetoid("citeseer", _SEN, 3327, unlabelled=15),
    "pubmed": _planetoid("pubmed", "Namata et al. 2012", 19717),
    "cornell": _geom_gcn("cornell", "University web pages, as corrected in 2022", _WEBKB),
    "texas": _geom_gcn("texas", "University web pages", _WEBKB),
    "wisconsin": _geom_gcn("wisconsin", "University web pages", _WEBKB),
    "cornell-old": _geom_gcn(
        "cornell", "Cornell as in older papers", _WEBKB, _GEOM_OLD, "geom-gcn-f1fc0d1", _OLD_CORNELL
    ),
    "actor": _geom_gcn("film", "Actors who share a Wikipedia page", "Tang et al. 2009"),
    "chameleon": _wikipedia("chameleon"),
    "squirrel": _wikipedia("squirrel"),
    "chameleon-filtered": _heterophilous(
        "chameleon_filtered", "wikipedia", "Chameleon without duplicates"
    ),
    "squirrel-filtered": _heterophilous(
        "squirrel_filtered", "wikipedia", "Squirrel without duplicates"
    ),
    "minesweeper": _heterophilous(
        "minesweeper", "minesweeper", "Cells of a grid, some mined", "roc_auc"
    ),
    "tolokers": _heterophilous(
        "tolokers", "tolokers", "Crowd workers who shared a task", "roc_auc"
    ),
    "roman-empire": _heterophilous(
        "roman_empire", "roman-empire", "Words of an article, linked by syntax"
    ),
    "amazon-ratings": _heterophilous("amazon_ratings", "co-purchase", "Products bought together"),
    "questions": _heterophilous(
        "questions", "questions", "Users who answered each other", "roc_auc"
    ),
    "ogbn-arxiv": _ogb(
        "arxiv",
        "citation",
        "arXiv papers and their citations",
        "ODC-BY",
        Release("time", 169_343, 1_166_243),
    ),
    "ogbn-products": _ogb(
        "products",
        "co-purchase",
        "Products bought together",
        "Amazon licence",
        Release("sales_ranking", 2_449_029, 61_859_140),
    ),
    "karate": Entry(
        description="Members of a karate club; needs no download",
        family="karate",
        source="networkx",
        citation="Zachary 1977",
        licence="BSD-3-Clause (networkx)",
        splits="10 seeded, 48/32/20",
        read=_karate,
    ),
}

REFUSED = {
    "ogbn-proteins": (
        "ogbn-proteins is multi-label (112 labels a node), but the metrics and models here need "
        "one class a node. Try ogbn-arxiv or ogbn-products."
    ),
}
