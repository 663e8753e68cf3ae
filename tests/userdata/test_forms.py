"""Every form gives the same graph, and says so where it cannot be sure."""

import json
import sys
from contextlib import suppress

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import bench
from bench.data.formats import markup, named_arrays
from bench.data.formats.tables import cells
from bench.errors import InputError
from tests.userdata import forms
from tests.userdata.damage import check, edited, edits
from tests.userdata.samples import EDGES, NODES, content, dense, edge_set, said, table

GRAPH = forms.random_graph(0)
METRICS = ["h_edge", "h_node", "h_adj", "h_feature"]


def links(dataset):
    return np.column_stack(dataset.directed_links()[:2]).tolist()


def in_memory(graph):
    import torch
    from torch_geometric.data import Data

    x, y, ends = (torch.tensor(a) for a in (graph.features, graph.labels, graph.edges.T))
    yield (Data(x=x.to_sparse(), y=y, edge_index=ends),)
    with suppress(ImportError):  # Python 3.13 has no DGL
        import dgl

        yield dgl.graph(tuple(ends), num_nodes=len(y)), y, x
    yield graph.matrix.toarray(), np.eye(3)[graph.labels], graph.features
    yield graph.networkx(), "class", [f"f{column}" for column in range(x.shape[1])]
    yield graph.edge_table, graph.labels, pd.DataFrame({"x": graph.features.tolist()})


@settings(max_examples=6)
@given(st.integers(0, 10**6), st.integers(12, 30), st.integers(3, 40))
def test_the_same_graph_in_every_form_has_the_same_metrics(tmp_path_factory, seed, nodes, width):
    graph = forms.random_graph(seed, nodes, width)
    read = {w.__name__: bench.load(w(graph, tmp_path_factory.mktemp("f"))) for w in forms.WRITERS}
    read |= dict(enumerate(bench.from_graph(*arguments) for arguments in in_memory(graph)))
    expected = dict(bench.measure(read["tables"], metrics=METRICS))
    assert expected["h_edge"] == pytest.approx(np.equal(*graph.labels[graph.edges.T]).mean())
    for form, dataset in read.items():
        assert np.array_equal(dense(dataset), graph.features), form
        assert links(dataset) == sorted(graph.edges.tolist()), form
        assert dataset.fingerprint == read["tables"].fingerprint, form
        assert dict(bench.measure(dataset, metrics=METRICS)) == expected, form


@pytest.mark.parametrize("write", forms.WRITERS[1:])
@settings(max_examples=20)
@given(changes=edits, which=st.integers(0, 2))
def test_damaged_files_give_a_dataset_or_a_refusal(tmp_path_factory, write, changes, which):
    folder = tmp_path_factory.mktemp("damaged")
    path = write(GRAPH, folder)
    files = sorted(folder.iterdir())
    file = files[which % len(files)]
    file.write_bytes(edited(file.read_bytes(), changes))
    with suppress(InputError):
        check(bench.load(path))


@pytest.mark.parametrize(
    "edges",
    [
        "a,b\nb,c\nc,d\n",
        "a b\nb\tc\n  c   d  \n\n",
        "% sym unweighted\n% 3 4\na b\nb c # a remark\n# d e\nc d\n",
        "# source target\na b\nb c\nc d\n",
        "# Source, target and more\na\tb\nb\tc\nc\td\n",
        "source target\na b\nb c\nc d\n",
        '"source" "target"\n"a" "b"\n"b" "c"\n"c" "d"\n',
        "source,target\na,b\n#d,e\nb,c\nc,d\n",
        "Links from source to target\nsource,target\na,b\nb,c\nc,d\n",
        "txId1,txId2\na,b\nb,c\nc,d\n",
    ],
)
def test_edge_lists(read, edges):
    assert edge_set(read(NODES, edges)) == {(0, 1), (1, 2), (2, 3)}


def test_a_hashtag_is_no_comment(read):
    nodes = "id,label\n#a,x\n#b,y\nc,x\n"
    for edges in ("#a #b\n#b c\n", "source,target\n#a,#b\n#b,c\n"):
        assert edge_set(read(nodes, edges)) == {(0, 1), (1, 2)}


def test_a_first_row_that_could_be_the_header_of_pandas(read):
    nodes, edges = table(x=range(4)), "0,1\n2,3\n"
    assert edge_set(read(nodes, edges)) == {(0, 1), (2, 3)}
    assert "--source-column 0 --target-column 1" in read(nodes, edges).warnings[0]
    assert edge_set(read(nodes, edges, source="0", target="1")) == {(2, 3)}
    assert "--id-column 0 --label-column 1" in read("0,1\n1,a\n2,b\n").warnings[0]


