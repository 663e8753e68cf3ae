"""Training and prediction on sampled subgraphs, for graphs too large to take at once."""

from collections.abc import Iterator

import dgl
import numpy as np
import torch
from torch import Tensor, nn

from bench.data.build import simple_adjacency
from bench.data.dataset import Dataset, Features
from bench.training.inputs import Batch, model_features, model_graph
from bench.training.regime import Sampling


class Subgraphs:
    """Each batch is a few nodes with a sample of their surroundings, as an undirected graph.

    Prediction samples in the same way, so a model meets the degrees it was trained on.
    """

    def __init__(
        self,
        dataset: Dataset,
        features: Features,
        model: nn.Module,
        device: str,
        sampling: Sampling,
    ) -> None:
        adjacency = dataset.adjacency
        # No copy and no edge ids: workers share the mapped arrays, which no model ever sees.
        columns = torch.from_numpy(adjacency.indptr), torch.from_numpy(adjacency.indices)
        no_ids = torch.empty(0, dtype=columns[1].dtype)
        self.graph = dgl.graph(("csc", (*columns, no_ids)), num_nodes=dataset.num_nodes)
        self.features, self.model, self.device, self.sampling = features, model, device, sampling

    def training_batches(self, nodes: Tensor) -> Iterator[Batch]:
        return self.batches(self._draw(nodes))

    def batches(self, nodes: Tensor) -> Iterator[Batch]:
        return map(self._around, nodes.split(self.sampling.batch_size))

    def validation_nodes(self, nodes: Tensor) -> Tensor:
        return self._draw(nodes)

    def _draw(self, nodes: Tensor) -> Tensor:
        most = self.sampling.batches * self.sampling.batch_size
        return nodes[torch.randperm(len(nodes))[:most]]

    def _around(self, seeds: Tensor) -> Batch:
        frontier = reached = seeds.numpy()
        ends = []
        for fanout in self.sampling.fanouts:
            nodes = torch.from_numpy(frontier).to(self.graph.idtype)
            edges = dgl.sampling.sample_neighbors(self.graph, nodes, fanout).edges()
            ends.append(torch.stack(edges).numpy())
            frontier = np.setdiff1d(ends[-1][0], reached)
            reached = np.concatenate([reached, frontier])
        position = np.empty(self.graph.num_nodes(), dtype=np.int32)  # only `reached` is touched
        position[reached] = np.arange(len(reached))
        sources, targets = position[np.concatenate(ends, axis=1)]
        adjacency, _ = simple_adjacency(sources, targets, len(reached))
        return Batch(
            model_graph(adjacency, self.model, self.device),
            model_features(self.features[reached], self.model, self.device),
            torch.arange(len(seeds), device=self.device),
            seeds,
        )
