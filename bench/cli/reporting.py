"""`bench report` and `bench publish`."""

from contextlib import closing
from pathlib import Path

from bench.cli.tables import print_comparison, print_leaderboard
from bench.outputs import publish_manifest, write_folder
from bench.runner.progress import say
from bench.store.database import Store
from bench.store.manifest import stored_manifest
from bench.store.published import published_manifest
from bench.store.records import Json
from bench.suite.loading import suite_name

MAIN_PUBLISHED_SUITE = "heterophily"


def find_manifest(suite: str | None, out: Path, published: bool) -> Json:
    name = suite and suite_name(suite)
    if published:
        manifest = published_manifest(name or MAIN_PUBLISHED_SUITE)
        say(f"These are the results of {manifest['suite']} that ship with bench.")
        return manifest
    with closing(Store(out, create=False)) as store:
        return stored_manifest(store, name)


def show_report(manifest: Json, out: Path) -> None:
    results = write_folder(manifest, out)
    (print_comparison if results.candidate else print_leaderboard)(results)
    say(f"The full report is {out / results.suite / 'leaderboard.md'}")


def publish_to(manifest: Json, to: Path, check: bool) -> int:
    """Returns the exit status."""
    current = publish_manifest(manifest, to, check)
    if current:
        say(f"{to} is up to date.")
    else:
        say(f"{to} is stale. Run this again without --check." if check else f"Wrote {to}")
    return int(check and not current)
