"""A method with no torch in it: `bench compare examples/plain_class.py:Smoothed`."""

import numpy as np
from sklearn.linear_model import LogisticRegression


class Smoothed:
    """Logistic regression on each node's features and on their means a few hops around it."""

    search_space = {"hops": [1, 2, 3]}

    def __init__(self, hops=2):
        self.hops = hops

    @staticmethod
    def prepare_graph(adjacency, features, hops):
        degrees = np.maximum(adjacency.sum(axis=1), 1)[:, None]
        blocks = [features if isinstance(features, np.ndarray) else features.toarray()]
        for _ in range(hops):
            blocks.append(adjacency @ blocks[-1] / degrees)
        return adjacency, np.hstack(blocks)

    def fit(self, task):
        x, y = task.features[task.train], task.labels[task.train]
        fits = [LogisticRegression(C=c, max_iter=1000).fit(x, y) for c in (0.01, 0.1, 1.0)]
        self.best = max(fits, key=lambda fit: task.validate(self.scores(fit, task)))

    def predict(self, task):
        return self.scores(self.best, task)

    def scores(self, fit, task):
        scores = np.zeros((len(task.labels), task.num_classes))
        scores[:, fit.classes_] = fit.predict_proba(task.features)
        return scores
