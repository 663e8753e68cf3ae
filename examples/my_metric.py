"""A metric of your own: a function from a dataset to a number, or to None if it is undefined."""

import numpy as np


def majority_agreement(dataset):
    """The share of nodes whose class is the commonest among their labelled neighbours."""
    labelled = np.flatnonzero(dataset.labels >= 0)
    labels = dataset.labels[labelled]
    votes = dataset.adjacency[labelled][:, labelled] @ np.eye(dataset.num_classes)[labels]
    linked = votes.any(axis=1)
    if not linked.any():
        return None
    own = votes[np.arange(len(labels)), labels]
    return np.mean(own[linked] == votes[linked].max(axis=1))
