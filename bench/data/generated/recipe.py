"""A generator's arguments: read from a spec, checked, and made into sizes and affinities."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bench.errors import InputError, unknown

MAX_EDGES = 250_000_000
MAX_FEATURE_VALUES = 1_000_000_000
# So that every class has a training, a validation and a test node.
MIN_CLASS_SIZE = 3
DEFAULTS: dict[str, Any] = {
    "nodes": 1000,
    "degree": 10.0,
    "classes": 5,
    "homophily": 0.5,
    "features": 32,
    "separation": 2.5,
    "seed": 0,
}
RANGES = {
    "nodes": (2 * MIN_CLASS_SIZE, 20_000_000),
    "degree": (0, 10_000),
    "classes": (2, 200),
    "homophily": (0, 1),
    "features": (1, 10_000),
    "separation": (0, 1000),
    "seed": (0, 2**32 - 1),
}


class Recipe(NamedTuple):
    # Nodes in each class.
    sizes: np.ndarray
    # [C, C], symmetric: proportional to the chance that two nodes of these classes are linked.
    affinity: np.ndarray
    degree: float
    features: int
    separation: float
    seed: int

    @property
    def nodes(self) -> int:
        return int(self.sizes.sum())

    @property
    def starts(self) -> np.ndarray:
        """Each class's first node, with nodes numbered class by class."""
        return np.cumsum(self.sizes) - self.sizes

    def blocks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each pair of classes: the two, their edges, and their pairs of nodes."""
        classes = np.arange(len(self.sizes))
        # Rounding the running total makes homophily exact, as the diagonal comes first.
        i, j = (np.concatenate([classes, side]) for side in np.triu_indices(len(classes), 1))
        n, m = self.sizes[i], self.sizes[j]
        total = np.cumsum(self.affinity[i, j] * n * m * np.where(i == j, 1, 2))
        edges = np.diff(np.rint(total / total[-1] * (self.nodes * self.degree / 2)), prepend=0)
        return i, j, edges.astype(np.int64), np.where(i == j, n * (n - 1) // 2, n * m)


def read_recipe(text: str, defaults: Mapping[str, Any], max_density: float) -> Recipe:
    """From `key=value,…`. No pair of classes may need more than `max_density` of its links."""
    given = _arguments(text, defaults)
    values = {**defaults, **given}
    nodes, shares, matrix = values["nodes"], given.get("sizes"), given.get("compatibility")
    counts = {len(part) for part in (shares, matrix) if part is not None}
    counts |= {given["classes"]} if "classes" in given else set()
    if len(counts) > 1:
        raise InputError(
            f"the arguments give {' and '.join(map(str, sorted(counts)))} classes. Make classes, "
            "sizes and compatibility agree, or leave classes out."
        )
    classes = int(_number("classes", str(counts.pop())) if counts else defaults["classes"])
    if matrix is not None and "homophily" in given:
        raise InputError("compatibility decides the homophily. Give only one of the two.")
    for amount, limit, what, way in (
        (nodes * values["degree"] / 2, MAX_EDGES, "edges", "degree"),
        (nodes * values["features"], MAX_FEATURE_VALUES, "feature values", "features"),
    ):
        if amount > limit:
            raise InputError(
                f"{amount:,.0f} {what} are over the limit of {limit:,}. Lower nodes or {way}."
            )

    total = np.cumsum(np.ones(classes) if shares is None else shares)
    sizes = np.diff(np.rint(total / total[-1] * nodes), prepend=0).astype(np.int64)
    if sizes.min() < MIN_CLASS_SIZE:
        raise InputError(
            f"the smallest class would have {sizes.min()} nodes, but needs {MIN_CLASS_SIZE}. "
            "Raise nodes or lower classes."
        )
    if matrix is None:
        within, homophily = int(sizes @ sizes), values["homophily"]
        across = (1 - homophily) / (nodes**2 - within)
        matrix = np.where(np.eye(classes, dtype=bool), homophily / within, across)
    recipe = Recipe(sizes, np.asarray(matrix), *(values[key] for key in Recipe._fields[2:]))
    _, _, edges, pairs = recipe.blocks()
    if (edges > max_density * pairs).any():
        raise InputError(
            f"classes of {sizes.min():,} nodes are too small for a degree of {recipe.degree:g} at "
            "this homophily. Raise nodes, or lower degree or classes."
        )
    return recipe


def _arguments(text: str, defaults: Mapping[str, Any]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for item in text.split(",") if text else ():
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(
                f"'{item}' is not an argument. Write key=value, with commas between arguments, a "
                "point in decimals and colons in lists, as in homophily=0.2,sizes=3:1."
            )
        if key not in defaults:
            raise unknown("argument", key, defaults)
        if key in given:
            raise InputError(f"{key} is given twice. Keep one.")
        given[key] = _number(key, value) if key in RANGES else _table(key, value)
    return given


def _number(key: str, text: str) -> float:
    low, high = RANGES[key]
    whole = isinstance(DEFAULTS[key], int)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not low <= value <= high or (whole and not value.is_integer()):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{key} is '{text}'. Give {kind} from {low:,} to {high:,}.")
    return int(value) if whole else value


def _table(key: str, text: str) -> np.ndarray:
    try:
        table = np.array([[float(cell) for cell in row.split(":")] for row in text.split("/")])
    except ValueError:
        table = np.full((1, 1), np.nan)
    valid = ((table >= 0) & (table < 1e12)).all() and (table > 1e-12).any(axis=1).all()
    if key == "sizes":
        if valid and len(table) == 1:
            return table[0]
        raise InputError(f"sizes is '{text}'. Give the classes' proportions, as in sizes=3:1:1.")
    if valid and np.array_equal(table, table.T):
        return table
    raise InputError(
        f"compatibility is '{text}'. Give a symmetric matrix with no negative entry and no zero "
        "row, with colons between entries and slashes between rows, as in compatibility=1:4/4:1."
    )
