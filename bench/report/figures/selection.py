"""Which figures the results support, and the numbers in each."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from bench.analysis.correlation import Correlations, metric_values
from bench.analysis.results import Results
from bench.analysis.scores import BASELINE, finished
from bench.analysis.significance import LEVEL
from bench.report.escaping import one_line
from bench.report.tables.graph_tables import TARGET_NAMES, focus

NAMES = ["gain", "sweep", "depth", "gates"] + [
    f"{name}-{kind}" for name in ("correlations", "predictors") for kind in ("real", "generated")
]
FORMATS = ("png", "pdf")
_DRAWING_CODE = ("drawing.py", "plots.py")


@dataclass(frozen=True)
class Figure:
    """`plot` names the function of `plots` that draws `data`, given `labels` as keywords."""

    name: str
    plot: str
    data: pd.DataFrame
    caption: str
    labels: dict[str, str] = field(default_factory=dict)

    def files(self, folder: Path) -> dict[str, bytes]:
        """Each format's content: what `folder` has, if the same code drew the same numbers."""
        drawn_from = [self.plot, repr(self.labels), self.data.to_csv(float_format="%.6f")]
        drawn_from += [Path(__file__).with_name(name).read_text("utf-8") for name in _DRAWING_CODE]
        stamp = hashlib.sha256("".join(drawn_from).encode()).hexdigest()[:32]
        paths = [f"figures/{self.name}.{extension}" for extension in FORMATS]
        contents = [(folder / path).read_bytes() for path in paths if (folder / path).is_file()]
        if sum(stamp.encode() in content for content in contents) < len(paths):
            from bench.report.figures.drawing import render  # matplotlib is slow to import

            data = self.data.map(lambda cell: one_line(cell) if isinstance(cell, str) else cell)
            contents = render(self.plot, data, self.labels, stamp)
        return dict(zip(paths, contents, strict=True))


def figures(results: Results, board: pd.DataFrame, found: list[Correlations]) -> list[Figure]:
    """The figures that have something to show."""
    cells = board[board["n"] > 0].merge(results.datasets[["dataset", "generator"]], on="dataset")
    cells[["mean", "std", "gain"]] *= 100
    values = metric_values(results)
    candidates = [
        _gain(cells),
        _sweep(cells, values),
        _depth(results, cells),
        _gates(results),
        *(figure for group in found for figure in _correlations(group, cells, values)),
    ]
    return [figure for figure in candidates if len(figure.data)]


def _gain(cells: pd.DataFrame) -> Figure:
    data = cells.loc[cells["model"] != BASELINE, ["dataset", "model", "gain"]].dropna()
    caption = f"Mean gain over {BASELINE} in points of each dataset's own score, paired by split."
    label = {"scale": f"{TARGET_NAMES['gain']} (points)"}
    return Figure("gain", "heat_map", data if len(data) > 1 else data[:0], caption, label)


def _correlations(
    found: Correlations, cells: pd.DataFrame, values: pd.DataFrame
) -> Iterator[Figure]:
    model, target = focus(found)
    table = found.table[found.table["model"] == model].sort_values("target", kind="stable")
    data = table[["metric", "spearman", "low", "high"]].assign(
        panel=[f"{model}: {TARGET_NAMES[name]}" for name in table["target"]],
        significant=table["p"] < LEVEL,
    )
    caption = (
        f"Spearman correlations over {found.kind} graphs, with 95% bootstrap intervals. A filled "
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
                "group": points["generator"],
            }
        )
        for row in table[table["target"] == target].head(4).itertuples()
    ]
    caption = f"{model}'s {TARGET_NAMES[target]} against the leading metrics, one point a graph."
    label = {"y": f"{model}: {TARGET_NAMES[target]} ({'points' if target == 'gain' else '%'})"}
    yield Figure(f"predictors-{found.kind}", "scatter", pd.concat(panels).dropna(), caption, label)


def _sweep(cells: pd.DataFrame, values: pd.DataFrame) -> Figure:
    axes = {"h_edge": "edge homophily", "h_agg_mod": "aggregation homophily"}
    points = cells[(cells["generator"] != "") & (cells["score"] == "accuracy")]
    points = points[points.groupby("generator")["dataset"].transform("nunique") >= 4]
    values = values.reindex(columns=list(axes))
    data = pd.concat(
        points[["mean", "std"]].assign(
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
    runs = finished(results).drop_duplicates(["dataset", "model"]).merge(results.models, on="model")
    runs["x"] = pd.to_numeric([settings.get("layers") for settings in runs["settings"]], "coerce")
    runs = runs[(runs["model"] != runs["base"]) & runs["x"].notna()]
    runs = runs.assign(line=[re.sub(r"[-_]?\d+(?=\D*$)", "", name) for name in runs["model"]])
    runs = runs[runs.groupby(["dataset", "base", "line"])["x"].transform("nunique") >= 3]
    points = runs[["dataset", "model", "line", "x"]].merge(cells, on=["dataset", "model"])
    data = points[["line", "x", "mean", "std"]].assign(
        panel=points["dataset"], axis="layers", joined=True
    )
    caption = "Test score against depth. Bands are ± one sample deviation over splits."
    return Figure("depth", "curves", data, caption, {"y": "test score (%)"})


def _gates(results: Results) -> Figure:
    """The first model whose gates vary, in its first run on each of up to four graphs."""
    runs = finished(results).dropna(subset="gates")
    runs = runs.loc[[len(set(gates["gate"])) > 1 for gates in runs["gates"]]]
    if runs.empty:
        return Figure("gates", "gates", pd.DataFrame(), "")
    model = runs["model"].iloc[0]
    runs = runs[runs["model"] == model].merge(results.datasets[["dataset", "graph"]], on="dataset")
    runs = runs.drop_duplicates("graph")
    runs = runs.iloc[sorted({round(step * (len(runs) - 1) / 3) for step in range(4)})]
    data = pd.concat(pd.DataFrame(run.gates).assign(panel=run.dataset) for run in runs.itertuples())
    caption = (
        f"The last layer's gate of {model} against its two scores, on a sample of nodes in one "
        "run. At 0 a node keeps its own state; at 1 it adds its whole neighbourhood."
    )
    return Figure("gates", "gates", data[["panel", "similarity", "entropy", "gate"]], caption)
