"""The figures about the model that `compare` was given."""

import pandas as pd

from bench.analysis.comparison import Comparison
from bench.analysis.results import Results
from bench.analysis.scores import finished
from bench.report.figures.figure import Figure

# A figure with a panel for each dataset shows this many at most.
MAX_PANELS = 12


def comparison_figures(results: Results, board: pd.DataFrame, found: Comparison) -> list[Figure]:
    datasets = list(found.table.dropna(subset="gain")["dataset"])
    note = f" The first {MAX_PANELS} datasets are shown." * (len(datasets) > MAX_PANELS)
    shown = datasets[:MAX_PANELS]
    return [
        _verdicts(found),
        *(_breakdown(found, by, shown, note) for by in ("homophily", "degree")),
        _curves(results, found, shown, note),
        _time(board[board["dataset"].isin(shown)], found, note),
    ]


def _verdicts(found: Comparison) -> Figure:
    table = found.table.dropna(subset="gain")
    data = (100 * table[["gain", "low", "high"]].astype(float)).assign(
        name=[f"{row.dataset}, against {row.against}" for row in table.itertuples()],
        significant=table["verdict"] != "inconclusive",
    )
    caption = (
        f"The gain of {found.model} over its opponent, with 95% intervals. A filled point has a "
        "verdict; a hollow one is inconclusive."
    )
    return Figure("verdicts", "gains", data, caption, {"x": f"gain of {found.model} (points)"})


def _breakdown(found: Comparison, by: str, datasets: list[str], note: str) -> Figure:
    rows = found.breakdown[
        (found.breakdown["by"] == by) & found.breakdown["dataset"].isin(datasets)
    ]
    data = (100 * rows[["gain", "low", "high"]].astype(float)).assign(
        panel=rows["dataset"], bin=rows["bin"], nodes=rows["nodes"]
    )
    axis = "local homophily" if by == "homophily" else by
    caption = (
        f"The gain of {found.model} in accuracy by {axis}, with 95% intervals. Below each bin are "
        f"its test nodes a split.{note}"
    )
    labels = {"x": axis, "y": "gain in accuracy (points)"}
    return Figure(f"gain-by-{by}", "bins", data, caption, labels)


def _curves(results: Results, found: Comparison, datasets: list[str], note: str) -> Figure:
    runs = finished(results).dropna(subset="curve")
    runs = runs[runs["dataset"].isin(datasets)]
    against = runs["dataset"].map(found.table.set_index("dataset")["against"])
    ours = runs["model"] == found.model
    runs = runs[(ours | (runs["model"] == against)) & runs["dataset"].isin(runs["dataset"][ours])]
    frames = [
        pd.DataFrame(run.curve, dtype=float).assign(
            epoch=lambda frame: frame.index + 1,
            panel=run.dataset,
            line=found.model if run.model == found.model else "its opponent",
        )
        for run in runs.sort_values(
            "model", key=lambda m: m != found.model, kind="stable"
        ).itertuples()
    ]
    caption = (
        "The validation score (solid, left axis) and the training loss (dotted, right axis) in "
        f"each epoch of the first split. A dot marks the best validation score.{note}"
    )
    return Figure("curves", "learning", pd.concat(frames) if frames else pd.DataFrame(), caption)


def _time(board: pd.DataFrame, found: Comparison, note: str) -> Figure:
    cells = board[board["seconds"] > 0]
    cells = cells[cells["dataset"].isin(cells["dataset"][cells["model"] == found.model])]
    against = cells["dataset"].map(found.table.set_index("dataset")["against"])
    data = pd.DataFrame(
        {
            "panel": cells["dataset"],
            "x": cells["seconds"],
            "y": 100 * cells["mean"],
            "name": cells["model"],
            "ours": cells["model"] == found.model,
            "against": cells["model"] == against,
        }
    )
    caption = (
        f"Mean test score against the mean training time of one run. {found.model} is the star. "
        "Its opponent, and the models that no faster one matches, are named. Published and merged "
        f"runs were timed on another machine.{note}"
    )
    return Figure("time", "costs", data, caption)
