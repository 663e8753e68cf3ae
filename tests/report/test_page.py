"""index.html, in headless Chromium."""

import os
import shutil

import numpy as np
import pytest

from bench.analysis.correlation import correlations
from bench.analysis.ranks import field, ranking
from bench.analysis.scores import leaderboard
from bench.report.computed import Report
from bench.report.page.building import page as page_text
from bench.report.tables.answer_tables import answer, graph_help_table
from bench.report.tables.rank_tables import ranking_table
from bench.reporting import results_of
from bench.store.shipped import shipped_leaderboard
from tests import simulated

NAMES = "chromium", "chromium-browser", "google-chrome"
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium, on PATH or named by CHROMIUM")
BROAD = simulated.broad()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def broad_text():
    return page_text(Report(BROAD))


@pytest.fixture
def opened(browser, tmp_path, broad_text):
    """Opens a page, which may then raise no error and fetch nothing."""
    context, faults = browser.new_context(offline=True), []

    def open_page(results=None, width=1280):
        file = tmp_path / "index.html"
        file.write_text(broad_text if results is None else page_text(Report(results)), "utf-8")
        page = context.new_page()
        page.set_default_timeout(10_000)
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on(
            "request", lambda r: r.url.partition("#")[0] == file.as_uri() or faults.append(r.url)
        )
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


def rows(page, table):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"#{table} tbody tr").evaluate_all(script)


def assert_ranks_as_python_does(page, datasets):
    expected = ranking(field(BROAD, leaderboard(BROAD)).on(datasets)).table.set_index("model")
    found = page.evaluate(
        """ranking(chosen(), data).map(row => [data.models[row.model],
            [row.rank, ...row.rankEnds ?? [NaN, NaN], row.win, ...row.winEnds ?? [NaN, NaN],
            row.behind]])"""
    )
    for model, numbers in found:
        assert numbers == pytest.approx(list(expected.loc[model]), abs=1e-8, nan_ok=True)
    shown = rows(page, "ranking")
    assert [expected["mean_rank"][row[0]] for row in shown] == list(expected["mean_rank"])
    assert float(shown[0][1].split()[0]) == pytest.approx(expected["mean_rank"].min(), abs=0.051)


def test_the_ranking_follows_the_filters_and_equals_pythons(opened):
    page, datasets = opened(), BROAD.datasets.set_index("dataset")
    assert_ranks_as_python_does(page, datasets.index)
    page.get_by_label("heterophilous").check()
    page.get_by_label("family-2", exact=True).uncheck()
    homophily = BROAD.metrics.query("metric == 'h_adj'").set_index("dataset")["value"]
    left = datasets.index[(homophily < 1 / 3) & (datasets["family"] != "family-2")]
    assert 4 < len(left) < 20 and f"Shown: {len(left)} of 30" in page.inner_text("#choice")
    assert_ranks_as_python_does(page, left)
    assert len(rows(page, "scores")[0]) == 2 + len(left)
    page.get_by_role("button", name="None").click()
    assert "No dataset" in page.inner_text("#choice") and not rows(page, "ranking")


def test_the_address_holds_the_view(opened):
    def view():
        boxes = page.locator("input:checked, option:checked").evaluate_all(
            "e => e.map(i => i.value)"
        )
        return (
            boxes,
            page.inner_text("#choice"),
            rows(page, "ranking"),
            page.inner_text("#correlation"),
        )

    page = opened()
    everything = view()
    page.get_by_label("heterophilous").check()
    page.get_by_label("family-2", exact=True).uncheck()
    page.locator("#model").select_option(index=2)
    page.get_by_role("button", name="behind the best").click()
    address, chosen = page.url, view()
    assert all(one != other for one, other in zip(chosen, everything, strict=True))
    page.reload()
    assert view() == chosen
    page.goto("about:blank")
    page.go_back()
    assert view() == chosen
    page = opened()
    assert view() == everything
    page.goto(address)
    page.locator("[value=heterophilous]:checked").wait_for()
    assert view() == chosen


