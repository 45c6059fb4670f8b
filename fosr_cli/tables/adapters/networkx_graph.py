"""A NetworkX graph of any of the four classes, with any node labels."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array, both_ways
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.table import Table, as_column


class NetworkXTable(Table):
    """Nodes are numbered in the graph's own order."""

    def __init__(self, graph: Any) -> None:
        self._graph, self._nodes = graph, list(graph)
        self._attributes = [own for _, own in graph.nodes(data=True)]
        self._edges = list(graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True))
        number = {node: index for index, node in enumerate(self._nodes)}
        self.ends = np.array([[number[edge[end]] for edge in self._edges] for end in (0, 1)], np.int64).T
        self.ptr = np.array((0, len(number)))
        self.directed = graph.is_directed()
        names = dict.fromkeys(chain.from_iterable(edge[-1] for edge in self._edges))
        self._names = [name for name in names if isinstance(name, str)]

    @property
    def edge_names(self) -> Sequence[str]:
        return self._names

    def edge_column(self, name: str) -> Array:
        return as_column([edge[-1].get(name) for edge in self._edges])

    def holds_only_integers(self, name: str) -> bool:
        return False

    def labels(self, nodes: Array) -> list[Any]:
        return [self._nodes[node] for node in nodes.tolist()]

    def patched(self, patch: Patch) -> Any:
        attributes = [dict(edge[-1]) for edge in self._edges] + [{} for _ in patch.new]
        for name, values in (patch.filled | patch.created).items():
            for own, value in zip(attributes[len(attributes) - len(values) :], values.tolist()):
                own[name] = value
        ends = [edge[:-1] for edge in self._edges] + self.label_pairs(patch.new)
        graph = self._graph.__class__()
        graph.graph.update(self._graph.graph)
        graph.add_nodes_from((node, dict(own)) for node, own in zip(self._nodes, self._attributes))
        rows = patch.surviving(np.arange(len(ends))).tolist()
        graph.add_edges_from((*ends[row], attributes[row]) for row in rows)
        return graph

    def edge_index(self, patch: Patch) -> Array:
        """An undirected edge appears in both directions, as message passing needs."""
        ends = patch.ends(self.ends)
        return np.ascontiguousarray(both_ways(ends)[self._arcs(ends)].T)

    def edge_type(self, patch: Patch, relation: str) -> Array:
        return np.repeat(super().edge_type(patch, relation), 2)[self._arcs(patch.ends(self.ends))]

    def _arcs(self, ends: Array) -> Array:
        reverse = (ends[:, 0] != ends[:, 1]) & (not self.directed)
        return np.column_stack((np.ones(len(ends), bool), reverse)).ravel()
