"""Prints the figures of docs/findings.md from the published results: python results/findings.py"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from bench.analysis.correlation import correlate, correlations, describing_values
from bench.analysis.families import by_family, families, interval
from bench.analysis.forecasts import outcomes, track_record
from bench.analysis.graph_help import GUESSER, POOLS, graph_models
from bench.analysis.ranks import HOMOPHILOUS, adjusted_homophily, field, ranking
from bench.analysis.results import Results
from bench.analysis.scores import BASELINE, finished, leaderboard, verdicts
from bench.analysis.significance import LEVEL, paired_test
from bench.metrics import Value
from bench.metrics.advice import graph_verdict_of
from bench.report.computed import Report
from bench.reporting import results_of
from bench.runner.session import Options, run_suite
from bench.store.shipped import shipped_leaderboard
from bench.suite.loading import load_suite

# The graphs from other fields whose validation scores shaped `stack`.
DESIGN = [
    *("osmfish-regions", "osmfish-types", "grid-europe", "ecoli-reactions", "london-tube"),
    *("garter-snakes", "berka-loans"),
]
KINDS = {
    "heterophily": ["acmgcn", "h2gcn", "gprgnn", "chebnet2", "fagcn", "mixhop", "linkx", "dirgnn"],
    "plain": ["sgc", "gcn", "sage", "gat", "resgcn", "ressage", "appnp", "gcnii"],
    "trees": ["trees", "trees-graph"],
    "mlp": ["mlp"],
}


@cache
def published(suite: str) -> Results:
    return results_of(shipped_leaderboard(suite))


def parts(results: Results) -> dict[str, pd.Index]:
    """The groups of the atlas's graphs that the findings set side by side."""
    names = pd.Index(results.datasets["dataset"])
    in_broad = names.isin(published("broad").datasets["dataset"])
    return {
        "all": names,
        "broad": names[in_broad],
        "other fields": names[~in_broad],
        "design": names[in_broad | names.isin(DESIGN)],
        "design, other fields": names[names.isin(DESIGN)],
        "held back": names[~in_broad & ~names.isin(DESIGN)],
    }


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n## {title}\n\n{table.to_markdown()}")


def points(gain: float, low: float, high: float) -> str:
    return f"{100 * gain:+.1f} [{100 * low:+.1f}, {100 * high:+.1f}]"


def over_families(results: Results, gains: pd.DataFrame) -> pd.Series:
    """Each column's mean and interval, from a row for each dataset."""
    means = by_family(gains, families(results))
    ends = interval(means.to_numpy())
    return pd.Series(map(points, means.mean(), *ends), index=gains.columns)


def best_runs(results: Results, models: Sequence[str]) -> pd.DataFrame:
    """The run with the best validation score on each split."""
    runs = finished(results)
    runs = runs[runs["model"].isin(models)]
    return runs.loc[runs.groupby(["dataset", "split"], sort=False)["val"].idxmax()]


def best_of(results: Results, models: Sequence[str]) -> pd.Series:
    return best_runs(results, models).groupby("dataset", sort=False)["test"].mean()


def graph_gains(results: Results) -> pd.DataFrame:
    """Over the MLP: of `gcn`, and of the best model that sees the graph."""
    seeing = list(graph_models(results.models))
    scores = {"gcn": best_of(results, ["gcn"]), "best": best_of(results, seeing)}
    return pd.DataFrame(scores).sub(best_of(results, [BASELINE]), axis=0)


def graph_help(report: Report) -> None:
    table = report.graph_help.set_index("dataset")
    for title, some in parts(report.results).items():
        gains = table.loc[some].groupby(["question", "verdict"])["gain"]
        show(f"Verdicts on {title}", gains.agg(["size", "min", "median", "max"]).round(3))


def score_and_cost(report: Report) -> None:
    """A model's seconds are those of one run on each graph, without its search."""
    atlas = report.results
    seconds = report.cost.pivot(index="dataset", columns="model", values="train_seconds")
    for title, some in parts(atlas).items():
        ranked = ranking(field(atlas, report.board).on(some))
        table = ranked.table.set_index("model").assign(seconds=seconds.loc[some].sum())
        show(f"The ranking on {title} ({len(some)} graphs)", table.round(3))
        print(f"\n{(ranked.pairs['p'] < LEVEL).sum()} of {len(ranked.pairs)} pairs differ")