def test_correlations_equal_pythons(opened):
    page, (found,) = opened(), correlations(BROAD, leaderboard(BROAD))
    script = """([key, name, target]) => correlation(metricPoints(chosen(),
        data.metrics.findIndex(([one]) => one === key), data.models.indexOf(name), target),
        data.least)"""
    for row in found.table.sample(40, random_state=0).itertuples():
        target = "mean" if row.target == "score" else "gain"
        said = page.evaluate(script, [row.metric, row.model, target])
        assert [said["rho"], *said["ends"]] == pytest.approx([row.spearman, row.low, row.high])


def test_the_published_page_has_the_markdowns_digits_and_names_every_point(opened):
    report = Report(results_of(shipped_leaderboard("broad")))
    page = opened(report.results)
    table = ranking_table(report.results, report.rankings["all"])
    assert [row[1:4] for row in rows(page, "ranking")] == [row[1:4] for row in table.rows]
    assert f"{page.inner_text('#sure')}" in table.caption
    asked = graph_help_table(report.results, report.graph_help)
    assert [row[:-1] for row in rows(page, "questions")] == asked.rows
    assert page.evaluate("[fixed(0.25, 1), fixed(0.75, 1), fixed(62.5, 0)]") == ["0.2", "0.8", "62"]
    for dataset in "cora", "amazon-photo":
        page.get_by_label("Show").select_option(dataset)
        names = set(page.locator("#chart text").all_text_contents())
        assert set(report.results.models["model"]) - names == {"majority"}


def test_the_arrow_keys_keep_the_focus_in_sight(opened):
    page = opened(width=390)
    page.locator("#scores tbody button").first.focus()
    for key in [*["ArrowRight"] * 6, *["ArrowDown"] * 24, *["ArrowLeft"] * 5, *["ArrowUp"] * 23]:
        page.keyboard.press(key)
        assert page.evaluate(
            """() => { const { left, right, top } = document.activeElement.getBoundingClientRect();
            return [left + 1, right - 1].every(
                (x) => document.elementFromPoint(x, top + 5) === document.activeElement); }"""
        )


def test_sorting_and_opening_a_cell_by_keyboard(opened):
    page = opened()
    heading = page.get_by_role("button", name="graph-0", exact=True)
    heading.focus()
    scores = leaderboard(BROAD).query("dataset == 'graph-0'").set_index("model")["mean"]
    for ascending in False, True:
        page.keyboard.press("Enter")
        order = list(scores.sort_values(ascending=ascending).index)
        assert [row[0] for row in rows(page, "scores")] == order
    page.get_by_role("button", name="graph-29", exact=True).focus()
    for key in "Tab", "ArrowDown", "ArrowRight", "Enter":
        page.keyboard.press(key)
    assert page.inner_text("#cell-title") == f"{order[1]} on graph-1"
    assert "lr = 0.01" in page.inner_text("#cell")
    runs = BROAD.runs[(BROAD.runs["dataset"] == "graph-1") & (BROAD.runs["model"] == order[1])]
    tests = [float(row[2]) for row in rows(page, "cell")]
    assert tests == pytest.approx(list(100 * runs["test"]), abs=0.051)
    page.keyboard.press("Escape")
    assert not page.locator("#cell").is_visible()
    assert page.evaluate("document.activeElement.closest('td').cellIndex") == 3


def test_who_beats_whom_and_the_chart(opened):
    gains = {"a": 0.1, "b": 0.1, "c": -0.1}
    scores = {name: {"top": [0.5 + gain], "other": [0.5]} for name, gain in gains.items()}
    families = {"a": {"family": "twins"}, "b": {"family": "twins"}}
    page = opened(simulated.build(scores, datasets=families))
    assert rows(page, "wins") == [["top", "", "50"], ["other", "50", ""]]
    page.get_by_label("c", exact=True).uncheck()
    assert rows(page, "wins") == [["top", "", "100"], ["other", "0", ""]]
    page.get_by_label("Show").select_option("a")
    titles = page.locator("#chart circle title").all_text_contents()
    assert sorted(titles) == ["other: 50.0, 1.5 s", "top: 60.0, 1.5 s"]


