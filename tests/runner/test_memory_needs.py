"""What estimates of memory decide. A GPU is stood in for by the sizes that it would report."""

from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from unittest import mock

import psutil
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st

from bench.data import load
from bench.plugins.smoke_test import describe_class
from bench.runner import session
from bench.runner.pending import PendingRuns
from bench.runner.planning import Plan
from bench.runner.reuse import Reuse
from bench.store.database import Store
from bench.suite.loading import load_suite
from bench.training.options import GpuMemory
from bench.workers import memory
from bench.workers.calls import Call
from bench.workers.executor import Executor
from bench.workers.fork_server import Reply
from bench.workers.memory import GB, Bytes
from tests.runner.projects import GRAPH
from tests.training.recording_models import module


def cells(project, gpu):
    suite = load_suite(str(project.suite(["gcn", "labelprop"], splits=10)))
    datasets = {listed.name: listed.load() for listed in suite.datasets}
    return Plan(suite, datasets, lambda listed, _: listed.model.description, 64 * GB, gpu).cells


def test_a_small_gpu_limits_modules_but_not_plain_classes(project):
    wide = {"hidden": 8000, "layers": 3}
    gcn, _ = cells(project, None)
    assert gcn.job(0, wide).options.sampling is None
    gcn, plain = cells(project, GpuMemory(GB, GB))
    assert gcn.job(0, wide).options.sampling and "there is 1.0 GB" in gcn.refusal(gcn.job(0, wide))
    assert plain.memory_limit == 64 * GB


def free_memory(size):
    return mock.patch("bench.workers.executor.free_memory", return_value=size)


class Recording(Executor):
    """Trains nothing, and notes which calls are under way whenever one begins."""

    def __init__(self, workers):
        super().__init__(None, workers)
        self._calls, self.together = {}, []

    def _submit(self, call):
        future = Future()
        self._calls[future] = call
        self.together.append(list(self._calls.values()))
        return future

    def _some_done(self, futures):
        for future in (oldest := list(futures)[:1]):
            del self._calls[future]
            future.set_result(Reply(error="not trained"))
        return set(oldest)


@pytest.mark.parametrize(("free", "most"), [(0.5, 1), (2.5, 2), (3.5, 3), (40, 8)])
def test_runs_fit_the_free_memory_of_the_gpu(project, free, most):
    gcn, plain = cells(project, GpuMemory(int(free * GB), 40 * GB))
    for cell, expected in (gcn, most), (plain, 8):
        executor = Recording(8)
        executor.free_on_gpu = int(free * GB)
        with free_memory(64 * GB), closing(executor), closing(Store(project.out)) as store:
            PendingRuns([cell], Reuse(store)).finish(executor, "cuda")
        assert max(map(len, executor.together)) == expected


def together(sizes, workers, room):
    executor, queue = Recording(workers), list(enumerate(sizes))
    replies = executor.replies(queue, lambda item: Call("", item), lambda item: Bytes(item[1]))
    with free_memory(room):
        assert sorted(item for item, _ in replies) == list(enumerate(sizes))
    return [[call.arguments[1] for call in calls] for calls in executor.together]


def test_a_large_job_holds_up_others_only_while_it_runs():
    assert together([1, 1, 10, 1, 1, 1], 3, 10) == [[1], [1, 1], [10], [1], [1, 1], [1, 1, 1]]


@given(st.lists(st.integers(0, 12), max_size=20), st.integers(1, 5))
def test_jobs_that_run_together_fit_in_memory(sizes, workers):
    for some in together(sizes, workers, 10):
        assert len(some) <= workers and (sum(some) <= 10 or len(some) == 1)


def test_idle_workers_give_their_memory_to_a_large_job(tmp_path):
    def workers_of(sizes):
        call = Call("tests.runner.projects:process_id", (0.05,))  # so that calls overlap
        return {reply.value for _, reply in executor.replies(sizes, lambda _: call, Bytes)}

    with free_memory(10), closing(Executor(tmp_path, 3)) as executor:
        small = workers_of([1] * 30)
        assert len(small) > 1 and all(map(psutil.pid_exists, small))
        assert workers_of([9]) == set(filter(psutil.pid_exists, small))


@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_module_is_told_that_dense_features_slow_it(project, monkeypatch, is_sparse):
    monkeypatch.setattr(session, "MANY_DENSE_BYTES", 4 * 120 * 1000)
    path = project.model()
    path.write_text(f"{path.read_text()}\n    sparse_features = {is_sparse}\n")
    graph = load(GRAPH)
    words = sp.random_array((120, 1000), density=0.01, format="csr", dtype="f4", random_state=0)
    suite = load_suite(str(project.suite(["mlp", "net.py:Net"])), [replace(graph, features=words)])
    monkeypatch.setattr(session, "say", (said := []).append)
    session.run_suite(suite, session.Options(project.out, dry_run=True))
    slow = [line for line in said if "`sparse_features = True`" in line]
    assert [line.split()[0] for line in slow] == ([] if is_sparse else ["Net"])


@pytest.mark.parametrize("form", ["x, edge_index", "data"])
def test_the_estimate_covers_what_pygs_messages_allocate(form):
    layers = pytest.importorskip("torch_geometric.nn.models")
    dataset, settings = load("csbm:nodes=300,degree=60"), {"hidden_channels": 256, "num_layers": 3}
    model = layers.GAT(dataset.num_features, out_channels=2, **settings)
    edges, kept = torch.stack([torch.tensor(e) for e in dataset.adjacency.nonzero()]).long(), {}

    def keep(tensor):
        kept[tensor.data_ptr()] = tensor.nbytes
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        model(torch.tensor(dataset.features), edges)
    ours, pyg = (
        memory.training_bytes(dataset, settings, describe_class(module(f)), None)
        - memory.WORKER_BYTES
        for f in ("graph, x", form)
    )
    assert ours < sum(kept.values()) < pyg < 4 * sum(kept.values())
