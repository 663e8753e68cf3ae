"""Whole suites, through real workers."""

import json
import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import bench
from bench.data.dataset import Split
from bench.store.database import Store
from bench.store.outputs import unpack
from bench.suite.suite_file import read_suite_file
from tests.runner.projects import GRAPH

REPORT_WITHOUT_TORCH = """
import sys
from bench.cli import main
try:
    main()
finally:
    assert not {"torch", "dgl"} & set(sys.modules)
    import psutil
    assert not psutil.Process().children(), "a worker was started"
"""


def test_the_second_command_trains_nothing_and_needs_no_torch(project):
    project.model()
    project.suite(["mlp", "net.py:Net"])
    first = project.bench("run", "--suite", "mine.toml", "--jobs", "1")
    page = (project.out / "mine" / "leaderboard.md").read_bytes()
    command = [sys.executable, "-c", REPORT_WITHOUT_TORCH, "run", "--suite", "mine.toml"]
    second = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "6 runs stored, 0 remaining" in second.stderr and "Error" not in second.stderr
    assert second.stdout == first.stdout

    (project.out / "mine" / "leaderboard.md").unlink()
    assert project.bench("report", "--suite", "mine.toml").stdout == first.stdout
    assert (project.out / "mine" / "leaderboard.md").read_bytes() == page

    project.write("NOTES.md", "<!-- bench:start -->\n<!-- bench:end -->\n")
    project.bench("publish", "--to", "NOTES.md", "--check", status=1)
    project.bench("publish", "--to", "NOTES.md")
    project.bench("publish", "--to", "NOTES.md", "--check")


def test_a_missing_dataset_stops_no_other(project):
    project.suite(["mlp"])
    run = "run", "--suite", "mine.toml", "--jobs", "1", "--dataset", "texas"
    assert "--suite quick" in project.bench(*run, status=1).stderr
    done = project.bench(*run, "--dataset", GRAPH, status=1)
    assert "not run" in done.stdout and len(project.scores()) == 3


def test_a_search_grows_and_its_choice_can_be_run_again(project, capfd):
    suite = project.suite(["mlp"], rest="[settings.mlp]\nhidden = 8", splits=4)
    bench.run(suite, trials=3, jobs=1)
    before = project.stored()
    board = bench.run(suite, trials=4, jobs=1)
    assert re.search(r"mine: 12 runs stored, 4 remaining", capfd.readouterr().err)
    assert (before, project.stored()) == (3 * 4, 4 * 4)
    searched = project.scores()
    assert board["trials"].tolist() == [4] and len(searched) == 4
    assert json.loads(searched["settings"][0])["hidden"] == 8

    tuned = project.suite(["mlp"], top='tuned = ["runs/mine/settings.toml"]', splits=4)
    assert bench.run(tuned)["trials"].tolist() == [4]
    assert "4 runs stored, 0 remaining" in capfd.readouterr().err
    pd.testing.assert_frame_equal(project.scores(), searched)

    # Only `lr` is left to search. The file keeps the other model's table.
    fixed = {"model": "sgc", "settings": {"hops": np.int64(1), "dropout": 0, "weight_decay": 0}}
    assert bench.run(tuned, models=[fixed], trials=9, splits=1, jobs=1)["trials"].tolist() == [3]
    assert read_suite_file(project.out / "mine" / "settings.toml").settings.keys() == {"mlp", "sgc"}


@pytest.mark.parametrize("split", [0, 2])
def test_a_splits_test_labels_change_nothing_that_is_chosen_or_trained_for_it(project, split):
    dataset = bench.load(GRAPH)
    labels, test = dataset.labels.copy(), dataset.splits[split].test
    labels[test] = (labels[test] + 1) % 3
    shuffled = replace(dataset, labels=labels, name="shuffled")
    bench.run(project.suite(["gcn"], rest="patience = 2"), datasets=[dataset, shuffled], trials=8)
    results = bench.load_results()
    runs = project.scores().query("split == @split")
    assert len(runs) == 2 and runs["test"].nunique() == 2
    assert len(runs[["settings", "epochs", "val"]].drop_duplicates()) == 1
    trials = results.trials.query("split == @split").astype({"settings": str})
    assert len(trials) == 16 and len(trials[["settings", "val", "chosen"]].drop_duplicates()) == 8
    ours, theirs = (results.predictions(name, "gcn")[split] for name in (GRAPH, "shuffled"))
    assert np.array_equal(ours, theirs)


