"""The three gains against classifiers fitted the plain way, and the advice drawn from the probe."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from bench.data.dataset import Split
from bench.data.splits import random_stream
from bench.metrics import advise, arrays, classifiers, compute, probe
from bench.metrics.prepared import Graph
from tests.metrics import slow
from tests.metrics.slow import make, random_parts


def planted(homophily, signal, nodes=400, degree=8, **options):
    """Two classes with Gaussian features."""
    random = np.random.RandomState(0)
    labels = np.arange(nodes) % 2
    sources = np.repeat(np.arange(nodes), degree // 2)
    across = random.rand(len(sources)) > homophily
    targets = 2 * random.randint(nodes // 2, size=len(sources)) + (labels[sources] ^ across)
    features = random.randn(nodes, 4) + signal * labels[:, None]
    return make(np.column_stack([sources, targets]), labels, features, **options)


def kernel_regression(fit, y, scored):
    def k(u, v):
        size = np.linalg.norm(u) * np.linalg.norm(v)
        angle = np.arccos(np.clip(u @ v / size, -1, 1)) if size else 0
        return (u @ v * (np.pi - angle) + size * np.sin(angle)) / (2 * np.pi)

    inner, outer = (np.array([[k(u, v) for v in fit] for u in rows]) for rows in (fit, scored))
    weights = np.linalg.lstsq(inner, np.eye(y.max() + 1)[y], rcond=1e-10)[0]
    return (outer @ weights).round(9).argmax(axis=1)


def naive_bayes(fit, y, scored):
    floor = 1e-9 * fit.var(axis=0).max()
    classes = [fit[y == k] for k in range(y.max() + 1)]
    fits = [
        norm.logpdf(scored, c.mean(axis=0), np.sqrt(c.var(axis=0) + floor)).sum(1) + np.log(len(c))
        for c in classes
    ]
    return np.argmax(fits, axis=0)


@pytest.mark.parametrize("kind", ["signed", "sparse"])
@pytest.mark.parametrize(
    ("key", "classify"), [("kr_gain", kernel_regression), ("gnb_gain", naive_bayes)]
)
def test_classifier_gains(monkeypatch, kind, key, classify):
    monkeypatch.setattr(classifiers, "SAMPLE_NODES", 30)
    dataset = make(*random_parts(1, nodes=60, kind=kind))
    (a, x), y, gains = slow.dense_parts(dataset), dataset.labels, []
    for fit, scored in classifiers.rounds(Graph(dataset)):
        assert (
            np.bincount(y[fit]).tolist() == [6] * 3 and np.bincount(y[scored]).tolist() == [4] * 3
        )
        assert not set(fit) & set(scored)
        after, before = (
            np.mean(classify(rows[fit], y[fit], rows[scored]) == y[scored])
            for rows in (slow.averaging(a) @ x, x)
        )
        gains.append(after - before)
    assert len(set(gains)) > 1
    assert compute(dataset, [key])[key].value == pytest.approx(np.mean(gains))


def refitted_score(rows, labels, folds, score):
    eigenvalue = np.sum((rows - rows.mean(axis=0)) ** 2) / min(rows.shape)
    targets, scores = np.eye(labels.max() + 1)[labels], []
    for strength in (0.01, 0.1, 1, 10, 100):
        out = np.empty_like(targets)
        for fold in folds:
            rest = np.setdiff1d(np.arange(len(rows)), fold)
            out[fold] = (
                Ridge(strength * eigenvalue).fit(rows[rest], targets[rest]).predict(rows[fold])
            )
        out = out.round(9)
        if score == "accuracy":
            scores.append(np.mean(out.argmax(axis=1) == labels))
        else:
            scores.append(np.mean([roc_auc_score(labels[f], out[f, 1]) for f in folds]))
    return max(scores)


@pytest.mark.parametrize("kind", ["signed", "sparse"])  # taller than wide, and wider than tall
@pytest.mark.parametrize(("score", "classes"), [("accuracy", 3), ("roc_auc", 2)])
def test_probe_gain_matches_refitting_on_every_fold(monkeypatch, kind, score, classes):
    monkeypatch.setattr(arrays, "BLOCK", 500)
    monkeypatch.setattr(probe, "SAMPLE_NODES", 50)
    dataset = make(*random_parts(2, 90, classes, kind), score=score)
    nodes, labels, folds = probe.draw_folds(Graph(dataset), random_stream(0))
    assert 50 <= len(nodes) <= 53 and not set(nodes) & set(dataset.splits[0].test)
    assert np.ptp([np.bincount(labels[fold]) for fold in folds], axis=0).max() <= 1
    a, x = slow.dense_parts(dataset)
    root = (a.sum(axis=1) + 1) ** -0.5
    p = root[:, None] * (a + np.eye(len(a))) * root
    after, before = (refitted_score(rows[nodes], labels, folds, score) for rows in (p @ p @ x, x))
    value = compute(dataset, ["probe_gain"])["probe_gain"]
    assert value.value == pytest.approx(after - before)
    assert value.low < value.value < value.high


def test_the_bootstrap_has_the_spread_of_a_mean():
    change = np.random.RandomState(0).randn(200)
    for outcomes in (change, np.tile(change, (30, 1)), np.tile(change, (30, 1)).T):
        spread = probe._bootstrap(outcomes, random_stream(0)).std()
        assert spread == pytest.approx(change.std() / np.sqrt(200), rel=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("score", ["accuracy", "roc_auc"])
@pytest.mark.parametrize("level", [0, 0.1])
def test_constant_features_on_a_ring_gain_nothing(score, level):
    ring = [(v, (v + 1) % 60) for v in range(60)]
    dataset = make(ring, np.arange(60) // 40, np.full((60, 3), level), score=score)
    values = compute(dataset, ["kr_gain", "gnb_gain", "probe_gain"])
    assert [value.value for value in values.values()] == [0, 0, 0]


@pytest.mark.parametrize("score", ["accuracy", "roc_auc"])
@pytest.mark.parametrize(
    ("homophily", "signal", "verdict", "model"),
    [
        (0.9, 0.5, "helps", "gcn"),
        (0.0, 0.5, "helps", "sage"),
        (0.5, 1.5, "hurts", "mlp"),
        (1.0, 9.0, "unclear", "mlp"),
    ],
)
def test_verdicts(homophily, signal, verdict, model, score):
    dataset = planted(homophily, signal, degree=16, score=score)
    advice = advise(dataset)
    assert (advice.verdict, advice.models[0]) == (verdict, model)
    assert advice.probe_gain == compute(dataset, ["probe_gain"])["probe_gain"].value
    assert f"{100 * advice.probe_gain:+.1f} points" in str(advice)
    assert ("ROC AUC" in str(advice)) == (score == "roc_auc")


def test_advice_is_blind_to_the_test_labels():
    dataset = planted(0.8, 0.5)
    test, advice = dataset.splits[0].test, asdict(advise(dataset))
    shuffled, novel = dataset.labels.copy(), dataset.labels + 1
    shuffled[test] = np.random.RandomState(0).permutation(shuffled[test])
    novel[test] = 0  # a class that only test nodes have
    for labels in (shuffled, novel):
        other = replace(dataset, labels=labels)
        assert compute(other, ["h_adj"]) != compute(dataset, ["h_adj"])
        assert asdict(advise(other)) == advice


def test_advice_without_a_forecast_says_why():
    dataset = planted(0.9, 0.5)
    few = Split(np.arange(4), np.arange(4, 8), np.arange(8, 400))
    for lacking, why in [
        (replace(dataset, features=None), "no features"),
        (replace(dataset, splits=(few,)), "fewer than 10"),
        (make([], dataset.labels, dataset.features), "no edges"),
    ]:
        advice = advise(lacking)
        assert (advice.verdict, advice.probe_gain) == ("unclear", None)
        assert why in advice.lines[0]
