"""The settings that a search chose, in suite form."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from bench.errors import InputError
from bench.store.records import Json
from bench.suite.settings import SEARCHED, UNSET
from bench.suite.suite_file import FORMAT, read_suite_file

FILE_NAME = "settings.toml"


def chosen_settings(manifest: Json, earlier: Path | None = None) -> str | None:
    """None if nothing was searched. Other cells' tables in the `earlier` file are kept."""
    found: dict[tuple[str, str], dict[int, Json]] = {}
    for cell in manifest["cells"]:
        if cell["trials"]:
            table = {k: v for k, v in cell["settings"].items() if v is not None}
            if unset := [key for key in cell["settings"] if key not in table]:
                table[UNSET] = unset
            by_split = found.setdefault((cell["model"], cell["dataset"]), {})
            by_split |= {run["split"]: table | {SEARCHED: cell["trials"]} for run in cell["runs"]}
    if not any(found.values()):
        return None
    settings: dict[str, dict[str, Any]] = {}
    if earlier is not None:
        with suppress(InputError):  # missing or spoilt: it is written anew
            settings = read_suite_file(earlier).settings
    for (model, dataset), by_split in found.items():
        if tables := [by_split[index] for index in sorted(by_split)]:
            same = all(table == tables[0] for table in tables)
            settings.setdefault(model, {})[dataset] = tables[0] if same else tables
    return (
        "# Chosen on validation scores. To train with them, name this file in a suite's `tuned`\n"
        "# list, or copy its tables into the suite.\n"
    ) + tomli_w.dumps({"format": FORMAT, "settings": settings})
