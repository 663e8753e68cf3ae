"""The classifiers' gains, against classifiers fitted the plain way."""

import numpy as np
import pytest
from scipy.stats import norm

from bench.metrics import classifiers, compute
from bench.metrics.prepared import Graph
from tests.metrics import slow
from tests.metrics.slow import make, random_parts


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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("score", ["accuracy", "roc_auc"])
@pytest.mark.parametrize("level", [0, 0.1])
def test_constant_features_on_a_ring_gain_nothing(score, level):
    ring = [(v, (v + 1) % 60) for v in range(60)]
    dataset = make(ring, np.arange(60) // 40, np.full((60, 3), level), score=score)
    values = compute(dataset, ["kr_gain", "gnb_gain", "probe_gain"])
    assert [value.value for value in values.values()] == [0, 0, 0]
