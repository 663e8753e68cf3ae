"""Predictions that were made elsewhere."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import bench
from bench.errors import InputError
from tests.outside.folders import DATASET, PERFECT, compare, folder
from tests.runner.projects import GRAPH

pytestmark = pytest.mark.usefixtures("drawn")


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
