"""Kernel ridge regression on views of the graph, for all folds at once.

A view V is a product of matrices, such as a mean over neighbours times the features. Its kernel
V Vᵀ is only ever applied, so nothing is N × N.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bench.data.dataset import Features
from bench.stack.folds import Folds
from bench.stack.graph import Graph, product
from bench.stack.plan import IDENTITY_VIEWS, LINKS, OWN, REACH, SMOOTHED

# For a kernel whose mean diagonal is 1. A sum of kernels has the sum of their penalties.
FEATURES_PENALTY, IDENTITY_PENALTY = 1.5, 0.5
# Stopping early regularises, so these two steps stand for a strong and a weak penalty.
KEPT_STEPS = (3, 11)
SCALE_PROBES = 8
TOLERANCE = 1e-4


class Solution(NamedTuple):
    views: tuple[str, ...]
    # [held nodes, columns]: what the fold that left each node out gives it.
    held_outputs: np.ndarray
    # [training nodes, folds, columns]: the dual coefficients. They are a fit's largest arrays, and
    # need no more than half precision.
    coefficients: np.ndarray


def factors_of(view: str, graph: Graph, features: Features) -> list[Features]:
    """Returns the view's matrices, in the order in which they are applied to weights."""
    if view == OWN:
        return [features]
    if view == SMOOTHED:
        return [features, graph.smoothing, graph.smoothing]
    if view == LINKS:
        return [graph.neighbourhoods]
    if view == REACH:
        return [graph.neighbourhoods, graph.smoothing]
    return [features, graph.mean(view)]


def through(factors: Sequence[Features], values: np.ndarray) -> np.ndarray:
    for factor in factors:
        values = product(factor, values)
    return values


class TrainingView:
    """A view's rows for the training nodes, scaled so that its kernel's mean diagonal is 1."""

    def __init__(self, factors: Sequence[Features], folds: Folds) -> None:
        self._forward = [*factors[:-1], factors[-1][folds.nodes]]
        centre: np.ndarray | float = 0.0
        if isinstance(factors[0], np.ndarray):  # one dense matrix is cheaper than its factors
            rows = through(self._forward[1:], self._forward[0])
            centre = rows.mean(axis=0, dtype=np.float64).astype(np.float32)[:, None]
            self._forward = [rows - np.transpose(centre)]
        self._backward = [factor.T for factor in reversed(self._forward)]
        # [columns, folds]: the mean row of each fold.
        self.means = through(self._backward, folds.learns / folds.learns.sum(axis=0).clip(1))
        self.means += centre

        count = len(folds.nodes)
        signs = np.random.default_rng(0).choice(
            np.array([-1, 1], np.float32), (count, SCALE_PROBES)
        )
        trace = np.square(through(self._backward, signs - signs.mean(axis=0))).sum() / SCALE_PROBES
        # A view that is the same for all training nodes holds only rounding noise.
        self.scale = np.float32(count / trace if trace > 1e-7 * count else 0)

    def weights(self, coefficients: np.ndarray) -> np.ndarray:
        weights = through(self._backward, coefficients)
        return np.multiply(weights, self.scale, out=weights)

    def kernel_times(self, values: np.ndarray) -> np.ndarray:
        return through(self._forward, self.weights(values))


def solutions(
    views: dict[str, TrainingView], targets: np.ndarray, folds: Folds
) -> Iterator[Solution]:
    """Runs conjugate gradients on the sum of these views' centred kernels."""
    count, width = targets.shape
    shape = count, len(folds.final), width
    # Arrays are [training nodes, folds × columns], since NumPy is slow on a short last axis.
    learns = np.repeat(folds.learns, width, axis=1)
    sizes = learns.sum(axis=0).clip(1)
    penalty = np.float32(
        sum(IDENTITY_PENALTY if name in IDENTITY_VIEWS else FEATURES_PENALTY for name in views)
    )

    def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Returns each fold's inner product, repeated for each of its columns."""
        return np.einsum("ij,ij->j", first, second).reshape(-1, width).sum(axis=1).repeat(width)

    def centre(values: np.ndarray) -> np.ndarray:
        values -= np.einsum("ij,ij->j", values, learns) / sizes
        return values

    residual = centre(np.tile(targets, shape[1])) * learns
    direction, size = residual.copy(), dots(residual, residual)
    solved = size * np.float32(TOLERANCE**2)
    coefficients, outputs = np.zeros_like(residual), np.zeros_like(residual)
    first, *others = views.values()
    for step in range(1, KEPT_STEPS[-1] + 1):
        moved = first.kernel_times(direction)
        for view in others:
            moved += view.kernel_times(direction)
        curved = centre(moved) * learns
        curved += penalty * direction
        # Past convergence there is only rounding noise, on which further steps would diverge.
        length = (size > solved) * size / dots(direction, curved).clip(1e-20)
        coefficients += length * direction
        outputs += np.multiply(moved, length, out=moved)
        residual -= np.multiply(curved, length, out=curved)
        size, earlier = dots(residual, residual), size
        direction *= (size > solved) * size / earlier.clip(1e-20)
        direction += residual
        if step in KEPT_STEPS:
            held = outputs.reshape(shape)[folds.held, folds.held_in]
            yield Solution(tuple(views), held, coefficients.reshape(shape).astype(np.float16))
