"""Today's code against the first release, which is taken from git. Both run the same script."""

import json
import os
import pickle
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from bench.suite.loading import load_suite
from benchmarks.conftest import real

RELEASE = "adb678c"
TODAY = Path(__file__).parent.parent
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
SEARCHED = {"mlp": "MLP", "gcn": "GCN", "sage": "SAGE", "gprgnn": "GPRGNN", "acmgcn": "ACMGCN"}
# Today's search uses up to six splits, and the release's three.
FIRST_UNUSED_SPLIT = 6

LOAD = """
import json, pickle, sys, time
import bench

with open(sys.argv[1], "rb") as file:
    adjacency, features, labels = pickle.load(file)
dataset = bench.from_graph(adjacency, features=features, labels=labels)

def seconds(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start
"""
METRICS = """
bench.measure("csbm:nodes=60")  # imports
print(json.dumps([seconds(bench.advise, dataset), seconds(bench.measure, dataset)]))
"""
EPOCH = """
bench.train("mlp", dataset, epochs=1)  # imports
few, many = (seconds(bench.train, "mlp", dataset, epochs=epochs) for epochs in (10, 90))
print((many - few) / 80)
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    pytest.importorskip("dgl", reason="the release needs DGL, which Python 3.10 to 3.12 have")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=TODAY, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs a clone that has the commit {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    return folder


def python(code_folder, *arguments):
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": str(code_folder)}
    command = [sys.executable, *map(str, arguments)]
    options = {"cwd": code_folder, "env": environment, "check": True, "stdout": subprocess.PIPE}
    return subprocess.run(command, **options).stdout


def in_both(release, script, name, folder):
    """What the script prints today, and in the release, which lacks most graphs' names."""
    dataset, file = real(name), folder / "graph.pickle"
    file.write_bytes(pickle.dumps((dataset.adjacency, dataset.features, dataset.labels)))
    return [json.loads(python(code, "-c", LOAD + script, file)) for code in (TODAY, release)]


@pytest.mark.parametrize("name", ["amazon-photo", "uai2010", "coauthor-cs", "pubmed"])
def test_an_mlp_epoch(benchmark, report, release, tmp_path, name):
    times = benchmark.pedantic(
        lambda: [in_both(release, EPOCH, name, tmp_path) for _ in range(3)], rounds=1
    )
    now, then = map(statistics.median, zip(*times, strict=True))
    report(
        f"mlp on {name}: {now / then:.2f} of the release's; ms: {1e3 * now:.1f} / {1e3 * then:.1f}"
    )
    assert now <= 0.6 * then or name != "amazon-photo"


def test_advice_and_metrics(benchmark, report, release, tmp_path):
    names = [entry.name for entry in load_suite("forecast").datasets]
    times = benchmark.pedantic(
        lambda: [in_both(release, METRICS, name, tmp_path) for name in names], rounds=1
    )
    shares = []
    for at, job in enumerate(("advise", "all metrics")):
        now, then = (sum(pair[version][at] for pair in times) for version in (0, 1))
        report(f"{job}: {now / then:.3f} of the release's time; {now:.0f} s / {then:.0f} s")
        shares.append(now / then)
    assert shares[0] <= 1 / 10 and shares[1] <= 1 / 3


def epochs_trained(out):
    """Unlike the time, this does not move with the machine's load."""
    with closing(sqlite3.connect(out / "store.sqlite")) as store:
        return store.execute("SELECT sum(json_extract(value, '$.epochs')) FROM runs").fetchone()[0]


def test_a_search_of_the_same_spaces(benchmark, report, release, tmp_path):
    names = [entry.name for entry in load_suite("heterophily").datasets]
    for name in names:
        real(name)
    # Each version's own suite has other training values.
    suite = tmp_path / "search.toml"
    suite.write_text(
        f'datasets = {names}\nmodels = ["mlp"]\n[training]\nepochs = 300\npatience = 40'
    )
    file = tmp_path / "no_starts.py"
    file.write_text(
        "".join(
            f"from bench.models.{name} import {base}\n"
            f"class {base}_({base}):\n    search_starts = []\n"
            for name, base in SEARCHED.items()
        )
    )
    models = [f"--model={file}:{base}_" for base in SEARCHED.values()]

    def search(code):
        out, start = tmp_path / code.name, time.perf_counter()
        python(code, "-m", "bench", "run", "--suite", suite, "--trials=16", "--out", out, *models)
        seconds, runs = time.perf_counter() - start, pd.read_csv(out / "search" / "runs.csv")
        unused = runs[runs["split"] >= FIRST_UNUSED_SPLIT]
        return seconds, 100 * unused.groupby(["dataset", "model"])["val"].mean()

    (now, val), (then, old_val) = benchmark.pedantic(
        lambda: [search(code) for code in (TODAY, release)], rounds=1
    )
    gain = val - old_val
    epochs, old_epochs = (epochs_trained(tmp_path / code.name) for code in (TODAY, release))
    report(
        f"search: {now / then:.2f} of the release's time (target 0.5); {now:.0f} s / {then:.0f} s; "
        f"{epochs / old_epochs:.2f} of its epochs; "
        f"validation on unused splits {val.mean():.2f} / {old_val.mean():.2f}, a gain of "
        f"{gain.mean():+.2f} with a standard error of {gain.sem():.2f} over {len(gain)} cells"
    )
    assert now <= then / 2 and gain.mean() >= 0
