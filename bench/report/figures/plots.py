"""The kinds of plot. Each sizes a figure and draws one tidy data frame on it."""

import math
from collections.abc import Iterable
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from bench.report.tables.table import number

WIDTH = 7.2  # inches: two columns of a paper
LETTER = 0.065  # inches that a letter takes
LEGEND_ROW = 0.17  # inches
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
# Their number shares no factor with that of the colours, so every pairing occurs.
MARKERS = "os^DvP"


def heat_map(figure: Figure, data: pd.DataFrame, scale: str) -> None:
    """`gain` for each `dataset` and `model`, the longer list running down."""
    grid = data.pivot(index="model", columns="dataset", values="gain")
    grid = grid.loc[data["model"].unique(), data["dataset"].unique()]
    if grid.shape[1] >= grid.shape[0]:
        grid = grid.T
    rows, columns = grid.shape
    figure.set_size_inches(
        1.6 + 0.55 * columns + _length(grid.index),
        max(0.6 + 0.22 * rows, 1.8) + 0.6 * _length(grid.columns),
    )
    axes = figure.subplots()
    # A few far-off cells, such as the majority class's, would bleach all the others.
    limit = max(data["gain"].abs().quantile(0.85), 1)
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    mesh = axes.pcolormesh(*edges, grid.to_numpy(), cmap="RdBu", vmin=-limit, vmax=limit)
    for (row, column), gain in np.ndenumerate(grid.to_numpy()):
        colour = "white" if abs(gain) > 0.6 * limit else "black"
        text = number(gain, "+.1f")
        axes.text(column, row, text, ha="center", va="center", color=colour, in_layout=False)
    axes.set_xticks(range(columns), grid.columns, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(rows), grid.index)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(mesh, label=scale, aspect=max(2 * rows, 12), extend="both")


def intervals(figure: Figure, data: pd.DataFrame) -> None:
    """Each `metric`'s `spearman` from `low` to `high`, in the order of the first `panel`."""
    position = {metric: row for row, metric in enumerate(data["metric"].unique())}
    figure.set_size_inches(WIDTH, 0.9 + 0.17 * len(position))
    panels = figure.subplots(1, data["panel"].nunique(), sharey=True, squeeze=False)[0]
    for axes, (title, rows) in zip(panels, data.groupby("panel", sort=False), strict=True):
        y = rows["metric"].map(position)
        axes.axvline(0, color="0.6", linewidth=0.8)
        axes.hlines(y, rows["low"], rows["high"], color=COLOURS[0], linewidth=1.2)
        fill = [COLOURS[0] if significant else "white" for significant in rows["significant"]]
        axes.scatter(rows["spearman"], y, s=22, c=fill, edgecolors=COLOURS[0], zorder=3)
        axes.set(title=title, xlabel="Spearman correlation", xlim=(-1.05, 1.05))
        axes.set_xticks([-1, -0.5, 0, 0.5, 1])
        axes.grid(axis="y", color="0.93")
        axes.set_axisbelow(True)
    panels[0].set_yticks(range(len(position)), list(position))
    panels[0].set_ylim(len(position) - 0.4, -0.6)


def scatter(figure: Figure, data: pd.DataFrame, y: str) -> None:
    """`y` against `x` in each `panel`. Points are told apart by `group`, or else by `name`."""
    groups = list(data["group"].unique())
    panels = list(data.groupby("panel", sort=False))
    grid = panel_grid(figure, len(panels), columns=2, height=2.9)
    for axes, (title, rows) in zip(grid, panels, strict=True):
        if rows["y"].min() < 0 < rows["y"].max():
            axes.axhline(0, color="0.8", linewidth=0.8)
        for group, points in rows.groupby("group"):
            axes.plot(points["x"], points["y"], linestyle="", **_look(groups.index(group)))
        axes.set_xlabel(title)
        axes.margins(0.12)
    figure.supylabel(y)
    if any(groups):
        legend(figure, groups, linestyle="")
        return
    figure.draw_without_rendering()  # labels are placed by where the points end up
    figure.set_layout_engine("none")
    for axes, (_, rows) in zip(grid, panels, strict=True):
        label_points(axes, rows)


