import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.errors import InputError
from bench.models.builtin import MODELS
from bench.plugins.tryout import describe_class
from bench.search.proposals import proposals, widened

SPACE = {"width": [8, 16, 32], "rate": {"low": 1e-4, "high": 0.1}, "depth": {"low": 1, "high": 4}}
START = {"width": 32, "rate": 0.01, "depth": 2, "other": "kept"}


def play(score, trials, space=SPACE, seed=0, starts=(START,)):
    steps, tried = proposals(starts, space, trials, seed), []
    try:
        batch = next(steps)
        while True:
            tried += batch
            batch = steps.send([score(one) for one in batch])
    except StopIteration:
        return tried


def bowl(settings):
    return 1 / (1 + abs(settings["width"] - 16) + abs(settings["depth"] - 3))


@settings(max_examples=5)
@given(st.integers(1, 12), st.integers(0, 100))
def test_a_larger_budget_begins_with_a_smaller_one(trials, seed):
    few = play(bowl, trials, seed=seed)
    assert len(few) == trials and few[0] == START
    assert few == play(bowl, 14, seed=seed)[:trials]
    assert all(1e-4 <= one["rate"] <= 0.1 and one["other"] == "kept" for one in few)


def test_no_setting_is_tried_twice_and_a_small_space_ends_the_search():
    tried = play(bowl, 50, {"width": [8, 16, 32]})
    assert sorted(one["width"] for one in tried) == [8, 16, 32]


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_the_first_trials_leave_no_listed_value_untried(seed):
    space = {"width": [4, 8, 16, 32], "rate": [0.0, 0.001, 0.01, 0.1, 0.3, 1.0]}
    tried = play(bowl, 6, space, seed)
    assert {name: sorted({one[name] for one in tried}) for name in space} == space


def test_starting_points_come_first_and_widen_the_space():
    starts = [START, START | {"rate": 0.5, "other": "theirs"}]
    assert play(bowl, 3, starts=starts)[:2] == starts
    assert play(bowl, 1, starts=starts) == [START]
    wider = {"rate": {"low": 1e-4, "high": 0.5}, "other": ["kept", "theirs"]}
    assert widened(SPACE, starts) == SPACE | wider


@pytest.mark.parametrize("pays", [True, False])
def test_a_costly_size_is_drawn_again_only_where_it_did_well(pays):
    def score(one):
        return 0.5 + (0.4 if pays else -0.4) * (one["width"] == 512)

    tried = play(score, 30, starts=[START, START | {"width": 512}])
    assert any(one["width"] == 512 for one in tried[2:]) == pays


def test_every_built_in_with_settings_has_starting_points():
    assert [name for name, model in MODELS.items() if not model.description.starts] == ["majority"]


def test_a_subclass_keeps_only_the_starting_values_that_it_takes():
    class Narrow(MODELS["gcn"].load()):
        def __init__(self, in_features, num_classes):
            super().__init__(in_features, num_classes, hidden=4)

        search_space = {}

    assert describe_class(Narrow).starts == [
        {"normalize": "l1"},
        {"weight_decay": 0.0, "normalize": "none"},
    ]


@pytest.mark.parametrize(
    ("starts", "message"),
    [
        ({"hidden": 8}, "Give a list of settings"),
        ([{"hiden": 8}], "Did you mean 'hidden'"),
        ([{"hidden": print}], "Give a number or a text"),
        ([{"normalize": "L3"}], "`normalize` in search_starts"),
    ],
)
def test_bad_starting_points_are_refused(starts, message):
    with pytest.raises(InputError, match=message):
        describe_class(type("Net", (MODELS["gcn"].load(),), {"search_starts": starts}))
