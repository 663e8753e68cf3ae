"""The settings that a search chose, in suite form."""

from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import tomli_w

from bench.errors import InputError
from bench.store.manifest import Manifest
from bench.store.records import Json
from bench.suite.settings import SEARCHED, SEARCHED_WITH, UNSET, search_text
from bench.suite.suite_file import FORMAT, read_suite_file

FILE_NAME = "settings.toml"
HEADING = (
    "# Chosen on validation scores. To train with them, name this file in a suite's `tuned`\n"
    "# list, or copy its tables into the suite.\n"
)


def chosen_settings(manifest: Manifest, earlier: Path | None = None) -> str | None:
    """None if nothing was searched. Other cells' tables in the `earlier` file are kept."""
    found: dict[tuple[str, str], dict[int, Json]] = {}
    for cell in manifest.cells:
        if cell.trials:
            table = {k: v for k, v in cell.settings.items() if v is not None}
            if unset := [key for key in cell.settings if key not in table]:
                table[UNSET] = unset
            table[SEARCHED] = cell.trials
            if cell.search:
                table[SEARCHED_WITH] = search_text(cell.search)
            found.setdefault((cell.model, cell.dataset), {}).update(
                {run.split: table for run in cell.runs}
            )
    settings: dict[str, dict[str, Any]] = {}
    for (model, dataset), by_split in found.items():
        # A list is read by position, so it stops at the first split that is not finished.
        tables = [by_split[index] for index in takewhile(by_split.__contains__, count())]
        if tables:
            same = all(table == tables[0] for table in tables)
            settings.setdefault(model, {})[dataset] = tables[0] if same else tables
    if not settings:
        return None
    if earlier is not None:
        with suppress(InputError):  # missing or spoilt: it is written anew
            kept = read_suite_file(earlier).settings
            settings = {m: kept.get(m, {}) | settings.get(m, {}) for m in kept | settings}
    return HEADING + tomli_w.dumps({"format": FORMAT, "settings": settings})
