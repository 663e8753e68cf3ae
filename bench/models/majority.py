"""The commonest class among the training nodes: the floor for every other model."""

from typing import Any

import numpy as np


class Majority:
    sparse_features = True
    uses_links = False

    def fit(self, task: Any) -> None:
        counts = np.bincount(task.labels[task.train], minlength=task.num_classes)
        self.shares = counts / counts.sum()

    def predict(self, task: Any) -> np.ndarray:
        return np.tile(self.shares, (len(task.labels), 1))
