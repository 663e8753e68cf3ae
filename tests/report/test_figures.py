import io
from itertools import combinations

import matplotlib
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from bench.analysis.correlation import correlations
from bench.analysis.scores import leaderboard
from bench.report.figures import plots
from bench.report.figures.selection import figures
from tests import simulated

SWEEP = [f"csbm:homophily={h / 4}" for h in range(5)]


def planned(results):
    board = leaderboard(results)
    return {f.name: f for f in figures(results, board, correlations(results, board))}


@pytest.mark.parametrize(
    ("datasets", "models", "expected"),
    [
        (["texas"], ["mlp", "gcn"], ""),
        (["texas", "cora"], ["gcn", "gcn-2", "gcn-3"], ""),
        (["cora:1%", "cora:3%"], ["mlp", "alagcn", "gcn-2", "gcn-3", "gcn-4"], "gain depth gates"),
        (simulated.GRAPHS[:4], ["gcn"], "correlations-real predictors-real"),
        (SWEEP, ["mlp", "gcn"], "gain sweep correlations-generated predictors-generated"),
    ],
)
def test_a_figure_is_drawn_only_where_the_results_support_it(datasets, models, expected):
    assert list(planned(simulated.suite(datasets, models, ["h_edge"]))) == expected.split()


def test_a_crowded_scatter_shows_families_in_place_of_names():
    few, many = simulated.correlation(), simulated.broad()
    assert set(planned(few)["predictors-real"].data["group"]) == {""}
    points = planned(many)["predictors-real"].data
    families = many.datasets.set_index("dataset")["family"]
    assert list(points["group"]) == list(families[points["name"]])


def test_a_legend_of_many_families_tells_them_apart_and_leaves_the_panel_its_height():
    def drawn(families):
        names = [f"family-number-{index}" for index in range(families)]
        points = pd.DataFrame({"group": names, "x": range(families), "y": 1.0, "panel": "h_adj"})
        figure = Figure(layout="constrained")
        plots.scatter(figure, points, "gain")
        FigureCanvasAgg(figure).draw()
        return figure.axes[0]

    few, many = drawn(2), drawn(40)
    assert many.bbox.height >= 0.6 * few.bbox.height
    assert len({(line.get_color(), line.get_marker()) for line in many.lines}) == 40


def test_depth_lines_leave_out_ablations_and_the_tuned_base_model():
    depths = [f"{base}-{layers}" for base in ("gcn", "alagcn") for layers in (2, 3, 9)]
    results = simulated.suite(["cora:1%"], ["gcn", "alagcn-constant", *depths], [])
    data = planned(results)["depth"].data
    assert [f"{row.line}-{row.x}" for row in data.itertuples()] == depths
    assert list(data["mean"]) == pytest.approx(list(100 * leaderboard(results)["mean"][2:]))


def test_every_kind_of_plot_draws_odd_names_as_text_into_small_files(tmp_path):
    odd = r"_$\nope{$中"  # fails if it is read as mathtext
    models = ["mlp", f"ala{odd}", *(f"{odd}-{layers}" for layers in (2, 3, 4))]
    results = simulated.suite([f"{odd}\n{at}" for at in range(4)], models, [odd], splits=2)
    shown = planned(results).values()
    assert len({figure.plot for figure in shown}) == 5
    for figure in shown:
        png, pdf = figure.files(tmp_path).values()
        assert Image.open(io.BytesIO(png)).convert("L").getextrema()[0] < 50  # it has ink
        assert pdf.startswith(b"%PDF") and max(len(png), len(pdf)) < 100_000


def test_files_repeat_byte_for_byte_whatever_the_users_matplotlib_settings(tmp_path, monkeypatch):
    figure = planned(simulated.suite(["texas", "cora"], ["mlp", "gcn"], []))["gain"]
    first = figure.files(tmp_path)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    with matplotlib.rc_context({"font.family": "serif", "text.usetex": True}):
        assert figure.files(tmp_path) == first
    # Real files carry the stamp that saves drawing them again.
    (tmp_path / "figures").mkdir()
    for name, content in first.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.setattr("bench.report.figures.drawing.render", None)
    assert figure.files(tmp_path) == first


def test_labels_of_points_in_one_spot_do_not_cover_each_other():
    names = ["cornell", "texas", "wisconsin", "actor", "low", "high"]
    spots = [0.5] * 4 + [0, 1]
    data = pd.DataFrame({"panel": "h", "x": spots, "y": spots, "name": names, "group": ""})
    figure = Figure(layout="constrained")
    FigureCanvasAgg(figure)
    plots.scatter(figure, data, "gain")
    boxes = [label.get_window_extent().padded(-0.5) for label in figure.axes[0].texts]
    assert len(boxes) == len(names)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
