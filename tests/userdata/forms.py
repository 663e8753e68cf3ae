"""One graph, saved by each form's own library. A writer returns the path to load."""

import json
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp


class Graph(NamedTuple):
    # Each edge once, in either direction.
    edges: np.ndarray
    labels: np.ndarray
    # Zeros and ones, which every form can hold.
    features: np.ndarray

    @property
    def matrix(self):
        return sp.csr_array((np.ones(len(self.edges)), self.edges.T), (len(self.labels),) * 2)

    @property
    def table(self):
        return pd.DataFrame({"id": range(len(self.labels)), "label": self.labels})

    @property
    def wide_table(self):
        return self.table.join(pd.DataFrame(self.features).add_prefix("f"))

    @property
    def edge_table(self):
        return pd.DataFrame(self.edges, columns=["source", "target"])

    def networkx(self):
        graph = nx.DiGraph()
        rows = self.wide_table.rename(columns={"label": "class"}).set_index("id")
        graph.add_nodes_from(rows[::-1].to_dict("index").items())
        graph.add_edges_from(self.edges.tolist())
        return graph


def random_graph(seed, nodes=24, width=5):
    random = np.random.RandomState(seed)
    edges = np.argwhere(np.triu(random.rand(nodes, nodes) < 0.25, 1))
    flipped = random.rand(len(edges)) < 0.5
    flipped[0] = True
    edges[flipped] = edges[flipped, ::-1]
    features = (random.rand(nodes, width) < 0.4).astype(int)
    features[0], features[1] = 1, 0
    return Graph(random.permutation(edges), random.permutation(nodes) % 3, features)


def tables(graph, folder):
    graph.wide_table[::-1].to_csv(folder / "nodes.csv", index=False)
    graph.edge_table.to_csv(folder / "edges.csv", index=False)
    return folder


def snap(graph, folder):
    graph.wide_table.to_csv(folder / "toy-labels.txt", sep=" ", index=False)
    header = "Directed graph: from here, to there\nNodes: 24\nFromNodeId\tToNodeId"
    np.savetxt(folder / "toy.txt.gz", graph.edges, "%d", "\t", header=header)
    return folder


def numpy_text(graph, folder):
    graph.table.assign(x=list(graph.features)).to_csv(folder / "nodes.csv", index=False)
    np.savetxt(folder / "edges.txt", graph.edges)
    return folder


def edgelist(graph, folder):
    graph.table.assign(x=graph.features.tolist()).to_csv(folder / "nodes.tsv", sep="\t")
    nx.write_edgelist(graph.networkx(), folder / "toy.edgelist")
    return folder


def musae(graph, folder):
    graph.table.to_csv(folder / "toy_target.csv", index=False, header=False)
    graph.edge_table.to_csv(folder / "toy_edges.csv", index=False, header=["node_1", "node_2"])
    lists = {node: np.flatnonzero(row).tolist() * 2 for node, row in enumerate(graph.features)}
    (folder / "toy_features.json").write_text(json.dumps(dict(reversed(lists.items()))))
    return folder


def json_values(graph, folder):
    graph.table.to_csv(folder / "labels.csv", index=False)
    graph.edge_table.to_csv(folder / "edges.csv", index=False, header=False)
    (folder / "features.json").write_text(json.dumps(graph.features.tolist()))
    return folder


def linqs(graph, folder):
    rows = np.column_stack([range(len(graph.labels)), graph.features, graph.labels])
    np.savetxt(folder / "toy.content", rows, "%d", "\t")
    np.savetxt(folder / "toy.cites", graph.edges[:, ::-1], "%d", "\t")
    return folder


def dgl_folder(graph, folder):
    nodes = graph.table.assign(feat=[", ".join(map(str, row)) for row in graph.features])
    nodes.rename(columns={"id": "who"}).to_csv(folder / "people.csv", index=False)
    graph.edge_table.to_csv(folder / "ties.csv", index=False, header=["src_id", "dst_id"])
    (folder / "meta.yaml").write_text(
        "dataset_name: toy\nedge_data:\n- file_name: ties.csv\n"
        "node_data:\n- file_name: people.csv\n  node_id_field: who\n"
    )
    return folder


def parquet(graph, folder):
    nodes = graph.table.assign(feat=list(graph.features.astype(np.float32)))
    nodes.drop(columns="id").rename_axis("id").to_parquet(folder / "nodes.parquet")
    graph.edge_table.to_parquet(folder / "edges.parquet")
    return folder


def csr_parts(graph, folder):
    matrices = {"adj": graph.matrix, "attr": sp.csr_array(graph.features)}
    parts = ("data", "indices", "indptr", "shape")
    arrays = {f"{name}_{part}": getattr(m, part) for name, m in matrices.items() for part in parts}
    np.savez(folder / "toy.npz", labels=graph.labels, idx_to_node={0: "pickled"}, **arrays)
    return folder


def pyg_names(graph, folder):
    np.savez(folder / "toy.npz", edge_index=graph.edges.T, x=graph.features, y=graph.labels)
    return folder / "toy.npz"


def matlab(graph, folder):
    arrays = {"Network": graph.matrix, "Attributes": sp.csc_array(graph.features * 1.0)}
    scipy.io.savemat(folder / "toy.mat", {**arrays, "Label": graph.labels + 1.0})
    return folder / "toy.mat"


def graphml(graph, folder):
    nx.write_graphml(graph.networkx(), folder / "toy.graphml")
    return folder / "toy.graphml"


def gml(graph, folder):
    nx.write_gml(graph.networkx(), folder / "toy.gml")
    return folder / "toy.gml"


WRITERS = [
    *(tables, snap, numpy_text, edgelist, musae, json_values, linqs, dgl_folder, parquet),
    *(csr_parts, pyg_names, matlab, graphml, gml),
]
