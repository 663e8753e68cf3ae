"""Edge lists held in arrays, either way up."""

import numpy as np

from bench.errors import InputError


def edge_ends(edges: np.ndarray, subject: str, pairs: bool = False) -> np.ndarray:
    """An E × 2 or 2 × E array as 2 × E. `pairs` says that a 2 × 2 one holds an edge a row."""
    if not edges.size and edges.ndim:
        return np.empty((2, 0), np.int64)
    if edges.ndim != 2 or 2 not in edges.shape:
        raise InputError(
            f"{subject} has shape {edges.shape}, not E × 2 or 2 × E. Drop any weights; an "
            "adjacency matrix must be a SciPy sparse one, passed in Python."
        )
    if edges.shape == (2, 2) and not pairs and edges[0, 1] != edges[1, 0]:
        (a, b), (c, d) = edges.tolist()
        raise InputError(
            f"{subject} is 2 × 2, so it could hold the edges {a}-{b} and {c}-{d}, or {a}-{c} and "
            f"{b}-{d}. Give a list of tuples, such as [({a!r}, {b!r}), ({c!r}, {d!r})]."
        )
    ends = edges.T if edges.shape[1] == 2 else edges
    # np.loadtxt and pandas often hand whole numbers over as floats.
    if (
        ends.dtype.kind == "f"
        and (np.abs(ends.astype(float)) < 2.0**53).all()
        and (ends % 1 == 0).all()
    ):
        return ends.astype(np.int64)
    return ends
