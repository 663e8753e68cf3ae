"""How models stand across datasets."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bench.analysis.results import Results
from bench.analysis.significance import DECIMALS, holm, wilcoxon


class Standings(NamedTuple):
    """Models in order of mean rank, all over the same `datasets`, which hold `graphs` graphs.

    `table` has model, mean_rank, and then `reference`'s wins, ties and losses against that model by
    mean score, with the Holm-corrected Wilcoxon p. It is empty where there is nothing to rank.
    """

    table: pd.DataFrame
    reference: str
    datasets: list[str]
    graphs: int


def standings(results: Results, board: pd.DataFrame, reference: str | None = None) -> Standings:
    """Rank the `leaderboard`'s models. The reference is by default the one that ranks first."""
    columns = ["model", "mean_rank", "wins", "ties", "losses", "p"]
    scored = board[board["n"] > 0]
    models = [name for name in results.models["model"] if name in set(scored["model"])]
    # A row that an earlier command left on only some datasets is unranked, and takes none away.
    guests = set(results.models["model"][results.models["origin"] != ""])
    reach = scored.groupby("model")["dataset"].nunique()
    models = [name for name in models if name not in guests or reach[name] == reach.max()]
    scored = scored[scored["model"].isin(models)]
    scored = scored.assign(rank=scored.groupby("dataset")["rank"].rank())
    # A model with no score anywhere is left out; a dataset that lacks any other model is too.
    scored = scored[scored.groupby("dataset")["model"].transform("size") == len(models)]
    if scored.empty or len(models) < 2:
        return Standings(pd.DataFrame(columns=columns), "", [], 0)
    means = scored.pivot(index="dataset", columns="model", values="mean")
    ranks = scored.groupby("model")["rank"].mean()[models].sort_values(kind="stable")
    if reference not in models:
        reference = ranks.index[0]
    graph = results.datasets.set_index("dataset")["graph"][means.index]
    rows = []
    for model, rank in ranks.items():
        gains = (means[reference] - means[model]).round(DECIMALS)
        # One graph under several protocols is one observation.
        p = np.nan if model == reference else wilcoxon(gains.groupby(graph).mean())
        rows.append((model, rank, (gains > 0).sum(), (gains == 0).sum(), (gains < 0).sum(), p))
    table = pd.DataFrame(rows, columns=columns)
    table["p"] = holm(table["p"])
    return Standings(table, str(reference), list(scored["dataset"].unique()), graph.nunique())
