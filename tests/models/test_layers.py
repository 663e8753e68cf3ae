import dgl
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st

from bench import nn
from bench.errors import InputError
from bench.training.inputs import model_features
from tests.models.graphs import assert_close, gradients, random_features

edge_lists = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=30)


def directed(edges):
    sources, targets = zip(*edges, strict=True)
    return dgl.graph((list(sources), list(targets)), num_nodes=8)


@given(edge_lists)
def test_mean_is_right_on_any_directed_multigraph(edges):
    """A model may change its graph, with DropEdge say, before it calls our layers."""
    graph, x = directed(edges), torch.randn(8, 3, requires_grad=True)
    ours, theirs = nn.neighbor_mean(graph, x), dgl.ops.copy_u_mean(graph, x)
    assert_close((ours, gradients(ours, [x])), (theirs, gradients(theirs, [x])))


@given(edge_lists, st.sampled_from([1, 5, 16, 37]))
def test_weighted_sum_equals_dgl(edges, width):
    graph = directed(edges)
    x = torch.randn(8, 2, width, requires_grad=True)
    weights = torch.randn(len(edges), 2, requires_grad=True)
    ours = nn.WeightedSum(graph, weights)(x)
    theirs = dgl.ops.u_mul_e_sum(graph, x, weights.unsqueeze(2))
    assert_close((ours, gradients(ours, [x, weights])), (theirs, gradients(theirs, [x, weights])))


def test_degrees_are_forgotten_when_edges_change():
    graph, x = directed([(0, 1)]), torch.ones(8, 1)
    assert nn.neighbor_mean(graph, x)[1] == 1
    graph.add_edges(2, 1)
    assert nn.neighbor_mean(graph, x)[1] == 1
    assert nn.neighbor_sum(dgl.add_self_loop(graph), x)[1] == 3


@pytest.mark.parametrize("scale", [1, 1e4])
def test_attention_weights_sum_to_one_at_any_scale(scale):
    graph = dgl.add_self_loop(directed([(0, 1), (2, 1), (1, 3)]))
    torch.manual_seed(0)
    aggregate = nn.Attention(2, 4)(graph, scale * torch.randn(8, 2, 4))
    assert_close(aggregate(torch.ones(8, 2, 1)), torch.ones(8, 2, 1))


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9])
def test_dropout_drops_each_entry_independently(p):
    torch.manual_seed(0)
    dropout = nn.Dropout(p)
    draws = torch.stack([dropout(torch.ones(40)) for _ in range(4000)])
    assert draws.unique().tolist() == pytest.approx([0, 1 / (1 - p)])
    assert ((draws == 0).float().mean(0) - p).abs().max() < 0.035
    assert (torch.corrcoef(draws.T) - torch.eye(40)).abs().max() < 0.08
    assert (
        torch.corrcoef(torch.stack([draws[1:].flatten(), draws[:-1].flatten()]))[0, 1].abs() < 0.02
    )
    assert (dropout.eval()(torch.ones(40)) == 1).all()


def test_a_sparse_input_that_needs_a_gradient_is_an_error():
    layer, x = nn.Linear(9, 2), torch.tensor(random_features(), requires_grad=True)
    with pytest.raises(InputError, match="no gradient to a sparse input"):
        layer(x.to_sparse_csr())
    assert_close(layer(x.detach().to_sparse_csr()), layer(x))


def test_sparse_gradient_sees_the_values_that_were_dropped():
    layer = nn.Linear(9, 9, bias=False, dropout=0.5)
    layer.weight.data, layer.sparse_features = torch.eye(9), True
    out = layer(model_features(sp.csr_array(random_features()), layer, "cpu"))
    direction = torch.randn_like(out)
    (out * direction).sum().backward()
    assert 0 < out.count_nonzero() < (random_features() != 0).sum()
    assert_close(layer.weight.grad, out.detach().T @ direction)