def test_on_a_phone_only_the_tables_scroll_sideways(opened):
    page = opened(width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#scores").evaluate("table => table.scrollWidth") > 1000
    assert page.locator("#chart circle").count() == 25


@pytest.mark.parametrize(
    "name", ["</script><b>x</b>", '"><img src=x>', "<!--$data&amp;", "__proto__"]
)
def test_users_names_stay_text(opened, name):
    scores = {name: {name: [0.5, None], "gcn": [0.4, 0.6]}, "b": {name: [0.5], "gcn": [0.4]}}
    results = simulated.build(
        scores,
        datasets={name: {"family": name}},
        runs=lambda *_: {"settings": {name: name}, "error": name},
        suite=name,
        description=name,
    )
    page = opened(results)
    page.get_by_role("button", name="(n=1)").click()
    assert page.inner_text("#cell-title") == f"{name} on {name}"
    assert page.title() == f"Leaderboard: {name}" and page.inner_text("#description") == name
    assert page.locator("b, img").count() == 0


@pytest.mark.parametrize(
    "scores",
    [{"a": {"gcn": [0.5]}}, {"a": {}}, {"a": {"x": [None], "y": [np.float64(0.5)]}, "b": {}}],
    ids=["one cell", "nothing run", "a failed model"],
)
def test_a_leaderboard_with_nothing_to_rank(opened, scores):
    page = opened(simulated.build(scores))
    assert rows(page, "scores") and not rows(page, "ranking")


def test_the_headline_follows_the_filters_which_stay_in_place(opened):
    report = Report(results_of(shipped_leaderboard("broad")))
    page = opened(report.results)
    assert page.inner_text("#answer") == answer(report.graph_help)
    box = page.locator("#fields input").first
    place, field_name = box.bounding_box(), box.get_attribute("value")
    box.check()
    names = [
        name for name, about in report.results.dataset_titles.items() if about[0] == field_name
    ]
    assert box.bounding_box() == place and {row[0] for row in rows(page, "graphs")} == {*names}
    assert page.inner_text("#answer") == answer(report.graph_help.query("dataset in @names"))
    assert page.inner_text("#leads").startswith(rows(page, "ranking")[0][0])
    page.get_by_role("button", name="Clear all filters").click()
    assert "Shown: 30 of 30" in page.inner_text("#choice")
    menu = page.locator("#metric option").all_text_contents()
    strengths = [abs(float(text.partition("= ")[2][:-1])) for text in menu if "=" in text]
    assert len(strengths) > 20 and strengths == sorted(strengths, reverse=True)


def test_back_closes_a_cell_and_sorting_shows_the_top(opened):
    page = opened()
    page.locator("#scores tbody button").last.click()
    page.go_back()
    page.locator("#cell").wait_for(state="hidden")
    page.locator("#scores").evaluate("table => { table.scrollTop = 99; }")
    page.get_by_role("button", name="graph-29", exact=True).click()
    assert page.locator("#scores").evaluate("table => table.scrollTop") == 0


def test_long_names_are_whole_on_a_phone(opened):
    page = opened(results_of(shipped_leaderboard("rewired")), width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    is_cut = "cells => cells.some(cell => cell.scrollWidth > cell.clientWidth)"
    assert not page.locator("tbody th").evaluate_all(is_cut)


def test_a_quantitys_page_speaks_of_no_classifier(opened):
    page = opened(results_of(shipped_leaderboard("regression")))
    text = page.inner_text("main")
    assert "share of its variance" in text and "five bins" in text and "-0.0 " not in text
    assert "one class" not in text and "accuracy" not in text
    assert "for a quantity" in page.text_content("#models")


@pytest.mark.parametrize("width", [390, 1280])
def test_no_name_in_a_chart_covers_another_or_a_point(opened, width):
    page = opened(results_of(shipped_leaderboard("atlas")), width)
    for chart in "#metric-chart", "#chart":
        names, points = (
            page.locator(f"{chart} {kind}").evaluate_all(
                "all => all.map(one => one.getBBox()).map(b => [b.x, b.y, b.width, b.height])"
            )
            for kind in (".leader + text", "circle")
        )
        assert len(names) >= 0.9 * len(points) > 20
        for at, (x, y, across, down) in enumerate(names):
            for left, top, wide, high in [*names[:at], *points]:
                shared_across = min(x + across, left + wide) - max(x, left)
                # A line of text has blank space above and below its letters.
                shared_down = min(y + down, top + high) - max(y, top) - 3
                assert min(shared_across, shared_down) <= 0
