"""Stored runs are what a fresh store would give."""

import json
import os
import sqlite3
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest

import bench
from bench.models.builtin import MODELS
from bench.runner.session import Options, run_suite
from bench.suite.loading import load_suite
from tests.runner.projects import GRAPH

PATCH = """\
import torch
assert not hasattr(torch.nn.init.xavier_uniform_, "patched")
_xavier = torch.nn.init.xavier_uniform_
torch.nn.init.xavier_uniform_ = lambda w, gain=1.0: _xavier(w, gain=20)
torch.nn.init.xavier_uniform_.patched = True
"""


def remaining(suite, **given):
    return run_suite(load_suite(str(suite), **given), Options(dry_run=True)).tally.remaining


def test_a_model_that_patches_torch_changes_no_baseline(project):
    path = project.model()
    path.write_text(PATCH + path.read_text())
    suite = project.suite(["net.py:Net", "gcn"], splits=1, rest="[settings.gcn]\nhidden = 7")
    board = bench.run(suite, jobs=1).set_index("model")
    alone = bench.train("gcn", GRAPH, suite=suite)
    assert board.loc["Net", "n"] == 1
    assert (alone.val, alone.test) == tuple(board.loc["gcn", ["val", "mean"]])
    stored = bench.load_results().curves(GRAPH, "gcn")["loss"]
    assert list(stored) == pytest.approx(list(alone.curve()["loss"]), rel=0.01)


def test_a_file_named_by_a_setting_and_edited_mid_run(project):
    """The second run's own code stands in for the user who edits the file."""
    project.write(
        "net.py",
        """\
        import os, torch
        from bench.models.mlp import MLP

        class Net(MLP):
            search_space = {}

            def __init__(self, in_features, num_classes, config=""):
                super().__init__(in_features, num_classes)
                if os.environ.get("EDIT") and config and torch.initial_seed() == 1:
                    os.system(f"echo 0 > {config}")
                self.scale = float(open(config).read()) if config else 1

            def forward(self, graph, x):
                return super().forward(graph, x * self.scale)
        """,
    )
    project.write("configs/k", "1")
    suite = project.suite(["net.py:Net"], splits=2, rest='[settings.Net]\nconfig = "configs/k"')
    run = "run", "--suite", suite, "--jobs", 1
    done = project.bench(*run, status=1, env=os.environ | {"EDIT": "1"})
    assert "configs/k changed after this command began" in done.stderr and "(n=1)" in done.stdout
    # Each run is kept under what it read.
    assert remaining(suite) == 1
    project.write("configs/k", "1")
    assert remaining(suite, splits=1) == 0 and remaining(suite) == 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(MODELS, "mlp", replace(MODELS["mlp"], revision=99))
        assert remaining(suite, splits=1) == 1


def test_a_class_from_python_follows_its_files_and_warns_of_memory(project, monkeypatch):
    project.model("x = x * SCALE * float(open('k.txt').read())", "scaled_net.py")
    path = project.folder / "scaled_net.py"
    path.write_text(f"SCALE = 1\n{path.read_text()}")
    project.write("k.txt", "1")
    monkeypatch.syspath_prepend(project.folder)
    module, suite = __import__("scaled_net"), project.suite(splits=1)
    bench.run(suite, models=module.Net, jobs=1)
    module.SCALE = 0
    with pytest.warns(UserWarning, match="in memory scaled_net.SCALE differs"):
        bench.run(suite, models=module.Net)
    project.write("k.txt", "0")
    assert remaining(suite, models=[module.Net]) == 1


def test_a_library_on_pythonpath_is_imported_once_and_still_followed(project):
    once = "import sys\nassert not hasattr(sys, 'seen'), 'imported twice'\nsys.seen = True\n"
    project.write("vendor/once/__init__.py", once)
    project.model("import once")
    run = "run", "--suite", project.suite(["net.py:Net"], splits=2), "--jobs", 1
    env = os.environ | {"PYTHONPATH": os.pathsep.join(["vendor", os.environ.get("PYTHONPATH", "")])}
    project.bench(*run, env=env)
    with closing(sqlite3.connect(project.out / "store.sqlite")) as store:
        runs = [json.loads(run) for (run,) in store.execute("SELECT value FROM runs")]
    assert [list(run["inputs"]["files"]) for run in runs] == [
        [str(project.folder / "vendor/once/__init__.py")]
    ] * 2


def test_rerun_trains_again_and_outdates_what_it_did_not_reach(project):
    suite = project.suite(["mlp"], splits=2)
    bench.run(suite, jobs=1)
    true = project.scores()
    with closing(sqlite3.connect(project.out / "store.sqlite")) as store, store:
        store.execute("UPDATE runs SET value = json_set(value, '$.test', 0.01)")
    assert bench.run(suite)["mean"][0] == 0.01
    assert run_suite(load_suite(str(suite)), Options(dry_run=True, rerun=True)).tally.remaining == 2
    assert remaining(suite) == 0
    bench.run(suite, splits=1, rerun=True, jobs=1)
    pd.testing.assert_frame_equal(project.scores(), true[:1])
    assert remaining(suite) == 1


def test_only_runs_that_an_earlier_release_may_have_cut_short_are_trained_again(project):
    suite = project.suite(["mlp"], splits=4)
    bench.run(suite, jobs=1)
    stuck = {"val": 0.1, "epochs": 3, "waited": False}
    facts = [stuck, stuck | {"val": 0.9}, stuck | {"epochs": 8}, stuck | {"waited": True}]
    with closing(sqlite3.connect(project.out / "store.sqlite")) as store, store:
        rows = store.execute("SELECT key, value FROM runs").fetchall()
        for (key, run), fact in zip(rows, facts, strict=True):
            store.execute(
                "REPLACE INTO runs VALUES (?, ?)", (key, json.dumps(json.loads(run) | fact))
            )
    assert run_suite(load_suite(str(suite)), Options(project.out, dry_run=True)).tally == (3, 0, 1)
