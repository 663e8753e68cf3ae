"""Prints the figures of docs/findings.md from the published results: python results/findings.py"""

import pandas as pd

from bench.analysis.correlation import correlations
from bench.analysis.forecasts import outcomes, track_record
from bench.analysis.results import Results
from bench.analysis.scores import leaderboard, verdicts
from bench.analysis.significance import paired_test
from bench.metrics import Value
from bench.metrics.advice import graph_verdict_of
from bench.outputs import results_of
from bench.store.published import published_manifest


def published(suite: str) -> Results:
    return results_of(published_manifest(suite))


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n## {title}\n\n{table.to_markdown()}")


def points(gain: float, low: float, high: float) -> str:
    return f"{100 * gain:+.1f} [{100 * low:+.1f}, {100 * high:+.1f}]"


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


def forecasts(suite: str) -> None:
    results = published(suite)
    show(f"Forecasts on {suite}", track_record(results).round(3))
    found = outcomes(results)
    found = found[found["metric"] == "graph_gain"]
    if found.empty:
        return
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
    print(f"\nHeld on {table['held'].sum()} of {len(table)}")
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


def pooled_search() -> None:
    strict = published("webkb-strict")
    pairs = strict.runs.merge(published("heterophily").runs, on=["dataset", "model", "split"])
    pairs["gain"] = pairs["test_y"] - pairs["test_x"]
    ratios, cells = strict.datasets.set_index("dataset")["test_ratio"], {}
    for (dataset, model), gains in pairs.groupby(["dataset", "model"])["gain"]:
        test = paired_test(list(gains), ratios[dataset])
        cells[dataset, model] = points(test.gain, test.low, test.high)
    show("Pooled minus per-split search", pd.Series(cells).unstack())
    print(f"\nMean: {100 * pairs['gain'].mean():+.1f}")


if __name__ == "__main__":
    metrics_against_gcn("correlation")
    forecasts("forecast")
    forecasts("correlation")
    metrics_against_gcn("synthetic")
    u_shape()
    few_labels()
    pooled_search()
