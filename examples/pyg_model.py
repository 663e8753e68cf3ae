"""A PyG model, as it would be written for PyG: `bench compare examples/pyg_model.py:Net`."""

import torch
import torch.nn.functional as F
from torch_geometric.nn import GCNConv


class Net(torch.nn.Module):
    search_space = {"hidden_channels": [32, 64], "dropout": (0.0, 0.8)}

    def __init__(self, in_channels, hidden_channels=64, out_channels=None, dropout=0.5):
        super().__init__()
        self.first = GCNConv(in_channels, hidden_channels)
        self.second = GCNConv(hidden_channels, out_channels)
        self.dropout = dropout

    def forward(self, x, edge_index):
        h = self.first(x, edge_index).relu()
        return self.second(F.dropout(h, self.dropout, self.training), edge_index)
