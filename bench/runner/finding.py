"""Finding the results that a command names, with no training."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from bench.errors import InputError
from bench.plugins.user_code import UserCode
from bench.runner import guests
from bench.runner.reloading import with_own_metrics
from bench.store.database import Store
from bench.store.manifest import Manifest
from bench.store.published import published_manifest
from bench.suite.loading import suite_name

MAIN_PUBLISHED_SUITE = "heterophily"


def find_manifest(
    suite: str | None,
    out: Path,
    published: bool,
    metrics: Sequence[UserCode] = (),
    dropped: Sequence[str] = (),
) -> Manifest:
    name = suite and suite_name(suite)
    if published and dropped:
        raise InputError("The shipped results cannot be changed. Give --drop without --published.")
    if published:
        manifest = published_manifest(name or MAIN_PUBLISHED_SUITE)
    else:
        with closing(Store(out, create=False)) as store:
            manifest = guests.leaderboard_of(store, name)
    if dropped:
        with closing(Store(out)) as store:
            guests.drop(store, manifest.suite, list(dropped))
            manifest = guests.leaderboard_of(store, manifest.suite)
    return with_own_metrics(manifest, metrics, out) if metrics else manifest
