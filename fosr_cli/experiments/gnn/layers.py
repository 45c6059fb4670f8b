"""PyTorch Geometric's layers, with their messages gathered by prepared operators.

Each holds the library's own module, so its weights and their initial values are the library's, and so is its result.
"""

import math
from functools import reduce
from operator import add
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv, GCNConv, GINConv, GINEConv, RGCNConv, SAGEConv
from torch_geometric.utils import softmax

from fosr_cli.core.arrays import Array
from fosr_cli.experiments.gnn.operators import Operator
from fosr_cli.experiments.gnn.wiring import Links

ATTENTION_HEADS = 4  # Or the most that divide the width.


class Edges(NamedTuple):
    """What a layer must know of the edges to size its weights."""

    relations: int
    features: int = 0


class Layer(nn.Module):
    """Made as `layer(inputs, outputs, edges)`, and called with the nodes' states and its operators."""

    reads_edge_features = False
    counts_neighbours = True  # If not, it averages them, and learns nothing from features that are all alike.

    @staticmethod
    def gathered(relations: list[Links], sizes: Array) -> list[Links]:
        """Return the matrices behind the operators. `sizes` has the size of each node's graph."""
        raise NotImplementedError


def _merged(relations: list[Links]) -> Links:
    return reduce(add, relations)


def _add_messages(total: Tensor, operator: Operator, hidden: Tensor, weights: Tensor) -> Tensor:
    """Add `operator @ hidden @ weights` in place, with the sparse product on the narrower side."""
    if operator.is_zero:
        return total
    if compact := operator.without_empty_rows:  # A few added edges in a large graph.
        rows, occupied = compact
        return total.index_add_(0, rows, (occupied @ hidden) @ weights)
    if weights.shape[1] < weights.shape[0]:
        return total.add_(operator @ (hidden @ weights))
    return total.addmm_(operator @ hidden, weights)


def _messages(operator: Operator, hidden: Tensor, weights: Tensor) -> Tensor:
    if weights.shape[1] < weights.shape[0]:
        return operator @ (hidden @ weights)
    return (operator @ hidden) @ weights


class Gcn(Layer):
    def __init__(self, inputs: int, outputs: int, edges: Edges) -> None:
        super().__init__()
        self.conv = GCNConv(inputs, outputs)

    @staticmethod
    def gathered(relations: list[Links], sizes: Array) -> list[Links]:
        return [_merged(relations).looped().normalised(sizes)]

    def forward(self, hidden: Tensor, operators: list[Operator]) -> Tensor:
        return _messages(operators[0], hidden, self.conv.lin.weight.T).add_(self.conv.bias)


class Sage(Layer):
    counts_neighbours = False

    def __init__(self, inputs: int, outputs: int, edges: Edges) -> None:
        super().__init__()
        self.conv = SAGEConv(inputs, outputs)

    @staticmethod
    def gathered(relations: list[Links], sizes: Array) -> list[Links]:
        return [_merged(relations).averaging(sizes)]

    def forward(self, hidden: Tensor, operators: list[Operator]) -> Tensor:
        own = functional.linear(hidden, self.conv.lin_r.weight, self.conv.lin_l.bias)
        return _add_messages(own, operators[0], hidden, self.conv.lin_l.weight.T)


class RGcn(Layer):
    counts_neighbours = False

    def __init__(self, inputs: int, outputs: int, edges: Edges) -> None:
        super().__init__()
        self.conv = RGCNConv(inputs, outputs, edges.relations)

    @staticmethod
    def gathered(relations: list[Links], sizes: Array) -> list[Links]:
        return [links.averaging(sizes) for links in relations]

    def forward(self, hidden: Tensor, operators: list[Operator]) -> Tensor:
        total = torch.addmm(self.conv.bias, hidden, self.conv.root)
        for operator, weights in zip(operators, self.conv.weight):
            _add_messages(total, operator, hidden, weights)
        return total


