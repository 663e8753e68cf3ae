"""A model with its own loss and optimiser: `bench compare examples/own_training.py:Denoiser`."""

import torch
import torch.nn.functional as F

from bench.nn import neighbor_mean


class Denoiser(torch.nn.Module):
    """Also learns to restore the features that dropout took, which needs no label."""

    self_loops = False
    training_defaults = {"weight_decay": 0.01}
    search_space = {"restoring": [0.1, 1.0], "dropout": (0.1, 0.7)}

    def __init__(self, in_features, num_classes, hidden=64, dropout=0.3, restoring=1.0):
        super().__init__()
        self.restoring = restoring
        self.dropout = torch.nn.Dropout(dropout)
        self.encode = torch.nn.Linear(in_features, 2 * hidden)
        self.classify = torch.nn.Linear(hidden, num_classes)
        self.restore = torch.nn.Linear(hidden, in_features)

    def forward(self, graph, x):
        own, others = self.encode(self.dropout(x)).chunk(2, dim=1)
        h = (own + neighbor_mean(graph, others)).relu()
        return self.classify(h), (self.restore(h) - x).square().mean(dim=1)

    def training_loss(self, output, labels, nodes):
        logits, errors = output
        return F.cross_entropy(logits[nodes], labels) + self.restoring * errors.mean()

    def make_optimizer(self, lr, weight_decay):
        optimizer = torch.optim.AdamW(self.parameters(), lr=lr, weight_decay=weight_decay)
        return optimizer, torch.optim.lr_scheduler.StepLR(optimizer, step_size=50, gamma=0.5)

    def diagnostics(self, graph, x):
        return {"error": self(graph, x)[1], "degree": graph.in_degrees()}
