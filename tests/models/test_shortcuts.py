"""Products that skip rows or zeros give what the plain ones give."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.models.mlp import MLP
from bench.nn import Linear, neighbor_mean
from bench.nn.linear import WIDE, for_many_products

pytestmark = pytest.mark.filterwarnings("ignore:Sparse")


def features(density, seed=0):
    generator = torch.Generator().manual_seed(seed)
    values, draws = torch.rand(2, 30, WIDE, generator=generator)
    return values * (draws < density)


@given(
    st.sampled_from([0.05, 0.6]),
    st.booleans(),
    st.none() | st.sets(st.integers(0, 29), min_size=1),
    st.integers(0, 100),
)
def test_outputs_and_gradients_are_the_plain_ones_under_the_same_dropout(density, csr, rows, seed):
    x = features(density, seed).to_sparse_csr() if csr else features(density, seed)
    rows = rows and torch.tensor(list(rows))
    found = []
    for given_x in x, for_many_products(x, rows):
        torch.manual_seed(seed)
        layer = Linear(WIDE, 5, dropout=0.5)
        out = layer(given_x)[slice(None) if rows is None else rows]
        found.append((out, *torch.autograd.grad(out.square().sum(), layer.weight)))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("density", [0.05, 0.6])
def test_features_that_a_model_changes_in_place_are_read_as_changed(density):
    x, layer = for_many_products(features(density), torch.tensor([1, 2])), Linear(WIDE, 5)
    x += 1
    torch.testing.assert_close(layer(x), x @ layer.weight + layer.bias)


class Smoothed(MLP):
    def forward(self, graph, x):
        return neighbor_mean(graph, super().forward(graph, x))


@pytest.mark.parametrize("base", [MLP, Smoothed])
def test_node_wise_changes_no_number_and_is_not_inherited(base):
    words = (np.random.default_rng(0).random((34, WIDE)) < 0.05).astype(np.float32)
    karate = bench.load("karate")
    graph = bench.from_graph(karate.adjacency, features=words, labels=karate.labels)
    every_row = type("EveryRow", (base,), {"node_wise": False})
    ours, plain = (bench.train(model, graph, epochs=10) for model in (base, every_row))
    assert ours.curve().to_numpy() == pytest.approx(plain.curve().to_numpy(), abs=1e-6)
    assert ours.logits() == pytest.approx(plain.logits(), abs=1e-6)