class Gat(Layer):
    """Attention between all pairs would cost n², so a fully adjacent layer attends to all nodes alike."""

    counts_neighbours = False

    def __init__(self, inputs: int, outputs: int, edges: Edges) -> None:
        super().__init__()
        heads = math.gcd(outputs, ATTENTION_HEADS)
        self.conv = GATConv(inputs, outputs // heads, heads)

    @staticmethod
    def gathered(relations: list[Links], sizes: Array) -> list[Links]:
        return [_merged(relations).looped().averaging(sizes)]

    def forward(self, hidden: Tensor, operators: list[Operator]) -> Tensor:
        conv, (operator,) = self.conv, operators
        if operator.spread is not None:
            return _messages(operator, hidden, conv.lin.weight.T) + conv.bias
        heads = zip(conv.lin.weight.chunk(conv.heads), conv.att_src[0], conv.att_dst[0])
        attended = [self._attend(operator, hidden @ weights.T, source, target) for weights, source, target in heads]
        return torch.cat(attended, 1).add_(conv.bias)

    def _attend(self, operator: Operator, values: Tensor, source: Tensor, target: Tensor) -> Tensor:
        """One head. Attention gives the values of a sparse matrix, so no message is ever stored for an edge."""
        sending, receiving = (values @ source), (values @ target)
        scores = sending.index_select(0, operator.matrix.indices) + receiving.index_select(0, operator.rows)
        scores = functional.leaky_relu(scores, self.conv.negative_slope)
        return operator.weighted(softmax(scores, operator.rows, num_nodes=len(values))) @ values


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    first = nn.Linear(inputs, outputs, bias=False)  # Batch normalisation would cancel a bias.
    return nn.Sequential(first, nn.BatchNorm1d(outputs), nn.ReLU(True), nn.Linear(outputs, outputs))


def _gin_hidden(conv: GINConv, operator: Operator, hidden: Tensor) -> Tensor:
    """Return what a GIN layer hands to its last linear map."""
    first, normalise, relu, _ = conv.nn
    return relu(normalise(_messages(operator, hidden, first.weight.T)))


class Gin(Layer):
    def __init__(self, inputs: int, outputs: int, edges: Edges) -> None:
        super().__init__()
        self.conv = GINConv(_perceptron(inputs, outputs))

    @staticmethod
    def gathered(relations: list[Links], sizes: Array) -> list[Links]:
        return [_merged(relations).looped()]

    def forward(self, hidden: Tensor, operators: list[Operator]) -> Tensor:
        return self.conv.nn[-1](_gin_hidden(self.conv, operators[0], hidden))


class RGin(Layer):
    """A linear map of the node itself, plus one GIN layer for each relation."""

    def __init__(self, inputs: int, outputs: int, edges: Edges) -> None:
        super().__init__()
        self.own = nn.Linear(inputs, outputs)
        self.convs = nn.ModuleList(GINConv(_perceptron(inputs, outputs)) for _ in range(edges.relations))

    @staticmethod
    def gathered(relations: list[Links], sizes: Array) -> list[Links]:
        return [links.looped() for links in relations]

    def forward(self, hidden: Tensor, operators: list[Operator]) -> Tensor:
        # The layers' last linear maps write straight into the sum.
        bias = sum((conv.nn[-1].bias for conv in self.convs), self.own.bias)
        total = functional.linear(hidden, self.own.weight, bias)
        for operator, conv in zip(operators, self.convs):
            total.addmm_(_gin_hidden(conv, operator, hidden), conv.nn[-1].weight.T)
        return total


class Gine(Layer):
    """An edge's input is its relation, one-hot, and then its features, which are 0 on added edges."""

    reads_edge_features = True

    def __init__(self, inputs: int, outputs: int, edges: Edges) -> None:
        super().__init__()
        self.conv = GINEConv(_perceptron(inputs, outputs), edge_dim=edges.relations + edges.features)

    @staticmethod
    def gathered(relations: list[Links], sizes: Array) -> list[Links]:
        return relations

    def forward(self, hidden: Tensor, operators: list[Operator]) -> Tensor:
        weights, total = self.conv.lin.weight.T, hidden
        of_relations, of_features = weights[: len(operators)] + self.conv.lin.bias, weights[len(operators) :]
        for operator, embedding in zip(operators, of_relations):
            if operator.is_zero:
                continue
            sent = hidden + embedding
            if operator.edge_features is None:  # A node then sends the same message along all these edges.
                total = total + operator @ sent.relu_()
            else:
                messages = sent.index_select(0, operator.matrix.indices).add_(operator.edge_features @ of_features)
                total = total.index_add(0, operator.rows, messages.relu_())
        return self.conv.nn(total)


LAYERS: dict[str, type[Layer]] = {
    "gcn": Gcn,
    "gin": Gin,
    "sage": Sage,
    "gat": Gat,
    "gine": Gine,
    "r-gcn": RGcn,
    "r-gin": RGin,
}
