"""An archive that we write reads back as the same dataset."""

import io

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.data import load, with_directions
from bench.data.build import build_dataset
from bench.data.formats import npz
from bench.errors import InputError
from tests.userdata.samples import content


def read_back(dataset, folder):
    (folder / "saved.npz").write_bytes(npz.archive_bytes(dataset))
    again = load(str(folder / "saved.npz"))
    assert content(again) == content(dataset)
    assert again.directed_links().fingerprint == dataset.directed_links().fingerprint
    assert np.array_equal(again.node_ids, dataset.node_ids)
    assert not any("Left out" in warning for warning in again.warnings)
    return np.load(io.BytesIO(npz.archive_bytes(dataset)))


@given(st.integers(0, 99), st.booleans(), st.booleans(), st.sampled_from([0, 3, 40]))
def test_any_graph(tmp_path_factory, seed, directed, weighted, width):
    random = np.random.RandomState(seed)
    ends = random.randint(30, size=(2, seed))
    dataset = build_dataset(
        "any",
        *(np.sort(ends, axis=0) if seed % 2 else ends),
        random.permutation(30) % 4 - 1,
        sp.random(30, width, 0.1, random_state=random) if width else None,
        directed=directed,
        weights=random.normal(size=seed).astype(np.float32) if weighted else None,
        score="macro_f1",
        class_names=["zèbre", "-1", "1.0"],
        node_ids=np.array([f"n{i}" for i in random.permutation(30)], object),
    )
    read_back(dataset, tmp_path_factory.getbasetemp())


def test_only_large_sparse_features_are_saved_in_parts(tmp_path, monkeypatch):
    karate = load("karate")
    arrays = read_back(karate, tmp_path)
    assert np.array_equal(arrays["node_features"], np.eye(34))
    assert (arrays["edges"].shape, arrays["test_masks"].shape) == ((78, 2), (10, 34))
    monkeypatch.setattr(npz, "MAX_DENSE_CELLS", 100)
    assert len(read_back(karate, tmp_path)["node_features_data"]) == 34


@pytest.mark.parametrize("name", ["texas", "citeseer:public", "minesweeper", "chameleon-filtered"])
def test_registered_graphs(mirror, tmp_path, name):
    read_back(with_directions(load(name)), tmp_path)


def test_an_export_reads_back_and_replaces_only_an_export(project):
    for _ in range(2):
        bench.export("karate", "graph.npz")
    assert bench.load("./graph.npz").fingerprint == load("karate").fingerprint
    with pytest.raises(InputError, match="dataset's own files"):
        bench.export("./graph.npz", "graph.npz")
    np.savez("mine.npz", kept=[1])
    with pytest.raises(InputError, match="left untouched"):
        bench.export("karate", "mine.npz")
    assert list(np.load("mine.npz")) == ["kept"]
