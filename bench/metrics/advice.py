"""`bench.advise`: whether aggregation should help, before training and blind to test labels."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from bench.data.dataset import UNLABELLED, Dataset, Score
from bench.metrics.definitions import compute
from bench.metrics.measurement import as_dataset
from bench.metrics.value import Value

Verdict = Literal["helps", "hurts", "unclear"]

# Where the wording and the choice of models change: rules of thumb, not fitted to any graph.
HOMOPHILOUS = 0.3
NEAR_CHANCE = 0.05
_TELLING = ("h_adj", "li_edge", "s_agg", "s_agg_x")
_HEADLINES = {
    "helps": "should help",
    "hurts": "should hurt",
    "unclear": "makes no clear difference",
}


@dataclass(frozen=True, repr=False)
class Advice:
    """Print it for the plain lines."""

    verdict: Verdict
    # The forecast of a GCN's gain over an MLP in `score`, and its 95% interval, as fractions.
    probe_gain: float | None
    low: float | None
    high: float | None
    score: Score
    # The telling metrics, without the test labels.
    metrics: dict[str, float | None]
    models: tuple[str, ...]
    lines: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join(self.lines)


def advise(graph: Any, labels: Any = None, features: Any = None, *, splits: Any = None) -> Advice:
    """Whether aggregation should help on a graph, which is given as for `measure`."""
    dataset = _without_test_labels(as_dataset(graph, labels, features, splits))
    values = compute(dataset, ("probe_gain", *_TELLING))
    probe = values.pop("probe_gain")
    telling = {key: value.value for key, value in values.items()}
    verdict = _verdict(probe)
    models, because = _models(dataset, verdict, telling["h_adj"])
    lines = (
        *_forecast(verdict, probe, dataset.score),
        *_reasons(**telling),
        f"Try {', '.join(models)}: {because}.",
    )
    return Advice(
        verdict, probe.value, probe.low, probe.high, dataset.score, telling, models, lines
    )


def _without_test_labels(dataset: Dataset) -> Dataset:
    labels = dataset.labels.copy()
    if dataset.splits:
        labels[dataset.splits[0].test] = UNLABELLED
    known = labels != UNLABELLED
    labels[known] = np.unique(labels[known], return_inverse=True)[1]  # a class may have gone
    return replace(dataset, labels=labels, class_names=(), splits=dataset.splits[:1])


def _verdict(probe: Value) -> Verdict:
    if probe.low is None or probe.high is None or probe.low <= 0 <= probe.high:
        return "unclear"
    return "helps" if probe.low > 0 else "hurts"


def _forecast(verdict: Verdict, probe: Value, score: Score) -> list[str]:
    if probe.value is None or probe.low is None or probe.high is None:
        return [f"Verdict: unclear. There is no forecast, because {probe.reason}."]
    unit = "ROC AUC" if score == "roc_auc" else "accuracy"
    return [
        f"Verdict: {verdict}. Aggregating neighbours {_HEADLINES[verdict]}.",
        f"A linear probe puts a GCN at about {100 * probe.value:+.1f} points of {unit} against an "
        f"MLP (probe_gain; 95% interval {100 * probe.low:+.1f} to {100 * probe.high:+.1f}).",
    ]


def _reasons(
    h_adj: float | None, li_edge: float | None, s_agg: float | None, s_agg_x: float | None
) -> list[str]:
    reasons = []
    if h_adj is not None:
        often = "more often than" if h_adj > 0 else "less often than"
        often = "about as often as" if abs(h_adj) < NEAR_CHANCE else often
        reasons.append(f"Neighbours share a class {often} by chance (h_adj {h_adj:.2f}).")
    if li_edge is not None:
        reasons.append(
            f"A neighbour's label removes {max(li_edge, 0):.0%} of the uncertainty about a node's "
            "own (li_edge)."
        )
    if s_agg is not None and s_agg_x is not None:
        reasons.append(
            f"{s_agg_x:.0%} of nodes are most like their own class before aggregation (s_agg_x), "
            f"and {s_agg:.0%} after it (s_agg)."
        )
    heading = ["What the graph shows, without its test labels:"] if reasons else []
    return heading + [f"- {reason}" for reason in reasons]


def _models(dataset: Dataset, verdict: Verdict, h_adj: float | None) -> tuple[tuple[str, ...], str]:
    alike = h_adj is not None and h_adj >= HOMOPHILOUS
    if not dataset.num_edges:
        return ("mlp",), "there is nothing to aggregate"
    if dataset.features is None:
        models = ("gcn", "linkx") if alike else ("linkx", "h2gcn")
        return models, "with no features, the edges are all there is to learn from"
    if verdict == "hurts":
        return (
            "mlp",
            "acmgcn",
            "h2gcn",
        ), "ignore the graph, or keep each node's own features apart"
    if verdict == "unclear":
        return (
            "mlp",
            "sage",
            "gprgnn",
        ), "the baseline, and models that can learn to skip the graph"
    if alike:
        return ("gcn", "appnp", "gcnii"), "smoothing suits a graph whose neighbours are alike"
    return ("sage", "acmgcn", "h2gcn"), "neighbours help but are not alike, so keep them apart"
