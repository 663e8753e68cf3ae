"""Do the two scores behind ALaGCN's gate tell, node by node, where aggregation hurts?

    python results/gate_scores.py [--splits N]

It repeats broad-small's runs of `mlp`, `gcn` and `alagcn`. Among the test nodes that just one of
the first two gets right, aggregation hurts those where that one is `mlp`. Each score's ROC AUC is
for telling these from the rest, in the direction in which the gate closes: 0.5 is chance.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import bench
from bench.analysis.families import interval
from bench.suite.loading import load_suite

SUITE = "broad-small"
FIRST_GATED_LAYER = 2
SCORES = ["entropy", "similarity", "closed"]


def decided_nodes(name: str, split: int) -> pd.DataFrame:
    """A row for each test node on which `mlp` and `gcn` disagree about being right."""
    dataset = bench.load(name)
    mlp, gcn, alagcn = (
        bench.train(model, name, suite=SUITE, split=split) for model in ("mlp", "gcn", "alagcn")
    )
    blind, aggregated = (one.logits().argmax(axis=1) == dataset.labels for one in (mlp, gcn))
    gates = alagcn.gates().query(f"layer == {FIRST_GATED_LAYER}").set_index("node")
    nodes = gates[["similarity", "entropy"]].assign(closed=1 - gates["gate"], hurt=blind)
    test = dataset.splits[split].test
    return nodes.loc[test[blind[test] != aggregated[test]]]


def separation(name: str, splits: int) -> dict[str, float]:
    """Each split has its own trained gate, so scores are compared within a split."""
    found = [decided_nodes(name, split) for split in range(splits)]
    both = [nodes for nodes in found if nodes["hurt"].nunique() == 2]
    return {
        score: float(np.mean([roc_auc_score(nodes["hurt"], nodes[score]) for nodes in both]))
        for score in SCORES
    } | {
        "hurt": sum(nodes["hurt"].sum() for nodes in both),
        "helped": sum((~nodes["hurt"]).sum() for nodes in both),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=3)
    splits = parser.parse_args().splits
    table = pd.DataFrame(
        {one.name: separation(one.name, splits) for one in load_suite(SUITE).datasets}
    ).T
    # The suite has one graph of each family, so the graphs weigh the same.
    scores = table[SCORES]
    overall = pd.DataFrame(
        [scores.mean().to_numpy(), *interval(scores.to_numpy())], ["mean", "low", "high"], SCORES
    )
    print(table.round(2).to_markdown(), overall.round(2).to_markdown(), sep="\n\n")
