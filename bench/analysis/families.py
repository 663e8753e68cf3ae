"""Graphs of one family are not independent, so each family is one observation."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from bench.analysis.results import Results
from bench.analysis.significance import DECIMALS, LEVEL

RESAMPLES = 2000
# All there are for 13 families.
SIGN_PATTERNS = 4096
# With fewer, resampling says too little.
MIN_FAMILIES = 4


def family_of(rows: pd.DataFrame) -> pd.Series:
    """A graph with no family is its own, under all its protocols."""
    return rows["family"].where(rows["family"].fillna("") != "", rows["graph"])


def families(results: Results) -> pd.Series:
    return family_of(results.datasets.set_index("dataset"))


def by_family(values: pd.DataFrame, family: pd.Series) -> pd.DataFrame:
    """From a row for each dataset to the means of each family, in order of appearance."""
    return values.groupby(family[values.index].to_numpy(), sort=False).mean()


def tail(count: int) -> float:
    """The share of resampled means outside each end, widened for few families (Hesterberg 2015)."""
    if count < MIN_FAMILIES:
        return np.nan
    quantile = special.stdtrit(count - 1, LEVEL / 2)
    return float(special.ndtr(np.sqrt(count / (count - 1)) * quantile))


def interval(values: np.ndarray) -> np.ndarray:
    """[2, columns]: the 95% interval of each column's mean, from resampling the rows."""
    if len(values) < MIN_FAMILIES:
        return np.full((2, values.shape[1]), np.nan)
    means = np.sort(_resampled(len(values)) @ values, axis=0)
    outside = int(tail(len(values)) * RESAMPLES)
    return means[[outside, -1 - outside]]


@cache
def _resampled(count: int) -> np.ndarray:
    """[RESAMPLES, count] weights, from Park and Miller's generator: index.html draws the same."""
    state, weights = 1, np.zeros((RESAMPLES, count))
    for row in weights:
        for _ in range(count):
            state = state * 48271 % 2147483647
            row[state % count] += 1
    return weights / count


def sign_flip_p(differences: np.ndarray) -> np.ndarray:
    """For each column, whether its mean is 0, corrected for all the columns.

    Whole rows change sign at random, and the test steps down from the largest |t| (Westfall and
    Young 1993). Unlike Holm's correction, it counts columns that move together as fewer tests.
    """
    count = len(differences)
    if 2 ** (count - 1) <= SIGN_PATTERNS:  # every pattern, less its mirror image
        flipped = np.arange(2 ** (count - 1))[:, None] >> np.arange(count) & 1
    else:
        flipped = np.random.default_rng(0).integers(2, size=(SIGN_PATTERNS, count))
        flipped[0] = 0
    differences = differences.round(DECIMALS)
    lengths = np.linalg.norm(differences, axis=0)
    # A column's sum over its length rises with its t.
    units = differences / np.where(lengths > 0, lengths, 1)
    observed = np.abs(units.sum(axis=0)).round(DECIMALS)
    order, signs = np.argsort(observed, kind="stable"), 1.0 - 2 * flipped
    p, largest = np.empty(len(order)), np.zeros(len(signs))
    for column in order:
        np.maximum(largest, np.abs(signs @ units[:, column]), out=largest)
        p[column] = (largest >= observed[column] - 1e-9).mean()
    p[order[::-1]] = np.maximum.accumulate(p[order[::-1]])
    return p
