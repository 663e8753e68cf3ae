"""Homophily metrics as pure functions of a `Dataset`, and advice drawn from them."""

from bench.metrics.advice import Advice, advise
from bench.metrics.definitions import METRICS, Metric, checked_keys, compute
from bench.metrics.measurement import Measurement
from bench.metrics.nodes import local_homophily, per_node
from bench.metrics.value import Value

__all__ = [
    "METRICS",
    "Advice",
    "Measurement",
    "Metric",
    "Value",
    "advise",
    "checked_keys",
    "compute",
    "local_homophily",
    "per_node",
]
