"""Equal budgets, variants, and searches that are cut short."""

import json
from types import SimpleNamespace

import pandas as pd
import pytest

import bench
from bench.errors import InputError
from bench.runner import recording, session
from bench.runner.session import Options, run_suite
from bench.suite.loading import load_suite
from tests.runner.projects import GRAPH, Project

TUNED = 'tuned = ["tuned.toml"]'
VARIANT = '{{ name = "thin", model = "gcn", settings = {{ hidden = 3 }}{} }}'


def suite_of(project, *models, top=""):
    text = f'datasets = ["{GRAPH}"]\nmodels = [{", ".join(models)}]\nsplits = 3\n{top}\n'
    return project.write("mine.toml", f"{text}[training]\nepochs = 8\n")


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """A pooled search of gcn, whose variant takes what it finds."""
    project = Project(tmp_path_factory.mktemp("searched"))
    suite = suite_of(project, '"gcn"', VARIANT.format(", inherit = true"))
    bench.run(suite, trials=4, jobs=1, out=project.out)
    return project


@pytest.fixture
def tuned(project, searched):
    project.write("tuned.toml", (searched.out / "mine" / "settings.toml").read_text())
    return project


def test_trials_are_listed_without_test_scores(searched):
    trials = pd.read_csv(searched.out / "mine" / "trials.csv")
    assert ",".join(trials) == "dataset,model,split,trial,val,splits,seconds,chosen,settings"
    assert list(trials["trial"]) == [1, 2, 3, 4] and set(trials["model"]) == {"gcn"}
    (chosen,) = trials[trials["chosen"]].itertuples()
    runs = searched.scores().query("model == 'gcn'")
    assert sorted(trials["splits"]) == [1, 1, 3, 3]
    assert chosen.val == trials["val"][trials["splits"] == 3].max()
    assert set(runs["settings"]) == {chosen.settings}


def test_a_variant_takes_its_parents_search_and_is_paired_with_it(searched):
    runs = searched.scores().set_index("model")
    parent, variant = (json.loads(runs.loc[name, "settings"].iloc[0]) for name in ("gcn", "thin"))
    assert variant == parent | {"hidden": 3} and searched.stored() == 4 + 2 + 2 + 1 + 3
    (row,) = pd.read_csv(searched.out / "mine" / "variants.csv").itertuples()
    gain = runs.loc["thin", "test"].mean() - runs.loc["gcn", "test"].mean()
    assert (row.model, row.against, row.gain) == ("thin", "gcn", pytest.approx(gain))
    assert "thin − gcn" in (searched.out / "mine" / "leaderboard.md").read_text("utf-8")


@pytest.mark.parametrize("models", [(), ["thin"]], ids=["with its parent", "alone"])
@pytest.mark.parametrize(
    ("entry", "warned"), [("", True), (", inherit = false", False), (', inherit = "gcn"', False)]
)
def test_a_variant_that_loses_tuned_settings_is_warned_of(project, models, entry, warned):
    project.write("tuned.toml", f'[settings.gcn."{GRAPH}"]\nlr = 0.3\nhidden = 9\nsearched = 2')
    suite, said = suite_of(project, '"gcn"', VARIANT.format(entry), top=TUNED), []
    run_suite(load_suite(str(suite), models=models), Options(dry_run=True), said.append)
    assert ["also differ in lr. Add `inherit = true`" in line for line in said] == [True] * warned


@pytest.mark.parametrize(
    ("entry", "message"),
    [(', inherit = "gnc"', "Did you mean 'gcn'"), (', inherit = "thin"', "itself")],
)
def test_a_bad_parent_is_refused(project, entry, message):
    with pytest.raises(InputError, match=message):
        load_suite(str(suite_of(project, '"gcn"', VARIANT.format(entry))))


