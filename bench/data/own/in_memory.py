"""A graph that is already in memory: DGL, networkx, a SciPy matrix or an edge list."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.dataset import Dataset, Split
from bench.data.own.assemble import assemble, is_mask, splits_of
from bench.data.own.edge_arrays import Edges, edge_ends
from bench.data.own.feature_encoding import Encoded, encode_columns, encode_matrix
from bench.data.own.label_encoding import encode_labels
from bench.data.own.names import listed, natural_order, quoted, tidy
from bench.data.own.split_names import PART_NAMES
from bench.errors import InputError, unknown

_LABEL_KEYS = ("label", "labels", "y")
_FEATURE_KEYS = ("feat", "features", "feature", "x")
_MASK_KEYS = ("train_mask", "val_mask", "test_mask")


def from_graph(
    graph: Any,
    labels: Any = None,
    features: Any = None,
    splits: Any = None,
    name: str = "graph",
    score: str | None = None,
) -> Dataset:
    """A dataset from a DGL or networkx graph, a SciPy sparse matrix, or an E × 2 or 2 × E array.

    `labels` and `features` hold one entry a node (array, tensor, list or pandas), map node to
    entry, or name node attributes. `splits` is (train, val, test) or a dict with those keys, each
    a mask or a list of nodes; or a list of such splits. What is left out is looked for among the
    graph's attributes: `label`, `feat` and `train_mask`, `val_mask`, `test_mask`.
    """
    attributes: Mapping[str, Any] = {}
    names: list[Any] | None = None
    if _is(graph, "dgl", "DGLGraph"):
        ends, count, attributes = _dgl_parts(graph)
    elif _is(graph, "networkx", "Graph"):
        names, count, attributes = list(graph), len(graph), _networkx_attributes(graph)
        ends = _objects([end for edge in graph.edges() for end in edge]).reshape(-1, 2).T
    elif sp.issparse(graph):
        ends, count = _matrix_parts(graph)
    else:
        ends, count = _edge_list(graph), None

    labels = _attribute(labels, attributes, _LABEL_KEYS)
    if labels is None:
        has = f", or one of the graph's attributes: {listed(list(attributes))}" * bool(attributes)
        raise InputError(f"{name} has no labels. Pass labels= with one class a node{has}.")
    if count is None:
        names = list(labels.keys()) if _is_keyed(labels, "labels") else None
        count = len(np.atleast_1d(_array(labels, "labels")) if names is None else names)
    nodes = _Nodes(count, names)
    if splits is None and any(key in attributes for key in _MASK_KEYS):
        splits = {k.removesuffix("_mask"): attributes[k] for k in _MASK_KEYS if k in attributes}

    sources, targets = nodes.find(ends, "An edge")
    return assemble(
        name,
        Edges(sources, targets),
        encode_labels(_array(nodes.arrange(labels, "labels"), "labels"), "`labels`"),
        _features(features, attributes, nodes),
        _splits(splits, nodes),
        score=score,
        node_ids=nodes.ids,
    )


class _Nodes:
    """The graph's nodes. Named ones are sorted, so that the order of insertion changes nothing."""

    def __init__(self, count: int, names: list[Any] | None) -> None:
        self.count = count
        self.ids: np.ndarray | None = None
        self.order: np.ndarray | None = None
        self.index = pd.RangeIndex(count)
        if names is not None and names != list(range(count)):
            texts = [str(name) for name in names]
            self.order = natural_order(texts)
            self.ids = _objects(texts)[self.order]
            self.index = pd.Index(_objects(names)[self.order], dtype=object, tupleize_cols=False)

    def find(self, names: np.ndarray, subject: str) -> np.ndarray:
        """Each name's node number."""
        if self.order is None and names.dtype.kind in "iu":
            return names
        found = self.index.get_indexer(pd.Index(names.ravel(), dtype=object, tupleize_cols=False))
        if (found < 0).any():
            raise InputError(
                f"{subject} names the node {quoted(names.ravel()[found.argmin()])}, which is not "
                f"among the nodes ({listed(self.index, 3)}). Use those, or name the nodes by "
                "giving labels as a dict."
            )
        return found.reshape(names.shape)

    def arrange(self, values: Any, what: str) -> Any:
        """One entry a node, in node order."""
        if _is_keyed(values, what):
            keys = list(values) if isinstance(values, Mapping) else list(values.index)
            self.find(_objects(keys), f"`{what}`")
            if isinstance(values, Mapping):
                return _stacked([values.get(node) for node in self.index], what)
            return values.reindex(self.index)
        table = isinstance(values, pd.Series | pd.DataFrame)
        if not table and not sp.issparse(values):
            values = _array(values, what)
        if values.shape[:1] != (self.count,):
            raise InputError(
                f"`{what}` has shape {values.shape}, but the graph has {self.count:,} nodes. "
                "Give one entry a node."
            )
        if self.order is None:
            return values
        if list(self.index) == list(range(self.count)):
            raise InputError(
                f"The graph's nodes are numbered from 0 but listed out of order, so `{what}` could "
                "follow either their numbers or their order. Give a dict from node to value."
            )
        if table:
            return values.iloc[self.order]
        return (sp.csr_array(values) if sp.issparse(values) else values)[self.order]


