"""The ways in which layers are stacked. Each returns the predictions for a batch, and the last hidden layer."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fosr_cli.experiments.gnn.batches import Batch
from fosr_cli.experiments.gnn.layers import Edges, Layer


class Shape(NamedTuple):
    layer: type[Layer]
    edges: Edges
    inputs: int
    sparse_inputs: bool
    width: int
    depth: int
    outputs: int


class ByteDropout(nn.Module):
    """One random byte for each value, so the rate is a multiple of 1/256. Torch's own costs a CPU more than a layer."""

    def __init__(self, rate: float, seed: int) -> None:
        super().__init__()
        self._dropped, self._random = round(256 * rate), np.random.default_rng(seed).bit_generator

    def forward(self, hidden: Tensor) -> Tensor:
        if not (self.training and self._dropped):
            return hidden
        draws = self._random.random_raw(hidden.numel() // 8 + 1).view(np.uint8)[: hidden.numel()]
        mask = np.multiply(draws >= self._dropped, np.float32(256 / (256 - self._dropped)), dtype=np.float32)
        return hidden * torch.from_numpy(mask).view_as(hidden)


class Encoder(nn.Linear):
    """A linear map of dense or sparse features. For categories, that is the sum of their embeddings."""

    weight: nn.Parameter

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.weight = nn.Parameter(self.weight.detach().T.contiguous())  # A sparse product reads it row by row.

    def forward(self, batch: Batch) -> Tensor:
        return (batch.inputs.features @ self.weight).add_(self.bias)


class Plain(nn.Module):
    """The FoSR paper's: hidden layers with ReLU and dropout, one more layer to the outputs, and then the readout."""

    def __init__(self, shape: Shape, dropout: nn.Module) -> None:
        super().__init__()
        self.encoder = Encoder(shape.inputs, shape.width) if shape.sparse_inputs else None
        first = shape.width if shape.sparse_inputs else shape.inputs
        widths = [first, *(shape.width for _ in range(shape.depth)), shape.outputs]
        self.layers = nn.ModuleList(shape.layer(inputs, outputs, shape.edges) for inputs, outputs in pairwise(widths))
        self.dropout = dropout

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        hidden = batch.inputs.features if self.encoder is None else self.encoder(batch)
        *hidden_layers, last = self.layers
        for layer in hidden_layers:
            hidden = self.dropout(layer(hidden, batch.inputs.operators).relu_())
        return batch.readout @ last(hidden, batch.inputs.last_operators), hidden


class NodeResidual(nn.Module):
    """Each layer reads a normalised state and adds to it, after Platonov et al. (ICLR 2023).

    A node so keeps its own features, however little its neighbours resemble it.
    """

    def __init__(self, shape: Shape, dropout: nn.Module) -> None:
        super().__init__()
        width = shape.width
        self.encoder = Encoder(shape.inputs, width)
        # A strong part that all nodes share lets the layers see the structure, such as degrees, from the first step.
        # Without it, a network on a bag of words learns its training nodes by heart before that.
        nn.init.normal_(self.encoder.bias)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(shape.depth))
        self.layers = nn.ModuleList(shape.layer(width, width, shape.edges) for _ in range(shape.depth))
        self.last_norm, self.head = nn.LayerNorm(width), nn.Linear(width, shape.outputs)
        self.dropout = dropout

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        hidden = self.dropout(self.encoder(batch))
        for norm, layer, operators in zip(self.norms, self.layers, batch.inputs.operators_for(len(self.layers))):
            hidden = hidden + self.dropout(layer(norm(hidden), operators).relu_())
        hidden = self.last_norm(hidden)
        return self.head(batch.readout @ hidden), hidden


class GraphResidual(nn.Module):
    """Each layer's output is batch-normalised and added to the state, as in OGB's baselines for molecules."""

    def __init__(self, shape: Shape, dropout: nn.Module) -> None:
        super().__init__()
        width = shape.width
        self.encoder = Encoder(shape.inputs, width)
        self.layers = nn.ModuleList(shape.layer(width, width, shape.edges) for _ in range(shape.depth))
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(shape.depth))
        self.head, self.dropout = nn.Linear(width, shape.outputs), dropout

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        hidden = self.encoder(batch)
        for norm, layer, operators in zip(self.norms, self.layers, batch.inputs.operators_for(len(self.layers))):
            hidden = hidden + self.dropout(norm(layer(hidden, operators)).relu_())
        return self.head(batch.readout @ hidden), hidden


# By name, and then by whether graphs or nodes are predicted.
NETWORKS: dict[str, dict[str, type[nn.Module]]] = {
    "plain": {"graph": Plain, "node": Plain},
    "residual": {"graph": GraphResidual, "node": NodeResidual},
}
