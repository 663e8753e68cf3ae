"""Columns of numbers and of text as one feature matrix."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.dataset import SPARSE_MAX_DENSITY, SPARSE_MIN_COLUMNS, Features
from bench.data.own.columns import option
from bench.data.own.names import listed, natural_order, quoted
from bench.errors import InputError

MAX_CATEGORIES = 20_000
MAX_FEATURES = 1_000_000
# Most models take dense features: this many float32 values are 8 GB.
MAX_ONE_HOT_CELLS = 2_000_000_000
# Numeric columns are standardised when their typical sizes differ by more than this factor.
MAX_SCALE_RATIO = 20
LARGEST = float(np.finfo(np.float32).max)


class Encoded(NamedTuple):
    matrix: Features | None
    # The name of the column behind each column of the matrix, where there are names.
    origins: tuple[str, ...] = ()
    # Each text column's category numbers.
    categories: Mapping[str, np.ndarray] = {}
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def encode_columns(columns: Mapping[str, Features]) -> Encoded:
    """Each column is floats (NaN: missing), rows of them, or text ("": missing), in this order."""
    numbers: dict[str, np.ndarray] = {}
    categories: dict[str, np.ndarray] = {}
    vectors: dict[str, Features] = {}
    empty, notes = [], []
    for name, values in columns.items():
        numeric = values.dtype.kind == "f"
        if values.ndim == 2:
            ready = encode_matrix(values, f"Column {quoted(name)}")
            if ready.matrix is not None:
                vectors[name] = ready.matrix
                notes += [f"{quoted(name)} holds {values.shape[1]:,} features.", *ready.notes]
        elif (np.isnan(values) if numeric else values == "").all():
            empty.append(name)
        elif numeric:
            _check_range(values, f"Column {quoted(name)}")
            numbers[name] = values
        else:
            categories[name] = _category_numbers(values)
    widths = {name: int(codes.max()) + 1 for name, codes in categories.items()}
    notes += [f"Left out empty columns: {listed(empty)}."] if empty else []
    if not (numbers or vectors or categories):
        return Encoded(None, notes=tuple(notes))
    nodes = next(iter(columns.values())).shape[0]
    _check_width(widths, nodes)

    blocks = [_numeric_block(numbers, nodes, notes)] if numbers else []
    blocks += vectors.values()
    for name, codes in categories.items():
        ones = np.ones(nodes, np.float32)
        blocks.append(sp.csr_array((ones, (np.arange(nodes), codes)), (nodes, widths[name])))
    if categories:
        notes.append(
            f"One-hot encoded text columns into {sum(widths.values()):,} features: "
            f"{listed(list(categories))}."
        )
    if gaps := [name for name in categories if (columns[name] == "").any()]:
        notes.append(f"Missing text is a category of its own in {listed(gaps)}.")
    warnings = []
    if unique := [name for name, width in widths.items() if width > max(nodes / 2, 10)]:
        warnings.append(
            f"Most nodes have a value of their own in {listed(unique)}, so one-hot features teach "
            f"a model little. Turn it into numbers, or leave it out with {option('ignore')}."
        )
    if serials := [name for name, values in numbers.items() if _is_id(name, values)]:
        warnings.append(
            f"The numbers in {listed(serials)} look like ids, but count as a feature. If they are "
            f"ids, leave them out with {option('ignore')}."
        )
    if len(blocks) == 1:
        matrix = blocks[0]
    elif any(map(sp.issparse, blocks)):
        matrix = sp.hstack([sp.csr_array(block, dtype=np.float32) for block in blocks], "csr")
    else:
        matrix = np.hstack(blocks, dtype=np.float32)
    widths = {name: block.shape[1] for name, block in vectors.items()} | widths
    origins = (*numbers, *(name for name, width in widths.items() for _ in range(width)))
    return Encoded(matrix, origins, categories, tuple(notes), tuple(warnings))


def encode_matrix(values: np.ndarray | sp.sparray | sp.spmatrix, subject: str) -> Encoded:
    """A ready matrix keeps its scale. Only its missing values are filled."""
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2):
        raise InputError(
            f"{subject} holds {values.dtype} values in shape {values.shape}. Give one row of "
            "numbers a node; text columns need a table or a pandas DataFrame."
        )
    if values.ndim == 1:
        values = values.reshape(-1, 1)
    if values.shape[1] == 0:
        return Encoded(None)
    if values.shape[1] > MAX_FEATURES:
        raise InputError(
            f"{subject} has {values.shape[1]:,} features; the limit is {MAX_FEATURES:,}. "
            "Keep fewer."
        )
    matrix = values if isinstance(values, np.ndarray) else sp.csr_array(values)
    stored = matrix if isinstance(matrix, np.ndarray) else matrix.data
    _check_range(stored, subject)
    missing = int(np.isnan(stored).sum())
    if not missing:
        return Encoded(matrix)
    matrix = matrix.copy()
    if isinstance(matrix, np.ndarray):
        for column in np.flatnonzero(np.isnan(matrix).any(axis=0)):
            matrix[:, column] = _filled(matrix[:, column])
        filler = "their column's median"
    else:
        matrix.data[np.isnan(matrix.data)] = 0
        filler = "0"
    return Encoded(matrix, notes=(f"Filled missing feature values ({missing:,}) with {filler}.",))


def _is_id(name: str, values: np.ndarray) -> bool:
    """Whole numbers that count the nodes or, under a name such as `paper_id`, mostly differ."""
    if len(values) < 20 or (values[:100] % 1 > 0).any():
        return False
    present = values[~np.isnan(values)]
    if (present % 1).any() or (distinct := len(np.unique(present))) <= len(values) / 2:
        return False
    named = re.search(r"((?i:(^|[\W_])(id|idx|index|key|no|uid))|[a-z](Id|ID))$", name)
    return bool(named) or (distinct == len(values) and np.ptp(present) < 2 * len(values))


def _category_numbers(values: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(values)
    return np.argsort(natural_order(distinct.tolist()))[codes]


def _check_range(values: np.ndarray, subject: str) -> None:
    for extreme in (np.fmin, np.fmax) if values.size and values.dtype.kind == "f" else ():
        value = float(extreme.reduce(values, axis=None))
        if abs(value) > LARGEST:
            raise InputError(
                f"{subject} holds {value:g}, but features must lie within ±{LARGEST:.1e}. "
                "Correct or rescale the value."
            )


def _check_width(widths: dict[str, int], nodes: int) -> None:
    total = sum(widths.values())
    if total > MAX_CATEGORIES or total * nodes > MAX_ONE_HOT_CELLS:
        widest = max(widths, key=widths.__getitem__)
        raise InputError(
            f"Column {quoted(widest)} has {widths[widest]:,} different texts. One-hot encoding "
            f"would make {total:,} features and take {total * nodes * 4 / 1e9:,.1f} GB; the "
            f"limits are {MAX_CATEGORIES:,} and {MAX_ONE_HOT_CELLS * 4 / 1e9:g} GB. Group its "
            f"values, or leave it out with {option('ignore')}."
        )


def _filled(values: np.ndarray) -> np.ndarray:
    missing = np.isnan(values)
    return np.where(missing, 0 if missing.all() else np.median(values[~missing]), values)


def _numeric_block(numbers: dict[str, np.ndarray], nodes: int, notes: list[str]) -> np.ndarray:
    if gaps := [name for name, values in numbers.items() if np.isnan(values).any()]:
        count = sum(int(np.isnan(numbers[name]).sum()) for name in gaps)
        notes.append(f"Filled missing values ({count:,}) with the median in {listed(gaps)}.")
        numbers = numbers | {name: _filled(numbers[name]) for name in gaps}

    # Sizes skip zeros, or a rare word's column would look tiny beside a common word's.
    filled = {name: np.count_nonzero(values) for name, values in numbers.items()}
    sizes = {
        name: np.abs(values).sum() / filled[name]
        for name, values in numbers.items()
        if not np.isin(values, (0, 1)).all()
    }
    scaled = list(sizes)
    if not sizes or max(sizes.values()) <= MAX_SCALE_RATIO * min(1, *sizes.values()):
        scaled = []
    # Centring would turn sparse features dense.
    sparse = (
        len(numbers) >= SPARSE_MIN_COLUMNS
        and sum(filled.values()) <= SPARSE_MAX_DENSITY * len(numbers) * nodes
    )
    if scaled:
        change = "Rescaled sparse" if sparse else "Standardised"
        notes.append(f"{change} numeric columns, whose scales differ widely: {listed(scaled)}.")

    block = np.empty((nodes, len(numbers)), np.float32)
    for index, (name, values) in enumerate(numbers.items()):
        if scaled and name in sizes:
            values = values / sizes[name] if sparse else _standardised(values)
        block[:, index] = values + 0.0  # -0.0 would change the fingerprint
    return block


def _standardised(values: np.ndarray) -> np.ndarray:
    if values.min() == values.max():
        return np.zeros_like(values)
    return (values - values.mean()) / (values.std() or 1)
