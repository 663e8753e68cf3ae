import json
import re
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from bench.report.computed import Report
from bench.report.folder import write_report
from tests import simulated
from tests.simulated import build

pytestmark = pytest.mark.usefixtures("drawn")
PAIR = {"mlp": [0.80, 0.82, 0.84], "gcn": [0.50, 0.55, 0.52]}


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def page(results, folder):
    write_report(Report(results), folder)
    return (folder / "leaderboard.md").read_text("utf-8")


def test_the_csv_files_have_their_documented_columns(tmp_path):
    results = simulated.suite(simulated.GRAPHS[:4], ["mlp", "gcn"], ["h_edge"], candidate="gcn")
    write_report(Report(results), tmp_path)
    tables = {path.stem: pd.read_csv(path) for path in tmp_path.glob("*.csv")}
    assert {name: ",".join(table.columns) for name, table in tables.items()} == {
        "runs": "dataset,model,split,seed,score,val,test,epochs,seconds,status,settings",
        "metrics": "dataset,metric,value",
        "correlations": "metric,model,target,n,spearman,pearson,low,high,p",
        "comparison": "dataset,model,against,gain,low,high,p,verdict,"
        "trials,against_trials,equal_gain,equal_p",
        "graph_help": "dataset,question,gain,low,high,p,verdict",
        "ranking": "graphs,model,mean_rank,rank_low,rank_high,"
        "win_rate,win_low,win_high,behind_best",
        "cost": "dataset,model,parameters,epoch_seconds,train_seconds,predict_seconds,"
        "peak_bytes,machine",
        "pairs": "model,against,p",
        "breakdown": "dataset,model,against,by,bin,nodes,accuracy,against_accuracy,gain,low,high",
    }
    assert [len(tables[name]) for name in sorted(tables)] == [20, 4, 3, 8, 8, 4, 1, 2, 80]
    assert list(tables["runs"]["test"]) == pytest.approx(list(results.runs["test"]), abs=1e-15)
    assert json.loads(tables["runs"]["settings"][0]) == {"layers": 2}


def test_with_nothing_to_rank_the_answer_is_followed_by_the_main_table(tmp_path):
    _, answer, scores, *_ = page(build({"texas": PAIR}), tmp_path).split("\n## ")
    assert answer.startswith("Does the graph help?")
    lines = scores.splitlines()
    assert re.fullmatch(r"\| mlp +\| \*\*82\.0 ± 2\.0\*\* \|", lines[4])
    assert lines[7].startswith("Test accuracy in percent: mean ± sample deviation over 3 splits.")


def test_a_large_suite_stays_narrow_and_its_links_lead_somewhere(tmp_path):
    text = page(simulated.heterophily(), tmp_path)
    assert re.findall(r"(?m)^## (.*)", text)[:3] == [
        "Does the graph help?",
        "Ranking",
        "What the metrics predict on real graphs",
    ]
    tables = re.findall(r"(?m)^\|.*\n\|[-:|]+\n", text)
    assert max(header.split("\n")[0].count("|") - 1 for header in tables) <= 16
    assert all(name in text for name in simulated.METRICS + simulated.MODELS)
    links = set(re.findall(r"\]\((.*?)\)", text))
    assert {name for name in contents(tmp_path) if "figures" in name} | {
        "runs.csv",
        "cost.csv",
        "correlations.csv",
    } == links
    assert "nan" not in re.findall(r"\w+", text)


def test_gaps_are_shown_and_explained(tmp_path):
    scores = {"a": {"mlp": [0.8, None], "gcn": [None, None]}, "b": {"mlp": [0.7, 0.8]}, "c": {}}
    datasets = {"c": {"error": "no files"}, "b": {"warnings": ["It has duplicate nodes."]}}
    text = page(build(scores, {"h_adj": [float("nan"), 0.5, 0.5]}, datasets), tmp_path)
    assert re.search(r"\| a +\| +80\.0 \(n=1\) \| +failed \|", text)
    assert re.search(r"\| c +\| +not run \| +not run \|", text)
    for sentence in (
        "c was not run: no files",
        "gcn: 2 runs failed on a. First reason: out of memory",
        "Undefined on a: no edges.",
        "b: It has duplicate nodes.",
    ):
        assert sentence in text
    assert "a,h_adj,\n" in (tmp_path / "metrics.csv").read_text()


