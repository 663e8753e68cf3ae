"""On which nodes does a model gain: by local homophily and by degree."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from bench.analysis.results import Results
from bench.analysis.scores import Pairs, finished
from bench.analysis.significance import paired_test

COLUMNS = [
    *("dataset", "model", "against", "by", "bin", "nodes"),
    *("accuracy", "against_accuracy", "gain", "low", "high"),
]
# A bin with fewer test nodes a split than this joins its neighbour.
MIN_NODES = 10


def breakdown(results: Results, model: str, opponents: Mapping[str, str]) -> pd.DataFrame:
    """Accuracy pooled over the splits that both sides finished, and the gain's 95% interval."""
    runs, ratios = finished(results).dropna(subset="breakdown"), Pairs(results).ratios
    rows = []
    for dataset, against in opponents.items():
        here = runs[runs["dataset"] == dataset]
        both = here[here["model"] == model].merge(here[here["model"] == against], on="split")
        for by in ("homophily", "degree") if len(both) else ():
            # Storage may not keep the order, and as text "10+" < "2".
            names = sorted(both["breakdown_x"].iloc[0].get(by, ()), key=_numbers)
            ours, theirs = (
                np.array([[run.get(by, {}).get(n, (0, 0)) for n in names] for run in both[side]])
                for side in ("breakdown_x", "breakdown_y")
            )  # [splits, bins, correct and total]
            for group in _groups(ours[..., 1].mean(axis=0)) if names else ():
                (right, nodes), other = (
                    ours[:, group].sum(axis=1).T,
                    theirs[:, group, 0].sum(axis=1),
                )
                # Weighted by each split's nodes, so that their mean is the pooled gain.
                gain = (right - other).sum() / nodes.sum()
                test = paired_test(
                    gain + (right - other - gain * nodes) / nodes.mean(), ratios[dataset]
                )
                sides = (
                    dataset,
                    model,
                    against,
                    by,
                    _joined([names[i] for i in group]),
                    nodes.mean(),
                )
                shares = right.sum() / nodes.sum(), other.sum() / nodes.sum()
                rows.append((*sides, *shares, test.gain, test.low, test.high))
    return pd.DataFrame(rows, columns=COLUMNS)


def _groups(sizes: np.ndarray) -> Iterator[list[int]]:
    """Runs of neighbouring bins that each hold enough nodes, or one of them all."""
    filled, group = np.flatnonzero(sizes).tolist(), []
    for position, index in enumerate(filled):
        group.append(index)
        rest = sizes[filled[position + 1 :]].sum()
        if not rest or min(sizes[group].sum(), rest) >= MIN_NODES:
            yield group
            group = []


def _numbers(name: str) -> list[float]:
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", name)]


def _joined(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    low, high = (_numbers(names[0]) or [0])[0], (_numbers(names[-1]) or [0])[-1]
    return f"{low:g}+" if names[-1].endswith("+") else f"{low:g}–{high:g}"
