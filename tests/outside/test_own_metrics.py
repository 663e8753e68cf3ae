"""Users' own metrics."""

import json
from pathlib import Path

import pytest

import bench
from bench.errors import InputError

pytestmark = pytest.mark.usefixtures("drawn")


def test_an_own_metric_meets_ours_on_the_published_results(mirror, project, drawn):
    """A copy of h_edge must get its very interval and p."""
    project.write(
        "m.py",
        """\
        def same_class(dataset):
            u, v = (dataset.labels[end] for end in dataset.adjacency.nonzero())
            return (u == v)[(u >= 0) & (v >= 0)].mean()
        """,
    )
    results = bench.load_results("broad-small", published=True, metrics="m.py:same_class")
    found = results.correlations().query("model == 'gcn' and target == 'gain'").set_index("metric")
    columns = ["n", "spearman", "low", "high", "p"]
    assert list(found.loc["same_class", columns]) == pytest.approx(
        list(found.loc["h_edge", columns])
    )
    assert project.stored() == 0


def test_an_own_metric_in_a_suite_is_stored_and_checked(lab, capfd):
    lab.write("m.py", "def size(dataset): return dataset.num_nodes\ndef bad(dataset): return [1]")
    suite = lab.suite(["mlp"], top='metrics = ["m.py:size"]')
    for computed in (True, False):
        bench.run(suite)
        assert ("Computing the metrics" in capfd.readouterr().err) == computed
    assert ",size,120" in (lab.out / "mine" / "metrics.csv").read_text()
    with pytest.raises(InputError, match=r"bad failed on .*returned a list"):
        bench.run(suite, metrics="m.py:bad")
    done = lab.bench("metrics", "karate", "--metric", "m.py:size", "--metric", "h_edge", "--json")
    assert json.loads(done.stdout)["karate"].keys() == {"size", "h_edge"}

    def undefined(dataset):
        return None

    assert dict(bench.measure("karate", metrics=[undefined, "m.py:size"])) == {
        "undefined": None,
        "size": 34,
    }


def test_the_example_metric():
    """On the path a-a-b-a, the first two nodes side with a majority, the second by a tie."""
    example = Path(__file__).parents[2] / "examples" / "my_metric.py"
    spec = f"{example}:majority_agreement"
    found = bench.measure([(0, 1), (1, 2), (2, 3)], [0, 0, 1, 0], metrics=spec)
    assert dict(found) == {"majority_agreement": 0.5}
