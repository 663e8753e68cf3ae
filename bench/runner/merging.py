"""`bench merge`: other people's published rows, on a suite's leaderboard here."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from bench.errors import InputError
from bench.runner import guests
from bench.runner.progress import say
from bench.runner.reloading import reloaded
from bench.store.database import Store
from bench.store.manifest import FILE_NAME, Manifest, ModelEntry, read_manifest, stored_manifest
from bench.store.published import published_manifest, published_suites
from bench.suite.loading import checked_name


def merge(paths: Sequence[Path], suite: str | None, out: Path) -> Manifest:
    """Returns the leaderboard. If any run is refused, nothing is merged."""
    if not paths:
        raise InputError(f"Name a published folder, or its {FILE_NAME}, to merge.")
    sources = [(path, read_manifest(path / FILE_NAME if path.is_dir() else path)) for path in paths]
    suite = checked_name(suite or sources[0][1].suite)
    with closing(Store(out, create=False)) as store:
        host = _host(store, suite, sources[0][1], _origin(paths[0]))
        kept = [guest.models[0] for guest in guests.guests_of(store, suite).values()]
    taken = {model.model: model for model in (*kept, *host.models)}
    rows = []
    for path, source in sources:
        _check_fit(host, source, path)
        for model in source.models:
            if name := _free_name(model, _origin(path), taken, host):
                taken[name] = model.model_copy(update={"origin": _origin(path)})
                rows.append((_renamed(source, model.model, name), name, _origin(path)))
    with closing(Store(out)) as store:
        guests.keep_last_candidate(store, suite)
        store.put("suites", suite, host.as_json())
        for model in host.models:
            if model.origin and model.kind != "built-in":  # it must outlast a later `bench run`
                guests.keep(store, suite, host, model.model, model.origin)
        for source, name, origin in rows:
            guests.keep(store, suite, source, name, origin)
        names = ", ".join(name for _, name, _ in rows)
        say(f"Merged {names} into {suite}." if rows else f"{suite} has all these models already.")
        return guests.leaderboard_of(store, suite)


def _origin(path: Path) -> str:
    path = path.resolve()
    return f"merged from {path.parent.name if path.name == FILE_NAME else path.name}"


def _host(store: Store, suite: str, first: Manifest, origin: str) -> Manifest:
    """The results here, or else the shipped ones, or else the first of those to merge."""
    if suite in store.keys("suites"):
        host = stored_manifest(store, suite)
    elif suite in published_suites():
        host = published_manifest(suite)
        for run in (run for cell in host.cells for run in cell.runs):
            run.published = True
    else:
        host = first.model_copy(deep=True, update={"suite": suite})
        for entry in host.datasets:
            entry.source = None  # a stranger's file names nothing to read here
        for model in host.models:
            model.origin = origin
    host.candidate = host.against = None
    for entry in host.datasets:
        if not (entry.split_keys or entry.error):  # format 1
            way_out = f"Run `bench run` for {suite} first, which trains nothing that is stored."
            splits = reloaded(entry, way_out).splits[: entry.splits]
            entry.split_keys = [split.fingerprint for split in splits]
    return host


def _check_fit(host: Manifest, source: Manifest, path: Path) -> None:
    """Also leaves `source` with only the host's datasets."""
    datasets = {entry.dataset: entry for entry in host.datasets if not entry.error}
    others = dict.fromkeys(cell.dataset for cell in source.cells if cell.dataset not in datasets)
    source.cells = [cell for cell in source.cells if cell.dataset in datasets and cell.runs]
    if not source.cells:
        raise InputError(
            f"{path} has no runs on the datasets of {host.suite} ({', '.join(datasets)}). Choose "
            "another --suite."
        )
    seen = set()
    for cell in source.cells:
        for run in cell.runs:
            place = cell.dataset, cell.model, run.split
            unscored = not run.result or (run.result.status == "ok" and run.result.test is None)
            if place in seen or unscored or run.split < 0:
                raise InputError(
                    f"{path} has a repeated or empty run of {cell.model} on {cell.dataset}. Ask "
                    "for the file as `bench publish` wrote it."
                )
            seen.add(place)
        if reason := guests.misfit(host, datasets[cell.dataset], source, cell):
            raise InputError(
                f"Nothing was merged: in {path}, {cell.model} on {cell.dataset} was run with "
                f"{reason}. Ask for runs of the suite {host.suite} as it is here."
            )
    ran = {cell.model for cell in source.cells}
    source.models = [model for model in source.models if model.model in ran]
    if others:
        say(f"{path}: left out {', '.join(others)}, which {host.suite} does not have.")


def _free_name(model: ModelEntry, origin: str, taken: dict[str, ModelEntry], host: Manifest) -> str:
    """Empty for a model that the suite itself has. Another model of its name is never replaced."""
    listed = {entry.model for entry in host.models}
    place = origin.removeprefix("merged ")
    names = (
        f"{model.model} ({place}{f', {n}' if n > 1 else ''})" for n in range(1, len(taken) + 2)
    )
    for name in (model.model, *names):
        other = taken.get(name)
        if other is None or (other.origin == origin and name not in listed):
            return name
        if other.identity == model.identity and (name in listed or other.origin == guests.COMPARED):
            break
    return ""


def _renamed(source: Manifest, old: str, new: str) -> Manifest:
    def rows(entries: list) -> list:
        return [e.model_copy(update={"model": new}) for e in entries if e.model == old]

    parts = {part: rows(getattr(source, part)) for part in ("models", "cells", "trials")}
    return source.model_copy(update=parts)
