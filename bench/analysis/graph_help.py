"""Does the graph help? Two questions for each dataset."""

import pandas as pd

from bench.analysis.pairs import Pairs, Side
from bench.analysis.results import Results
from bench.analysis.scores import AGGREGATOR, BASELINE
from bench.analysis.significance import LEVEL, benjamini_hochberg

COLUMNS = ["dataset", "question", "gain", "low", "high", "p", "verdict"]
GRAPH_BLIND = ("mlp", "linear", "trees", "stack-blind")
# It reads no features either, so it is on neither side of the question.
GUESSER = "majority"
# Pools of other models themselves, which stand beside the ensemble and are not its members.
POOLS = ("stack", "stack-blind")
# A gain whose whole interval lies within this of 0 is no difference.
NEGLIGIBLE = 0.01


def graph_help(results: Results) -> pd.DataFrame:
    """`graph` sets the best graph model against the best blind one; `aggregation`, gcn against mlp.

    Only built-in models take part, since nothing tells whether another one looks at the graph.
    Where the features are stand-ins, no model is blind to it.
    """
    built_in = results.models[results.models["kind"] == "built-in"]
    built_in = built_in[built_in["model"].isin(results.rivals)]
    blind = built_in["base"].isin(GRAPH_BLIND)
    questions = {
        "graph": (graph_models(built_in), built_in["model"][blind]),
        "aggregation": ([AGGREGATOR], [BASELINE]),
    }
    pairs, rows = Pairs(results), []
    datasets = [name for name in results.datasets["dataset"] if name not in results.featureless]
    for question, kinds in questions.items():
        tests = {
            name: pairs.difference(name, *(best_of(pairs, name, list(kind)) for kind in kinds))
            for name in datasets
        }
        tests = {name: test for name, test in tests.items() if test.n}
        corrected = benjamini_hochberg([test.p for test in tests.values()])
        for (name, test), p in zip(tests.items(), corrected, strict=True):
            verdict = "unclear" if not p < LEVEL else "helps" if test.gain > 0 else "hurts"
            if max(-test.low, test.high) <= NEGLIGIBLE and test.error != 0:
                verdict = "no difference"
            rows.append((name, question, test.gain, test.low, test.high, p, verdict))
    return pd.DataFrame(rows, columns=COLUMNS)


def graph_models(built_in: pd.DataFrame) -> pd.Series:
    """Returns the names of those among these built-in models that see the graph."""
    return built_in["model"][~built_in["base"].isin([GUESSER, *GRAPH_BLIND])]


def best_of(pairs: Pairs, dataset: str, models: list[str]) -> Side:
    """Returns, for each split, the run of these models with the best validation score."""
    best: dict = {}
    for model in models:
        for split, run in pairs.sides[dataset, model].items():
            if split not in best or run.val > best[split].val:
                best[split] = run
    return best
