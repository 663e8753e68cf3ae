"""Which figures the results support, and the numbers in each."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from bench.analysis.comparison import Comparison
from bench.analysis.correlation import MIN_GRAPHS, Correlations, metric_values
from bench.analysis.forecasts import by_kind
from bench.analysis.ranks import Ranking, ranking_rows
from bench.analysis.results import Results
from bench.analysis.scores import BASELINE, finished
from bench.analysis.significance import LEVEL
from bench.report.figures.comparing import comparison_figures
from bench.report.figures.figure import Figure
from bench.report.tables.answer_tables import QUESTIONS
from bench.report.tables.forecast_tables import target_name
from bench.report.tables.graph_tables import TARGET_NAMES, focus

# With more points than this, names would overlap, and families are shown instead.
MOST_NAMED = 13


def figures(
    results: Results,
    board: pd.DataFrame,
    found: list[Correlations],
    comparison: Comparison | None = None,
) -> list[Figure]:
    """The figures that have something to show."""
    kinds = results.datasets[["dataset", "generator", "family", "varied"]]
    cells = board[board["n"] > 0].merge(kinds, on="dataset")
    cells[["mean", "std", "gain"]] *= 100
    values = metric_values(results)
    candidates = [
        *(comparison_figures(results, board, comparison) if comparison else ()),
        _gain(cells),
        *_forecasts(results),
        _sweep(cells, values),
        _depth(results, cells),
        *_diagnostics(results),
        *(
            figure
            for group in found
            for figure in _correlations(group, cells, values, results.own_metrics)
        ),
    ]
    return [figure for figure in candidates if len(figure.data)]


def graph_help_figures(found: pd.DataFrame) -> list[Figure]:
    """None for one dataset, where the table says as much."""
    data = (100 * found[["gain", "low", "high"]].astype(float)).assign(
        name=found["dataset"], panel=found["question"].map(QUESTIONS), verdict=found["verdict"]
    )
    caption = "What the graph adds on each dataset, with 95% intervals, coloured by the verdict."
    return [Figure("graph-help", "verdicts", data, caption)] * (found["dataset"].nunique() > 1)


def ranking_figures(rankings: dict[str, Ranking]) -> list[Figure]:
    """None without intervals, since the table then says as much."""
    data = ranking_rows(rankings)[["graphs", "model", "mean_rank", "rank_low", "rank_high"]]
    caption = "Mean rank, with its 95% interval where there are at least four families of graphs."
    return [Figure("ranking", "ranks", data, caption)] if data["rank_low"].notna().any() else []


def sweep_figures(results: Results, sweeps: pd.DataFrame) -> list[Figure]:
    """Returns one for each key that takes several values."""
    # An interval from few splits reaches past the scores that there can be.
    lowest = None if (results.datasets["score"] == "r2").any() else 0
    found = []
    for key, points in sweeps.groupby("key", sort=False):
        numbers = all(type(value) in (int, float) for value in points["value"])
        data = (100 * points[["mean", "low", "high"]].clip(lowest, 1)).assign(
            x=points["value"].astype(float) if numbers else points["value"].map(str),
            panel=points["dataset"],
            line=points["model"],
            axis=key,
            joined=numbers,
        )
        caption = f"Test score against {key}, with 95% intervals over test nodes and splits."
        name = "sweep-" + re.sub(r"[^A-Za-z0-9_]+", "-", key)[:60]
        found += [Figure(name, "curves", data, caption, {"y": "test score (%)"})] * (
            data["x"].nunique() > 1
        )
    return found


def _bands(points: pd.DataFrame) -> pd.DataFrame:
    mean, std = points["mean"], points["std"]
    return pd.DataFrame({"mean": mean, "low": mean - std, "high": mean + std})


def _gain(cells: pd.DataFrame) -> Figure:
    data = cells.loc[cells["model"] != BASELINE, ["dataset", "model", "gain"]].dropna()
    caption = f"Mean gain over {BASELINE} in points of each dataset's own score, paired by split."
    label = {"scale": f"{TARGET_NAMES['gain']} (points)"}
    return Figure("gain", "heat_map", data if len(data) > 1 else data[:0], caption, label)


def _groups(kind: str, points: pd.DataFrame) -> pd.Series:
    """What tells a scatter's points apart. Where it is empty, they are named."""
    if kind == "real" and points["dataset"].nunique() > MOST_NAMED:
        return points["family"].where(points["family"] != "", "other")
    return points["generator"]


def _forecasts(results: Results) -> Iterator[Figure]:
    titles = {
        metric: f"{metric}, for {target_name(models)}"
        for metric, models in results.forecast_models.items()
    }
    caption = (
        "The first split's gain against the forecast for that split, in points, "
        "one point a dataset."
    )
    for kind, rows in by_kind(results).items():
        rows = rows[rows["split"] == 0]
        if rows["graph"].nunique() >= MIN_GRAPHS:
            data = pd.DataFrame(
                {
                    "panel": rows["metric"].map(titles),
                    "x": 100 * rows["value"],
                    "y": 100 * rows["gain"],
                    "name": rows["dataset"],
                    "group": _groups(kind, rows),
                }
            )
            label = {"y": "gain on the test nodes (points)"}
            yield Figure(f"forecasts-{kind}", "scatter", data, caption, label)


