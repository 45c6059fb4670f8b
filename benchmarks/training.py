"""One trial of `fosr evaluate` against a plain PyTorch Geometric loop, on one core."""

from typing import Any

import torch
from torch import nn
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCNConv, GINConv, RGCNConv, global_mean_pool

from benchmarks.harness import Bench, timed, versus, versus_header
from fosr_cli import read, rewire
from fosr_cli.experiments.gnn.tasks import from_document
from fosr_cli.experiments.gnn.training import Training, run_trial, split
from fosr_cli.pyg import load

EPOCHS = {"MUTAG": 50, "ENZYMES": 10}


def gin(inputs: int, outputs: int) -> Any:
    return GINConv(
        nn.Sequential(nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU(), nn.Linear(outputs, outputs))
    )


class RGin(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own, self.convs = (nn.Linear(inputs, outputs), nn.ModuleList(gin(inputs, outputs) for _ in range(2)))

    def forward(self, x: Any, edges: Any, kinds: Any) -> Any:
        return self.own(x) + sum(conv(x, edges[:, kinds == kind]) for kind, conv in enumerate(self.convs))


PLAIN = {"gcn": GCNConv, "gin": gin, "r-gcn": lambda inputs, outputs: RGCNConv(inputs, outputs, 2), "r-gin": RGin}


def plain_trial(graphs: list[Any], layer: str, epochs: int) -> float:
    widths = [graphs[0].num_features, 64, 64, 64, 64, int(max(graph.y for graph in graphs)) + 1]
    layers = nn.ModuleList(PLAIN[layer](*pair) for pair in zip(widths, widths[1:]))
    train, validation, test = (
        DataLoader([graphs[index] for index in part], 64, shuffle=True) for part in split(len(graphs), 0)
    )
    optimiser, best, accuracy = torch.optim.Adam(layers.parameters(), 1e-3), -1.0, 0.0

    def predict(batch: Any) -> Any:
        x, edges = batch.x, (batch.edge_index, batch.edge_type)[: 1 + layer.startswith("r-")]
        for conv in layers[:-1]:
            x = nn.functional.dropout(conv(x, *edges).relu(), 0.5, layers.training)
        return global_mean_pool(layers[-1](x, *edges), batch.batch)

    @torch.no_grad()
    def assess(loader: Any) -> float:
        layers.eval()
        return sum(int((predict(batch).argmax(1) == batch.y).sum()) for batch in loader) / len(loader.dataset)

    for _ in range(epochs):
        layers.train()
        for batch in train:
            optimiser.zero_grad()
            nn.functional.cross_entropy(predict(batch), batch.y).backward()
            optimiser.step()
        if (score := assess(validation)) > best:
            best, accuracy = score, assess(test)
    return accuracy


def training(bench: Bench) -> None:
    torch.set_num_threads(1)
    versus_header("plain loop")
    for name, epochs in EPOCHS.items():
        task, result = from_document(read(bench.path(name))), rewire(bench.path(name), 10)
        result.save(bench.scratch / "rewired.npz")
        graphs = load(bench.scratch / "rewired.npz")
        for graph in graphs:  # The same features, and nothing to collate that is not used.
            graph.x = graph.x[:, -task.features.shape[1] :].clone()
            for key in set(graph.keys()) - {"x", "y", "edge_index", "edge_type"}:
                del graph[key]
        for layer in PLAIN:
            ours = timed(run_trial, task, result.edit, layer, Training(epochs=epochs), 0)
            versus(f"{name}, {layer}, {epochs} epochs", timed(plain_trial, graphs, layer, epochs), ours)