def test_captions_say_how_the_numbers_were_obtained(tmp_path):
    def run(dataset, model, split):
        big = dataset == "big"
        return {"trials": 8 if big else 16, "sampled": big, "published": model == "mlp"}

    datasets = {"big": {"score": "roc_auc", "shared_test": True}}
    results = build(dict.fromkeys(("a", "b", "big"), PAIR), datasets=datasets, runs=run)
    text = page(results, tmp_path)
    for sentence in (
        "Test accuracy (ROC AUC on big)",
        "16 trials for every model (8 trials for every model on big)",
        "which leaks",
        "the older paired t-test over splits alone",
        "not the whole graph: every model on big",
        "9 of 18 runs are published results, not trained here: mlp on every dataset",
        "109,381",
    ):
        assert sentence in text
    assert "leaks" not in page(
        replace(results, runs=results.runs.assign(select="per-split")), tmp_path
    )


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({"a": {"Net": [0.5]}}, "50.0 |"),
        ({"a": {"Net": [None]}}, "No run has finished."),
        ({"gone": {}}, "gone was not run"),
        ({name: {"Net": [0.5, 0.6]} for name in "abcd"}, "55.0 ± 7.1"),
        ({name: {"Net": [at / 9], "gat": [0.4]} for at, name in enumerate("abcd")}, "run mlp and"),
    ],
)
@pytest.mark.parametrize("compared", [False, True])
def test_tiny_and_empty_suites_get_a_report(tmp_path, scores, expected, compared):
    metrics = {} if "gone" in scores else {"h_edge": range(len(scores))}
    results = build(scores, metrics, {"gone": {"error": "no files"}})
    text = page(
        replace(results, candidate=results.models["model"][0] if compared else None), tmp_path
    )
    assert expected in text
    assert "nan" not in re.findall(r"\w+", text)


def test_stale_files_go_and_a_users_files_stay(tmp_path):
    old = simulated.suite(simulated.GRAPHS[:4], ["mlp", "gcn"], ["h_edge"], candidate="gcn")
    new = build({"texas": PAIR})
    write_report(Report(old), tmp_path / "used")
    (tmp_path / "used/figures/mine.png").write_bytes(b"mine")
    write_report(Report(new), tmp_path / "used")
    write_report(Report(new), tmp_path / "fresh")
    assert contents(tmp_path / "used") == contents(tmp_path / "fresh") | {
        "figures/mine.png": b"mine"
    }


def test_only_figures_whose_numbers_changed_are_drawn_again(tmp_path, drawn):
    results = simulated.suite(["texas", "cora"], ["mlp", "alagcn"], [])
    write_report(Report(results), tmp_path)
    write_report(Report(results), tmp_path)
    assert drawn == ["verdicts", "heat_map", "diagnostics"]
    results.runs.loc[0, "test"] += 0.1
    write_report(Report(results), tmp_path)
    (tmp_path / "figures/gates.pdf").unlink()
    write_report(Report(results), tmp_path)
    assert drawn[3:] == ["verdicts", "heat_map", "diagnostics"]


def test_generated_graphs_get_their_own_file_beside_real_ones(tmp_path):
    names = simulated.GRAPHS[:4] + [f"csbm:homophily={h / 5}" for h in range(5)]
    write_report(Report(simulated.suite(names, ["gcn"], ["h_edge"])), tmp_path)
    assert list(pd.read_csv(tmp_path / "correlations.csv")["n"]) == [4]
    assert list(pd.read_csv(tmp_path / "correlations-generated.csv")["n"]) == [5]


def test_reports_need_no_torch():
    code = (
        "import sys, bench.report.publish, bench.report.figures.drawing, bench.cli.tables;"
        "sys.exit('torch' in sys.modules or 'dgl' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_page_says_how_many_runs_reached_the_epoch_limit(tmp_path):
    def epochs(dataset, model, split):
        return {"epochs": 300 if model == "gcn" and split else 120}

    text = page(build({"texas": PAIR}, runs=epochs, stopping=(300, 40)), tmp_path)
    assert "2 of 6 runs reached the limit (gcn 2)." in text


def test_a_budget_that_many_models_share_does_not_list_them(tmp_path):
    def run(dataset, model, *_):
        return {"trials": 0 if model == "b" else 8}

    text = page(build({"texas": dict.fromkeys("abcdefg", PAIR["mlp"])}, runs=run), tmp_path)
    assert "Search budget: 0 trials for b and 8 trials for every other model." in text
