"""Files as earlier releases wrote them must keep opening. Add samples here; never change one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import bench
from bench.errors import InputError
from bench.outputs import write_folder
from bench.runner.guests import leaderboard_of
from bench.runner.preflight import identity_of
from bench.runner.session import Options, run_suite
from bench.store.database import Store
from bench.store.manifest import read_manifest
from bench.suite.entries import listed_model
from bench.suite.loading import load_suite

HERE = Path(__file__).parent


def from_store(folder, create=True):
    with closing(sqlite3.connect(folder / "store.sqlite")) as connection:
        connection.executescript((HERE / "store-1.sql").read_text())
    with closing(Store(folder, create)) as store:
        return leaderboard_of(store, "sample")


@pytest.mark.parametrize("read", [from_store, lambda _: read_manifest(HERE / "results-1.json")])
def test_stored_results_open_whole(tmp_path, read):
    results = write_folder(read(tmp_path), tmp_path)
    written = pd.read_csv(tmp_path / "sample" / "runs.csv")
    pd.testing.assert_frame_equal(written, pd.read_csv(HERE / "runs.csv"))
    assert len(results.metrics) == 2 * 27
    assert results.forecasts[["metric", "split"]].to_numpy().tolist() == [["probe_gain", 0]] * 2


def test_a_suite_still_plans_its_runs(tmp_path):
    suite = load_suite(str(HERE / "suite-1.toml"))
    assert run_suite(suite, Options(tmp_path, dry_run=True)).tally.remaining == 8


def test_newer_results_are_refused(tmp_path):
    (tmp_path / "results.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="newer bench"):
        read_manifest(tmp_path / "results.json")


def test_a_store_of_format_1_is_read_as_it_is_and_migrates_when_written(tmp_path, drawn):
    from_store(tmp_path, create=False)
    before = (tmp_path / "store.sqlite").read_bytes()
    suite = load_suite(str(HERE / "suite-1.toml"))
    assert run_suite(suite, Options(tmp_path, dry_run=True)).tally == (8, 0, 0)
    assert (tmp_path / "store.sqlite").read_bytes() == before

    outcome = run_suite(suite, Options(tmp_path, jobs=1))
    assert outcome.tally == (8, 0, 0)
    results = write_folder(outcome.manifest, tmp_path)
    written = pd.read_csv(tmp_path / "sample" / "runs.csv")
    pd.testing.assert_frame_equal(written, pd.read_csv(HERE / "runs.csv"))
    assert list(results.runs["diagnostics"].dropna().iloc[0]) == ["gate", "similarity", "entropy"]
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)


def test_a_users_model_keeps_its_keys_and_its_published_row_merges(project, drawn):
    """Its key in site-1 is a hash of the sample's bytes."""
    (net,) = (m for m in read_manifest(HERE / "site-1" / "results.json").models if m.kind == "user")
    example = HERE / "model-1.py"
    assert identity_of(listed_model(f"{example}:Net", HERE)) == net.identity
    project.out.mkdir()
    from_store(project.out)
    board = bench.merge(HERE / "site-1")
    assert list(board["model"].unique()) == ["mlp", "gated", "Net"] and (board["n"] == 2).all()
