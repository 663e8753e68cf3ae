"""Scores along a swept setting or a dataset's variations, and the metrics that track the gain."""

import numpy as np
import pandas as pd

from bench.analysis.correlation import MIN_GRAPHS, metric_values
from bench.analysis.families import families, interval
from bench.analysis.pairs import Pairs
from bench.analysis.results import Results
from bench.analysis.scores import BASELINE
from bench.analysis.significance import DECIMALS

COLUMNS = ["dataset", "model", "key", "value", "mean", "low", "high"]
TRACKING_COLUMNS = ["key", "model", "metric", "families", "spearman", "low", "high"]


def sweeps(results: Results) -> pd.DataFrame:
    """A row names the parent of a swept variant, or the dataset that was varied.

    Beside COLUMNS, `of` says which of the two it is: `model` or `dataset`.
    """
    points = [
        (dataset, row.model, dataset, row.parent, row.swept, row.settings[row.swept], "model")
        for row in results.models.itertuples()
        if row.swept
        for dataset in results.datasets["dataset"]
    ]
    points += [
        (row.dataset, model, row.parent, model, row.key, row.value, "dataset")
        for row in _variations(results).itertuples()
        for model in results.models["model"]
    ]
    pairs = Pairs(results)
    rows = [
        (*names, score.gain, score.low, score.high, of)
        for dataset, model, *names, of in points
        if (score := pairs.score(dataset, model)).n
    ]
    table = pd.DataFrame(rows, columns=[*COLUMNS, "of"], dtype=object)
    return table.astype(dict.fromkeys(["mean", "low", "high"], float))


def tracking(results: Results, board: pd.DataFrame) -> pd.DataFrame:
    """Spearman's ρ of each metric with each model's gain, over the variations of one graph.

    A row has its mean over families, with the 95% interval. The strongest come first.
    """
    varied, found = _variations(results), []
    if varied.empty:
        return pd.DataFrame(columns=TRACKING_COLUMNS)
    gains = board[board["model"] != BASELINE].pivot(index="dataset", columns="model", values="gain")
    values, family = metric_values(results).round(DECIMALS), families(results)
    for (key, _), some in varied.groupby(["key", "parent"], sort=False):
        names = list(some["dataset"])
        both = pd.concat([values.loc[names], gains.loc[names]], axis=1, keys=["metric", "model"])
        matrix = both.corr("spearman", min_periods=MIN_GRAPHS).to_numpy()
        found += [
            (key, model, metric, family[names[0]], matrix[row, values.shape[1] + column])
            for row, metric in enumerate(values)
            for column, model in enumerate(gains)
        ]
    keys = ["key", "model", "metric"]
    means = (
        pd.DataFrame(found, columns=[*keys, "family", "rho"]).dropna().groupby([*keys, "family"])
    )
    rows = [
        (*names, len(rho), rho.mean(), *interval(rho.to_numpy()[:, None], (-1, 1))[:, 0])
        for names, rho in means["rho"].mean().groupby(keys)
    ]
    table = pd.DataFrame(rows, columns=TRACKING_COLUMNS)
    strength = np.abs(table["spearman"].astype(float)) * table["families"]
    return table.loc[strength.round(DECIMALS).sort_values(ascending=False, kind="stable").index]


def _variations(results: Results) -> pd.DataFrame:
    varied = results.datasets.dropna(subset="varied")
    rows = [(name, *how) for name, how in zip(varied["dataset"], varied["varied"], strict=True)]
    return pd.DataFrame(rows, columns=["dataset", "parent", "key", "value"])
