"""Writing down what a suite's report is made of."""

import statistics
from dataclasses import asdict

from bench.data.dataset import Dataset
from bench.metrics import METRICS
from bench.runner.backlog import Backlog
from bench.runner.cell import Cell, run_count
from bench.runner.measuring import Measuring
from bench.store.manifest import FORMAT
from bench.store.records import Json
from bench.suite.loading import Suite


def build_manifest(
    suite: Suite,
    datasets: dict[str, Dataset],
    unavailable: dict[str, str],
    cells: list[Cell],
    backlog: Backlog,
    measuring: Measuring,
) -> Json:
    models = {cell.model.name: cell for cell in cells}
    per_split = any(
        len({repr(job.settings) for job, trials in cell.reported.values() if trials}) > 1
        for cell in cells
    )
    return {
        "format": FORMAT,
        "suite": suite.name,
        "description": suite.file.description,
        "select": "per-split" if per_split else suite.file.select,
        "training": suite.file.training.model_dump(),
        "candidate": suite.candidate,
        "against": suite.against,
        "metric_titles": {key: metric.title for key, metric in METRICS.items()},
        "datasets": [
            {"dataset": listed.name, "error": "its files could not be had"}
            if listed.name in unavailable
            else _dataset(listed.name, datasets[listed.name], suite)
            for listed in suite.datasets
        ],
        "models": [
            {"model": name, "base": cell.model.model.name, "identity": cell.identity}
            for name, cell in models.items()
        ],
        "cells": [entry for cell in cells for entry in _cell(cell, backlog)],
        "metrics": measuring.entries,
    }


def _dataset(name: str, dataset: Dataset, suite: Suite) -> Json:
    runs = run_count(suite, dataset)
    splits = dataset.splits[:runs]
    return {
        "dataset": name,
        "nodes": dataset.num_nodes,
        "edges": dataset.num_edges,
        "features": dataset.num_features,
        "classes": dataset.num_classes,
        "score": dataset.score,
        "splits": runs,
        "shared_test": dataset.shares_test_set,
        "test_ratio": statistics.fmean(len(s.test) / (len(s.train) + len(s.val)) for s in splits),
        "graph": dataset.fingerprint,
        "generator": dataset.generator or "",
        "warnings": list(dataset.warnings),
        "error": "",
    }


def _cell(cell: Cell, backlog: Backlog) -> list[Json]:
    """One entry for each distinct setting among the cell's runs."""
    entries: dict[str, Json] = {}
    for index, (job, trials) in sorted(cell.reported.items()):
        shared = {
            "dataset": cell.listed.name,
            "model": cell.model.name,
            "settings": job.settings,
            "trials": trials,
            "sampled": job.regime.sampling is not None,
        }
        run: Json = {"split": index, "seed": job.seed, "key": job.key}
        if job.key in backlog.borrowed:
            run |= {"published": True, "result": asdict(backlog.runs[job.key])}
        entries.setdefault(repr(shared), {**shared, "runs": []})["runs"].append(run)
    return list(entries.values())
