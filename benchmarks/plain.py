"""The loops that bench is measured against: each library's usual example code."""

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F

WIDTH, HEADS, DROPOUT = 64, 4, 0.5


class PlainDGL(torch.nn.Module):
    def __init__(self, dataset, attention):
        import dgl.nn

        super().__init__()
        self.graph = dgl.add_self_loop(
            dgl.graph(dataset.adjacency.nonzero(), num_nodes=dataset.num_nodes, idtype=torch.int64)
        )
        self.x = dense_features(dataset)
        inputs, classes = dataset.num_features, dataset.num_classes
        if attention:
            self.first = dgl.nn.GATConv(inputs, WIDTH // HEADS, HEADS, attn_drop=DROPOUT)
            self.second = dgl.nn.GATConv(WIDTH, classes, 1, attn_drop=DROPOUT)
        else:
            self.first, self.second = (
                dgl.nn.GraphConv(inputs, WIDTH),
                dgl.nn.GraphConv(WIDTH, classes),
            )
        self.activation = F.elu if attention else F.relu

    def forward(self):
        h = self.first(self.graph, F.dropout(self.x, DROPOUT, self.training)).flatten(1)
        h = F.dropout(self.activation(h), DROPOUT, self.training)
        return self.second(self.graph, h).flatten(1)


class SparsePyG(torch.nn.Module):
    """PyG tuned by hand: sparse features, a CSR adjacency matrix, and normalisation done once."""

    def __init__(self, dataset):
        from torch_geometric.nn import GCNConv

        super().__init__()
        self.adjacency = csr_tensor(dataset.adjacency)
        self.x = (
            csr_tensor(dataset.features)
            if sp.issparse(dataset.features)
            else dense_features(dataset)
        )
        self.first = GCNConv(dataset.num_features, WIDTH, cached=True)
        self.second = GCNConv(WIDTH, dataset.num_classes, cached=True)

    def forward(self):
        x = self.x
        if x.layout == torch.sparse_csr:
            values = F.dropout(x.values(), DROPOUT, self.training)
            x = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)
        else:
            x = F.dropout(x, DROPOUT, self.training)
        h = F.dropout(self.first(x, self.adjacency).relu(), DROPOUT, self.training)
        return self.second(h, self.adjacency)


def dense_features(dataset):
    return torch.tensor(
        dataset.features.toarray() if sp.issparse(dataset.features) else dataset.features
    )


def csr_tensor(matrix):
    parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    return torch.sparse_csr_tensor(*parts, matrix.data.astype(np.float32), matrix.shape)


def epoch_of(model, dataset):
    """A training step and a validation pass."""
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
    labels = torch.tensor(dataset.labels)
    train, val, _ = map(torch.tensor, dataset.splits[0])

    def epoch():
        model.train()
        optimizer.zero_grad()
        F.cross_entropy(model()[train], labels[train]).backward()
        optimizer.step()
        model.eval()
        with torch.no_grad():
            return (model()[val].argmax(1) == labels[val]).float().mean().item()

    return epoch
