"""The FoSR paper's networks: PyTorch Geometric's layers, with their messages gathered by prepared operators."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch_geometric.nn import GCNConv, GINConv, RGCNConv

from fosr_cli.experiments.gnn.batches import Batch, Operator

RELATIONS = 2


def _rows_scaled(matrix: Any, power: float) -> Any:
    return sparse.diags_array(np.maximum(matrix.sum(1), 1) ** -power)


def _identity(matrix: Any) -> Any:
    return sparse.eye_array(matrix.shape[0])


class Gcn(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = GCNConv(inputs, outputs)

    @staticmethod
    def matrices(original: Any, added: Any) -> list[Any]:
        looped = original + added + _identity(original)
        return [_rows_scaled(looped, 0.5) @ looped @ _rows_scaled(looped, 0.5)]

    def forward(self, hidden: torch.Tensor, operators: list[Operator]) -> torch.Tensor:
        return nn.functional.linear(operators[0](hidden), self.conv.lin.weight, self.conv.bias)


class RGcn(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = RGCNConv(inputs, outputs, RELATIONS)

    @staticmethod
    def matrices(original: Any, added: Any) -> list[Any]:
        return [_rows_scaled(matrix, 1) @ matrix for matrix in (original, added)]

    def forward(self, hidden: torch.Tensor, operators: list[Operator]) -> torch.Tensor:
        total = torch.addmm(self.conv.bias, hidden, self.conv.root)
        for gather, weights in zip(operators, self.conv.weight):
            total.addmm_(gather(hidden), weights)
        return total


def _gin_conv(inputs: int, outputs: int) -> GINConv:
    first = nn.Linear(inputs, outputs, bias=False)  # Batch normalisation would cancel a bias.
    return GINConv(nn.Sequential(first, nn.BatchNorm1d(outputs), nn.ReLU(True), nn.Linear(outputs, outputs)))


class Gin(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = _gin_conv(inputs, outputs)

    @staticmethod
    def matrices(original: Any, added: Any) -> list[Any]:
        return [original + added + _identity(original)]

    def forward(self, hidden: torch.Tensor, operators: list[Operator]) -> torch.Tensor:
        return self.conv.nn(operators[0](hidden))


class RGin(nn.Module):
    """A linear map of the node itself, plus one GIN layer for each relation."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own = nn.Linear(inputs, outputs)
        self.convs = nn.ModuleList(_gin_conv(inputs, outputs) for _ in range(RELATIONS))

    @staticmethod
    def matrices(original: Any, added: Any) -> list[Any]:
        return [original + _identity(original), added + _identity(original)]

    def forward(self, hidden: torch.Tensor, operators: list[Operator]) -> torch.Tensor:
        # The layers' last linear maps write straight into the sum.
        bias = sum((conv.nn[-1].bias for conv in self.convs), self.own.bias)
        total = nn.functional.linear(hidden, self.own.weight, bias)
        for gather, conv in zip(operators, self.convs):
            first, normalise, relu, last = conv.nn
            total.addmm_(relu(normalise(first(gather(hidden)))), last.weight.T)
        return total


LAYERS: dict[str, Any] = {"gcn": Gcn, "gin": Gin, "r-gcn": RGcn, "r-gin": RGin}


class Network(nn.Module):
    """Hidden layers with ReLU and dropout, one more layer to the classes, and then the readout."""

    def __init__(self, layer: str, widths: list[int], dropout: float, seed: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(LAYERS[layer](inputs, outputs) for inputs, outputs in zip(widths, widths[1:]))
        self._dropped, self._random = round(256 * dropout), np.random.default_rng(seed).bit_generator

    def forward(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """Return each graph's class scores, and the last hidden layer."""
        hidden = batch.features
        for layer in self.layers[:-1]:
            hidden = self._dropout(layer(hidden, batch.operators).relu_())
        scores = self.layers[-1](hidden, batch.operators) * batch.readout
        return scores.new_zeros(len(batch.labels), scores.shape[1]).index_add_(0, batch.member, scores), hidden

    def _dropout(self, hidden: torch.Tensor) -> torch.Tensor:
        """One random byte for each value. On a CPU, torch's own dropout costs more than the layer."""
        if not (self.training and self._dropped):
            return hidden
        draws = self._random.random_raw(hidden.numel() // 8 + 1).view(np.uint8)[: hidden.numel()]
        mask = np.multiply(draws >= self._dropped, np.float32(256 / (256 - self._dropped)), dtype=np.float32)
        return hidden * torch.from_numpy(mask).to(hidden.device).view_as(hidden)
