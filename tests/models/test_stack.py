"""The steps of `stack` against dense formulas and scikit-learn, and what it may read."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Ridge

import bench
from bench.stack import ridge
from bench.stack.evidence import Labels, label_shares
from bench.stack.features import FeatureMaps
from bench.stack.fitting import Fitting
from bench.stack.forest import Forest
from bench.stack.graph import Graph
from bench.stack.log_scale import LogScale
from bench.stack.plan import LABELS, plan_for
from bench.stack.pool import fitted_pool

DATASET = bench.load("csbm:nodes=120,classes=3,homophily=0.7,degree=6,features=5")
TRAIN = DATASET.splits[0].train


@pytest.mark.parametrize("view", ["own", "all", "smoothed", "links", "reach"])
def test_an_expert_converges_to_ridge_regression_on_its_dense_view(monkeypatch, view):
    monkeypatch.setattr(ridge, "KEPT_STEPS", (60,))
    fitting = Fitting.of(Graph.of(DATASET), DATASET.target, TRAIN)
    (solution,) = fitting.expert((view,))
    a, x = DATASET.adjacency.toarray().astype(float), fitting.features
    roots = (a.sum(axis=1) + 1) ** -0.5
    links = roots[:, None] * (a + np.eye(120))
    smoothing, mean = links * roots, a / a.sum(axis=1, keepdims=True).clip(1)
    views = {"own": x, "all": mean @ x, "smoothed": smoothing @ smoothing @ x}
    rows = (views | {"links": links, "reach": smoothing @ links})[view][TRAIN]
    scale = float(fitting._views[view].scale)
    assert scale * rows.var(axis=0).sum() == pytest.approx(1, rel=0.6)

    penalty = ridge.IDENTITY_PENALTY if view in ("links", "reach") else ridge.FEATURES_PENALTY
    targets, held = fitting.labels @ fitting.basis.T, fitting.folds.held_in == 0
    model = Ridge(penalty / scale).fit(rows[~held], targets[~held])
    expected = model.predict(rows[held]) - targets[~held].mean(axis=0)
    np.testing.assert_allclose(solution.held_outputs[held], expected, atol=2e-3)


@given(st.integers(0, 999))
def test_a_solved_regression_stays_solved(seed):
    """One column is solved in two steps. Under time, each window has its own mean."""
    random, times = np.random.default_rng(seed), np.arange(120.0)
    graph = Graph(
        DATASET.adjacency, (times / 30 + random.normal(size=120))[:, None].astype("f4"), times=times
    )
    labels = random.normal(size=(120, 1)).astype("f4")
    early, late = Fitting(graph, np.arange(120), labels, "regression").expert(("own",))
    np.testing.assert_allclose(late.held_outputs, early.held_outputs, atol=0.02)


def test_label_shares_are_the_neighbours_known_labels_drawn_to_the_prior():
    graph, rows = Graph.of(DATASET), np.eye(3, dtype=np.float32)[DATASET.labels]
    prior, a = rows[TRAIN].mean(axis=0), DATASET.adjacency.toarray()[:, TRAIN]
    known = Labels.of(120, TRAIN, rows[TRAIN], np.ones((len(TRAIN), 1)), prior)
    expected = (a @ rows[TRAIN] + prior) / (a.sum(axis=1, keepdims=True) + 1)
    found = label_shares(graph, plan_for(graph, [LABELS]), known)[0][:, 0]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_the_forest_as_arrays_answers_as_scikit_learns():
    table = DATASET.features
    grown = ExtraTreesClassifier(9, min_samples_leaf=2, random_state=0)
    grown.fit(table[TRAIN], DATASET.labels[TRAIN])
    np.testing.assert_allclose(
        Forest.of(grown, 3).mean_leaf(table), grown.predict_proba(table), atol=1e-6
    )


def test_only_a_long_tail_is_fitted_in_logarithms():
    normal = np.random.default_rng(0).normal(size=(2000, 1))
    assert LogScale.suiting(normal) is None and LogScale.suiting(1.0 * (normal > 2)) is None
    scale = LogScale.suiting(values := 3 * np.exp(normal) - 7)
    assert np.corrcoef(scale.forward(values)[:, 0], normal[:, 0])[0, 1] > 0.99
    np.testing.assert_allclose(scale.back(scale.forward(values)), values, atol=1e-3)


@pytest.mark.parametrize("name", ["stack", "stack-blind"])
def test_it_reads_no_validation_or_test_label(name):
    labels = np.random.default_rng(0).permutation(DATASET.labels)
    labels[TRAIN] = DATASET.labels[TRAIN]
    first, second = (bench.train(name, one) for one in (DATASET, replace(DATASET, labels=labels)))
    np.testing.assert_array_equal(first.logits(), second.logits())
    assert first.test > 0.5 > second.test


def test_the_blind_twin_reads_no_edge():
    other = replace(DATASET, adjacency=bench.load("csbm:nodes=120,seed=5").adjacency)
    first, second = (bench.train("stack-blind", one).logits() for one in (DATASET, other))
    np.testing.assert_array_equal(first, second)


def test_a_class_that_appears_late_is_still_predicted():
    random = np.random.default_rng(0)
    labels = np.concatenate([random.integers(2, size=500), random.integers(3, size=500)])
    table = pd.DataFrame(2 * np.eye(3)[labels] @ random.normal(size=(3, 300)) / 17)
    table = (table + random.normal(size=(1000, 300))).add_prefix("x")
    table = table.assign(y=labels, day=range(1000), shop=random.choice([*"abc"], 1000))
    dataset = bench.from_graph(table, "y", time="day", link="shop")
    train, later, _ = dataset.splits[0]
    fitting = Fitting.of(Graph.of(dataset), dataset.target, train)
    found = fitting.predict(fitting.model(), later).argmax(axis=1)
    assert (found[dataset.labels[later] == 2] == 2).mean() > 0.45


@pytest.mark.parametrize("seed", range(5))
def test_a_member_that_never_varies_gets_no_weight(seed):
    fitting = Fitting.of(Graph.of(DATASET), DATASET.target, TRAIN)
    constant = np.tile(np.log(np.random.default_rng(seed).dirichlet([3] * 3)), (len(TRAIN), 1))
    labels = fitting.labels.copy()
    labels[:20] = labels[0]  # so that the classes' shares differ from the member's
    pool, _ = fitted_pool([], [constant], {}, labels, fitting.folds, fitting.outputs)
    assert pool.member_weights == [0]


def test_fits_on_one_graph_encode_its_features_once_and_other_features_anew(monkeypatch):
    calls, transform = [], FeatureMaps.transform
    monkeypatch.setattr(FeatureMaps, "transform", lambda *a: calls.append(a) or transform(*a))
    graph, nodes = Graph.of(DATASET), DATASET.splits[0].test
    for train in TRAIN[::2], TRAIN:
        fitting = Fitting.of(graph, DATASET.target, train)
        model = fitting.model(trees=5)
        usual = fitting.predict(model, nodes)
    assert len(calls) == 1
    flipped = replace(DATASET, features=DATASET.features[::-1])
    found = fitting.predict(model, nodes, graph.with_features(flipped.features))
    assert np.array_equal(found, fitting.predict(model, nodes, Graph.of(flipped)))
    assert not np.allclose(found, usual)