def _correlations(
    found: Correlations, cells: pd.DataFrame, values: pd.DataFrame, own: Sequence[str]
) -> Iterator[Figure]:
    model, target = focus(found)
    table = found.table[found.table["model"] == model].sort_values("target", kind="stable")
    data = table[["metric", "spearman", "low", "high"]].assign(
        panel=[f"{model}: {TARGET_NAMES[name]}" for name in table["target"]],
        significant=table["p"] < LEVEL,
    )
    caption = (
        f"Spearman correlations over {found.kind} graphs, with 95% intervals. A filled "
        f"point has p < {LEVEL} after correcting for the number of metrics."
    )
    yield Figure(f"correlations-{found.kind}", "intervals", data, caption)

    points = cells[(cells["model"] == model) & cells["dataset"].isin(found.datasets)]
    if target == "score":
        points = points[points["score"] == found.score]
    panels = [
        pd.DataFrame(
            {
                "panel": f"{row.metric} (Spearman {row.spearman:.2f})",
                "x": points["dataset"].map(values[row.metric]),
                "y": points["gain" if target == "gain" else "mean"],
                "name": points["dataset"],
                "group": _groups(found.kind, points),
            }
        )
        for place, row in enumerate(table[table["target"] == target].itertuples())
        if place < 4 or row.metric in own
    ]
    caption = (
        f"{model}'s {TARGET_NAMES[target]} against the leading metrics"
        f"{' and those that are not built in' * bool(own)}, one point a graph."
    )
    label = {"y": f"{model}: {TARGET_NAMES[target]} ({'points' if target == 'gain' else '%'})"}
    yield Figure(f"predictors-{found.kind}", "scatter", pd.concat(panels).dropna(), caption, label)


def _sweep(cells: pd.DataFrame, values: pd.DataFrame) -> Figure:
    axes = {"h_edge": "edge homophily", "h_agg_mod": "aggregation homophily"}
    points = cells[(cells["generator"] != "") & (cells["score"] == "accuracy")]
    points = points[points["varied"].isna()]
    points = points[points.groupby("generator")["dataset"].transform("nunique") >= 4]
    values = values.reindex(columns=list(axes))
    data = pd.concat(
        _bands(points).assign(
            panel=points["generator"],
            line=points["model"],
            axis=f"{title} ({metric})",
            x=points["dataset"].map(values[metric]),
            # Graphs far apart in the sweep can be neighbours in h_agg_mod: a line would zigzag.
            joined=metric == "h_edge",
        )
        for metric, title in axes.items()
    )
    caption = (
        "Test accuracy on generated graphs against their measured edge homophily and aggregation "
        "homophily, for each generator. Bands are ± one sample deviation over splits."
    )
    return Figure("sweep", "curves", data.dropna(subset="x"), caption, {"y": "test accuracy (%)"})


def _depth(results: Results, cells: pd.DataFrame) -> Figure:
    """A line joins variants of one model whose names differ only in a number, such as gcn-2."""
    runs = finished(results).drop_duplicates(["dataset", "model"])
    runs = runs.merge(results.models[["model", "base", "swept"]], on="model")
    runs["x"] = pd.to_numeric([settings.get("layers") for settings in runs["settings"]], "coerce")
    runs = runs[(runs["model"] != runs["base"]) & (runs["swept"] == "") & runs["x"].notna()]
    runs = runs.assign(line=[re.sub(r"[-_]?\d+(?=\D*$)", "", name) for name in runs["model"]])
    runs = runs[runs.groupby(["dataset", "base", "line"])["x"].transform("nunique") >= 3]
    points = runs[["dataset", "model", "line", "x"]].merge(cells, on=["dataset", "model"])
    data = _bands(points).assign(
        line=points["line"], x=points["x"], panel=points["dataset"], axis="layers", joined=True
    )
    caption = "Test score against depth. Bands are ± one sample deviation over splits."
    return Figure("depth", "curves", data, caption, {"y": "test score (%)"})


def _diagnostics(results: Results) -> Iterator[Figure]:
    """The first built-in model whose diagnostics vary, and one other, the candidate if any.

    Each is shown in its first run on up to four graphs.
    """
    runs = finished(results).dropna(subset="diagnostics").merge(results.models, on="model")
    runs = runs.loc[
        [len(d) > 1 and len(set(next(iter(d.values())))) > 1 for d in runs["diagnostics"]]
    ]
    runs = runs.merge(results.datasets[["dataset", "graph"]], on="dataset")
    built_in = runs["kind"] == "built-in"
    others = (
        runs["model"][~built_in & (runs["model"] == results.candidate)],
        runs["model"][~built_in],
    )
    for name, models in ("gates", runs["model"][built_in]), ("diagnostics", pd.concat(others)):
        if models.empty:
            continue
        shown = runs[runs["model"] == models.iloc[0]].drop_duplicates("graph")
        shown = shown.iloc[sorted({round(step * (len(shown) - 1) / 3) for step in range(4)})]
        first, *rest = shown["diagnostics"].iloc[0]
        data = pd.concat(
            pd.DataFrame(
                {"x": pd.Series(values, dtype=float), "axis": axis, "panel": run.dataset}
            ).assign(y=pd.Series(run.diagnostics.get(first), dtype=float))
            for run in shown.itertuples()
            for axis, values in run.diagnostics.items()
            if axis in rest
        )
        caption = (
            f"The {first} of {models.iloc[0]} against {' and '.join(rest)}, as its diagnostics "
            "give them for a sample of validation nodes in one run."
        )
        yield Figure(name, "diagnostics", data, caption, {"y": first})