def test_a_first_row_that_could_count_nodes_and_edges(read):
    assert "counts the nodes and the edges" in read(table(id=[1, 2, 3]), "3 1\n1 2\n").warnings[0]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ("0,3,2\n1,0,2\n2,1,3\n", "row numbers or the edges' sources"),
        ("9 0\n1 2\n", "line 1: the edge's column1 '9' is not an id"),
        ("My edges\n3,0\n1,2\n", "line 2: this looks like data"),
        ("#N/A,0\n1,2\n", "line 1: .*'#N/A' is not an id"),
        ("3 0\n#REF! 2\n", "line 2: .*'#REF!' is not an id"),
        ("3 0\n1 2 0\n", "line 2: the first row has 2 columns"),
        ("source,target\n3,1.000\n", "'1.000' is not an id"),
    ],
)
def test_doubtful_edge_lists(read, edges, message):
    with pytest.raises(InputError, match=message):
        read(table(x=range(4)), edges)


@pytest.mark.parametrize(
    ("edges", "options"),
    [
        ("source;target;Weight\nb;a;2,5\nb;c;1\n", {}),
        ("# FromNodeId\tToNodeId\nb\ta\t2.5\nb\tc\t1\n", {}),
        ("b a 2\nb c 1\nb a 0.5\n", {}),
        ("b a {'year': 1, 'weight': 2.5}\nb c {}\n", {}),
        ("source,target,calls\nb,a,2.5\nb,c,1\n", {"weight": "calls"}),
    ],
)
def test_direction_and_weights_are_kept(read, edges, options):
    dataset = read(NODES, edges, **options)
    assert (links(dataset), dataset.links.weights.tolist()) == ([[1, 0], [1, 2]], [2.5, 1])
    assert dataset.fingerprint == read(NODES, "a,b\nb,c\n").fingerprint


def test_edges_that_only_ascend_have_no_direction_unless_told(read):
    assert read(NODES, EDGES).links is None
    assert "count as undirected" in said(read(NODES, EDGES))
    assert len(links(read(NODES, EDGES, direction="directed"))) == 6
    assert read(NODES, "b,a\n", direction="undirected").links is None


@pytest.mark.parametrize("weights", [("1", ""), ("strong", "weak"), ("1", "inf")])
def test_unusable_weights_do_not_stop_the_graph(read, weights):
    dataset = read(NODES, "source,target,weight\na,b,{}\nb,c,{}\n".format(*weights))
    assert dataset.links is None
    assert "weights were left out" in dataset.warnings[0]


def test_a_label_table_need_not_list_every_node(tmp_path):
    (tmp_path / "labels.txt").write_text("1 x\n3 y\n")
    (tmp_path / "edges.txt").write_text("1 2\n2 3\n")
    dataset = bench.load(tmp_path)
    assert (dataset.node_ids.tolist(), dataset.labels.tolist()) == (["1", "2", "3"], [0, -1, 1])
    assert "labels.txt lacks: '2'" in dataset.warnings[0]


def test_citations_of_missing_papers_are_dropped_with_a_warning(tmp_path):
    forms.linqs(GRAPH, tmp_path)
    with (tmp_path / "toy.cites").open("a") as file:
        file.write("gone\t3\n")
    dataset = bench.load(tmp_path / "toy.cites")
    assert (dataset.num_edges, "lacks: 'gone'" in said(dataset)) == (len(GRAPH.edges), True)


def test_files_that_are_left_out_are_named(tmp_path):
    for name in ("extra.csv", "README.md"):
        (tmp_path / name).touch()
    assert "left out 'extra.csv'." in bench.load(forms.tables(GRAPH, tmp_path)).notes[-1]
    (tmp_path / "features.npy").touch()
    assert "'features.npy'" in bench.load(tmp_path).warnings[-1]


def test_lists_of_one_length_could_be_values_or_feature_numbers(tmp_path):
    forms.json_values(GRAPH, tmp_path)
    (tmp_path / "features.json").write_text(json.dumps({node: [0, 3] for node in range(24)}))
    with pytest.raises(InputError, match=r"--vector-column features .*--categorical-column"):
        bench.load(tmp_path)
    assert dense(bench.load(tmp_path, vector="features"))[0].tolist() == [0, 3]
    assert dense(bench.load(tmp_path, categorical="features"))[0].tolist() == [1, 0, 0, 1]
    assert bench.load(tmp_path, ignore="features").features is None


def test_sparse_features_are_never_dense(tmp_path):
    import tracemalloc

    nodes = 3000
    (tmp_path / "nodes.csv").write_text(table(x=np.arange(nodes) % 7))
    (tmp_path / "edges.csv").write_text("1,0\n")
    lists = {node: [node, 999_000][: 1 + node % 2] for node in range(nodes)}
    (tmp_path / "features.json").write_text(json.dumps(lists))
    tracemalloc.start()
    dataset = bench.load(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (dataset.num_features, peak < 0.02 * 4 * nodes * 999_000) == (999_002, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"99": [1]}', "'99', which is not a node"),
        ('{"0": [1], "0": [2]}', "two different lists"),
        ('{"0": ["word"]}', "other than numbers"),
        ('{"0": [0.5], "1": []}', "neither values"),
        ('{"0": [3000000000], "1": []}', "the limit is 1,000,000"),
        ("[[1], [2]]", "which list belongs to which node"),
        ("[" * 100_000, "cannot be read as JSON"),
    ],
    ids=range(7),
)
def test_faulty_json(tmp_path, text, message):
    (forms.json_values(GRAPH, tmp_path) / "features.json").write_text(text)
    with pytest.raises(InputError, match=message):
        bench.load(tmp_path)


