"""Batches cut from sparse operators over the whole dataset.

PyTorch Geometric collates graphs and normalises their edges anew for every batch and layer. Here that
is done once, and a layer's message passing is one sparse product for each relation.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fosr_cli.core.arrays import Array, offsets, owners, spans
from fosr_cli.experiments.gnn.features import Features, with_virtual_nodes
from fosr_cli.experiments.gnn.layers import Layer
from fosr_cli.experiments.gnn.operators import Csr, Operator, Spread
from fosr_cli.experiments.gnn.tasks import Task
from fosr_cli.experiments.gnn.wiring import Links, Wiring


class Inputs(NamedTuple):
    features: Tensor | Operator
    operators: list[Operator]
    last_operators: list[Operator]  # For the last layer.

    def operators_for(self, depth: int) -> list[list[Operator]]:
        return [*(self.operators for _ in range(depth - 1)), self.last_operators]


class Batch(NamedTuple):
    inputs: Inputs
    readout: Operator  # From the nodes to the items.
    items: Array  # The graphs or nodes that are predicted.

    @property
    def num_nodes(self) -> int:
        return len(self.readout.transposed.indptr) - 1


class Members(NamedTuple):
    """Some members of the dataset, to be packed end to end."""

    starts: Array
    sizes: Array
    packed: Array
    nodes: Array


class Batcher:
    def __init__(self, task: Task, wiring: Wiring, layer: type[Layer], device: str) -> None:
        self._task, self._device = task, device
        self._real, self._ptr = wiring.places(task.graph)
        self._sizes, count = np.diff(self._ptr), int(self._ptr[-1])
        self.features = with_virtual_nodes(task.features, self._real, count) if wiring.virtual_node else task.features

        def prepared(last_layer: bool) -> list[tuple[Links, Array]]:
            gathered = layer.gathered(wiring.relations(task, last_layer), np.repeat(self._sizes, self._sizes))
            return [_with_transposed_values(links) for links in gathered]

        self._links = prepared(last_layer=False)
        self._last_links = prepared(last_layer=True) if wiring.fully_adjacent else None
        self.operator_count = len(self._links)
        self._shares = np.zeros(count, np.float32)  # Of each node in its graph's prediction.
        if task.read_last_node:
            self._shares[self._ptr[1:] - 1] = 1
        else:
            self._shares[self._real] = np.repeat(1 / task.graph.member_nodes, task.graph.member_nodes)

    def batches(self, items: Array, size: int) -> Iterator[Batch]:
        """Yield graphs `size` at a time. Nodes come all at once, since each needs the whole graph."""
        if self._task.level == "node":
            count = len(items)
            choice = np.ones(count, np.float32), self._real[items], np.arange(count + 1)
            yield Batch(
                self._everything, Operator.of(sparse.csr_array(choice, (count, self._ptr[-1])), self._device), items
            )
            return
        for start in range(0, len(items), size):
            chosen = items[start : start + size]
            members = self._members(chosen)
            yield Batch(self._inputs(members), self._pooling(members), chosen)

    @cached_property
    def _everything(self) -> Inputs:
        return self._inputs(self._members(np.arange(len(self._sizes))))

    def _members(self, chosen: Array) -> Members:
        starts, sizes = self._ptr[chosen], self._sizes[chosen]
        return Members(starts, sizes, offsets(sizes), spans(starts, sizes))

    def _inputs(self, members: Members) -> Inputs:
        operators = last = [self._diagonal_blocks(*own, members) for own in self._links]
        if self._last_links:
            last = [self._diagonal_blocks(*own, members) for own in self._last_links]
        return Inputs(self._factor(self.features[members.nodes]), operators, last)

    def _diagonal_blocks(self, links: Links, transposed_values: Array, members: Members) -> Operator:
        listed, (starts, sizes, packed, nodes) = links.listed, members
        first = listed.indptr[starts]
        counts = listed.indptr[starts + sizes] - first
        entries = spans(first, counts)
        indptr = offsets(listed.indptr[nodes + 1] - listed.indptr[nodes])
        indices = listed.indices[entries] + np.repeat(packed[:-1] - starts, counts)
        matrix = Csr.of(indptr, indices, listed.data[entries], self._device)
        operator = Operator(matrix, matrix._replace(values=self._tensor(transposed_values[entries])))
        if links.spread is not None:
            weights = self._tensor(links.spread[nodes, None].astype(np.float32))
            operator.spread = Spread(weights, self._tensor(owners(packed).astype(np.int64)), len(sizes))
        if links.edge_features is not None:
            operator.edge_features = self._factor(links.edge_features[entries])
        return operator

    def _pooling(self, members: Members) -> Operator:
        shares, steps = self._shares[members.nodes], np.arange(len(members.nodes) + 1)
        return Operator(
            Csr.of(members.packed, steps[:-1], shares, self._device),
            Csr.of(steps, owners(members.packed), shares, self._device),
        )

    def _factor(self, features: Features) -> Tensor | Operator:
        return Operator.of(features, self._device) if sparse.issparse(features) else self._tensor(features)

    def _tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self._device)


def _with_transposed_values(links: Links) -> tuple[Links, Array]:
    listed = sparse.csr_array(links.listed, dtype=np.float32).sorted_indices()
    return Links(listed, links.spread, links.edge_features), listed.T.tocsr().data
