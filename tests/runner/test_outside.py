"""Work done elsewhere: exported graphs, folders of predictions, merged rows and own metrics."""

import cProfile
import json
import shutil
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import bench
from bench.errors import InputError
from bench.reporting import publish_leaderboard
from bench.runner.stored import find_leaderboard
from tests.runner.projects import GRAPH, Project

pytestmark = pytest.mark.usefixtures("drawn")
DATASET = bench.load(GRAPH)
PERFECT = np.tile(DATASET.labels, (3, 1))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("trained"))
    bench.run(project.suite(["mlp", "majority"]), jobs=1, out=project.out)
    return project


@pytest.fixture
def lab(project, trained):
    """A copy of it to work in. Nothing more needs training."""
    shutil.copytree(trained.folder, project.folder, dirs_exist_ok=True)
    return project


def folder(name, array, dataset=GRAPH):
    (path := Path(name)).mkdir(exist_ok=True)
    np.save(path / f"{dataset}.npy", array)
    return name


def compare(model, suite="mine.toml", **options):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        bench.compare(model, suite=suite, **options)
    return " ".join(str(warning.message) for warning in said)


def published(lab, to):
    publish_leaderboard(find_leaderboard(None, lab.out, False), lab.folder / to, check=False)
    return lab.folder / to


def models():
    return list(bench.load_results().models["model"])


def test_a_built_ins_predictions_get_the_same_scores_when_brought_back(lab):
    classes = bench.load_results().predictions(GRAPH, "mlp")
    logits = [bench.train("mlp", GRAPH, split=i, suite="mine.toml").logits() for i in range(3)]
    names = np.array(DATASET.class_names)[classes]
    given = [folder("classes", classes), folder("logits", logits), folder("names", names)]
    board = bench.run("mine.toml", models=["mlp", *given])
    assert list(board["self_reported"]) == [False, True, True, True]
    assert len(board[["val", "mean", "std", "macro_f1"]].drop_duplicates()) == 1
    tests = [split.test for split in DATASET.splits[:3]]
    pairs = [(DATASET.labels[test], row[test]) for test, row in zip(tests, classes, strict=True)]
    scores = pd.read_csv(lab.out / "mine" / "scores.csv").query("model == 'mlp'")
    f1 = [metrics.f1_score(*pair, average="macro") for pair in pairs]
    assert list(scores["macro_f1"]) == pytest.approx(f1, abs=1e-6)
    balanced = [metrics.balanced_accuracy_score(*pair) for pair in pairs]
    assert list(scores["balanced_accuracy"]) == pytest.approx(balanced, abs=1e-6)


def test_scores_keep_their_order_for_roc_auc(project):
    graph = bench.load("csbm:nodes=90,classes=2")
    graph = bench.from_graph(graph.adjacency, graph.labels, graph.features, score="roc_auc")
    scores = np.random.default_rng(0).normal(size=(2, 90, 2)) * 50
    options = {"datasets": graph, "splits": 2}
    first = bench.run(models=folder("a", scores, "graph"), **options)["mean"][0]
    margins = scores[..., 1] - scores[..., 0]
    tests = [split.test for split in graph.splits[:2]]
    aucs = [
        metrics.roc_auc_score(graph.labels[t], m[t]) for t, m in zip(tests, margins, strict=True)
    ]
    again = folder("b", bench.load_results().predictions("graph", "a"), "graph")
    assert first == pytest.approx(np.mean(aucs)) == bench.run(models=again, **options)["mean"][0]
    with pytest.raises(InputError, match="needs scores"):
        bench.run(models=folder("c", scores.argmax(axis=2), "graph"), **options)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (PERFECT[0], r"predictions\[None\]"),
        (PERFECT[:, 1:], "with N = 120 and C = 3"),
        (np.zeros((3, 120, 4)), "with N = 120 and C = 3"),
        (PERFECT[:2], "give --splits 2"),
        (np.tile(PERFECT, (4, 1)), "the dataset has 10"),
        (PERFECT + 1, "unknown class 3"),
        (PERFECT + 0.5, "unknown class 0.5"),
        (np.full((3, 120), "cat"), "unknown class 'cat'"),
        (
            PERFECT * [[1], [1], [0]] - [[0], [0], [1]],
            "nothing for 24 of the 24 test nodes of split 2",
        ),
        (np.full((3, 120, 3), np.nan), "predicts nothing"),
        (PERFECT.astype(object), "not a plain NumPy array"),
    ],
)
def test_bad_predictions_are_refused_with_the_cause(lab, array, message):
    with pytest.raises(InputError, match=message):
        bench.compare(folder("theirs", array), suite="mine.toml")


