"""What a report says of scores that cannot be taken at face value."""

from dataclasses import replace

import pytest

from bench.report.captions import of_users_models
from bench.report.computed import Report
from bench.report.figures.selection import sweep_figures
from tests.simulated import build


def test_a_lead_over_blind_models_alone_may_be_the_graphs_help():
    scores = {
        "a": {"mlp": [0.5], "gcn": [0.6], "Net": [0.9]},
        "b": {"mlp": [0.5], "gcn": [None], "Net": [0.9]},
        "c": {"mlp": [0.5], "gcn": [0.9], "Net": [0.9]},
    }
    results = build(scores)
    results = replace(results, models=results.models.assign(kind=["built-in", "built-in", "user"]))
    on_a, on_b = of_users_models(results, Report(results).board)
    assert "on a," in on_a and "leaked" in on_a and "the graph helps" not in on_a
    assert "on b," in on_b and "leaked" in on_b and "the graph helps" in on_b


@pytest.mark.parametrize(("score", "low"), [("accuracy", 0), ("r2", 0.5 - 12.7062 * 0.2)])
def test_a_sweep_is_drawn_among_the_possible_scores_and_tabled_whole(score, low):
    facts = {"score": score, "shared_test": True}
    datasets = {name: facts | {"varied": ("g", "homophily", h)} for h, name in enumerate("ab")}
    results = build({name: {"gcn": [0.3, 0.7]} for name in datasets}, datasets=datasets)
    sweeps = Report(results).sweeps
    assert list(sweeps["high"]) == pytest.approx([0.5 + 12.7062 * 0.2] * 2, abs=1e-4)
    (figure,) = sweep_figures(results, sweeps)
    drawn = figure.data[["mean", "low", "high"]].iloc[0] / 100
    assert list(drawn) == pytest.approx([0.5, low, 1], abs=1e-4)
