"""Refusing, before any training, what would only fail later."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.backends import requested_backend
from bench.data.dataset import Dataset
from bench.errors import InputError
from bench.models.builtin import Builtin
from bench.models.description import Description
from bench.plugins.inputs import are_current
from bench.plugins.prediction_folder import PredictionFolder
from bench.plugins.user_code import UserCode
from bench.runner.cell import Cell
from bench.runner.reuse import Reuse
from bench.store.records import Inputs, Json, key_of
from bench.suite.entries import ListedModel
from bench.training.regime import GpuMemory
from bench.workers.executors import Executor
from bench.workers.slots import Call

TRYOUT_SECONDS = 60
# Raise it when a class would be described differently, so that stored descriptions are dropped.
CONTRACT = 3


class Identified(NamedTuple):
    identity: str
    description: Description
    warnings: Sequence[str] = ()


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
    listed: ListedModel, reuse: Reuse, executor: Executor, device: str, remember: bool
) -> Identified:
    """A user's model is asked in a worker, and again only once what it reads has changed."""
    model = listed.model
    if isinstance(model, Builtin):
        return Identified(model.identity, model.description)
    if isinstance(model, PredictionFolder):
        return Identified(model.identity, Description({"self_reported": True}, full_batch=True))
    key = key_of(place=model.place, contract=CONTRACT)
    found = None if reuse.rerun else reuse.store.get("models", key)
    if found is None or not are_current(Inputs(**found["inputs"]), model.roots):
        found = _try_out(listed, {}, executor, device)
        if remember:
            reuse.store.put("models", key, found)
    warnings = [model.warning] if model.warning else []
    if changed := sorted(
        name for name, now in model.state.items() if found["state"].get(name) != now
    ):
        warnings.append(
            f"{listed.name} is trained from its files, but in memory {', '.join(changed[:5])} "
            "differs from them. Save the change in the file or pass it as a setting; if the file "
            "is the newer, import it again."
        )
    description = Description(**json.loads(json.dumps(found["description"])))
    return Identified(identity_of(listed), description, warnings)


def identity_of(listed: ListedModel) -> str:
    """What stands for the model in its runs' keys. The form keeps those of format 1 valid."""
    model = listed.model
    return key_of(code=model.identity, files=[]) if isinstance(model, UserCode) else model.identity


def check_device(executor: Executor, device: str) -> GpuMemory | None:
    if requested_backend() != "dgl" and device == "cpu":
        return None
    call = Call("bench.workers.training_jobs:check_device", (device,))
    reply = executor.reply(executor.submit(call))
    if reply.error:
        raise InputError(reply.error)
    return reply.value


def check_settings(cells: list[Cell], executor: Executor, device: str) -> None:
    """Try out each setting that the suite itself gives."""
    own = {}
    for cell in cells:
        for given, choice in zip(cell.own, cell.choices, strict=True):
            required = {key: choice.settings[key] for key in cell.description.required}
            settings = required | given.settings
            if settings and not cell.refusal(cell.job(0, choice.settings)):
                own[cell.model.name, repr(settings)] = cell.model, settings
    for model, settings in own.values():
        _try_out(model, settings, executor, device)


def _try_out(listed: ListedModel, settings: Json, executor: Executor, device: str) -> Json:
    model = listed.model
    if isinstance(model, UserCode):
        executor.share(model.place, model)
    arguments = model.place if isinstance(model, UserCode) else model, settings, device
    call = Call("bench.workers.training_jobs:check", arguments, TRYOUT_SECONDS, listed.owner)
    reply = executor.reply(executor.submit(call))
    if reply.error:
        given = f" with {settings}" if settings else ""
        error = reply.error.replace(
            " Raise `time_limit` in the suite.", " Look for an endless loop."
        )
        raise InputError(f"{listed.name}{given} failed its try-out on a tiny graph: {error}")
    return reply.value