def _is(value: Any, module: str, kind: str) -> bool:
    # A value of a library's type implies that the library is loaded: no need to import it.
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def _is_keyed(values: Any, what: str) -> bool:
    """Whether entries come with their node's name. A default pandas index is no name."""
    if not isinstance(values, pd.Series | pd.DataFrame):
        return isinstance(values, Mapping)
    index, positions = values.index, pd.RangeIndex(len(values))
    if index.name is None and index.equals(positions):
        return False
    if not index.is_unique or (index.name is None and index.isin(positions).all()):
        raise InputError(
            f"The index of `{what}` is shuffled or repeats, so its rows can't be matched to nodes "
            "with certainty. Use .sort_index() if it holds node numbers, or else "
            ".reset_index(drop=True)."
        )
    return True


def _objects(values: list[Any]) -> np.ndarray:
    """A flat array, even of tuples."""
    return np.fromiter(values, dtype=object, count=len(values))


def _array(values: Any, what: str) -> np.ndarray:
    if _is(values, "torch", "Tensor"):
        values = values.detach().cpu().to_dense()
        return (values.float() if values.is_floating_point() else values).numpy()
    if sp.issparse(values):
        return values.toarray()
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(
            f"The entries of `{what}` differ in length. Give every node one class (multi-label "
            "data is not supported) and as many features as the others, and every edge two ends."
        ) from None
    # NumPy would turn a NaN among texts into the text "nan".
    return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array


def _stacked(entries: list[Any], what: str) -> np.ndarray:
    """Entries as rows, with NaN for those that are None."""
    shape = next((np.shape(entry) for entry in entries if entry is not None), ())
    gap = np.full(shape, np.nan) if shape else np.nan
    return _array([gap if entry is None else entry for entry in entries], what)


def _dgl_parts(graph: Any) -> tuple[np.ndarray, int, Mapping[str, Any]]:
    if not graph.is_homogeneous:
        raise InputError(
            "The graph has several node or edge types. Convert it with dgl.to_homogeneous."
        )
    ends = np.stack([_array(end, "graph") for end in graph.edges()])
    return ends, graph.num_nodes(), dict(graph.ndata)


def _networkx_attributes(graph: Any) -> dict[str, dict[Any, Any]]:
    attributes: dict[str, dict[Any, Any]] = {}
    for node, data in graph.nodes(data=True):
        for key, value in data.items():
            attributes.setdefault(str(key), {})[node] = value
    return attributes


def _matrix_parts(matrix: Any) -> tuple[np.ndarray, int]:
    if matrix.shape != (matrix.shape[0],) * 2:
        raise InputError(f"The adjacency matrix has shape {matrix.shape}. Give a square one.")
    return np.stack(matrix.nonzero()), matrix.shape[0]


def _edge_list(graph: Any) -> np.ndarray:
    if isinstance(graph, list) and all(isinstance(edge, tuple) for edge in graph):
        return edge_ends(_array(graph, "graph"), "The edge list", pairs=True)
    edges = _array(graph, "graph")
    if edges.ndim == 0:
        raise InputError(
            f"A {type(graph).__name__} is not a graph that can be read. Pass a DGL or networkx "
            "graph, a SciPy sparse matrix, or an array of edges (such as PyG's edge_index)."
        )
    return edge_ends(edges, "The edge array", pairs=isinstance(graph, pd.DataFrame))