def test_a_drawing_is_no_feature_and_defaults_count(tmp_path):
    graph = nx.path_graph(4)
    for node in graph:
        graph.nodes[node].update(kind="ab"[node % 2], label=f"n{node}", x=0.5, y=1.5)
    graph.graph["node_default"], graph.nodes[0]["age"] = {"age": 2}, 3
    graph.edges[0, 1]["weight"] = 4.0
    nx.write_graphml(graph, tmp_path / "toy.graphml")
    dataset = bench.load(tmp_path, label="kind")
    assert dataset.features.tolist() == [[3], [2], [2], [2]]
    assert dataset.symmetric_weights().tolist() == [4, 4, 1, 1, 1, 1]
    assert "Left out the attributes 'label', 'x', 'y'" in said(dataset)
    with pytest.raises(InputError, match=r"no 'label' column.*'kind'.*--label-column"):
        bench.load(tmp_path)


def test_gml_with_accents_and_a_repeated_edge(tmp_path):
    nodes = "".join(f'node [ id {n} label "é{n}" value {n % 2} ]\n' for n in range(3))
    text = f"graph\n[\n{nodes}{'edge [ source 0 target 1 ] ' * 2}]"
    (tmp_path / "toy.gml").write_text(text, "utf-8")
    dataset = bench.load(tmp_path, label="value")
    assert (dataset.node_ids[0], dataset.labels.tolist(), dataset.num_edges) == ("é0", [0, 1, 0], 1)


def test_xml_entities_are_not_expanded(tmp_path):
    path = forms.graphml(GRAPH, tmp_path)
    text = path.read_text().replace("<graphml", '<!DOCTYPE g [<!ENTITY one "1">]><graphml', 1)
    path.write_text(text.replace(">1<", ">&one;<"))
    with pytest.raises(InputError, match="entities"):
        bench.load(path)


def test_matlab_counts_from_one(tmp_path):
    def load(edges):
        scipy.io.savemat(tmp_path / "toy.mat", {"edges": edges, "labels": [1, 2, 1, 2]})
        return edge_set(bench.load(tmp_path))

    assert load([[1.0, 2], [2, 3], [3, 4]]) == load([[0, 1], [1, 2], [2, 3]])
    with pytest.raises(InputError, match="from 0 or from 1"):
        load([[1, 2], [2, 3], [1, 3]])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"adj": np.array(sp.eye_array(3), object)}, "never unpickled"),
        ({"adj": np.eye(3), "A": np.eye(3)}, "several arrays that could be the edges"),
        ({"adj": np.eye(4)}, "4 nodes, but there are 3 labels"),
        (
            {"adj_data": [1], "adj_indices": [7], "adj_indptr": [0, 1, 1, 1], "adj_shape": [3, 3]},
            "cannot be read",
        ),
    ],
)
def test_faulty_arrays(tmp_path, arrays, message):
    np.savez(tmp_path / "toy.npz", y=[0, 1, 0], **arrays)
    with pytest.raises(InputError, match=message):
        bench.load(tmp_path)


@pytest.mark.parametrize("write", forms.WRITERS)
def test_a_size_limit_holds_for_every_form(tmp_path, monkeypatch, write):
    monkeypatch.setattr(cells, "MAX_BYTES", 50)
    monkeypatch.setattr(markup, "MAX_MARKUP_BYTES", 50)
    monkeypatch.setattr(named_arrays, "MAX_ARCHIVE_BYTES", 50)
    with pytest.raises(InputError, match="the limit"):
        bench.load(write(GRAPH, tmp_path))


@pytest.mark.parametrize("end", [-5, 1, 3, 10**12])
def test_parquet_ends_that_are_no_ids(tmp_path, end):
    pd.DataFrame({"id": [2, 0], "label": ["a", "b"]}).to_parquet(tmp_path / "nodes.parquet")
    pd.DataFrame({"source": [0, 2], "target": [2, end]}).to_parquet(tmp_path / "edges.parquet")
    with pytest.raises(InputError, match=f"row 2: the edge's target '{end}' is not an id"):
        bench.load(tmp_path)


def test_parquet_without_its_library(tmp_path, monkeypatch):
    forms.parquet(GRAPH, tmp_path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match="pip install pyarrow"):
        bench.load(tmp_path)


def test_an_unknown_form_lists_the_known_ones(tmp_path):
    (tmp_path / "graph.pkl").touch()
    for path in (tmp_path, tmp_path / "graph.pkl"):
        with pytest.raises(InputError, match=r"Parquet.*\.cites.*\.graphml"):
            bench.load(path)


def test_to_dgl_a_pair_is_a_vector(tmp_path):
    pairs = GRAPH._replace(features=GRAPH.features[:, :2])
    path = forms.dgl_folder(pairs, tmp_path) / "people.csv"
    path.write_text(path.read_text().replace(", ", ","))
    assert content(bench.load(tmp_path)) == content(bench.from_graph(*pairs))
