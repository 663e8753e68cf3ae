from collections import Counter

import pytest

from bench.search.stages import Answer, Stage, search, splits_used, stages

TEN = list(range(10))
SPACE = {"width": list(range(1, 100))}


def play(score, plan):
    """The winner, all trials, and the runs that were asked for."""
    tried, asked = [], []
    steps = search([{"width": 1}], SPACE, plan, 0, tried)
    try:
        asks = next(steps)
        while True:
            asked += asks
            asks = steps.send([Answer(score(ask), 1.0) for ask in asks])
    except StopIteration as finished:
        return finished.value, tried, asked


@pytest.mark.parametrize(
    ("runs", "val_nodes", "has_epochs", "expected"),
    [
        (TEN, 800, True, [(16, [0], True), (4, [1], False), (2, [2], False)]),
        (TEN, 59, True, [(16, [0, 1], True), (4, [2, 3], False), (2, [4, 5], False)]),
        ([7], 59, True, [(16, [7], True), (4, [7], False)]),
        ([7], 59, False, [(16, [7], False)]),
    ],
    ids=["many nodes", "few nodes", "one split", "no epochs"],
)
def test_the_plan(runs, val_nodes, has_epochs, expected):
    plan = stages(16, runs, val_nodes, has_epochs)
    assert plan == [Stage(*stage) for stage in expected]
    assert splits_used(plan) == len({run for _, some, _ in expected for run in some})


def test_only_the_best_go_on_and_each_trial_is_charged_its_runs():
    winner, tried, asked = play(lambda ask: ask.settings["width"] / 100, stages(16, TEN, 59, True))
    runs = Counter(ask.settings["width"] for ask in asked)
    assert [runs[width] for width in sorted(runs)] == [2] * 12 + [4] * 2 + [6] * 2
    assert winner.settings["width"] == max(runs) and [t for t in tried if t.chosen] == [winner]
    assert all(trial.seconds == runs[trial.settings["width"]] for trial in tried)


def test_a_trial_that_was_lucky_on_the_first_split_loses():
    def score(ask):
        return (0.9 if ask.run == 0 else 0.2) if ask.settings["width"] == 1 else 0.6

    winner, tried, _ = play(score, stages(8, TEN, 800, True))
    assert winner is tried[1] and tried[0].val == pytest.approx((0.9 + 0.2 + 0.2) / 3)


def test_a_trial_with_no_score_loses_and_a_tie_keeps_the_defaults():
    plan = stages(4, TEN, 800, True)
    winner, _, _ = play(lambda ask: None if ask.settings["width"] == 1 else 0.1, plan)
    assert winner.settings["width"] != 1
    assert play(lambda ask: 0.5, plan)[0].settings["width"] == 1
