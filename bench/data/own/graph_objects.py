"""What DGL, PyG, networkx, SciPy and NumPy hold of a graph, in one form."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.own.columns import WEIGHT_NAMES
from bench.data.own.edge_arrays import Edges, edge_ends, matrix_edges
from bench.data.own.names import key, listed
from bench.errors import InputError, unknown

LABEL_KEYS = ("label", "labels", "y")


class Parts(NamedTuple):
    # Their ends are names, where the nodes have any.
    edges: Edges
    # None where only the labels can tell.
    num_nodes: int | None = None
    names: list[Any] | None = None
    attributes: Mapping[str, Any] = {}
    edge_attributes: Mapping[str, Any] = {}


class Attributes:
    """A graph's node or edge attributes, and what became of each."""

    def __init__(self, kind: str, values: Mapping[str, Any]) -> None:
        self.kind, self.values = kind, values
        self.taken: dict[str, str] = {}
        self.warnings: list[str] = []

    @property
    def left(self) -> list[str]:
        return [name for name in self.values if name not in self.taken]

    @property
    def notes(self) -> list[str]:
        roles = dict.fromkeys(self.taken.values())
        took = [
            f"took {listed([name for name, use in self.taken.items() if use == role])} as {role}"
            for role in roles
        ]
        left = [f"left out {listed(self.left, 12)}"] if self.left else []
        return [f"Of the {self.kind} attributes, {'; '.join(took + left)}."] if self.values else []

    def take(self, given: Any, role: str, usual: Iterable[str] = ()) -> Any:
        """The attribute that `given` names, or the first of `usual`; or else `given` itself."""
        if given is None:
            given = next((name for name in usual if name in self.left), None)
        if not isinstance(given, str):
            return given
        if not self.values:
            raise InputError(
                f"The graph has no {self.kind} attribute '{given}'. Pass the values themselves."
            )
        if given not in self.values:
            raise unknown(f"{self.kind} attribute", given, self.values)
        self.taken[given] = role
        return self.values[given]


def parts_of(graph: Any) -> Parts:
    if is_a(graph, "dgl", "DGLGraph"):
        return _dgl_parts(graph)
    if is_a(graph, "torch_geometric.data", "Data"):
        return _pyg_parts(graph)
    if is_a(graph, "networkx", "Graph"):
        return _networkx_parts(graph)
    if is_a(graph, "torch_geometric.data", "HeteroData"):
        raise InputError(
            "The graph has several node or edge types. Convert it with its to_homogeneous()."
        )
    if is_a(graph, "torch_geometric.data", "Dataset") or is_a(graph, "dgl.data", "DGLDataset"):
        raise InputError("This is a collection of graphs. Pass one of them, such as dataset[0].")
    if isinstance(graph, pd.DataFrame):
        return _frame_parts(graph)
    if isinstance(graph, list) and all(isinstance(edge, tuple) for edge in graph):
        return Parts(_tuple_edges(graph))
    values = as_matrix(graph, "graph")
    if values.ndim == 0:
        raise InputError(
            f"A {type(graph).__name__} is not a graph that can be read. Pass a DGL, PyG or "
            "networkx graph, an adjacency matrix (SciPy's or dense), or an array of edges. "
            "bench.load reads names and paths."
        )
    if sp.issparse(values) or (values.ndim == 2 and values.shape[0] == values.shape[1] > 2):
        return Parts(matrix_edges(values, "The adjacency matrix"), values.shape[0])
    sources, targets = edge_ends(values, "The edge array")
    return Parts(Edges(sources, targets))


def is_a(value: Any, module: str, kind: str) -> bool:
    # A value of a library's type implies that the library is loaded: no need to import it.
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def objects(values: list[Any]) -> np.ndarray:
    """A flat array, even of tuples."""
    return np.fromiter(values, dtype=object, count=len(values))


