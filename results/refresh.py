"""Write the published folders again, computing only the runs and metric values that have moved.

    python results/refresh.py [--out DIR] [SUITE...]

Runs that the store in DIR holds are taken before the published ones.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from bench.outputs import publish_manifest
from bench.runner.session import Options, run_suite
from bench.store.manifest import FILE_NAME, Manifest, TrialEntry, read_manifest
from bench.store.published import published_suites
from bench.suite.loading import Suite, load_suite

HERE = Path(__file__).parent


def computed(suite: Suite, out: Path) -> Manifest:
    outcome = run_suite(suite, Options(out, borrow=True))
    if outcome.problems or outcome.manifest is None:
        raise SystemExit("\n".join(outcome.problems))
    if guests := [model.model for model in outcome.manifest.models if model.origin]:
        raise SystemExit(f"{out} has other rows under {suite.name}: {guests}. Give another --out.")
    return outcome.manifest


def trials_behind(manifest: Manifest, *searches: Sequence[TrialEntry]) -> list[TrialEntry]:
    """For each cell, the trials of the first of these searches that chose its settings."""
    found: list[TrialEntry] = []
    for cell in manifest.cells:
        for trials in searches:
            own = [one for one in trials if (one.dataset, one.model) == (cell.dataset, cell.model)]
            if [one.settings for one in own if one.chosen] == [cell.settings]:
                found += own
                break
    return found


def refresh(name: str, out: Path, new_trials: Sequence[TrialEntry] = ()) -> None:
    manifest, file = computed(load_suite(name), out), HERE / name / FILE_NAME
    earlier = read_manifest(file).trials if file.exists() else []
    manifest.trials = trials_behind(manifest, new_trials, earlier)
    for cell in manifest.cells:
        for run in cell.runs:
            run.published = False  # in these results it is not borrowed
    publish_manifest(manifest, HERE / name, check=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=published_suites())
    parser.add_argument("--out", type=Path, default=Path("runs"))
    arguments = parser.parse_args()
    for suite in arguments.suites:
        refresh(suite, arguments.out)
