"""`--device cuda`, against the CPU. These run only where there is a GPU."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch

import bench
from bench.models.builtin import MODELS
from tests.models.graphs import MODULES, build, gradients, inputs, random_adjacency, random_features
from tests.runner.projects import GRAPH

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
EXAMPLES = Path(__file__).parents[2] / "examples"
EASY = "csbm:nodes=600,classes=3,homophily=0.9"


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("name", MODULES)
def test_outputs_and_gradients_are_those_of_the_cpu(name, sparse):
    model, found = build(name).eval(), []
    for device in "cuda", "cpu":
        moved = copy.deepcopy(model).to(device)
        logits = moved(*inputs(moved, random_adjacency(), random_features(), sparse, device=device))
        assert logits.device.type == device
        found.append([logits, *gradients(logits, moved.parameters())])
    torch.testing.assert_close(*found, atol=2e-4, rtol=2e-4, check_device=False)


@pytest.mark.parametrize("name", MODULES)
def test_a_model_learns_from_wide_features_of_either_density(name):
    random = np.random.default_rng(0)
    labels = np.arange(300) % 3
    ring = np.stack([np.arange(300), (np.arange(300) + 3) % 300])
    for density in 0.2, 0.5:
        likely = density * np.where(np.arange(300) % 3 == labels[:, None], 1.8, 0.6)
        words = (random.random((300, 300)) < likely).astype(np.float32)
        graph = bench.from_graph(ring, features=words, labels=labels)
        logits = bench.train(name, graph, epochs=60, device="cuda").logits()
        assert (logits.argmax(axis=1) == labels).mean() > 0.8


def test_the_gates_come_back_from_the_gpu():
    trained = bench.train("alagcn", GRAPH, epochs=3, device="cuda")
    assert trained.gates()["gate"].between(0, 1).all() and len(trained.diagnostics()) == 120


@pytest.mark.parametrize("sampling", ["never", "always"])
def test_a_suite_scores_as_on_the_cpu_and_names_the_gpu(project, sampling):
    own = "my_model.py:Net", "pyg_model.py:Net", "plain_class.py:Smoothed"
    models = [*MODELS, *(f"{EXAMPLES}/{name}" for name in own)]
    project.write(
        "mine.toml",
        f'datasets = ["{EASY}"]\nmodels = {models!r}\nsplits = 3\n'
        f'[training]\nepochs = 60\nsampling = "{sampling}"\n',
    )
    means = []
    for device in "cuda", "cpu":
        project.bench("run", "--suite=mine.toml", "--device", device, "--out", device, "--jobs=4")
        means.append(project.scores(out=device).groupby("model")["test"].mean())
    assert len(means[0]) == len(models)
    assert means[0].to_dict() == pytest.approx(means[1].to_dict(), abs=0.06)
    report = project.folder / "cuda" / "mine" / "leaderboard.md"
    assert torch.cuda.get_device_name() in report.read_text()


def test_predict_labels_every_node(project):
    project.bench("predict", GRAPH, "--to", "labels.csv", "--device", "cuda", "--jobs=2")
    assert len((project.folder / "labels.csv").read_text().splitlines()) == 121
