"""The SQLite file that holds every finished run, metric value and suite manifest."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, get_args

from bench.errors import BenchError, InputError
from bench.store.records import Json

FILE_NAME = "store.sqlite"
VERSION = 2
APPLICATION_ID = 0x42454E43  # "BENC"
BUSY_SECONDS = 60

# Each table maps a key to one JSON object, but `outputs` to a run's packed predictions.
Table = Literal[
    "runs",
    "metrics",
    "suites",
    "models",  # what users' models said of themselves
    "outputs",
    "guests",  # for each suite, the rows that earlier commands compared or merged
    "reruns",  # how often --rerun was asked for some code on a dataset
    "files",  # hashes of the single files that commands wrote, which they may therefore replace
]
TABLES: tuple[Table, ...] = get_args(Table)
_COLUMNS = "(key TEXT PRIMARY KEY, value TEXT NOT NULL)"


class Store:
    """Every write is its own transaction, so a crash loses nothing. Commands may share it."""

    def __init__(self, folder: Path, create: bool = True) -> None:
        """Without `create` nothing is written: a missing file reads as an empty store."""
        self.path = folder / FILE_NAME
        try:
            if create:
                folder.mkdir(parents=True, exist_ok=True)
            location = self.path if create or self.path.exists() else ":memory:"
            self._connection = sqlite3.connect(location, BUSY_SECONDS, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"Cannot open {self.path}: {getattr(error, 'strerror', error)}. "
                "Give --out a folder that you can write to."
            ) from None
        try:
            with self._explained():
                self._open(migrate=create)
        except BenchError:
            self.close()
            raise

    def get(self, table: Table, key: str) -> Json | None:
        with self._explained():
            query = f"SELECT value FROM {table} WHERE key = ?"
            row = self._connection.execute(query, (key,)).fetchone()
            return None if row is None else json.loads(row[0])

    def versions(self, table: Table, key: str) -> dict[str, Json]:
        """What is stored under `key`, and under each `stored_key` made from it. Newest first."""
        with self._explained():
            query = f"SELECT key, value FROM {table} WHERE key >= ? AND key < ? ORDER BY rowid DESC"
            rows = self._connection.execute(query, (key, f"{key},"))  # the letter after +
            return {found: json.loads(value) for found, value in rows}

    def outputs(self, key: str) -> bytes | None:
        with self._explained():
            query = "SELECT value FROM outputs WHERE key = ?"
            row = self._connection.execute(query, (key,)).fetchone()
            return row and row[0]

    def put(self, table: Table, key: str, value: Json) -> None:
        with self._explained():
            self._connection.execute(
                f"REPLACE INTO {table} VALUES (?, ?)", (key, json.dumps(value))
            )

    def put_run(self, key: str, run: Json, outputs: bytes | None) -> None:
        with self._explained(), self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            self.put("runs", key, run)
            connection.execute("REPLACE INTO outputs VALUES (?, ?)", (key, outputs or b""))

    def keys(self, table: Table) -> list[str]:
        """Oldest first."""
        with self._explained():
            rows = self._connection.execute(f"SELECT key FROM {table} ORDER BY rowid")
            return [key for (key,) in rows]

    def close(self) -> None:
        self._connection.close()

    def _open(self, migrate: bool) -> None:
        execute = self._connection.execute
        if self._is_blank():
            self._add_tables()
        if execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise sqlite3.DatabaseError("another program made it")
        (version,) = execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise InputError(
                f"{self.path} was written by a newer bench (store format {version}; this one reads "
                f"{VERSION}). It was left untouched. Upgrade bench, or give another --out."
            )
        (finding,) = execute("PRAGMA quick_check(1)").fetchone()
        if finding != "ok":
            raise sqlite3.DatabaseError(finding.splitlines()[-1])
        if version < VERSION and migrate:
            self._add_tables()
        elif version < VERSION:  # the later tables read as empty
            held = {name for (name,) in execute("SELECT name FROM sqlite_master")}
            for table in set(TABLES) - held:
                execute(f"CREATE TEMP TABLE {table} {_COLUMNS}")

    def _add_tables(self) -> None:
        """Makes a store of a blank file, and migrates format 1, whose rows stay as they are."""
        with self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            for table in TABLES:  # another command may have got there first
                connection.execute(f"CREATE TABLE IF NOT EXISTS {table} {_COLUMNS}")
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {VERSION}")

    def _is_blank(self) -> bool:
        return not self._connection.execute("SELECT 1 FROM sqlite_master").fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise BenchError(
                f"Cannot use {self.path}: {error}. The runs finished so far are safe in it. Check "
                "that its disk has space and can be written to, then run the same command again."
            ) from None
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            raise InputError(
                f"{self.path} is damaged or is not a run store ({error}). It was left untouched. "
                "Move it away or restore a copy, or give another --out."
            ) from None
