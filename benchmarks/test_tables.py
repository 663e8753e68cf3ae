"""Reading a user's CSV files."""

import numpy as np

from bench.data.formats.by_path import read_path
from bench.data.own.columns import Columns

NODES, EDGES = 1_000_000, 10_000_000
TARGET_SECONDS = 60


def test_a_million_nodes_and_ten_million_edges(benchmark, tmp_path):
    random = np.random.RandomState(0)
    with (tmp_path / "nodes.csv").open("w") as file:
        file.write("id,label,brand," + ",".join(f"x{i}" for i in range(8)) + "\n")
        row = "n%d,class%d,brand%d" + ",%.4f" * 8 + "\n"
        for ids in np.split(random.permutation(NODES), 100):
            kinds = random.randint(10, size=(len(ids), 2))
            cells = np.column_stack([ids, kinds, random.normal(size=(len(ids), 8))])
            file.write(row * len(ids) % tuple(cells.ravel().tolist()))
    with (tmp_path / "edges.csv").open("w") as file:
        file.write("source,target\n")
        for ends in random.randint(NODES, size=(100, 2 * EDGES // 100), dtype=np.int32):
            file.write("n%d,n%d\n" * (len(ends) // 2) % tuple(ends.tolist()))

    dataset = benchmark.pedantic(read_path, (tmp_path, Columns()), rounds=1)

    assert (dataset.num_nodes, dataset.num_features) == (NODES, 18)
    assert 0.999 * EDGES < dataset.num_edges <= EDGES
    assert benchmark.disabled or benchmark.stats["max"] <= TARGET_SECONDS
