"""The jobs that need torch. Only workers import this."""

import platform
import sys
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import dgl
import numpy as np
import torch

from bench.data.dataset import Dataset
from bench.errors import InputError
from bench.metrics import local_homophily
from bench.models.builtin import Builtin
from bench.plugins import tryout
from bench.plugins.local_code import files_read, loaded_files
from bench.plugins.user_model import UserModel
from bench.store.records import Json, Run
from bench.training.loop import Diverged
from bench.training.methods import Fitted, fitted
from bench.training.scoring import SCORES, hits
from bench.version import __version__
from bench.workers.executors import shared
from bench.workers.jobs import Job

GATE_SAMPLE = 150
# Each bin's name and lower end.
HOMOPHILY_BINS = {"0–0.2": 0.0, "0.2–0.4": 0.2, "0.4–0.6": 0.4, "0.6–0.8": 0.6, "0.8–1": 0.8}
DEGREE_BINS = {"0–1": 0, "2–3": 2, "4–7": 4, "8–15": 8, "16+": 16}


def train(folder: Path, job: Job, device: str) -> Run:
    _reset_torch()
    dataset, bins = _dataset(folder, job.dataset)
    split, environment = dataset.splits[job.split], _environment(device)
    try:
        with _model(folder, job.model).loaded() as model:
            found = fitted(model, dataset, split, job.settings, job.seed, job.regime, device)
            fit, logits, labels = found.fit, found.predict(split.test), dataset.labels[split.test]
            wanted = job.gates and isinstance(job.model, Builtin)
            gates = _gate_sample(found, split.val) if wanted else None
    except Diverged as error:
        advice = " Look for a division by zero, or try a lower `lr`."
        return Run(
            "diverged", epochs=error.epoch, error=f"{error}{advice}", environment=environment
        )
    except (Exception, SystemExit) as error:
        return Run("failed", error=tryout.explain(error), environment=environment)
    correct = hits(logits, labels)
    return Run(
        "ok",
        val=fit.val,
        test=SCORES[dataset.score](logits, labels),
        epochs=fit.epochs,
        best_epoch=fit.best_epoch,
        seconds=round(fit.seconds, 4),
        parameters=found.parameters,
        breakdown={kind: _tally(n, of[split.test], correct) for kind, (n, of) in bins.items()},
        gates=gates,
        environment=environment,
    )


def check(folder: Path, name: Builtin | str, settings: dict[str, Any], device: str) -> Json:
    """Try the model out. Returns its description, and the local files that it ran."""
    _reset_torch()
    model, before = _model(folder, name), set(sys.modules)
    try:
        with files_read(getattr(model, "folders", ())[:1]) as read, model.loaded() as model_class:
            description = tryout.describe_class(model_class)
            tryout.try_out(model_class, description.defaults | settings, device)
            ran = loaded_files(set(sys.modules) - before)
    except (Exception, SystemExit) as error:
        raise InputError(tryout.explain(error)) from None
    known = getattr(model, "snapshot", {})
    files = sorted(read | {path for module, path in ran.items() if module not in known})
    return {"description": asdict(description), "files": files}


def check_device(folder: Path, device: str) -> None:
    tryout.check_device(device)


def _reset_torch() -> None:
    """Undo what an earlier model in this worker may have set."""
    torch.set_default_dtype(torch.float32)
    torch.set_num_threads(1)
    torch.set_grad_enabled(True)
    torch.set_float32_matmul_precision("highest")
    torch.autograd.set_detect_anomaly(False)
    # Weight decay drives unused weights to numbers so small that the CPU handles them very slowly.
    torch.set_flush_denormal(True)


def _model(folder: Path, model: Builtin | str) -> Builtin | UserModel:
    return model if isinstance(model, Builtin) else shared(folder, model)


@lru_cache(maxsize=16)
def _dataset(folder: Path, name: str) -> tuple[Dataset, dict[str, tuple[list[str], np.ndarray]]]:
    """The dataset and, for each kind of bin, their names and each node's (−1 for none)."""
    dataset = shared(folder, name)
    kinds: dict[str, tuple[dict[str, Any], np.ndarray]] = {
        "homophily": (HOMOPHILY_BINS, np.nan_to_num(local_homophily(dataset), nan=-1) + 1e-9),
        "degree": (DEGREE_BINS, dataset.degrees),
    }
    return dataset, {
        kind: (list(ends), (np.digitize(values, list(ends.values())) - 1).astype(np.int8))
        for kind, (ends, values) in kinds.items()
    }


def _tally(names: list[str], bins: np.ndarray, correct: np.ndarray) -> Json:
    inside = {name: correct[bins == index] for index, name in enumerate(names)}
    return {name: [int(found.sum()), len(found)] for name, found in inside.items()}


def _gate_sample(found: Fitted, val: np.ndarray) -> Json | None:
    columns = found.diagnostics(val[torch.randperm(len(val))[:GATE_SAMPLE].numpy()]).items()
    return {name: [round(v, 3) for v in values.tolist()] for name, values in columns} or None


def _environment(device: str) -> str:
    hardware = (
        f"{platform.machine()} CPU" if device == "cpu" else torch.cuda.get_device_name(device)
    )
    return (
        f"bench {__version__}, torch {torch.__version__}, DGL {dgl.__version__}, "
        f"Python {platform.python_version()}, {platform.system()}, {hardware}"
    )
