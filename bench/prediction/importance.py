"""The held-out score that each of the user's columns adds, and each source in the graph."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from bench.data.dataset import Dataset, Features, Split
from bench.metrics.draws import Draw
from bench.metrics.gains import TREES, Rehearsal
from bench.prediction.folds import first_folds, outer_folds
from bench.stack.fitting import Fitting
from bench.stack.graph import Graph

ENOUGH_JUDGED = 1000
# A matrix with more columns than this counts as one.
MOST_COLUMNS = 32


def importance_rows(dataset: Dataset) -> list[list]:
    """Returns a name, `column` or `source`, and a gain, with the largest of each kind first."""
    folds = first_folds(outer_folds(dataset, None), ENOUGH_JUDGED)
    draws = [Draw(fold.train, fold.test) for fold in folds]
    gains = {
        "column": _column_gains(dataset, folds),
        "source": Rehearsal(dataset, dataset.target, draws).source_gains(),
    }
    return [
        [name, kind, round(gain, 6) + 0.0]
        for kind, some in gains.items()
        for name, gain in sorted(some.items(), key=lambda pair: -pair[1])
    ]


def columns_of(dataset: Dataset) -> dict[str, np.ndarray]:
    """Returns the features that each of the user's columns became."""
    if dataset.reading is None:
        parts = [("features", [f"features[{at}]" for at in range(dataset.num_features)], True)]
    else:
        codes = dataset.reading.encoder.codes
        parts = [(code.column, code.names, code.kind == "vector") for code in codes]
    origins = [
        name if is_matrix and len(names) <= MOST_COLUMNS else column
        for column, names, is_matrix in parts
        for name in names
    ]
    places: dict[str, list[int]] = {}
    for at, origin in enumerate(origins):
        places.setdefault(origin, []).append(at)
    return {origin: np.array(some) for origin, some in places.items()}


def _column_gains(dataset: Dataset, folds: tuple[Split, ...]) -> dict[str, float]:
    """A column's gain is what the score loses when its values are shuffled among the nodes."""
    graph, target, columns = Graph.of(dataset), dataset.target, columns_of(dataset)
    if graph.features is None:
        return {}

    def graphs() -> Iterator[Graph]:
        yield graph
        for places in columns.values():
            yield graph.with_features(_shuffled(graph.features, places))

    outputs: list[list[np.ndarray]] = []
    for fold in folds:
        fitting, units = Fitting.of(graph, target, fold.train), target.for_training(fold.train)
        model = fitting.model(trees=TREES)
        found = (fitting.predict(model, fold.test, one) for one in graphs())
        outputs.append([units.in_users_units(some) for some in found])
    judged = np.concatenate([fold.test for fold in folds])
    whole, *scores = (target.score_on(judged, np.vstack(p)) for p in zip(*outputs, strict=True))
    return {name: whole - score for name, score in zip(columns, scores, strict=True)}


def _shuffled(features: Features, places: np.ndarray) -> Features:
    order = np.random.default_rng(0).permutation(features.shape[0])
    is_moved = np.isin(np.arange(features.shape[1]), places)
    if isinstance(features, np.ndarray):
        return np.where(is_moved, features[order], features)
    moved, kept = (sp.diags_array(mask.astype(np.float32)) for mask in (is_moved, ~is_moved))
    return sp.csr_array(features[order] @ moved + features @ kept)