def _attribute(given: Any, attributes: Mapping[str, Any], usual: tuple[str, ...] = ()) -> Any:
    if given is None:
        return next((attributes[key] for key in usual if key in attributes), None)
    if not isinstance(given, str):
        return given
    if not attributes:
        raise InputError(f"The graph has no node attribute '{given}'. Pass the values themselves.")
    if given not in attributes:
        raise unknown("node attribute", given, attributes)
    return attributes[given]


def _features(given: Any, attributes: Mapping[str, Any], nodes: _Nodes) -> Encoded:
    if isinstance(given, list | tuple) and attributes and all(isinstance(k, str) for k in given):
        parts = {key: nodes.arrange(_attribute(key, attributes), key) for key in given}
        frames = [
            pd.DataFrame(part.reshape(nodes.count, -1)).add_prefix(f"{key} ")
            if part.ndim > 1
            else pd.DataFrame({key: part})
            for key, part in parts.items()
        ]
        return _encode_frame(pd.concat(frames, axis=1)) if frames else Encoded(None)
    values = _attribute(given, attributes, _FEATURE_KEYS)
    if values is None:
        return Encoded(None)
    values = nodes.arrange(values, "features")
    if isinstance(values, pd.Series | pd.DataFrame) or values.dtype == object:
        return _encode_frame(pd.DataFrame(values))
    return encode_matrix(values, "`features`")


def _encode_frame(frame: pd.DataFrame) -> Encoded:
    columns = {}
    for key, column in frame.items():
        name = str(key)
        if name in columns:
            raise InputError(f"`features` has two columns called {quoted(name)}. Rename one.")
        kind = pd.api.types.infer_dtype(column, skipna=True)
        if kind in ("integer", "floating", "mixed-integer-float", "boolean", "decimal", "empty"):
            columns[name] = column.to_numpy(dtype=np.float64, na_value=np.nan)
        elif kind in ("string", "categorical"):
            columns[name] = _objects(["" if pd.isna(v) else tidy(str(v)) for v in column])
        else:
            raise InputError(
                f"Column {quoted(name)} of `features` holds {kind} values. Make it all numbers or "
                "all text, or drop it."
            )
    return encode_columns(columns)


def _splits(given: Any, nodes: _Nodes) -> list[Split]:
    if given is None:
        return []
    if isinstance(given, Mapping):
        part_of = {name: part for part, names in PART_NAMES.items() for name in names}
        for key in given:
            if key not in part_of:
                raise unknown("part of a split", str(key), PART_NAMES)
        parts = {part_of[key]: value for key, value in given.items()}
        given = tuple(parts.get(part, []) for part in PART_NAMES)
    elif isinstance(given, list | tuple) and all(map(_is_split, given)):
        return [split for one in given for split in _splits(one, nodes)]
    if not isinstance(given, list | tuple) or len(given) != 3 or any(map(np.isscalar, given)):
        raise InputError(
            "`splits` must be (train, val, test), a dict with those keys, or a list of either. "
            "Each part is a mask or a list of nodes."
        )
    return splits_of([_part(part, nodes) for part in given], nodes.count, "The splits")


def _is_split(value: Any) -> bool:
    if isinstance(value, Mapping):
        return "train" in value
    return (
        isinstance(value, list | tuple)
        and len(value) == 3
        and all(isinstance(part, list | range) or getattr(part, "ndim", 0) for part in value)
    )


def _part(part: Any, nodes: _Nodes) -> np.ndarray:
    if isinstance(part, Mapping):
        return np.asarray(nodes.arrange(part, "splits") == 1)
    values = _array(list(part) if isinstance(part, set) else part, "splits")
    if not is_mask(values, nodes.count):
        return nodes.find(_objects(part) if values.ndim > 1 else values, "A split")
    if isinstance(part, pd.Series):
        return np.asarray(nodes.arrange(part, "splits") == 1)
    if values.ndim == 2 and values.shape[1] == nodes.count:
        return nodes.arrange(values.T, "splits").T
    return nodes.arrange(values, "splits")