def curves(figure: Figure, data: pd.DataFrame, y: str) -> None:
    """Each `line`'s `mean`, from `low` to `high`, against `x`, for each `axis` and `panel`."""
    lines = list(data["line"].unique())
    panels = list(data.groupby(["axis", "panel"], sort=False))
    columns = data["panel"].nunique() if data["axis"].nunique() > 1 else 3
    grid = panel_grid(figure, len(panels), columns if columns > 1 else 2, height=2.2)
    for axes, ((axis, title), rows) in zip(grid, panels, strict=True):
        numbers = rows["x"].dtype.kind in "if"
        rows = rows.sort_values("x", kind="stable") if numbers else rows
        for line, points in rows.groupby("line", sort=False):
            look, joined = _look(lines.index(line)), points["joined"].all()
            x, mean, *ends = (points[key].to_numpy() for key in ("x", "mean", "low", "high"))
            axes.plot(x, mean, linestyle="-" if joined else "", **look)
            if joined:
                axes.fill_between(x, *ends, color=look["color"], alpha=0.13, lw=0)
            elif not numbers:
                axes.vlines(x, *ends, color=look["color"], linewidth=1.1)
        axes.set(title=title, xlabel=axis)
        if numbers and _is_geometric(np.unique(rows["x"])):
            axes.set_xscale("log")
            axes.set_xticks(ticks := np.unique(rows["x"]), [f"{tick:g}" for tick in ticks])
            axes.minorticks_off()
        elif numbers:
            whole = bool((rows["x"] % 1 == 0).all())
            axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole))
    figure.supylabel(y)
    legend(figure, lines, linestyle="-")


def diagnostics(figure: Figure, data: pd.DataFrame, y: str) -> None:
    """Each node's `y` against its `x`, with a row for each `axis` and a column for each `panel`."""
    names, panels = list(data["axis"].unique()), list(data.groupby("panel", sort=False))
    figure.set_size_inches(1.6 + 1.4 * len(panels), 0.4 + 1.7 * len(names))
    grid = figure.subplots(len(names), len(panels), sharey=True, squeeze=False)
    for column, (title, rows) in zip(grid.T, panels, strict=True):
        column[0].set_title(title.replace(",", ",\n").replace(":", ":\n"))
        for axes, name, colour in zip(column, names, COLOURS, strict=False):
            nodes = rows[rows["axis"] == name]
            axes.plot(nodes["x"], nodes["y"], ".", color=colour, alpha=0.3, markersize=4, mew=0)
            axes.set_xlabel(name)
    figure.supylabel(y)


def _is_geometric(values: np.ndarray) -> bool:
    return 2 < len(values) < 9 and values[0] > 0 and bool((values[1:] > 1.9 * values[:-1]).all())


def _length(names: Iterable[str]) -> float:
    return LETTER * max(map(len, names))


def _look(index: int) -> dict[str, Any]:
    colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 3.5, "linewidth": 1.1}


def panel_grid(figure: Figure, panels: int, columns: int, height: float) -> list[Axes]:
    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    figure.set_size_inches(max(WIDTH, 2.4 * columns) if columns > 1 else 4.5, height * rows + 0.3)
    return [figure.add_subplot(rows, columns, index + 1) for index in range(panels)]


def legend(
    figure: Figure, names: list[str], linestyle: Literal["", "-"], marked: bool = True
) -> None:
    looks: list[Any] = [
        _look(index) | ({} if marked else {"marker": ""}) for index in range(len(names))
    ]
    handles = [Line2D([], [], linestyle=linestyle, **look) for look in looks]
    columns = max(1, int(figure.get_figwidth() / (_length(names) + 0.6)))
    further_rows = math.ceil(len(names) / columns) - 1
    figure.set_figheight(figure.get_figheight() + LEGEND_ROW * further_rows)
    # The space keeps matplotlib from hiding a name that starts with an underscore.
    labels = [f" {name}" for name in names]
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, handletextpad=0.3)


def label_points(axes: Axes, points: pd.DataFrame) -> None:
    """Put each name at the nearest place that is inside the axes and covers nothing."""
    unit = axes.figure.dpi / 72
    centres = axes.transData.transform(points[["x", "y"]].to_numpy(dtype=float))
    taken = [Bbox([centre - 2 * unit, centre + 2 * unit]) for centre in centres]
    for point, centre in zip(points.itertuples(), centres, strict=True):
        label = axes.text(0, 0, point.name, fontsize=7, va="bottom", in_layout=False)
        width, height = label.get_window_extent().size
        places = [
            Bbox.from_bounds(centre[0] + left, centre[1] + (rise - 0.5) * height, width, height)
            for rise, left in product(
                (0, 0.9, -0.9, 1.9, -1.9, 2.9, -2.9), (4 * unit, -4 * unit - width, -width / 2)
            )
        ]
        place = min(
            places,
            key=lambda box: (
                box.count_overlaps(taken) + 2 * (axes.bbox.count_contains(box.corners()) < 4)
            ),
        )
        taken.append(place)
        to_data = axes.transData.inverted().transform
        label.set_position(tuple(to_data(place.p0)))
        # A hairline leaves no doubt about which point a moved name belongs to.
        end = to_data(np.clip(centre, place.p0, place.p1))
        axes.add_artist(Line2D([point.x, end[0]], [point.y, end[1]], color="0.6", lw=0.5, zorder=1))
