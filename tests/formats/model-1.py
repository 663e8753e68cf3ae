"""A model to compare with the baselines: `bench compare examples/my_model.py:Net`."""

import dgl.nn
import torch


class Net(torch.nn.Module):
    """Keeps each node's own features apart from its neighbours' until the last layer."""

    search_space = {"hidden": [32, 64], "dropout": (0.0, 0.8)}

    def __init__(self, in_features, num_classes, hidden=64, dropout=0.5):
        super().__init__()
        self.embed = torch.nn.Linear(in_features, hidden)
        self.convolve = dgl.nn.GraphConv(hidden, hidden)
        self.dropout = torch.nn.Dropout(dropout)
        self.classify = torch.nn.Linear(2 * hidden, num_classes)

    def forward(self, graph, x):
        own = self.embed(x).relu()
        neighbours = self.convolve(graph, own).relu()
        return self.classify(self.dropout(torch.cat([own, neighbours], dim=1)))
