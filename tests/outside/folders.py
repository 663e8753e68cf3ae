"""Folders of predictions, as another program would write them."""

import warnings
from pathlib import Path

import numpy as np

import bench
from tests.runner.projects import GRAPH

DATASET = bench.load(GRAPH)
PERFECT = np.tile(DATASET.labels, (3, 1))


def folder(name, array, dataset=GRAPH):
    (path := Path(name)).mkdir(exist_ok=True)
    np.save(path / f"{dataset}.npy", array)
    return name


def compare(model, suite="mine.toml", **options):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        bench.compare(model, suite=suite, **options)
    return " ".join(str(warning.message) for warning in said)


def models():
    return list(bench.load_results().models["model"])