def test_a_missing_dataset_is_refused(lab):
    with pytest.raises(InputError, match=r"it holds texas.npy"):
        bench.compare(folder("theirs", PERFECT, "texas"), suite="mine.toml")


def test_every_table_marks_the_row_and_a_perfect_score_is_doubted(lab):
    assert "Labels may have leaked" in compare(folder("oracle", PERFECT))
    for name in ("leaderboard.md", "leaderboard.tex", "comparison.tex"):
        text = (lab.out / "mine" / name).read_text("utf-8")
        assert text.count("oracle") == text.count("oracle (self-reported)") > 0
    assert r"\label{tab:mine}" in (lab.out / "mine" / "leaderboard.tex").read_text()
    assert "self_reported" in lab.scores().query("model == 'oracle'")["settings"].iloc[0]


def test_predicting_one_class_is_pointed_out(project):
    labels = np.repeat([0, 1, 2], [180, 10, 10])
    graph = bench.from_graph([(0, 1), (1, 2), (2, 3)], labels, np.eye(200)[:, :3])
    bench.run(datasets=graph, models=folder("lazy", np.zeros((10, 200), int), "graph"), splits=3)
    page = (project.out / "quick" / "leaderboard.md").read_text("utf-8")
    # Precision 0.9 and recall 1 in one class of three.
    assert "one class for every test node of graph: lazy (self-reported) in 3 runs" in page
    assert "macro-F1 0.316" in page and "0.316 / 0.333" in page
    assert "No better on graph than the majority class, which scores 90.0" in page


def test_compared_models_stay_until_they_are_dropped(lab):
    for name in "ab":
        compare(folder(name, PERFECT))
    assert models() == ["mlp", "majority", "b", "a"]
    assert set(bench.load_results().verdicts()["against"]) == {"mlp"}
    assert len(bench.run("mine.toml")) == 4
    assert len(bench.run("mine.toml", name="apart")) == 2
    find_leaderboard("mine", lab.out, False, dropped=["a"])
    assert list(bench.run("mine.toml")["model"]) == ["mlp", "majority", "b"]
    with pytest.raises(InputError, match="Unknown compared or merged model 'mlp'"):
        find_leaderboard("mine", lab.out, False, dropped=["mlp"])


def test_merged_rows_say_where_they_came_from_and_replace_nobody(lab):
    compare(folder("net", PERFECT))
    site = published(lab, "their-site")
    find_leaderboard("mine", lab.out, False, dropped=["net"])
    compare(folder("net", (PERFECT + 1) % 3))
    for _ in range(2):
        board = bench.merge(site).set_index("model")
        assert board["mean"][2:].to_dict() == {"net": 0, "net (from their-site)": 1}
    assert len(bench.run("mine.toml")) == 4
    page = (published(lab, "ours") / "leaderboard.md").read_text("utf-8")
    assert "; merged from their-site." in page
    assert str(lab.folder) not in (lab.folder / "ours" / "results.json").read_text()
    assert len(bench.merge(site / "results.json", out="empty")) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("epochs = 8", "epochs = 9"), r"protocol \(9 epochs"),
        (lambda text: f"seed = 5\n{text}", r"protocol \(the seed 5, not 0"),
        ("labels", "other data"),
        ("splits", "other splits"),
    ],
)
def test_runs_made_otherwise_are_refused(lab, change, message):
    dataset, text = DATASET, (lab.folder / "mine.toml").read_text()
    if callable(change):
        text = change(text)
    else:
        dataset = replace(DATASET, **{change: getattr(DATASET, change)[::-1]})
    options = {"datasets": dataset, "models": folder("net", PERFECT), "out": "theirs"}
    bench.run(lab.write("other.toml", text), **options)
    publish_leaderboard(
        find_leaderboard(None, lab.folder / "theirs", False), lab.folder / "site", False
    )
    with pytest.raises(InputError, match=message):
        bench.merge("site", suite="mine")
    assert models() == ["mlp", "majority"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"test":1.0', '"test":100', "less than or equal to 1"),
        ('"test":1.0,', "", "repeated or empty run"),
        ('"suite":"mine"', '"suite":"../up"', "can't be a folder's"),
        ('"models":', '"modals":', "models: Field required"),
    ],
)
def test_a_spoilt_file_is_not_merged(lab, old, new, message):
    compare(folder("net", PERFECT))
    file = published(lab, "site") / "results.json"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        bench.merge(file)


