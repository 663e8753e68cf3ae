"""Scoring predictions that were made elsewhere, as if a worker had made them."""

from functools import lru_cache

import numpy as np
from scipy.special import softmax

from bench.plugins.prediction_folder import PredictionFolder
from bench.runner.cell import Cell
from bench.workers.assessment import Assessor, Finished
from bench.workers.jobs import Job

_assessor = lru_cache(maxsize=1)(Assessor)


def scored(cell: Cell, job: Job) -> Finished:
    folder, assessor = cell.model.model, _assessor(cell.dataset)
    assert isinstance(folder, PredictionFolder)
    scores = folder.scores(cell.listed.name, cell.dataset, job.index, cell.count)
    _, val, test = cell.dataset.splits[job.split]
    given = np.isfinite(scores).all(axis=1)
    validated = assessor.score(val, scores[val]) if given[val].all() else None
    run = assessor.run(test, scores[test], job.index, val=validated, settings=job.settings)
    scores = scores[given]
    are_shares = scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=1e-3)
    shares = scores if are_shares else softmax(scores, axis=1)
    return Finished(run, assessor.outputs(np.flatnonzero(given), scores, shares))
