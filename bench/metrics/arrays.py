"""Row-wise arithmetic that takes dense and sparse matrices alike."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

Matrix: TypeAlias = np.ndarray | sp.csr_array

# Entries in one block: 32 MB of float64.
BLOCK = 1 << 22
_FULL_SHARE = 0.04


def blocks(entries: np.ndarray) -> Iterator[slice]:
    """Runs of rows that hold about BLOCK entries, given each row's count."""
    ends = np.cumsum(entries, dtype=np.int64)
    start = 0
    while start < len(ends):
        limit = ends[start] - entries[start] + BLOCK
        stop = max(int(np.searchsorted(ends, limit, side="right")), start + 1)
        yield slice(start, stop)
        start = stop


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def with_data(matrix: sp.csr_array, data: np.ndarray) -> sp.csr_array:
    """The same pattern with other values. The indices are shared, not copied."""
    return sp.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def row_sums(matrix: Matrix) -> np.ndarray:
    return matrix @ np.ones(matrix.shape[1])


def row_dots(left: Matrix, right: Matrix) -> np.ndarray:
    if isinstance(left, np.ndarray):
        return np.einsum("ij,ij->i", left, right)
    return row_sums(left.multiply(right))


def absolute_sums(matrix: Matrix) -> np.ndarray:
    if not isinstance(matrix, np.ndarray):
        return row_sums(with_data(matrix, np.abs(matrix.data)))
    widths = np.full(len(matrix), matrix.shape[1])
    return np.concatenate([row_sums(np.abs(matrix[rows])) for rows in blocks(widths)])


def scale_rows(factors: np.ndarray, matrix: Matrix) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return factors[:, None] * matrix
    return with_data(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def scale_columns(matrix: sp.csr_array, factors: np.ndarray) -> sp.csr_array:
    return with_data(matrix, matrix.data * factors[matrix.indices])


def inverse(values: np.ndarray) -> np.ndarray:
    """1 / values, with 0 for 0."""
    return np.divide(1.0, values, out=np.zeros(len(values)), where=values != 0)


def gram(rows: Matrix) -> np.ndarray:
    """The dot products of a few rows, however wide."""
    if isinstance(rows, np.ndarray):
        return rows @ rows.T
    # A column filled in many rows is multiplied faster as a dense one.
    full = np.bincount(rows.indices, minlength=rows.shape[1]) > _FULL_SHARE * rows.shape[0]
    thin, columns = rows[:, np.flatnonzero(~full)], np.flatnonzero(full)
    products = (thin @ thin.T).toarray()
    for block in blocks(np.full(len(columns), rows.shape[0])):
        part = rows[:, columns[block]].toarray()
        products += part @ part.T
    return products


def ranks_in_class(
    labels: np.ndarray, random: np.random.RandomState, keys: np.ndarray
) -> np.ndarray:
    """Each node's place in its own class, by ascending key, with ties shuffled."""
    order = np.lexsort((random.permutation(len(labels)), keys, labels))
    sizes = np.bincount(labels)
    ranks = np.empty(len(labels), np.int64)
    ranks[order] = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks
