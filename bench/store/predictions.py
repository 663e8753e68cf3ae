"""A run's predictions and learning curve, packed into a few kilobytes."""

import io
from typing import NamedTuple

import numpy as np

from bench.store.records import Curve

# Probabilities are kept in thousandths.
STEPS = 1000


class Outputs(NamedTuple):
    # [N]: each node's predicted class, or −1 where the run predicted none.
    classes: np.ndarray
    # [N]: the probability of that class.
    probability: np.ndarray
    # [N] where the score is ROC AUC, which needs the exact order: class 1's score less class 0's.
    margin: np.ndarray
    # [epochs, 2]: the training loss and the validation score.
    history: np.ndarray

    @property
    def curve(self) -> Curve | None:
        if not len(self.history):
            return None
        loss, val = self.history.T.tolist()
        return Curve(
            loss=[float(f"{value:.3g}") if np.isfinite(value) else None for value in loss],
            val=[round(value, 3) for value in val],
        )


def pack(outputs: Outputs) -> bytes:
    file = io.BytesIO()
    with np.errstate(over="ignore"):
        history = outputs.history.astype(np.float16)
    np.savez_compressed(
        file,
        classes=outputs.classes.astype(np.min_scalar_type(-1 - outputs.classes.max(initial=0))),
        probability=np.rint(STEPS * np.nan_to_num(outputs.probability)).astype(np.uint16),
        margin=outputs.margin,
        history=history,
    )
    return file.getvalue()


def unpack(content: bytes) -> Outputs:
    with np.load(io.BytesIO(content)) as arrays:
        classes, probability, margin, history = (arrays[name] for name in Outputs._fields)
    return Outputs(classes.astype(np.int64), probability / STEPS, margin, history.astype(float))
