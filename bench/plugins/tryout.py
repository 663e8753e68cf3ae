"""Trying a model on a tiny graph, so that a mistake shows before a long run."""

import inspect
import traceback
from collections.abc import Mapping
from typing import Any

import dgl
import numpy as np
import torch
from torch import nn

from bench.data.build import build_dataset
from bench.data.dataset import Dataset
from bench.errors import BenchError, InputError
from bench.models.description import Description, describe
from bench.plugins.local_code import is_local
from bench.training.construction import arguments_of
from bench.training.loop import Trainer
from bench.training.regime import Regime

NODES, FEATURES = 31, 40
_CLASS_COUNTS = ("num_classes", "n_classes", "nclass")
_SIGNATURE = "__init__(self, in_features, num_classes, ...)"


def describe_class(model_class: Any) -> Description:
    if not (isinstance(model_class, type) and issubclass(model_class, nn.Module)):
        raise InputError("it is not a subclass of torch.nn.Module. Name the model's class.")
    arguments = arguments_of(model_class)
    keywords = dict(list(arguments.items())[2:])
    sized_to_graph = "num_nodes" in keywords
    keywords.pop("num_nodes", None)
    misplaced = [name for name in keywords if name in _CLASS_COUNTS]
    required = [name for name, default in keywords.items() if default is inspect.Parameter.empty]
    need = (
        (len(arguments) < 2 and "Add the first two.")
        or (misplaced and f"Move `{misplaced[0]}` to second place.")
        or (required and f"Give `{required[0]}` a default.")
    )
    if need:
        raise InputError(f"{_line_of(model_class.__init__)}expected {_SIGNATURE}. {need}")  # type: ignore[misc]
    # A subgraph's nodes are renumbered, which would scramble any weights kept for each node.
    attributes = {"full_batch": sized_to_graph} | dict(inspect.getmembers(model_class))
    return describe(keywords, attributes)


def try_out(model_class: type[nn.Module], settings: Mapping[str, Any], device: str) -> None:
    """One training step and one prediction, on each kind of features that the model may meet."""
    where = _line_of(model_class.forward)
    for sparse, classes in (False, 3), (True, 4):
        dataset = _tiny_dataset(sparse, classes)
        trainer = Trainer(model_class, dataset, dataset.splits[0], settings, 0, Regime(), device)
        (batch,) = trainer.inputs.batches(torch.arange(NODES))
        try:
            inspect.signature(trainer.model.forward).bind(batch.graph, batch.x)
        except TypeError:
            raise InputError(f"{where}expected forward(self, graph, x).") from None
        logits = trainer.model(batch.graph, batch.x)
        if not isinstance(logits, torch.Tensor) or logits.shape != (NODES, classes):
            got = list(logits.shape) if isinstance(logits, torch.Tensor) else type(logits).__name__
            raise InputError(
                f"{where}forward returned {got} for {NODES} nodes, {FEATURES} features and "
                f"{classes} classes. Return logits of shape [{NODES}, {classes}]."
            )
        if not logits.requires_grad:
            raise InputError(f"{where}forward's output has no gradient. Look for a detach().")
        if not (logits.isfinite().all() and trainer.epoch().isfinite().all()):
            raise InputError(
                f"{where}forward's output, or its gradient, is not finite (NaN or infinity). Look "
                "for a division by zero or a log of zero; one of the nodes has no neighbour."
            )


def check_device(device: str) -> None:
    try:
        kind = torch.device(device).type
    except RuntimeError:
        kind = ""
    if kind not in ("cpu", "cuda"):
        raise InputError(f"Unknown device '{device}'. Choose cpu, cuda, or one GPU like cuda:1.")
    try:
        dgl.graph(([0], [0])).to(torch.zeros(1, device=device).device)
    except (AssertionError, RuntimeError, dgl.DGLError) as error:
        raise InputError(
            f"Cannot use --device {device}: {str(error).splitlines()[0].rstrip('.')}. It needs a "
            "GPU, a CUDA build of torch, and the CUDA build of DGL (2.3 or later) made for that "
            "torch: see https://www.dgl.ai/pages/start.html. Or leave --device out."
        ) from None


def explain(error: BaseException) -> str:
    """What went wrong, at the last line of the user's own code that led to it."""
    if isinstance(error, BenchError):
        return str(error)
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    what = f"{type(error).__name__}: {str(error).strip().partition('Stack trace:')[0].strip()}"
    if "sparse library" in what:
        what += ". This DGL has no graph.adj(): use bench.nn.neighbor_sum or graph.adj_external()"
    frames = list(traceback.walk_tb(error.__traceback__))
    for frame, line in reversed(frames):
        module, file = frame.f_globals.get("__name__", ""), frame.f_code.co_filename
        if (module == "__main__" and frame is not frames[0][0]) or is_local(module, file):
            code = traceback.FrameSummary(file, line, "").line
            return f"{file}, line {line}: {what}" + (f"\n    {code}" if code else "")
    return what


def _line_of(method: Any) -> str:
    code = getattr(inspect.unwrap(method), "__code__", None)
    if code is None or method.__module__.startswith("torch."):
        return ""
    return f"{code.co_filename}, line {code.co_firstlineno}: "


def _tiny_dataset(sparse: bool, classes: int) -> Dataset:
    random = np.random.default_rng(0)
    ring = np.arange(NODES - 1)  # the last node stays isolated
    sources, targets = (
        np.tile(ring, 2),
        np.concatenate([np.roll(ring, 1), random.permutation(ring)]),
    )
    features = random.random((NODES, FEATURES))
    if sparse:
        features *= features >= np.sort(features, axis=1)[:, [-3]]
    return build_dataset("tiny", sources, targets, np.arange(NODES) % classes, features)
