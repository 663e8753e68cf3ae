"""What `advise` says on graphs whose answer is known by construction."""

from dataclasses import asdict, replace

import numpy as np
import pytest

from bench.data import load
from bench.data.dataset import Split
from bench.metrics import advise, compute
from bench.metrics.advice import _MODELS
from bench.models.builtin import MODELS
from tests.metrics.slow import make, planted

UNITS = {
    "accuracy": "accuracy",
    "roc_auc": "ROC AUC",
    "macro_f1": "macro-F1",
    "balanced_accuracy": "balanced accuracy",
}


@pytest.mark.parametrize("score", UNITS)
@pytest.mark.parametrize(
    ("homophily", "signal", "graph_verdicts", "verdict"),
    [
        (0.9, 0.5, {"helps"}, "helps"),
        (0.0, 0.5, {"helps"}, "helps"),
        (0.5, 1.5, {"no", "unclear"}, "hurts"),
        (1.0, 9.0, {"no"}, "unclear"),
    ],
)
def test_verdicts(homophily, signal, graph_verdicts, verdict, score):
    dataset = planted(homophily, signal, degree=16, score=score)
    advice, values = advise(dataset), compute(dataset, ["graph_gain", "probe_gain"])
    assert advice.graph_verdict in graph_verdicts and advice.verdict == verdict
    assert ("mlp" in advice.models) == (advice.graph_verdict != "helps")
    assert advice.models[0] == "mlp" or advice.graph_verdict != "no"
    gain, probe = values.values()
    assert (advice.graph_gain, advice.graph_low, advice.graph_high) == (gain.value, *gain[3:])
    assert (advice.probe_gain, advice.low, advice.high) == (probe.value, *probe[3:])
    assert advice.lines[0].startswith(f"Verdict: {advice.graph_verdict}.")
    assert f"{abs(100 * gain.value):.1f} points of {UNITS[score]} against an MLP" in advice.lines[1]
    assert f"{abs(100 * probe.value):.1f} points" in advice.lines[2]


def test_the_graph_can_help_where_plain_aggregation_hurts():
    advice = advise("csbm:homophily=0.0")
    assert (advice.graph_verdict, advice.verdict, advice.models[0]) == ("helps", "hurts", "sage")


def test_linkx_leads_where_only_the_neighbours_themselves_tell():
    """Each class follows its own few hubs, whose features are noise like everyone's."""
    random, labels = np.random.RandomState(0), np.arange(600) % 2
    hubs = 2 * random.randint(60, size=(600, 3)) + labels[:, None]
    edges = np.column_stack([np.repeat(np.arange(600), 3), hubs.ravel()])
    assert advise(make(edges, labels, random.randn(600, 4))).models[0] == "linkx"


def test_trees_are_advised_for_a_table_and_propagation_for_bare_communities():
    assert advise("csbm:homophily=0.0,features=8").models[:2] == ("sage", "trees-graph")
    assert "trees-graph" not in advise("csbm:homophily=0.0,features=32").models
    bare = replace(load("csbm:homophily=0.9,degree=3"), features=None)
    assert advise(bare).models[0] == "labelprop"


def test_every_advised_model_is_built_in():
    assert {model for model, _ in _MODELS.values()} <= MODELS.keys()


@pytest.mark.parametrize("features", [True, False])
def test_advice_is_blind_to_the_test_labels(features):
    dataset = planted(0.8, 0.5)
    dataset = dataset if features else replace(dataset, features=None)
    test, advice = dataset.splits[0].test, asdict(advise(dataset))
    shuffled, novel = dataset.labels.copy(), dataset.labels + 1
    shuffled[test] = np.random.RandomState(0).permutation(shuffled[test])
    novel[test] = 0  # a class that only test nodes have
    for labels in (shuffled, novel):
        other = replace(dataset, labels=labels)
        assert compute(other, ["h_adj"]) != compute(dataset, ["h_adj"])
        assert asdict(advise(other)) == advice


def test_without_features_the_forecast_is_against_the_majority_class():
    clear = advise(replace(load("csbm:sizes=3:1,homophily=1"), features=None))
    assert clear.graph_gain == pytest.approx(0.25, abs=0.01)
    assert (clear.graph_verdict, clear.baseline, clear.probe_gain) == ("helps", "majority", None)
    assert "against the majority class, as there are no features" in clear.lines[1]
    assert advise(replace(planted(0.5, 0), features=None)).graph_verdict != "helps"


def test_advice_without_a_forecast_says_why():
    dataset, nodes = planted(0.9, 0.5), np.arange(400)
    for lacking, why in [
        (replace(dataset, splits=(Split(nodes[:4], nodes[4:8], nodes[8:]),)), "fewer than 10"),
        (replace(dataset, splits=(Split(nodes[:0], nodes[:50], nodes[50:]),)), "no training"),
        (replace(dataset, splits=(Split(nodes[:40:2], nodes[40:80:2], nodes[80:]),)), "one class"),
        (make([], dataset.labels, dataset.features), "no edges"),
    ]:
        advice = advise(lacking)
        assert (advice.verdict, advice.probe_gain) == ("unclear", None)
        assert (advice.graph_verdict, advice.graph_gain) == ("unclear", None)
        assert why in advice.lines[0] and advice.models[0] == "mlp"