def site_of(lab, who, array):
    """What a colleague sends, who calls the model `net` and the folder `site` as everyone does."""
    compare(folder("net", array), out=who)
    publish_leaderboard(find_leaderboard(None, Path(who)), Path(who, "site"), check=False)
    return Path(who, "site")


@pytest.mark.parametrize("together", [False, True])
def test_two_models_of_one_name_from_folders_of_one_name_are_two_rows(lab, together):
    sites = [site_of(lab, "first", PERFECT), site_of(lab, "second", (PERFECT + 1) % 3)]
    for paths in [sites] if together else [*sites, *sites]:
        board = bench.merge(paths).set_index("model")
    assert board["mean"][2:].to_dict() == {"net": 1, "net (from site)": 0}


def test_a_compared_model_replaces_no_row_of_its_name(lab):
    bench.merge(site_of(lab, "theirs", PERFECT))
    for shift in 1, 2, 2:
        compare(folder("net", (PERFECT + shift) % 3))
    found = bench.load_results().models[2:]
    assert list(found["origin"]) == ["", "merged from site", "compared"]
    assert found["identity"].nunique() == found["model"].nunique() == 3
    find_leaderboard("mine", lab.out, dropped=[found["model"].iloc[2]])
    assert models() == ["mlp", "majority", "net", "net (from site)"]


def rename(fields, name):
    fields["models"][-1]["model"] = fields["cells"][-1]["model"] = name


@pytest.mark.parametrize(
    "spoil",
    [
        lambda fields: rename(fields, "a\udc80"),
        lambda fields: rename(fields, "mlp"),
        lambda fields: fields["datasets"][0].pop("splits"),
        lambda fields: fields["datasets"][0].update(test_ratio=-1),
        lambda fields: fields["metrics"].append(fields["metrics"][0]),
        lambda fields: fields["metrics"][0].pop("result"),
    ],
)
def test_a_malformed_folder_leaves_the_store_untouched(lab, spoil):
    file = site_of(lab, "theirs", PERFECT) / "results.json"
    spoil(fields := json.loads(good := file.read_text()))
    file.write_text(json.dumps(fields))
    with pytest.raises(InputError, match="as `bench publish` wrote"):
        bench.merge(file, out="fresh")
    assert not Path("fresh").exists()
    file.write_text(good)
    assert len(bench.merge(file, out="fresh")) == 3


def test_a_merge_does_work_in_proportion_to_its_models(lab):
    fields = json.loads((site_of(lab, "theirs", PERFECT) / "results.json").read_text())
    model, cell, calls = fields["models"].pop(), fields["cells"].pop(), []
    for count in 20, 200:
        names = [{"model": f"N{number}"} for number in range(count)]
        many = {"models": [model | n for n in names], "cells": [cell | n for n in names]}
        lab.write("many/results.json", json.dumps(fields | many))
        shutil.copytree("runs", out := f"runs-{count}")
        with cProfile.Profile() as profile:
            assert len(bench.merge("many", out=out)) == 2 + count
        calls.append(sum(entry.callcount for entry in profile.getstats()))
    assert calls[1] <= 10 * calls[0]


