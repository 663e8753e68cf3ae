"""The rows that a suite's leaderboard keeps from earlier commands: compared and merged models.

Each is stored as a manifest of one model, and shown wherever its runs had the same data, splits
and training as the rest. Its keys prove that, since they are hashes of all three.
"""

from bench.errors import InputError, unknown
from bench.runner.keys import regime_of, run_key
from bench.store.database import Store
from bench.store.manifest import CellEntry, DatasetEntry, Manifest, filled, stored_manifest
from bench.store.records import planned_key

COMPARED = "compared"


def leaderboard_of(store: Store, suite: str | None) -> Manifest:
    """The suite's manifest with its guests, and with every result filled in."""
    host = stored_manifest(store, suite)
    listed = {model.model for model in host.models}
    for name, guest in guests_of(store, host.suite).items():
        if name not in listed:
            cells = [
                cell.model_copy(
                    update={"runs": [r for r in cell.runs if r.split < (d.splits or 0)]}
                )
                for d in host.datasets
                for cell in guest.cells
                if cell.dataset == d.dataset and not misfit(host, d, guest, cell)
            ]
            if cells:
                shown = {cell.dataset for cell in cells}
                host.models += guest.models
                host.cells += cells
                host.trials += [trial for trial in guest.trials if trial.dataset in shown]
    return filled(host, store)


def guests_of(store: Store, suite: str) -> dict[str, Manifest]:
    stored = store.get("guests", suite) or {}
    return {name: Manifest.model_validate(fields) for name, fields in stored.items()}


def keep(store: Store, suite: str, source: Manifest, name: str, origin: str) -> None:
    """Keep a model of `source`. The same code keeps its earlier runs on other datasets."""
    (model,) = (model for model in source.models if model.model == name)
    guest = source.model_copy(
        update={
            "models": [model.model_copy(update={"origin": origin})],
            "datasets": list(source.datasets),
            "cells": [cell for cell in source.cells if cell.model == name],
            "trials": [trial for trial in source.trials if trial.model == name],
            "metrics": [],
            "metric_titles": {},
        }
    )
    guests = guests_of(store, suite)
    if (earlier := guests.get(name)) and earlier.models == guest.models:
        new = {cell.dataset for cell in guest.cells}
        guest.datasets = [d for d in guest.datasets if d.dataset in new]
        guest.datasets += [d for d in earlier.datasets if d.dataset not in new]
        guest.cells += [cell for cell in earlier.cells if cell.dataset not in new]
        guest.trials += [trial for trial in earlier.trials if trial.dataset not in new]
    _put(store, suite, guests | {name: guest})


def keep_last_candidate(store: Store, suite: str) -> None:
    """A store of format 1 has the model that was compared last, but not as a guest."""
    fields = store.get("suites", suite)
    if fields and fields["format"] == 1 and fields["candidate"]:
        earlier = Manifest.model_validate(fields)
        if any(m.model == earlier.candidate and m.kind == "user" for m in earlier.models):
            keep(store, suite, earlier, fields["candidate"], COMPARED)


def drop(store: Store, suite: str, names: list[str]) -> None:
    """Take rows off the leaderboard. Their runs stay in the store."""
    host, guests = stored_manifest(store, suite), guests_of(store, suite)
    droppable = [*guests, *filter(None, [host.candidate])]
    for name in names:
        if name not in droppable and not droppable:
            raise InputError(f"{suite} has no compared or merged model, so none can be dropped.")
        if name not in droppable:
            raise unknown("compared or merged model", name, dict.fromkeys(droppable))
    if {host.candidate, host.against} & set(names):
        host.candidate = host.against = None
    host.models = [model for model in host.models if model.model not in names]
    host.cells = [cell for cell in host.cells if cell.model not in names]
    host.trials = [trial for trial in host.trials if trial.model not in names]
    store.put("suites", suite, host.as_json())
    _put(store, suite, {name: guest for name, guest in guests.items() if name not in names})


def misfit(host: Manifest, dataset: DatasetEntry, guest: Manifest, cell: CellEntry) -> str:
    """Why a guest's cell cannot stand beside the host's runs on `dataset`, or nothing."""
    theirs = next(entry for entry in guest.datasets if entry.dataset == cell.dataset)
    if theirs.graph != dataset.graph or not dataset.split_keys:
        return "other data (its edges, labels, features or score differ)"
    identity = next(model.identity for model in guest.models if model.model == cell.model)
    regime, first_seed = regime_of(host.training, cell.sampled), _first_seed(host)
    for run in (run for run in cell.runs if 0 <= run.split < (dataset.splits or 0)):
        split, seed = (
            dataset.split_keys[run.split % len(dataset.split_keys)],
            first_seed + run.split,
        )
        key = run_key(dataset.graph or "", split, identity, cell.settings, seed, regime, cell.links)
        if key == planned_key(run.key):
            continue
        ours, other = host.training, guest.training
        if (ours.epochs, ours.patience) != (other.epochs, other.patience):
            return (
                f"another protocol ({other.epochs} epochs with patience {other.patience}, not "
                f"{ours.epochs} with {ours.patience})"
            )
        if run.seed != seed:
            return f"another protocol (the seed {run.seed}, not {seed})"
        if (
            theirs.split_keys
            and split not in theirs.split_keys[run.split % len(theirs.split_keys) :][:1]
        ):
            return "other splits"
        return "other splits, other sampling or another revision of the training loop"
    return ""


def _first_seed(manifest: Manifest) -> int:
    return next((run.seed - run.split for cell in manifest.cells for run in cell.runs), 0)


def _put(store: Store, suite: str, guests: dict[str, Manifest]) -> None:
    store.put("guests", suite, {name: guest.as_json() for name, guest in guests.items()})
