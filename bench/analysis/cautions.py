"""Scores that are not what they seem: no better than a guess, or too good to be true."""

import pandas as pd

from bench.analysis.graph_help import GUESSER, graph_models
from bench.analysis.results import Results
from bench.analysis.scores import finished
from bench.analysis.significance import DECIMALS

# A lead over every baseline is suspect from FAR on, and from NEAR on if it halves their errors.
NEAR, FAR = 0.05, 0.15
# A run is at chance up to this far above a guess, and has learned from LEARNED on.
CHANCE, LEARNED = 0.01, 0.05


def one_class(results: Results) -> pd.DataFrame:
    """dataset, model, runs, macro_f1: the runs that gave every test node the same class."""
    runs = finished(results)
    runs = runs[
        runs["one_class"].astype(bool) & ~runs["score"].isin(["roc_auc", "average_precision"])
    ]
    cells = runs[runs["model"].isin(_learners(results))].groupby(["dataset", "model"], sort=False)
    return cells.agg(runs=("split", "size"), macro_f1=("macro_f1", "mean")).reset_index()


def no_better_than_guessing(results: Results, board: pd.DataFrame) -> pd.DataFrame:
    """dataset, model, majority: whole cells that the commonest training class would match."""
    cells = board.merge(results.datasets[["dataset", "splits", "majority"]], on="dataset")
    lead = (cells["mean"] - cells["majority"].astype(float)).round(DECIMALS)
    poor = (lead <= 0) & (cells["n"] == cells["splits"]) & cells["model"].isin(_learners(results))
    return cells.loc[poor, ["dataset", "model", "majority"]]


def stalled(results: Results) -> pd.DataFrame:
    """dataset, model, split: runs at chance, of a model that learned on its other splits."""
    runs = finished(results).merge(results.datasets[["dataset", "majority"]], on="dataset")
    lead = runs["test"].astype(float) - runs["majority"].astype(float)
    others = lead.where(lead > CHANCE).groupby([runs["dataset"], runs["model"]]).transform("mean")
    found = (lead <= CHANCE) & (others >= LEARNED) & runs["model"].isin(_learners(results))
    return runs.loc[found, ["dataset", "model", "split"]]


def possible_leaks(results: Results, board: pd.DataFrame) -> pd.DataFrame:
    """dataset, model, mean, baseline, all_blind: outside models far above every built-in one."""
    ours = results.models[results.models["kind"] == "built-in"]
    built_in = board["model"].isin(ours["model"])
    sees = board["model"].isin(graph_models(ours))
    best = board["dataset"].map(board[built_in].groupby("dataset")["mean"].max()).astype(float)
    lead = board["mean"] - best
    suspect = ~built_in & ((lead >= FAR) | ((lead >= NEAR) & (lead > (1 - best) / 2)))
    all_blind = ~board["dataset"].isin(board["dataset"][sees & board["mean"].notna()])
    return board[["dataset", "model", "mean"]].assign(baseline=best, all_blind=all_blind)[suspect]


def _learners(results: Results) -> pd.Series:
    return results.models["model"][results.models["base"] != GUESSER]
