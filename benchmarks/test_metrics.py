"""Speed and memory of the metrics. Targets are held in CPU time, with one BLAS thread."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_limits

import bench
from bench.data import load
from bench.metrics import advise, compute
from bench.suite.loading import load_suite
from bench.training.options import TrainingOptions
from benchmarks.conftest import real

ARXIV_NODES = 169_343
FORECAST_SUITE = [entry.name for entry in load_suite("forecast").datasets]
ALL_METRICS = """
import json, sys, time
import bench
from bench.data import load
from bench.metrics import METRICS, compute
from bench.metrics.definitions import default_keys

dataset = load(f"csbm:nodes={sys.argv[1]},degree=13.7,classes=40,homophily=0.65,features=128")
dataset.features[...] -= dataset.features.min()  # similarity_x needs them non-negative
forecasts = sys.argv[2] == "True"
keys = [key for key in default_keys(dataset) if forecasts or not METRICS[key].uses_split]
cpu, wall = time.process_time(), time.perf_counter()
assert not any(value.reason for value in compute(dataset, keys).values())
print(json.dumps({"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}))
"""


def timed(function, *arguments):
    with threadpool_limits(1):
        start = time.process_time()
        result = function(*arguments)
        return result, time.process_time() - start


def s_agg_through_the_full_matrix(dataset):
    x, y = dataset.features.toarray().astype(np.float64), dataset.labels
    x /= np.abs(x).sum(axis=1, keepdims=True)
    rows = (dataset.adjacency @ x + x) / (dataset.degrees[:, None] + 1)
    # In bands of rows, which costs the same arithmetic and spares 3 GB.
    one_hot, sizes = np.eye(dataset.num_classes)[y], np.bincount(y)[y]
    sums = np.vstack([(band @ rows.T) @ one_hot for band in np.array_split(rows, 10)])
    inside = sums[np.arange(len(y)), y]
    return np.mean(inside / sizes >= (sums.sum(axis=1) - inside) / (len(y) - sizes))


def all_metrics(nodes, forecasts=True):
    """Seconds, and the peak memory of a fresh process that also holds the graph."""
    env = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command, peak = [sys.executable, "-c", ALL_METRICS, str(nodes), str(forecasts)], 0
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as child:
        process = psutil.Process(child.pid)
        while child.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        assert child.returncode == 0
        return json.load(child.stdout) | {"gigabytes": peak / 1e9}


def test_s_agg_on_pubmed_against_the_full_matrix(benchmark):
    dataset = real("pubmed")
    expected, slow = timed(s_agg_through_the_full_matrix, dataset)
    values, fast = benchmark.pedantic(timed, (compute, dataset, ["s_agg"]), rounds=5)
    benchmark.extra_info.update(cpu=fast, full_matrix_cpu=slow, ratio=slow / fast)
    assert values["s_agg"].value == pytest.approx(expected)
    assert slow >= 50 * fast


def test_all_metrics_at_the_size_of_arxiv(benchmark):
    cost = benchmark.pedantic(all_metrics, (ARXIV_NODES,), rounds=1)
    benchmark.extra_info.update(cost)
    assert cost["cpu"] <= 30 and cost["gigabytes"] <= 2


def test_all_metrics_at_ten_times_that(benchmark, report):
    """The larger graph is past the limit of the forecasts, so neither side has them."""
    arxiv_sized = all_metrics(ARXIV_NODES, forecasts=False)
    cost = benchmark.pedantic(all_metrics, (10 * ARXIV_NODES, False), rounds=1)
    ratios = {f"{key}_ratio": cost[key] / arxiv_sized[key] for key in cost}
    benchmark.extra_info.update(cost | ratios)
    report(
        f"metrics but forecasts: {arxiv_sized['cpu']:.1f} s, ten times larger {cost['cpu']:.0f} s"
    )
    assert ratios["cpu_ratio"] <= 13 and ratios["gigabytes_ratio"] <= 11


@pytest.mark.parametrize("name", ["texas", "wisconsin", "cora"])
def test_advice(benchmark, name):
    real(name)
    _, cpu = benchmark.pedantic(timed, (advise, name), rounds=1)
    benchmark.extra_info.update(cpu=cpu)
    assert cpu <= 10


def one_mlp_and_one_gcn(dataset, epochs):
    return [bench.train(model, dataset, epochs=epochs) for model in ("mlp", "gcn")]


@pytest.mark.parametrize("name", [*FORECAST_SUITE, "coauthor-physics", "github", "deezer-europe"])
def test_advice_against_training(benchmark, report, name):
    dataset = real(name)
    one_mlp_and_one_gcn(load("csbm:nodes=60"), 1)  # imports torch
    _, advice = benchmark.pedantic(timed, (advise, dataset), rounds=1)
    _, metrics = timed(compute, dataset)
    # Training is cut short where its first epochs already take longer than the advice.
    for epochs in (20, 100, TrainingOptions.epochs):
        _, training = timed(one_mlp_and_one_gcn, dataset, epochs)
        if training > advice:
            break
    benchmark.extra_info.update(cpu=advice, metrics=metrics, training=training, epochs=epochs)
    report(
        f"{name}: advice {advice:.2f} s, all metrics {metrics:.2f} s, up to {epochs} epochs of mlp "
        f"and gcn {training:.2f} s"
    )
    assert advice < training or dataset.num_nodes <= 2000
