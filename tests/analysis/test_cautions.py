"""Runs that the report must not pass over."""

from bench.analysis.scores import leaderboard
from bench.report import captions
from tests import simulated


def doubts(scores):
    results = simulated.build({"graph": scores}, datasets={"graph": {"majority": 0.5}})
    return captions.doubts(results, leaderboard(results))


def test_a_run_at_chance_is_named_if_the_other_splits_learned():
    scores = {"gcn": [0.9, 0.5, 0.88, 0.505], "gat": [0.49, 0.8, None, 0.8], "mlp": [0.7] * 4}
    assert doubts(scores) == [
        "At chance on some splits of graph only: gcn (split 1, 3), gat (split 0)."
    ]


def test_a_model_that_is_near_chance_throughout_has_no_stalled_run():
    assert doubts({"gcn": [0.5, 0.53, 0.54], "majority": [0.4, 0.6, 0.5]}) == []
