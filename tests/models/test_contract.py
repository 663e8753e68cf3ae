"""What every registered model promises."""

import numpy as np
import pytest
import torch

from bench import data
from bench.data.build import simple_adjacency
from bench.models.builtin import MODELS
from bench.plugins.tryout import describe_class, try_out
from bench.training.loop import Trainer
from bench.training.regime import TRAINING_REVISION, Regime
from tests.models.graphs import (
    CLASSES,
    assert_close,
    build,
    gradients,
    inputs,
    random_adjacency,
    random_features,
)

every_model = pytest.mark.parametrize("name", MODELS)

# The sum of |logits| after three epochs. If one moves, raise that model's revision (or the training
# revision, if all do), put the new number here, and compute the published results again.
NUMBERS = {
    "mlp@1/1": 29.334,
    "sgc@1/1": 37.345,
    "gcn@1/1": 10.087,
    "sage@1/1": 20.131,
    "gat@1/1": 18.44,
    "alagcn@1/1": 60.945,
    "alagat@1/1": 20.936,
    "acmgcn@1/1": 25.027,
    "h2gcn@1/1": 30.379,
    "gprgnn@1/1": 5.675,
    "fagcn@1/1": 8.303,
    "mixhop@1/1": 9.379,
    "linkx@1/1": 33.264,
    "appnp@1/1": 13.117,
    "gcnii@1/1": 7.706,
    "resgcn@2/1": 15.503,
}


@every_model
def test_model_keeps_the_contract(name):
    model = MODELS[name]
    assert describe_class(model.load()) == model.description
    try_out(model.load(), model.description.defaults, "cpu")


@every_model
def test_every_searched_value_builds(name):
    description = MODELS[name].description
    for key in description.space.keys() - {"lr", "weight_decay", "normalize"}:
        for value in description.space[key]:
            model = build(name, **{key: value})
            assert model(*inputs(model, random_adjacency(), random_features())).isfinite().all()


@every_model
@pytest.mark.parametrize("edges", [([0], [1]), ([], [])], ids=["one isolated", "no edges"])
def test_three_nodes_give_finite_outputs_and_gradients(name, edges):
    model = build(name, nodes=3)
    adjacency, _ = simple_adjacency(*np.array(edges, dtype=int), 3)
    graph, x = inputs(model, adjacency, random_features()[:3])
    before, edge_count = x.clone(), graph.num_edges()
    logits = model(graph, x)
    logits.square().sum().backward()
    assert logits.shape == (3, CLASSES) and logits.isfinite().all()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    assert torch.equal(x, before) and graph.num_edges() == edge_count and not graph.ndata


@pytest.mark.parametrize("name", [name for name in MODELS if name != "linkx"])
def test_renumbering_nodes_only_reorders_the_output(name):
    model, adjacency, features = build(name).eval(), random_adjacency(1), random_features(1)
    order = np.random.default_rng(0).permutation(len(features))
    renumbered = model(*inputs(model, adjacency[order][:, order], features[order]))
    assert_close(renumbered, model(*inputs(model, adjacency, features))[order])


@every_model
def test_no_parameter_trains_on_rounding_error(name):
    """Adam scales such a gradient up to whole steps, which differ between CPUs."""
    model = build(name)
    logits = model(*inputs(model, random_adjacency(), random_features()))
    found = zip(model.named_parameters(), gradients(logits, model.parameters()), strict=True)
    assert [key for (key, _), gradient in found if gradient.abs().max() < 1e-4] == []


def fingerprint(name):
    model, dataset = MODELS[name], data.load("csbm:nodes=60,degree=4,classes=3,features=8")
    settings = model.description.defaults
    trainer = Trainer(model.load(), dataset, dataset.splits[0], settings, 0, Regime())
    return round(float([trainer.epoch() for _ in range(3)][-1].abs().sum()), 3)


@every_model
def test_numbers_move_only_with_a_revision(name):
    if (
        not torch.__version__.startswith("2.13.")
        or torch.backends.cpu.get_cpu_capability() == "DEFAULT"
    ):
        pytest.skip("the recorded numbers follow torch 2.13's random streams")
    recorded = NUMBERS[f"{MODELS[name].identity}/{TRAINING_REVISION}"]
    assert fingerprint(name) == pytest.approx(recorded, rel=2e-3)