def stack_against_the_ensemble(atlas: Results) -> None:
    ensembles = atlas.ensembles.groupby("dataset")["test"].mean()
    lead = (best_of(atlas, ["stack"]) - ensembles).dropna().to_frame("lead")
    show("stack minus the ensemble", (100 * lead).round(1))
    for title, some in parts(atlas).items():
        if some.isin(lead.index).all():
            ahead = f"ahead on {(lead.loc[some, 'lead'] > 0).sum()} of {len(some)}"
            print(f"{title}: {over_families(atlas, lead.loc[some]).item()}, {ahead}")


def metrics_against_gains(atlas: Results) -> None:
    values, gains = describing_values(atlas), graph_gains(atlas)
    for model in gains:
        columns = {}
        for title in "all", "broad", "other fields":
            some = parts(atlas)[title]
            found, _ = correlate(values.loc[some], gains.loc[some, model], families(atlas))
            columns[title] = {
                r.metric: f"{r.spearman:.2f} [{r.low:.2f}, {r.high:.2f}] p={r.p:.3f}"
                for r in found.itertuples()
            }
        show(f"Spearman's ρ with the gain of {model}", pd.DataFrame(columns))


def errors_of_advice(results: Results) -> pd.DataFrame:
    """On each dataset, against the best graph model's gain over the best blind one."""
    errors = {}
    for title, left_out in ("with the stacks", ()), ("without", POOLS):
        models = tuple(m for m in results.models["model"] if m not in (GUESSER, *left_out))
        judges = {"graph_gain": models, "probe_gain": ("gcn", BASELINE)}
        found = outcomes(replace(results, forecast_models=judges)).query("metric == 'graph_gain'")
        errors[title] = (found["value"] - found["gain"]).abs().groupby(found["dataset"]).mean()
    return 100 * pd.DataFrame(errors)


def forecast_errors(atlas: Results) -> None:
    show("Forecasts", track_record(atlas).round(3))
    errors = errors_of_advice(atlas)
    means = {title: errors.reindex(some).mean() for title, some in parts(atlas).items()}
    means["forecast"] = errors_of_advice(published("forecast")).mean()
    show("The mean error of the advice", pd.DataFrame(means).round(2))


def kinds_of_model(atlas: Results) -> None:
    best = pd.DataFrame({kind: best_of(atlas, models) for kind, models in KINDS.items()})
    show("The best of each kind, by validation", (100 * best).round(1))
    gains = pd.DataFrame({f"{a} minus {b}": best[a] - best[b] for a, b in combinations(KINDS, 2)})
    homophily = adjusted_homophily(atlas)
    groups = parts(atlas) | {"heterophilous": homophily.index[homophily < HOMOPHILOUS]}
    columns = {
        f"{title} ({len(some)})": over_families(atlas, gains.loc[some])
        for title, some in groups.items()
    }
    show("Kinds of model", pd.DataFrame(columns))


def searched(trials: int) -> Results:
    """`broad-small` with another budget, from the shipped runs. It needs the datasets."""
    with TemporaryDirectory() as out:
        suite = load_suite(
            "broad-small", [], [m for kind in KINDS.values() for m in kind], trials=trials
        )
        board = run_suite(suite, Options(Path(out), borrow=True)).board
    assert board
    return results_of(board)


def gain_of_the_search() -> None:
    """One trial is the default settings. The mean is over the models that have settings."""
    budgets = {trials: searched(trials) for trials in (1, 3, 8)}
    tuned = finished(budgets[8]).query("trials > 1")["model"].unique()
    scores = {
        trials: finished(results).pivot_table("test", "dataset", "model")[tuned]
        for trials, results in budgets.items()
    }
    columns = {}
    for fewer, more in combinations(budgets, 2):
        gains = scores[more] - scores[fewer]
        gains["all"] = gains.mean(axis=1)
        columns[f"{more} minus {fewer}"] = over_families(budgets[more], gains)
    show("Gain of more trials", pd.DataFrame(columns))


