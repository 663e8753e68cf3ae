"""Random graphs of a chosen homophily, made in time linear in their edges.

Run keys hash these graphs: a change to any draw, or to their order, orphans stored results.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState

from bench.data.build import build_dataset
from bench.data.dataset import Dataset
from bench.data.generated.recipe import DEFAULTS, Recipe, read_recipe
from bench.data.splits import random_stream
from bench.errors import InputError

# In `attachment`, degrees are brought up to date each time the graph has grown by this factor.
GROWTH = 1.05
# A pick that hits an existing edge this many times in a row is given up.
MAX_REDRAWS = 100
_CHUNK = 1 << 20


class Generator(NamedTuple):
    # Returns each edge as smaller end × N + larger end, with nodes numbered class by class.
    function: Callable[[Recipe, RandomState], np.ndarray]
    # Names and defaults.
    arguments: Mapping[str, Any]
    description: str
    # The largest share of the possible links between two classes that it can make.
    max_density: float = 0.75


def parse(spec: str) -> Recipe:
    name, _, text = spec.partition(":")
    try:
        return read_recipe(text, GENERATORS[name].arguments, GENERATORS[name].max_density)
    except InputError as error:
        raise InputError(f"In '{spec}': {error}") from None


def generate(spec: str) -> Dataset:
    name, recipe = spec.partition(":")[0], parse(spec)
    # Separate streams, so that a sweep over edges keeps its labels, features and splits.
    for_labels, for_features, for_edges = (random_stream(recipe.seed, 0, k) for k in (1, 2, 3))
    shuffled = for_labels.permutation(recipe.nodes).astype(np.int32)
    labels = np.empty(recipe.nodes, dtype=np.int64)
    labels[shuffled] = np.repeat(np.arange(len(recipe.sizes)), recipe.sizes)
    keys = GENERATORS[name].function(recipe, for_edges)
    sources, targets = shuffled[keys // recipe.nodes], shuffled[keys % recipe.nodes]
    del keys
    features = _features(labels, recipe, for_features)
    return build_dataset(spec, sources, targets, labels, features, generator=name)


def csbm(recipe: Recipe, stream: RandomState) -> np.ndarray:
    """Each pair of classes gets its share of the edges, placed uniformly."""
    starts, sizes, nodes = recipe.starts, recipe.sizes, recipe.nodes
    blocks = []
    for i, j, count, pairs in zip(*recipe.blocks(), strict=True):
        keys = np.empty(0, dtype=np.int64)
        if 2 * count > pairs:  # drawing would mostly hit taken pairs
            u, v = np.ix_(starts[i] + np.arange(sizes[i]), starts[j] + np.arange(sizes[j]))
            keys = stream.permutation((u * nodes + v)[u < v])[:count]
        while missing := count - len(keys):
            u, v = (
                starts[k] + stream.randint(sizes[k], size=missing, dtype=np.int64) for k in (i, j)
            )
            keys = np.concatenate([keys, _keys(u, v, nodes)[u != v]])
            keys.sort()
            keys = keys[np.diff(keys, prepend=-1) > 0]
        blocks.append(keys)
    return np.concatenate(blocks)


def regular(recipe: Recipe, stream: RandomState) -> np.ndarray:
    """Each node picks degree / 2 neighbours, and is picked as often on average."""
    return _grow(recipe, stream, founders=int(recipe.sizes.max()))


def attachment(recipe: Recipe, stream: RandomState) -> np.ndarray:
    """Nodes arrive in turn, and pick within each class in proportion to degree."""
    return _grow(recipe, stream, founders=math.ceil(1.5 * recipe.degree) + 2)


def _grow(recipe: Recipe, stream: RandomState, founders: int) -> np.ndarray:
    """The first `founders` nodes of each class pick among themselves; the rest, among earlier."""
    owners, wanted = _picks(recipe, stream)
    first_pick = np.searchsorted(owners, np.arange(recipe.nodes + 1))
    starts, sizes = recipe.starts, recipe.sizes
    degrees = np.zeros(recipe.nodes, dtype=np.int64)
    batches, done, until = [], 0, founders
    while done < sizes.max():
        present = np.minimum(done or founders, sizes)
        pool = _ranges(starts, starts + present)
        # A node holds as many tickets as it has neighbours; a class's tickets are consecutive.
        tickets = np.repeat(pool.astype(np.int32), np.maximum(degrees[pool], 1))
        bounds = np.searchsorted(tickets, [*starts, recipe.nodes])
        picks = _ranges(*(first_pick[starts + np.minimum(n, sizes)] for n in (done, until)))
        keys = _link(owners[picks], wanted[picks], tickets, bounds, recipe.nodes, stream)
        np.add.at(degrees, np.concatenate(np.divmod(keys, recipe.nodes)), 1)
        batches.append(keys)
        done, until = until, math.ceil(until * GROWTH)
    return np.concatenate(batches)


def _picks(recipe: Recipe, stream: RandomState) -> tuple[np.ndarray, np.ndarray]:
    """For each edge: the node that picks it, ascending, and the class of its other end."""
    owners, wanted = [], []
    for k, (start, size) in enumerate(zip(recipe.starts, recipe.sizes, strict=True)):
        shares = recipe.affinity[k] / math.fsum(recipe.affinity[k])
        counts = _rounded(np.full(size, recipe.degree / 2), stream)
        inside = _rounded(counts * shares[k], stream)
        outside = _ranges(np.cumsum(counts) - counts + inside, np.cumsum(counts))
        classes = np.full(counts.sum(), k, dtype=np.int16)
        if len(outside):
            shares[k] = 0
            classes[outside] = stream.choice(
                len(shares), len(outside), p=shares / math.fsum(shares)
            )
        owners.append(np.repeat(start + np.arange(size), counts))
        wanted.append(classes)
    return np.concatenate(owners), np.concatenate(wanted)


def _link(
    owners: np.ndarray,
    wanted: np.ndarray,
    tickets: np.ndarray,
    bounds: np.ndarray,
    nodes: int,
    stream: RandomState,
) -> np.ndarray:
    """Draw a ticket for each pick. Loops and repeats are drawn again, or homophily would drift."""
    taken = np.array([nodes**2], dtype=np.int64)  # a sentinel above every key
    for _ in range(MAX_REDRAWS):
        if not len(owners):
            break
        offsets = stream.random_sample(len(owners)) * np.diff(bounds)[wanted]
        ends = tickets[bounds[wanted] + offsets.astype(np.int64)]
        keys, first = np.unique(_keys(owners, ends, nodes), return_index=True)
        places = np.searchsorted(taken, keys)
        new = (taken[places] != keys) & (owners != ends)[first]
        taken = np.insert(taken, places[new], keys[new])
        owners, wanted = np.delete(owners, first[new]), np.delete(wanted, first[new])
    return taken[:-1]


def _features(labels: np.ndarray, recipe: Recipe, stream: RandomState) -> np.ndarray:
    """Unit Gaussian noise around class means whose root-mean-square distance is `separation`."""
    means = stream.standard_normal((len(recipe.sizes), recipe.features))
    means *= recipe.separation / math.sqrt(2 * means.var(axis=0, ddof=1).sum())
    features = np.empty((len(labels), recipe.features), dtype=np.float32)
    step = _CHUNK // recipe.features
    for start in range(0, len(labels), step):
        block = means[labels[start : start + step]]
        block += stream.standard_normal(block.shape)
        # Rounding hides the last digits, in which platforms differ; adding 0 turns −0 into 0.
        features[start : start + step] = np.rint(block * 1024) / 1024 + 0.0
    return features


def _rounded(values: np.ndarray, stream: RandomState) -> np.ndarray:
    """Each value rounded up or down at random, keeping the total to within 1."""
    order = stream.permutation(len(values))
    totals = np.floor(np.cumsum(values[order]) + stream.random_sample())
    rounded = np.empty(len(values), dtype=np.int64)
    rounded[order] = np.diff(totals, prepend=0)
    return rounded


def _ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """`arange(start, stop)` for each pair, end to end."""
    lengths = stops - starts
    return np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths)


def _keys(u: np.ndarray, v: np.ndarray, nodes: int) -> np.ndarray:
    return np.minimum(u, v).astype(np.int64, copy=False) * nodes + np.maximum(u, v)


GENERATORS = {
    "csbm": Generator(
        csbm,
        {**DEFAULTS, "sizes": None, "compatibility": None},
        "A stochastic block model with Gaussian class features",
        max_density=1.0,
    ),
    "regular": Generator(
        regular, DEFAULTS, "Every node picks as many neighbours, a fixed share in its own class"
    ),
    "attachment": Generator(
        attachment,
        {**DEFAULTS, "compatibility": None},
        "Preferential attachment by class compatibility, for heavy-tailed degrees",
    ),
}
