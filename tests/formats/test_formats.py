"""Files as earlier releases wrote them must keep opening. Add samples here; never change one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from bench.errors import InputError
from bench.outputs import write_folder
from bench.runner.guests import leaderboard_of
from bench.runner.session import Options, run_suite
from bench.store.database import Store
from bench.store.manifest import read_manifest
from bench.suite.loading import load_suite

HERE = Path(__file__).parent


def from_store(folder):
    with closing(sqlite3.connect(folder / "store.sqlite")) as connection:
        connection.executescript((HERE / "store-1.sql").read_text())
    with closing(Store(folder)) as store:
        return leaderboard_of(store, "sample")


@pytest.mark.parametrize("read", [from_store, lambda _: read_manifest(HERE / "results-1.json")])
def test_stored_results_open_whole(tmp_path, read):
    results = write_folder(read(tmp_path), tmp_path)
    written = pd.read_csv(tmp_path / "sample" / "runs.csv")
    pd.testing.assert_frame_equal(written, pd.read_csv(HERE / "runs.csv"))
    assert len(results.metrics) == 2 * 27


def test_a_suite_still_plans_its_runs(tmp_path):
    suite = load_suite(str(HERE / "suite-1.toml"))
    assert run_suite(suite, Options(tmp_path, dry_run=True)).tally.remaining == 8


def test_newer_results_are_refused(tmp_path):
    (tmp_path / "results.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="newer bench"):
        read_manifest(tmp_path / "results.json")