def metrics_against_gcn(suite: str) -> None:
    results = published(suite)
    (found,) = correlations(results, leaderboard(results))
    columns = {}
    for model, target in ("gcn", "gain"), ("gcn", "score"), ("mlp", "score"):
        rows = found.table[(found.table["model"] == model) & (found.table["target"] == target)]
        columns[f"{model}'s {target}"] = {
            r.metric: f"{r.spearman:.2f} [{r.low:.2f}, {r.high:.2f}] p={r.p:.3f}"
            for r in rows.itertuples()
        }
    show(f"Spearman's ρ on {suite}", pd.DataFrame(columns))
    show("Leaders", found.leaders)


def advice(atlas: Results) -> None:
    found = outcomes(atlas).query("metric == 'graph_gain'")
    rows = [
        {
            "dataset": r.dataset,
            "split": r.split,
            "graph_gain": points(r.value, r.low, r.high),
            "advice": graph_verdict_of(Value(r.value, low=r.low, high=r.high)),
            "gain": round(100 * r.gain, 1),
            "of": r.model,
            "held": r.low <= r.gain <= r.high,
        }
        for r in found.itertuples()
    ]
    table = pd.DataFrame(rows).set_index("dataset")
    show("graph_gain beside the gain on its own split", table)
    show("Gains by advice", table.groupby("advice")["gain"].agg(["size", "min", "median", "max"]))
    print(f"\nAbove 0: {table.query('gain > 0')['advice'].value_counts().to_dict()}")
    print(f"Held on {table['held'].sum()} of {len(table)}")
    print(f"Forecast minus gain, on average: {100 * (found['value'] - found['gain']).mean():+.1f}")


def u_shape() -> None:
    """A sweep keeps its labels, features and splits, so its runs pair."""
    results, rows = published("synthetic"), {}
    runs = results.runs[results.runs["model"] == "gcn"]
    for generator, graphs in results.datasets.groupby("generator", sort=False):
        scores = runs.pivot(index="split", columns="dataset", values="test")[graphs["dataset"]]
        # With five classes, homophily 0.2 is chance, where theory puts the lowest point.
        none, chance, full = (scores[f"{generator}:homophily={h}"] for h in (0.0, 0.2, 1.0))
        dip = paired_test(list(none - chance), graphs["test_ratio"].mean())
        rows[generator] = {
            **{h: f"{100 * s.mean():.1f}" for h, s in ((0, none), (0.2, chance), (1, full))},
            "0 minus 0.2": points(dip.gain, dip.low, dip.high),
            "lowest": scores.mean().idxmin(),
        }
    show("gcn along the sweep", pd.DataFrame(rows).T)


def few_labels() -> None:
    results, columns = published("low-label"), {}
    for against in "gcn", "alagcn-constant", "alagcn-similarity", "alagcn-entropy":
        table = verdicts(results, "alagcn", dict.fromkeys(results.datasets["dataset"], against))
        columns[against] = {
            r.dataset: f"{points(r.gain, r.low, r.high)} {r.verdict}" for r in table.itertuples()
        } | {"mean": f"{100 * table['gain'].mean():+.1f}"}
    show("alagcn's gain with few labels", pd.DataFrame(columns))


def tracking_within_graphs() -> None:
    report = Report(published("rewired"))
    cells = report.tracking.assign(
        text=[f"{r.spearman:.2f} [{r.low:.2f}, {r.high:.2f}]" for r in report.tracking.itertuples()]
    )
    show("ρ within a graph", cells.pivot(index="metric", columns="model", values="text"))
    board = report.board.assign(h=report.board["dataset"].str.partition("=")[2])
    gains = board.pivot_table("gain", "model", "h")
    show("Mean gain over mlp, by homophily", (100 * gains).round(1))


def quantities() -> None:
    report = Report(published("regression"))
    results = report.results
    values = describing_values(results)[["assortativity"]]
    for question, rows in report.graph_help.groupby("question"):
        found, _ = correlate(values, rows.set_index("dataset")["gain"], families(results))
        show(f"Assortativity against the gain of `{question}`", found.round(2))
    show("Forecasts of quantities", track_record(results).round(3))


if __name__ == "__main__":
    atlas = published("atlas")
    report = Report(atlas)
    graph_help(report)
    score_and_cost(report)
    stack_against_the_ensemble(atlas)
    kinds_of_model(atlas)
    gain_of_the_search()
    forecast_errors(atlas)
    advice(atlas)
    metrics_against_gains(atlas)
    metrics_against_gcn("atlas")
    metrics_against_gcn("synthetic")
    u_shape()
    few_labels()
    tracking_within_graphs()
    quantities()
