"""`bench fetch`."""

from bench import data
from bench.errors import DataUnavailable
from bench.runner.progress import say
from bench.suite.loading import load_suite


def fetch_all(suite: str | None, datasets: list[str]) -> int:
    """Returns the exit status."""
    missing, needed = False, False
    for listed in load_suite(suite, datasets).datasets:
        if listed.name.partition(":")[0] in data.REGISTRY and not listed.path:
            needed |= bool(data.REGISTRY[listed.name.partition(":")[0]].files)
            try:
                data.fetch(listed.name)
                print(f"{listed.name} is ready.")
            except DataUnavailable as error:
                missing = True
                say(f"Error: {error}")
    if not needed:
        print("None of these graphs needs a download. Name others with --suite or --dataset.")
    return int(missing)