@pytest.mark.parametrize("theirs", ["other weights", "none"])
def test_runs_on_other_weights_are_not_merged(project, theirs):
    project.write(
        "net.py",
        "class Net:\n  def fit(s, t): pass\n"
        "  def predict(s, t): return t.features[:, :t.num_classes]",
    )
    edges, parts = np.array(DATASET.adjacency.nonzero()).T, (DATASET.labels, DATASET.features)
    weights = np.arange(len(edges)) % 3 + 1.0
    ours = bench.from_graph(edges, *parts, weights=weights)
    other = bench.from_graph(edges, *parts, weights=None if theirs == "none" else 2 * weights)
    bench.run(datasets=ours, models="majority", splits=1)
    for out, graph in ("same", ours), ("other", other):
        bench.run(datasets=graph, models="net.py:Net", splits=1, out=out)
        publish_leaderboard(find_leaderboard(None, Path(out)), Path(out, "site"), check=False)
    with pytest.raises(InputError, match="other weights or directions"):
        bench.merge("other/site")
    assert list(bench.merge("same/site")["model"]) == ["majority", "Net"]


def test_an_export_reads_back_and_replaces_only_an_export(project):
    for _ in range(2):
        bench.export(GRAPH, "graph.npz")
    assert bench.load("./graph.npz").fingerprint == DATASET.fingerprint
    with pytest.raises(InputError, match="dataset's own files"):
        bench.export("./graph.npz", "graph.npz")
    np.savez("mine.npz", kept=[1])
    with pytest.raises(InputError, match="left untouched"):
        bench.export(GRAPH, "mine.npz")
    assert list(np.load("mine.npz")) == ["kept"]


def test_an_own_metric_meets_ours_on_the_published_results(mirror, project, drawn):
    """A copy of h_edge must get its very interval and p."""
    project.write(
        "m.py",
        """\
        def same_class(dataset):
            u, v = (dataset.labels[end] for end in dataset.adjacency.nonzero())
            return (u == v)[(u >= 0) & (v >= 0)].mean()
        """,
    )
    results = bench.load_results("broad-small", published=True, metrics="m.py:same_class")
    found = results.correlations().query("model == 'gcn' and target == 'gain'").set_index("metric")
    columns = ["n", "spearman", "low", "high", "p"]
    assert list(found.loc["same_class", columns]) == pytest.approx(
        list(found.loc["h_edge", columns])
    )
    assert project.stored() == 0


def test_an_own_metric_in_a_suite_is_stored_and_checked(lab, capfd):
    lab.write("m.py", "def size(dataset): return dataset.num_nodes\ndef bad(dataset): return [1]")
    suite = lab.suite(["mlp"], top='metrics = ["m.py:size"]')
    for computed in (True, False):
        bench.run(suite)
        assert ("Computing the metrics" in capfd.readouterr().err) == computed
    assert ",size,120" in (lab.out / "mine" / "metrics.csv").read_text()
    with pytest.raises(InputError, match=r"bad failed on .*returned a list"):
        bench.run(suite, metrics="m.py:bad")
    done = lab.bench("metrics", "karate", "--metric", "m.py:size", "--metric", "h_edge", "--json")
    assert json.loads(done.stdout)["karate"].keys() == {"size", "h_edge"}

    def undefined(dataset):
        return None

    assert dict(bench.measure("karate", metrics=[undefined, "m.py:size"])) == {
        "undefined": None,
        "size": 34,
    }


def test_the_example_metric():
    """On the path a-a-b-a, the first two nodes side with a majority, the second by a tie."""
    example = Path(__file__).parents[2] / "examples" / "my_metric.py"
    spec = f"{example}:majority_agreement"
    found = bench.measure([(0, 1), (1, 2), (2, 3)], [0, 0, 1, 0], metrics=spec)
    assert dict(found) == {"majority_agreement": 0.5}


def test_deterministic_models_on_one_test_set_are_compared_over_its_nodes(mirror, tmp_path):
    options = {"datasets": "cora:public", "splits": 2, "jobs": 1, "out": tmp_path}
    (row,) = bench.compare("labelprop", against="majority", **options).itertuples()
    results, cora = bench.load_results(out=tmp_path), bench.load("cora:public")
    test = cora.splits[0].test
    ours, theirs = (
        results.predictions("cora:public", model)[0, test] == cora.labels[test]
        for model in ("labelprop", "majority")
    )
    oracle = stats.ttest_rel(1.0 * ours, 1.0 * theirs)
    assert row.verdict == "better" and row.p < 1e-100
    assert (row.low, row.high) == pytest.approx(oracle.confidence_interval(), rel=1e-4)
