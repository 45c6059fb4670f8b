"""Networks and training loops as a user of PyTorch Geometric would write them: the peers of `fosr evaluate`."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from sklearn.metrics import accuracy_score, roc_auc_score, root_mean_squared_error
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GATConv, GCNConv, GINConv, GINEConv, RGCNConv, SAGEConv, global_mean_pool

from fosr_cli.experiments.gnn.training import Training
from fosr_cli.tables.table import Split


def perceptron(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU(), nn.Linear(outputs, outputs))


class RGin(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own = nn.Linear(inputs, outputs)
        self.convs = nn.ModuleList(GINConv(perceptron(inputs, outputs)) for _ in range(2))

    def forward(self, x: Tensor, edges: Tensor, kinds: Tensor) -> Tensor:
        return self.own(x) + sum(conv(x, edges[:, kinds == kind]) for kind, conv in enumerate(self.convs))


def convolution(layer: str, inputs: int, outputs: int, cached: bool = False) -> nn.Module:
    heads = 4 if outputs % 4 == 0 else 1
    makers: dict[str, Callable[[], nn.Module]] = {
        "gcn": lambda: GCNConv(inputs, outputs, cached=cached),
        "gin": lambda: GINConv(perceptron(inputs, outputs)),
        "sage": lambda: SAGEConv(inputs, outputs),
        "gat": lambda: GATConv(inputs, outputs // heads, heads),
        "gine": lambda: GINEConv(perceptron(inputs, outputs), edge_dim=2),
        "r-gcn": lambda: RGCNConv(inputs, outputs, 2),
        "r-gin": lambda: RGin(inputs, outputs),
    }
    return makers[layer]()


def edge_arguments(layer: str, data: Data) -> tuple[Tensor, ...]:
    if layer == "gine":
        return data.edge_index, functional.one_hot(data.edge_type, 2).float()
    return (data.edge_index, data.edge_type) if layer.startswith("r-") else (data.edge_index,)


class Stack(nn.Module):
    """The FoSR paper's network."""

    def __init__(self, layer: str, inputs: int, outputs: int, training: Training) -> None:
        super().__init__()
        widths = [inputs, *(training.width for _ in range(training.depth)), outputs]
        self.convs = nn.ModuleList(convolution(layer, *pair) for pair in pairwise(widths))
        self.layer, self.dropout = layer, nn.Dropout(training.dropout)

    def forward(self, batch: Data) -> Tensor:
        x, edges = batch.x, edge_arguments(self.layer, batch)
        for conv in self.convs[:-1]:
            x = self.dropout(conv(x, *edges).relu())
        return global_mean_pool(self.convs[-1](x, *edges), batch.batch)


class ResidualStack(nn.Module):
    """The network of `fosr evaluate` for nodes."""

    def __init__(self, layer: str, inputs: int, outputs: int, training: Training) -> None:
        super().__init__()
        width, depth = training.width, training.depth
        self.encoder, self.head = (
            nn.Linear(inputs, width),
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, outputs)),
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(depth))
        self.convs = nn.ModuleList(convolution(layer, width, width, cached=True) for _ in range(depth))
        self.layer, self.dropout = layer, nn.Dropout(training.dropout)

    def forward(self, data: Data) -> Tensor:
        x, edges = self.dropout(self.encoder(data.x)), edge_arguments(self.layer, data)
        for norm, conv in zip(self.norms, self.convs):
            x = x + self.dropout(conv(norm(x), *edges).relu())
        return self.head(x)


class Embeddings(nn.ModuleList):
    """The sum of one embedding for each integer column."""

    def __init__(self, columns: Tensor, width: int) -> None:
        super().__init__(nn.Embedding(int(column.max()) + 1, width) for column in columns.T)
        for table in self:
            nn.init.xavier_uniform_(table.weight)

    def forward(self, columns: Tensor) -> Tensor:
        return sum(table(column) for table, column in zip(self, columns.T))


class MoleculeGine(nn.Module):
    """The usual baseline for OGB's molecules: embedded atoms and bonds, GINE, batch normalisation and mean pooling."""

    def __init__(self, graphs: Sequence[Data], training: Training) -> None:
        super().__init__()
        width, layers = training.width, range(training.depth)
        atoms, bonds = (torch.cat([graph[key] for graph in graphs]) for key in ("x", "edge_attr"))
        self.atoms, self.head = Embeddings(atoms, width), nn.Linear(width, 1)
        self.bonds = nn.ModuleList(Embeddings(bonds, width) for _ in layers)
        self.convs = nn.ModuleList(GINEConv(perceptron(width, width)) for _ in layers)
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in layers)
        self.dropout = nn.Dropout(training.dropout)

    def forward(self, batch: Data) -> Tensor:
        x = self.atoms(batch.x)
        for bonds, conv, norm in zip(self.bonds, self.convs, self.norms):
            x = self.dropout(norm(conv(x, batch.edge_index, bonds(batch.edge_attr))).relu())
        return self.head(global_mean_pool(x, batch.batch))[:, 0]


# For each metric: the loss, the score, and its sign where more is better.
MEASURES = {
    "accuracy": (functional.cross_entropy, lambda y, outputs: accuracy_score(y, outputs.argmax(1)), 1),
    "roc_auc": (functional.binary_cross_entropy_with_logits, roc_auc_score, 1),
    "rmse": (functional.mse_loss, root_mean_squared_error, -1),
}


def graph_trial(network: nn.Module, graphs: Sequence[Data], split: Split, metric: str, training: Training) -> float:
    loss, score, sign = MEASURES[metric]
    train, validation, test = (
        DataLoader([graphs[index] for index in part], training.batch_size, shuffle=True) for part in split
    )
    optimiser = torch.optim.Adam(network.parameters(), training.learning_rate)

    @torch.no_grad()
    def assess(loader: DataLoader) -> float:
        network.eval()
        return score(*map(torch.cat, zip(*((batch.y, network(batch)) for batch in loader))))

    best, best_epoch, tested = -torch.inf, 0, 0.0
    for epoch in range(training.epochs):
        network.train()
        for batch in train:
            optimiser.zero_grad()
            loss(network(batch), batch.y).backward()
            optimiser.step()
        if (validated := sign * assess(validation)) > best:
            best, best_epoch, tested = validated, epoch, assess(test)
        if epoch - best_epoch >= training.patience:
            break
    return tested


def node_trial(network: nn.Module, data: Data, split: Split, training: Training) -> float:
    loss, score, _ = MEASURES["accuracy"]
    optimiser, best, tested = torch.optim.Adam(network.parameters(), training.learning_rate), -1.0, 0.0
    for _ in range(training.epochs):
        network.train()
        optimiser.zero_grad()
        loss(network(data)[split.train], data.y[split.train]).backward()
        optimiser.step()
        network.eval()
        with torch.no_grad():
            outputs = network(data)
        if (validated := score(data.y[split.validation], outputs[split.validation])) > best:
            best, tested = validated, score(data.y[split.test], outputs[split.test])
    return tested
