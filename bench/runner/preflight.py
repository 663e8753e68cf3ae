"""Refusing, before any training, what would only fail later."""

import hashlib
import json
from pathlib import Path

import numpy as np

from bench.data.dataset import Dataset
from bench.errors import InputError
from bench.models.builtin import Builtin
from bench.models.description import Description
from bench.runner.cell import Cell
from bench.store.database import Store
from bench.store.records import Json, key_of
from bench.suite.entries import ListedModel
from bench.workers.executors import Executor
from bench.workers.slots import Call

TRYOUT_SECONDS = 60


def check_trainable(name: str, dataset: Dataset, runs: int) -> None:
    if dataset.num_classes < 2:
        raise InputError(f"{name} has fewer than two classes, so there is nothing to learn.")
    for index, split in enumerate(dataset.splits[:runs]):
        for part, nodes in zip(("training", "validation", "test"), split, strict=True):
            if not len(nodes):
                raise InputError(
                    f"Split {index} of {name} has no labelled {part} node. Label more nodes, or "
                    "put some in that part."
                )
            if dataset.score == "roc_auc" and len(np.unique(dataset.labels[nodes])) < 2:
                raise InputError(
                    f"The {part} nodes in split {index} of {name} are all of one class, so ROC AUC "
                    "is undefined. Add nodes of the other class, or use --score accuracy."
                )


def identify(
    listed: ListedModel, store: Store, executor: Executor, device: str, remember: bool
) -> tuple[str, Description]:
    """A model's identity and description. A user's model is asked once, in a worker."""
    model = listed.model
    if isinstance(model, Builtin):
        return model.identity, model.description
    key = key_of(code=model.identity, folders=model.folders[:1])
    found = store.get("models", key)
    if found is None or _digests(found["files"]) != found["digests"]:
        found = _try_out(listed, {}, executor, device)
        found["digests"] = _digests(found["files"])
        if remember:
            store.put("models", key, found)
    # Files that it reaches in ways no reading of its code shows, by sys.path or by open().
    identity = key_of(code=model.identity, files=sorted(found["digests"]))
    return identity, Description(**json.loads(json.dumps(found["description"])))


def check_device(executor: Executor, device: str) -> None:
    if device != "cpu":
        call = Call("bench.workers.training_jobs:check_device", (device,))
        if error := executor.reply(executor.submit(call)).error:
            raise InputError(error)


def check_settings(cells: list[Cell], executor: Executor, device: str) -> None:
    """Try out each setting that the suite itself gives."""
    own = {
        (cell.model.name, repr(choice.settings)): (cell, choice.settings)
        for cell in cells
        for choice in cell.own
        if choice.settings and not cell.refusal(cell.job(0, cell.choices[0].settings))
    }
    for cell, settings in own.values():
        _try_out(cell.model, settings, executor, device)


def _try_out(listed: ListedModel, settings: Json, executor: Executor, device: str) -> Json:
    model = listed.model
    if not isinstance(model, Builtin):
        executor.share(model.identity, model)
    name = model if isinstance(model, Builtin) else model.identity
    call = Call("bench.workers.training_jobs:check", (name, settings, device), TRYOUT_SECONDS)
    reply = executor.reply(executor.submit(call))
    if reply.error:
        given = f" with {settings}" if settings else ""
        error = reply.error.replace(
            " Raise `time_limit` in the suite.", " Look for an endless loop."
        )
        raise InputError(f"{listed.name}{given} failed its try-out on a tiny graph: {error}")
    return reply.value


def _digests(files: list[str]) -> list[str]:
    paths = (Path(file) for file in files)
    return [hashlib.sha256(p.read_bytes()).hexdigest() if p.is_file() else "" for p in paths]
