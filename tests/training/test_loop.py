from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import bench
from bench import data
from bench.data.build import build_dataset
from bench.data.dataset import Split
from bench.errors import InputError
from bench.models.builtin import MODELS
from bench.models.description import TRAINING_DEFAULTS
from bench.training.adam import Adam
from bench.training.inputs import normalized
from bench.training.loop import Diverged, Trainer
from bench.training.regime import Regime, Sampling
from bench.training.scoring import cross_entropy, roc_auc

GRAPH = "csbm:nodes=150,classes=3,homophily=0.8"


def trainer_of(name, dataset, regime, seed=0):
    model = MODELS[name]
    settings = model.description.defaults
    return Trainer(model.load(), dataset, dataset.splits[0], settings, seed, regime)


def scripted(val, test):
    """A model whose accuracy after each epoch is as given, on ten nodes of each kind."""

    class Scripted(torch.nn.Module):
        def __init__(self, in_features, num_classes):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.zeros(1))
            self.register_buffer("epoch", torch.tensor(-1))

        def forward(self, graph, x):
            self.epoch += int(self.training)
            shares = torch.tensor([1, val[self.epoch], test[self.epoch]])
            right = (torch.arange(10) + 0.5 < 10 * shares[:, None]).flatten()
            guess = torch.where(right, x[:, 0], 1 - x[:, 0]).long()
            return torch.nn.functional.one_hot(guess, 2) + 0 * self.weight

    labels = np.arange(30) % 2
    split = Split(*np.arange(30).reshape(3, 10))
    return Scripted, build_dataset("scripted", [0], [1], labels, labels[:, None], [split])


def test_the_test_score_is_that_of_the_best_validation_epoch():
    trained = bench.train(*scripted(val=[0.5, 0.9, 0.7], test=[0.9, 0.6, 0.8]), epochs=3)
    assert (trained.val, trained.test) == (0.9, 0.6)


def test_training_stops_after_patience_epochs_with_no_gain():
    model, dataset = scripted(val=[0.5, 0.9, 0.7, 0.9, 0.8, 1.0], test=[0.0] * 6)
    fit = Trainer(model, dataset, dataset.splits[0], TRAINING_DEFAULTS, 0, Regime(6, 3)).fit()
    assert (fit.best_epoch, fit.epochs) == (2, 5)


@pytest.mark.parametrize("name", ["gcn", "alagcn"])
def test_shuffled_test_labels_change_nothing_in_training(name):
    dataset = data.load(GRAPH)
    labels, test = dataset.labels.copy(), dataset.splits[0].test
    labels[test] = np.random.default_rng(0).permutation(labels[test])
    fits = [
        trainer_of(name, d, Regime(30, 5)).fit() for d in (dataset, replace(dataset, labels=labels))
    ]
    assert replace(fits[0], seconds=0) == replace(fits[1], seconds=0)


def test_the_seed_decides_the_run():
    dataset = data.load(GRAPH)
    same, again, other = (trainer_of("gcn", dataset, Regime(), seed).epoch() for seed in (1, 1, 2))
    assert torch.equal(same, again) and not torch.equal(same, other)


def test_a_model_that_blows_up_has_diverged():
    dataset = data.load(GRAPH)
    trainer = trainer_of("mlp", dataset, Regime())
    trainer.optimizer.lr = 1e30
    with pytest.raises(Diverged):
        trainer.fit()


def test_adam_equals_torchs_and_spares_what_the_model_names():
    ours, theirs = torch.nn.Linear(3, 2), torch.nn.Linear(3, 2)
    theirs.load_state_dict(ours.state_dict())
    ours.no_weight_decay = ("bias",)
    groups = [{"params": [theirs.weight], "weight_decay": 0.1}, {"params": [theirs.bias]}]
    steps = Adam(ours, 0.05, 0.1), torch.optim.Adam(groups, lr=0.05)
    for x in torch.randn(5, 4, 3):
        theirs.zero_grad()
        for model, optimizer in zip((ours, theirs), steps, strict=True):
            model(x).square().sum().backward()
            optimizer.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@given(st.lists(st.tuples(st.integers(-3, 3), st.booleans()), max_size=30))
def test_scores_equal_the_libraries(rows):
    margins, labels = map(torch.tensor, zip(*rows, (0, True), (1, False), strict=True))
    logits, labels = torch.stack([torch.ones(len(margins)), 1.0 + margins], dim=1), labels.long()
    assert roc_auc(logits, labels) == pytest.approx(roc_auc_score(labels, margins))
    torch.testing.assert_close(
        cross_entropy(logits, labels), torch.nn.functional.cross_entropy(logits, labels)
    )


def test_only_bags_of_words_are_normalised():
    words = sp.csr_array(np.array([[3, 4], [0, 0]], dtype=np.float32))
    assert normalized(words, "l1").toarray() == pytest.approx(np.array([[3 / 7, 4 / 7], [0, 0]]))
    assert normalized(words, "l2").toarray() == pytest.approx(np.array([[0.6, 0.8], [0, 0]]))
    for other in (-words, words.toarray()):
        assert normalized(other, "l2") is other


def test_a_sampled_batch_is_an_undirected_piece_of_the_graph():
    dataset = data.load(GRAPH)
    dataset = replace(dataset, features=np.arange(150, dtype=np.float32)[:, None])
    trainer = trainer_of("sage", dataset, Regime(sampling=Sampling((3, 2), batch_size=4)))
    graph, x, rows, nodes = next(trainer.inputs.training_batches(trainer.train_nodes))
    ids = x[:, 0].long()
    edges = set(zip(*(ids[end.long()].tolist() for end in graph.edges()), strict=True))
    assert ids[rows].tolist() == nodes.tolist() and len(ids) <= 4 * (1 + 3 + 6)
    assert edges == {(v, u) for u, v in edges}
    assert edges <= set(zip(*dataset.adjacency.nonzero(), strict=True))
    assert (graph.in_degrees()[rows] >= torch.tensor(dataset.degrees[nodes]).clamp(max=3)).all()


def test_pieces_that_hold_every_neighbour_predict_as_the_whole_graph_does():
    dataset = data.load(GRAPH)
    pieces = trainer_of("sage", dataset, Regime(sampling=Sampling((99, 99), batch_size=16)))
    nodes = torch.tensor(dataset.splits[0].test)
    whole = trainer_of("sage", dataset, Regime()).predict(nodes)
    torch.testing.assert_close(pieces.predict(nodes), whole, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("name", "layers", "heads"), [("alagcn", 4, 1), ("alagat", 2, 2)])
def test_a_trained_gated_model_gives_its_gates(name, layers, heads):
    gates = bench.train(name, GRAPH, epochs=5).gates()
    assert len(gates) == 150 * layers * heads
    assert (
        gates["gate"].between(0, 1).all()
        and gates["entropy"].between(-1e-6, np.log(3) + 1e-6).all()
    )
    last = gates[(gates["layer"] == layers + 1) & (gates["head"] == 0)]
    assert last["gate"].std() > 0 and last["similarity"].corr(last["entropy"]) < 0


def test_the_constant_gate_is_one_number():
    assert (
        bench.train("alagcn", GRAPH, epochs=3, settings={"gate": "constant"}).gates()["gate"].std()
        < 1e-6
    )
    with pytest.raises(InputError, match="no gates"):
        bench.train("gcn", GRAPH, epochs=1).gates()
