"""A graph as `stack` reads it. In every matrix of edges, row v holds the edges into v."""

from copy import copy
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from bench.data.dataset import Dataset, DirectedEdges, Features, mean_of_directions
from bench.data.typed_edges import TypedEdges
from bench.stack.features import Encoded, FeatureMaps

# The names of relations. One of a type is a prefix and the type's name.
ALL, INCOMING, OUTGOING, WEIGHTED = "all", "incoming", "outgoing", "weighted"
TYPE, REVERSED_TYPE = "type:", "reversed:"
MOST_TYPES = 8


class Graph:
    """With `times`, the edges are those of the time rule, and are never followed backwards."""

    def __init__(
        self,
        incoming: sp.csr_array,
        features: Features | None,
        links: DirectedEdges | None = None,
        edge_types: TypedEdges | None = None,
        times: np.ndarray | None = None,
    ) -> None:
        self.features, self.links, self.edge_types = features, links, edge_types
        self.times = None if times is None else np.nan_to_num(times, nan=-np.inf)
        self.num_nodes: int = incoming.shape[0]
        self._relations = {ALL: incoming.astype(np.float32)}
        self._means: dict[str, sp.csr_array] = {}
        self._own_maps: FeatureMaps | None = None
        self._last_encoded: tuple[FeatureMaps, Encoded] | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> "Graph":
        return cls(
            dataset.incoming,
            dataset.features,
            dataset.model_links,
            dataset.edge_types,
            dataset.times,
        )

    def with_features(self, features: Features) -> "Graph":
        other = copy(self)
        other.features, other._own_maps, other._last_encoded = features, None, None
        return other

    def feature_maps(self) -> FeatureMaps | None:
        """They read no label, so every fit on this graph shares them."""
        if self._own_maps is None and self.features is not None:
            self._own_maps = FeatureMaps.fit(self.features)
        return self._own_maps

    def encoded(self, maps: FeatureMaps | None) -> Encoded:
        """`maps` may be another graph's. The last result is kept, so do not write to it."""
        if maps is None or self.features is None:
            return Encoded(*[np.empty((self.num_nodes, 0), np.float32)] * 2)
        if self._last_encoded is None or self._last_encoded[0] is not maps:
            self._last_encoded = maps, maps.transform(self.features)
        return self._last_encoded[1]

    def relation_names(self) -> list[str]:
        """Returns the relations that say more than `ALL` does."""
        names = []
        if self.links is not None:
            if self.times is None and self._has_direction(INCOMING):
                names += [INCOMING, OUTGOING]
            if self.links.weights is not None and len(np.unique(self.links.weights[:100_000])) > 1:
                names.append(WEIGHTED)
        if self.edge_types is not None:
            counts = np.bincount(self.edge_types.types)
            present = np.count_nonzero(counts)
            commonest = np.argsort(-counts, kind="stable")[: present if present > 1 else 0]
            for name in (self.edge_types.names[index] for index in commonest[:MOST_TYPES]):
                names.append(TYPE + name)
                if self.times is None and self._has_direction(TYPE + name):
                    names.append(REVERSED_TYPE + name)
        return names

    def relation(self, name: str) -> sp.csr_array:
        """A later graph may lack a type, which then has no edges."""
        if name not in self._relations:
            self._relations[name] = self._built(name)
        return self._relations[name]

    def mean(self, name: str) -> sp.csr_array:
        """Returns the matrix that averages over a node's neighbours in this relation."""
        if name not in self._means:
            totals = self.relation(name).sum(axis=1)
            self._means[name] = _rows_times(self.relation(name), 1 / np.where(totals, totals, 1))
        return self._means[name]

    @cached_property
    def smoothing(self) -> sp.csr_array:
        """A GCN's D^−½ (A + I) D^−½."""
        matrix = self.neighbourhoods.copy()
        matrix.data *= self._root_degrees[matrix.indices]
        return matrix

    @cached_property
    def neighbourhoods(self) -> sp.csr_array:
        """Each node and its neighbours, as a row of length 1."""
        looped = self.relation(ALL) + sp.eye_array(self.num_nodes, dtype=np.float32)
        return _rows_times(sp.csr_array(looped), self._root_degrees)

    def for_labels(self, matrix: sp.csr_array) -> sp.csr_array:
        """Returns the entries along which a label may travel: under time, to later nodes only."""
        if self.times is None:
            return matrix
        later = np.repeat(self.times, np.diff(matrix.indptr)) > self.times[matrix.indices]
        return sp.csr_array((matrix.data * later, matrix.indices, matrix.indptr), matrix.shape)

    def among(self, nodes: np.ndarray) -> "Graph":
        """Returns the graph of these ascending nodes alone."""
        return Graph(
            self.relation(ALL)[nodes][:, nodes],
            None if self.features is None else self.features[nodes],
            self.links and self.links.among(nodes, self.num_nodes),
            self.edge_types and self.edge_types.among(nodes, self.num_nodes),
            None if self.times is None else self.times[nodes],
        )

    @cached_property
    def _root_degrees(self) -> np.ndarray:
        return ((np.diff(self.relation(ALL).indptr) + 1) ** -0.5).astype(np.float32)

    def _has_direction(self, name: str) -> bool:
        return bool((self.relation(name) != self.relation(name).T).nnz)

    def _built(self, name: str) -> sp.csr_array:
        every = self.relation(ALL)
        if name == OUTGOING:
            return sp.csr_array(self.relation(INCOMING).T)
        if name.startswith(REVERSED_TYPE):
            return sp.csr_array(self.relation(TYPE + name.removeprefix(REVERSED_TYPE)).T)
        if name.startswith(TYPE):
            typed, name = self.edge_types, name.removeprefix(TYPE)
            if typed is None or name not in typed.names:
                return sp.csr_array(every.shape, dtype=np.float32)
            kept = typed.types == typed.names.index(name)
            return self._matrix(typed.sources[kept], typed.targets[kept])
        if self.links is None:
            return every
        if name == INCOMING or self.links.weights is None:
            return self._matrix(self.links.sources, self.links.targets)
        if self.times is not None:
            return abs(self._matrix(*self.links))
        weights = np.abs(mean_of_directions(every, self.links))
        return sp.csr_array((weights, every.indices, every.indptr), every.shape)

    def _matrix(
        self, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
    ) -> sp.csr_array:
        values = np.ones(len(sources), np.float32) if weights is None else weights
        return sp.csr_array((values, (targets, sources)), shape=(self.num_nodes,) * 2)


def product(matrix: Features, values: np.ndarray) -> np.ndarray:
    """Multiplies an array with any number of axes along its first."""
    return (matrix @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])


def _rows_times(matrix: sp.csr_array, factors: np.ndarray) -> sp.csr_array:
    values = matrix.data * np.repeat(factors.astype(np.float32), np.diff(matrix.indptr))
    return sp.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