def test_a_model_that_only_guesses_gains_nothing_by_the_default_search(project):
    project.write(
        "dice.py",
        """\
        import numpy as np
        class Dice:
            search_space = {"draw": list(range(1, 1000))}
            def __init__(self, draw=0): self.draw = draw
            def fit(self, task): pass
            def predict(self, task):
                return np.random.RandomState(self.draw).rand(len(task.labels), task.num_classes)
        """,
    )
    # Each split validates on the other's test nodes, so a pooled choice sees them all.
    graph = bench.load("csbm:nodes=50,classes=5")
    a, b, train = np.split(np.arange(50), [20, 40])
    graph = replace(graph, splits=(Split(train, a, b), Split(train, b, a)))
    options = {"datasets": graph, "models": "dice.py:Dice", "trials": 24}
    (fair,) = bench.run(project.suite(splits=2), **options)["mean"]
    assert "leaks" not in (project.out / "mine" / "leaderboard.md").read_text("utf-8")
    (pooled,) = bench.run(project.suite(splits=2, top='select = "pooled"'), **options)["mean"]
    assert "which leaks" in (project.out / "mine" / "leaderboard.md").read_text("utf-8")
    assert fair < 0.2 + 0.1 < pooled  # one deviation of a guess on 40 nodes is 0.06


def test_a_runs_outputs_on_validation_and_test_nodes_are_kept(project):
    bench.run(suite := project.suite(["gcn"], splits=1))
    with closing(Store(project.out)) as store:
        (entry,) = store.leaderboard("mine").entries
        kept = np.exp(unpack(store.outputs(entry.run)).log_probabilities)
    nodes = np.concatenate(bench.load(GRAPH).splits[0][1:])
    assert kept == pytest.approx(
        bench.train("gcn", GRAPH, suite=suite).probabilities()[nodes], abs=0.04
    )


def test_sampled_training_is_close_to_full_batch_and_the_report_says_so(project):
    graph, means = "csbm:nodes=3000,degree=20,homophily=0.4", {}
    for sampling in ("never", "always"):
        text = f'splits = 2\n[training]\nepochs = 40\npatience = 10\nsampling = "{sampling}"'
        suite = project.write("mine.toml", text)
        (means[sampling],) = bench.run(suite, datasets=graph, models="sage", jobs=1)["mean"]
        assert ("sampled subgraphs" in (project.out / "mine" / "leaderboard.md").read_text()) == (
            sampling == "always"
        )
    assert means["always"] == pytest.approx(means["never"], abs=0.02)


def test_a_graph_with_no_features_and_an_odd_name_trains(project):
    ring = np.arange(40)
    project.write("=1+1/nodes.csv", "id,label\n" + "".join(f"{n},{n // 20}\n" for n in ring))
    project.write(
        "=1+1/edges.csv", "source,target\n" + "".join(f"{n},{(n + 1) % 40}\n" for n in ring)
    )
    variant = {"model": "gcn", "name": "a|b"}
    bench.run(project.suite(), datasets="./=1+1", models=["mlp", variant], jobs=1)
    page = (project.out / "mine" / "leaderboard.md").read_text()
    assert "structural ones" in page and r"a\|b" in page
    assert set(project.scores()["dataset"]) == {"'=1+1"}


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_says_what_to_install(project):
    assert "CUDA build of torch" in project.bench("run", "--device", "cuda", status=2).stderr


def test_lists_name_everything(project):
    for what, expected in [
        ("datasets", "ogbn-arxiv"),
        ("models", "resgcn"),
        ("metrics", "probe_gain"),
        ("suites", "low-label"),
    ]:
        assert re.search(rf"^{expected} ", project.bench("list", what).stdout, re.MULTILINE)


def test_fetch_fills_the_cache(project, mirror, monkeypatch):
    assert "texas is ready" in project.bench("fetch", "--dataset", "texas").stdout
    monkeypatch.setenv("BENCH_MIRROR", str(project.folder))
    assert bench.load("texas").num_nodes == 183
    project.bench("fetch", "--dataset", "cornell", status=1)


def test_a_run_on_cora_adds_about_ten_kilobytes(project, mirror):
    sizes = []
    for splits in (1, 10):
        bench.run(
            project.suite(splits=splits, rest="patience = 300"),
            datasets="cora",
            models="sgc",
            jobs=1,
        )
        sizes.append((project.out / "store.sqlite").stat().st_size)
    # Each further epoch adds at most 4 bytes.
    assert (sizes[1] - sizes[0]) / 9 + 4 * 500 <= 10_240
    assert bench.load_results().predictions("cora", "sgc").shape == (10, 2708)


def test_a_dataset_with_fewer_splits_is_run_and_reported_so(project):
    project.write(
        "mine.toml",
        f'''datasets = ["{GRAPH}", "karate"]\nmodels = ["labelprop", "majority"]\nsplits = 3
[splits_on]\nkarate = 2\n''',
    )
    done = project.bench("run", "--suite", "mine.toml", "--jobs", "1")
    runs = project.scores().query("model == 'labelprop'").groupby("dataset").size()
    assert runs.to_dict() == {GRAPH: 3, "karate": 2}
    assert "3 splits (2 splits on karate)" in (project.out / "mine" / "leaderboard.md").read_text()
    assert "has only" not in done.stderr