@pytest.mark.parametrize(
    ("change", "runs"),
    [
        (lambda text: text, 3),
        (lambda text: text.replace("splits = 3", 'splits = 3\nselect = "per-split"'), 3 * (4 + 2)),
        (lambda text: text.replace("epochs = 8", "epochs = 9"), 4 + 2 + 2 + 1),
        (lambda text: text.replace("splits = 3", "splits = 2"), 4 + 2 + 2),
    ],
    ids=["the same", "another selection", "another protocol", "fewer splits"],
)
def test_a_baseline_is_searched_again_unless_its_search_was_this_one(tuned, change, runs):
    suite = suite_of(tuned, '"gcn"', top=TUNED)
    suite.write_text(change(suite.read_text()))
    loaded = load_suite(str(suite), trials=4, candidate="majority")
    remaining = run_suite(loaded, Options(dry_run=True)).tally.remaining
    assert remaining - loaded.file.splits == runs


def test_settings_from_another_search_are_captioned_truly(tuned):
    suite = suite_of(tuned, '"gcn"', top=f'{TUNED}\nselect = "per-split"')
    suite.write_text(suite.read_text().replace("epochs = 8", "epochs = 2"))
    with pytest.warns(UserWarning) as said:
        bench.compare("majority", suite=suite, jobs=1)
    assert any("gcn were searched on other data" in str(warning.message) for warning in said)
    page = (tuned.out / "mine" / "leaderboard.md").read_text("utf-8")
    assert "leaks a little" in page and "own validation nodes" not in page
    assert "Searched on other data or with other training values than here: gcn" in page


def test_an_interrupted_search_reports_its_finished_cells(project, monkeypatch):
    def interrupt(self, place, run, remaining):
        if project.stored() == 8:
            raise KeyboardInterrupt

    monkeypatch.setattr(session.RunProgress, "update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        bench.run(project.suite(["mlp", "gcn"]), trials=2, jobs=1)
    board = bench.load_results().leaderboard()
    assert board[["model", "n", "trials"]].to_numpy().tolist() == [["mlp", 3, 2], ["gcn", 0, 0]]


def test_the_manifest_is_written_as_often_as_its_cost_allows(monkeypatch):
    clock, written = SimpleNamespace(now=0.0), []

    def write():
        written.append(clock.now)
        clock.now += 0.5

    times = SimpleNamespace(monotonic=lambda: clock.now, process_time=lambda: clock.now)
    monkeypatch.setattr(recording, "time", times)
    backlog = SimpleNamespace()
    recorder = recording.Recorder(backlog, write)
    for second in range(300):
        clock.now, backlog.outgrown = second, second < 110 or backlog.outgrown
        recorder.if_due()
    assert written == [0, 51, 102, 153]


def test_set_makes_a_variant_of_a_baseline_and_wins_over_the_suite(project):
    suite = project.suite(["gcn"], rest="[settings.gcn]\nhidden = 5\nlayers = 3", splits=1)
    sets = "--set", "hidden=4", "--set", "normalize=l1", "--set", "dropout = .25"
    project.bench("compare", "gcn", "--suite", suite, "--jobs", 1, "--name", "thin", *sets)
    runs = project.scores("thin")
    assert list(runs["model"]) == ["gcn", "gcn (hidden=4, normalize=l1, dropout=0.25)"]
    base, variant = map(json.loads, runs["settings"])
    assert variant == base | {"hidden": 4, "dropout": 0.25} and base["layers"] == 3
    assert not (project.out / "mine").exists()
    with pytest.raises(InputError, match="named by --model"):
        bench.run(suite, settings={"hidden": 4})


def test_a_search_is_the_same_with_any_number_of_workers(project):
    suite = suite_of(project, '"gcn"', '"mlp"')
    for jobs in 1, 2:
        bench.run(suite, trials=8, jobs=jobs, out=project.folder / str(jobs))
    one, two = (pd.read_csv(project.folder / out / "mine" / "trials.csv") for out in "12")
    assert len(one) == 16 and one.drop(columns="seconds").equals(two.drop(columns="seconds"))
    assert project.scores(out="1").equals(project.scores(out="2"))
