"""The jobs that need torch. Only workers import this."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from bench.models.builtin import Builtin
from bench.plugins import tryout
from bench.plugins.explaining import explain, explained
from bench.plugins.live_state import module_state
from bench.store.records import Json, Run
from bench.training import devices
from bench.training.graph_view import holds_prepared
from bench.training.loop import Diverged
from bench.training.methods import Fitted, FittedModule, fitted
from bench.training.regime import GpuMemory
from bench.workers.assessment import Assessor, Finished
from bench.workers.executors import shared
from bench.workers.isolation import Use, isolated
from bench.workers.jobs import Job

DIAGNOSED_NODES = 150
MAX_DIAGNOSTICS = 8


def train(folder: Path, job: Job, device: str) -> Finished:
    assessor = _assessor(folder, job.dataset)
    try:
        with _loaded(folder, job.model) as use:
            run, outputs, _ = _train(use.value, assessor, job, device)
    except (Exception, SystemExit) as error:
        return Finished(Run(status="failed", error=explain(error)))
    finally:
        _free_gpu()
    environment = devices.environment(device)
    facts = {"settings": job.settings, "inputs": use.inputs, "environment": environment}
    return Finished(run.model_copy(update=facts), outputs, use.opened)


def _train(model_class: type, assessor: Assessor, job: Job, device: str) -> Finished:
    dataset = assessor.dataset
    split = dataset.splits[job.split]
    try:
        model = fitted(model_class, dataset, split, job.settings, job.seed, job.regime, device)
    except Diverged as error:
        advice = " Look for a division by zero, or try a lower `lr`."
        return Finished(Run(status="diverged", epochs=error.epoch, error=f"{error}{advice}"))
    # The test nodes come first, so that sampling draws the same for them whatever else is asked.
    nodes = split.test
    if job.all_nodes or job.regime.sampling is None:
        nodes = np.concatenate([nodes, np.setdiff1d(np.arange(dataset.num_nodes), nodes)])
    parts = np.split(nodes, [len(split.test)]) if job.regime.sampling else [nodes]
    scores = np.concatenate([model.predict(part) for part in parts if len(part)])
    run = assessor.run(
        split.test,
        scores[: len(split.test)],
        job.index,
        val=model.fit.val,
        epochs=model.fit.epochs,
        best_epoch=model.fit.best_epoch,
        waited=True,
        seconds=round(model.fit.seconds, 4),
        parameters=model.parameters,
        diagnostics=_diagnostics(model, assessor, split.val) if job.index == 0 else None,
    )
    is_module = isinstance(model, FittedModule)  # asking it would predict a second time
    shares = softmax(scores, axis=1) if is_module else model.probabilities(nodes)
    return Finished(run, assessor.outputs(nodes, scores, shares, model.fit.curve))


def check(folder: Path, model: Builtin | str, settings: dict[str, Any], device: str) -> Json:
    """Try the model out, once it has the settings that it requires, and say what it is like."""
    with explained(), _loaded(folder, model) as use:
        modules = () if isinstance(model, Builtin) else shared(folder, model).snapshot
        state = module_state(use.value, modules)
        description = tryout.describe_class(use.value)
        if settings.keys() >= set(description.required):
            tryout.try_out(use.value, description.defaults | settings, device)
    inputs = use.inputs and use.inputs.as_json()
    return {"description": asdict(description), "inputs": inputs, "state": state}


def check_device(folder: Path, device: str) -> GpuMemory | None:
    return devices.check_device(device)


def _free_gpu() -> None:
    """torch keeps what a run has freed, where the other workers cannot use it."""
    if torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()


@contextmanager
def _loaded(folder: Path, model: Builtin | str) -> Iterator[Use]:
    _reset_torch()
    if isinstance(model, Builtin):
        yield Use(model.load())
    else:
        with isolated(shared(folder, model), folder) as use:
            try:
                yield use
            finally:
                use.lasting = holds_prepared()


def _reset_torch() -> None:
    """Undo what an earlier run in this worker may have set."""
    torch.set_default_dtype(torch.float32)
    torch.set_num_threads(1)
    torch.set_grad_enabled(True)
    torch.set_float32_matmul_precision("highest")
    torch.autograd.set_detect_anomaly(False)
    # Weight decay drives unused weights to numbers so small that the CPU handles them very slowly.
    torch.set_flush_denormal(True)


@lru_cache(maxsize=16)
def _assessor(folder: Path, name: str) -> Assessor:
    return Assessor(shared(folder, name))


def _diagnostics(model: Fitted, assessor: Assessor, nodes: np.ndarray) -> Json | None:
    sample = np.random.default_rng(0).permutation(nodes)[:DIAGNOSED_NODES]
    found = dict(list(model.diagnostics(sample).items())[:MAX_DIAGNOSTICS])
    if len(found) == 1:  # the figure draws the first against the others
        found.setdefault("local homophily", assessor.homophily[sample[: len(*found.values())]])
    return {
        name: [float(f"{value:.3g}") if np.isfinite(value) else None for value in values.tolist()]
        for name, values in found.items()
    } or None
