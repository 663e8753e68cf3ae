"""`bench report`, `bench publish` and `bench merge`."""

from collections.abc import Sequence
from pathlib import Path

from bench.analysis.results import Results
from bench.cli.tables import print_comparison, print_leaderboard, print_own_metrics
from bench.outputs import publish_manifest, write_folder, write_shipped
from bench.plugins.own_metrics import own_metrics
from bench.runner.finding import find_manifest
from bench.runner.merging import merge
from bench.runner.progress import say
from bench.store.manifest import Manifest
from bench.suite.loading import checked_name, suite_name


def report(
    suite: str | None,
    name: str | None,
    out: Path,
    published: bool,
    metrics: Sequence[str],
    dropped: Sequence[str],
) -> None:
    name = name if name is None else checked_name(name)
    manifest = _found(suite, name, out, published, metrics, dropped)
    if published:
        _show(*write_shipped(manifest, out, name))
    else:
        show_report(manifest, out)


def publish(
    suite: str | None,
    name: str | None,
    out: Path,
    published: bool,
    metrics: Sequence[str],
    to: Path,
    check: bool,
) -> int:
    """Returns the exit status."""
    current = publish_manifest(_found(suite, name, out, published, metrics, ()), to, check)
    if current:
        say(f"{to} is up to date.")
    else:
        say(f"{to} is stale. Run this again without --check." if check else f"Wrote {to}")
    return int(check and not current)


def merge_and_show(paths: Sequence[Path], suite: str | None, out: Path) -> None:
    show_report(merge(paths, suite and suite_name(suite), out), out)


def show_report(manifest: Manifest, out: Path) -> None:
    _show(write_folder(manifest, out), out / manifest.suite)


def _found(
    suite: str | None,
    name: str | None,
    out: Path,
    published: bool,
    metrics: Sequence[str],
    dropped: Sequence[str],
) -> Manifest:
    wanted = suite if published else name or suite
    manifest = find_manifest(wanted, out, published, own_metrics(metrics), dropped)
    if published:
        say(f"These are the results of {manifest.suite} that ship with bench.")
    return manifest


def _show(results: Results, folder: Path) -> None:
    (print_comparison if results.candidate else print_leaderboard)(results.labelled())
    print_own_metrics(results.labelled())
    say(f"The full report is {folder / 'leaderboard.md'}")
