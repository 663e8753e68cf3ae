"""Search a built-in suite one dataset at a time, and publish its settings and results after each.

    python results/search.py SUITE --trials N [--out DIR] [--dataset D]...

Without --dataset, it takes those that have no searched settings yet, in the suite's order.
"""

import argparse
from pathlib import Path

from refresh import HERE, computed, refresh

from bench.suite.chosen import chosen_settings
from bench.suite.loading import load_suite


def unsearched(name: str) -> list[str]:
    suite = load_suite(name)
    done = {dataset for tables in suite.tuned.values() for dataset in tables}
    return [one.name for one in suite.datasets if one.name not in done]


def search(name: str, dataset: str, trials: int, out: Path) -> None:
    manifest = computed(load_suite(name, [dataset], trials=trials), out)
    tuned = HERE.parent / "suites" / "tuned" / f"{name}.toml"
    tuned.write_text(chosen_settings(manifest, earlier=tuned) or "", "utf-8")
    refresh(name, out, manifest.trials)
    print(f"Published {name} with {dataset}.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("--trials", type=int, required=True)
    parser.add_argument("--dataset", action="append")
    parser.add_argument("--out", type=Path, default=Path("runs"))
    arguments = parser.parse_args()
    for dataset in arguments.dataset or unsearched(arguments.suite):
        search(arguments.suite, dataset, arguments.trials, arguments.out)
