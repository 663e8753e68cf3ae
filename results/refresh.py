"""Write the published folders again, computing only the runs and metric values that have moved.

    python results/refresh.py [--out DIR] [SUITE...]

Runs that the store in DIR holds are taken before the published ones.
"""

import argparse
from pathlib import Path

from bench.outputs import publish_manifest
from bench.runner.session import Options, run_suite
from bench.store.published import published_suites
from bench.suite.loading import load_suite

HERE = Path(__file__).parent


def refresh(name: str, out: Path) -> None:
    outcome = run_suite(load_suite(name), Options(out, borrow=True))
    if outcome.problems or outcome.manifest is None:
        raise SystemExit("\n".join(outcome.problems))
    if guests := [model.model for model in outcome.manifest.models if model.origin]:
        raise SystemExit(f"{out} has other rows under {name}: {guests}. Give another --out.")
    for cell in outcome.manifest.cells:
        for run in cell.runs:
            run.published = False  # in these results it is not borrowed
    publish_manifest(outcome.manifest, HERE / name, check=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=published_suites())
    parser.add_argument("--out", type=Path, default=Path("runs"))
    arguments = parser.parse_args()
    for suite in arguments.suites:
        refresh(suite, arguments.out)
