"""The rows and verdicts that `compare` adds."""

import pytest
from scipy import stats

import bench
from bench.errors import InputError
from bench.runner.stored import find_leaderboard
from tests.outside.folders import PERFECT, compare, folder, models

pytestmark = pytest.mark.usefixtures("drawn")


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