def as_matrix(values: Any, what: str) -> Any:
    """A NumPy array, or SciPy's CSR for what is sparse."""
    if is_a(values, "torch", "Tensor"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() else values
        if "sparse" in str(values.layout) and values.ndim == 2:
            values = values.to_sparse_coo().coalesce()
            places = tuple(values.indices().numpy())
            return sp.csr_array((values.values().numpy(), places), shape=tuple(values.shape))
        return values.to_dense().numpy()
    if sp.issparse(values):
        return sp.csr_array(values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(
            f"The entries of `{what}` differ in length. Give every node one class (multi-label "
            "data is not supported) and as many features as the others, and every edge two ends."
        ) from None
    # NumPy would turn a NaN among texts into the text "nan".
    return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array


def as_array(values: Any, what: str) -> np.ndarray:
    matrix = as_matrix(values, what)
    return matrix.toarray() if sp.issparse(matrix) else matrix


def _dgl_parts(graph: Any) -> Parts:
    if not graph.is_homogeneous:
        raise InputError(f"The graph has several node or edge types. {_dgl_advice(graph)}")
    sources, targets = (as_array(end, "graph") for end in graph.edges())
    own = [{k: v for k, v in data.items() if k[:1] != "_"} for data in (graph.ndata, graph.edata)]
    return Parts(Edges(sources, targets, directed=True), graph.num_nodes(), None, *own)


def _dgl_advice(graph: Any) -> str:
    """to_homogeneous keeps only the attributes that it is given, and every type must have them."""
    schemes = {kind: graph.node_attr_schemes(kind) for kind in graph.ntypes}
    first, *others = schemes.values()
    shared = [name for name in first if all(other.get(name) == first[name] for other in others)]
    labelled = [kind for kind, scheme in schemes.items() if set(scheme) & set(LABEL_KEYS)]
    if not labelled or set(shared) & set(LABEL_KEYS):
        return f"Convert it with dgl.to_homogeneous(graph, ndata={shared})."
    kind = labelled[0]
    if any(source == target == kind for source, _, target in graph.canonical_etypes):
        return (
            f"Keep its labelled type with dgl.to_homogeneous(dgl.node_type_subgraph(graph, "
            f"[{kind!r}]), ndata={list(schemes[kind])})."
        )
    return (
        f"Its labelled type, {kind!r}, has no edges of its own. Link those nodes along a path of "
        "edge types with dgl.metapath_reachable_graph."
    )


def _pyg_parts(graph: Any) -> Parts:
    stored = {name: value for name, value in graph.to_dict().items() if value is not None}
    if "edge_index" not in stored:
        raise InputError(
            f"The Data has no edge_index; it holds {listed(list(stored)) or 'nothing'}. Pass it as "
            "it was before any ToSparseTensor."
        )
    index = as_array(stored.pop("edge_index"), "edge_index")
    sources, targets = edge_ends(index.T, "edge_index", pairs=True)
    # Without these PyG guesses the count from the edges, and misses isolated nodes.
    count = graph.num_nodes if stored.keys() & {"x", "num_nodes"} else None
    stored.pop("num_nodes", None)
    on_edges = {
        name: stored.pop(name) for name in list(stored) if "edge" in name or name in WEIGHT_NAMES
    }
    return Parts(Edges(sources, targets, directed=True), count, None, stored, on_edges)


def _networkx_parts(graph: Any) -> Parts:
    attributes: dict[str, dict[Any, Any]] = {}
    for node, data in graph.nodes(data=True):
        for name, value in data.items():
            attributes.setdefault(str(name), {})[node] = value
    rows = list(graph.edges(data=True))
    sources, targets = (objects([row[side] for row in rows]) for side in (0, 1))
    names = dict.fromkeys(name for *_, data in rows for name in data)
    # As in networkx, an edge with no weight weighs 1.
    on_edges = {str(name): objects([data.get(name, 1) for *_, data in rows]) for name in names}
    edges = Edges(sources, targets, directed=graph.is_directed())
    return Parts(edges, len(graph), list(graph), attributes, on_edges)


def _frame_parts(frame: pd.DataFrame) -> Parts:
    """An adjacency matrix with its nodes on both axes, or a row for each edge."""
    if len(frame) > 2 and frame.shape[0] == frame.shape[1] and set(frame.index) == set(frame):
        names = list(frame.index)
        edges = matrix_edges(frame[names].to_numpy(), "The adjacency matrix")
        sources, targets = (objects(names)[end] for end in edges[:2])
        return Parts(edges._replace(sources=sources, targets=targets), len(names), names)
    by_key = {key(str(name)): name for name in frame}
    pairs = (("source", "target"), ("src", "dst"), ("from", "to"))
    ends = next(([by_key[a], by_key[b]] for a, b in pairs if {a, b} <= by_key.keys()), None)
    ends = ends or [name for name in frame if key(str(name)) not in map(key, WEIGHT_NAMES)]
    sources, targets = edge_ends(as_array(frame[ends], "graph"), "The edge table", pairs=True)
    others = {str(name): frame[name] for name in frame if name not in ends}
    return Parts(Edges(sources, targets), edge_attributes=others)


def _tuple_edges(rows: list[tuple[Any, ...]]) -> Edges:
    """(source, target), or (source, target, weight)."""
    weights = None
    if rows and all(len(row) == 3 for row in rows):
        thirds = [row[2].get("weight", 1) if isinstance(row[2], dict) else row[2] for row in rows]
        rows, weights = [row[:2] for row in rows], as_array(thirds, "graph")
    elif any(len(row) != 2 for row in rows):
        raise InputError("Give every edge as (source, target), or as (source, target, weight).")
    sources, targets = edge_ends(as_array(rows, "graph"), "The edge list", pairs=True)
    return Edges(sources, targets, weights)
