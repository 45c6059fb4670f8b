"""The FoSR paper's networks: PyTorch Geometric's layers, fed with messages that are already gathered."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch_geometric.nn import GCNConv, GINConv, RGCNConv

from fosr_cli.gnn.batches import Batch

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
    def channels(original: Any, added: Any) -> list[Any]:
        looped = original + added + _identity(original)
        return [_rows_scaled(looped, 0.5) @ looped @ _rows_scaled(looped, 0.5)]

    def forward(self, messages: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(messages.flatten(1), self.conv.lin.weight, self.conv.bias)


class RGcn(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = RGCNConv(inputs, outputs, RELATIONS)

    @staticmethod
    def channels(original: Any, added: Any) -> list[Any]:
        return [_identity(original), *(_rows_scaled(matrix, 1) @ matrix for matrix in (original, added))]

    def forward(self, messages: torch.Tensor) -> torch.Tensor:
        weights = torch.cat((self.conv.root, self.conv.weight.flatten(0, 1)))
        return torch.addmm(self.conv.bias, messages.flatten(1), weights)


def _gin_conv(inputs: int, outputs: int) -> GINConv:
    return GINConv(
        nn.Sequential(nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU(True), nn.Linear(outputs, outputs))
    )


class Gin(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = _gin_conv(inputs, outputs)

    @staticmethod
    def channels(original: Any, added: Any) -> list[Any]:
        return [original + added + _identity(original)]

    def forward(self, messages: torch.Tensor) -> torch.Tensor:
        return self.conv.nn(messages.flatten(1))


class RGin(nn.Module):
    """A linear map of the node itself, plus one GIN layer for each relation."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own = nn.Linear(inputs, outputs)
        self.convs = nn.ModuleList(_gin_conv(inputs, outputs) for _ in range(RELATIONS))

    @staticmethod
    def channels(original: Any, added: Any) -> list[Any]:
        return [_identity(original), original + _identity(original), added + _identity(original)]

    def forward(self, messages: torch.Tensor) -> torch.Tensor:
        own, original, added = messages.unbind(1)
        return self.own(own) + self.convs[0].nn(original) + self.convs[1].nn(added)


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
            hidden = self._dropout(layer(batch.gather(hidden)).relu_())
        scores = self.layers[-1](batch.gather(hidden)) * batch.readout
        return scores.new_zeros(len(batch.labels), scores.shape[1]).index_add_(0, batch.member, scores), hidden

    def _dropout(self, hidden: torch.Tensor) -> torch.Tensor:
        """One random byte for each value. On a CPU, torch's own dropout costs more than the layer."""
        if not (self.training and self._dropped):
            return hidden
        draws = self._random.random_raw(hidden.numel() // 8 + 1).view(np.uint8)[: hidden.numel()]
        mask = np.multiply(draws >= self._dropped, np.float32(256 / (256 - self._dropped)), dtype=np.float32)
        return hidden * torch.from_numpy(mask).to(hidden.device).view_as(hidden)
