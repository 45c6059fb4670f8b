"""A NetworkX graph of any of the four classes, with any node labels."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import chain, compress, count
from operator import itemgetter, methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from fosr_cli.core.arrays import Array, both_ways
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.table import Table, as_column

if TYPE_CHECKING:
    import networkx as nx

Attributes = dict[Hashable, Any]


class NetworkXTable(Table):
    """Nodes are numbered in the graph's own order. Attributes are copied as deeply as `Graph.copy` does."""

    def __init__(self, graph: "nx.Graph") -> None:
        self._kind, self._on_graph, self._nodes = type(graph), dict(graph.graph), list(graph)
        self._on_nodes: list[Attributes] = list(map(dict, map(itemgetter(1), graph.nodes(data=True))))
        # Without `iter`, the list would first ask the view for its length, which takes a pass of its own.
        edges = list(iter(graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)))
        self._keys = list(map(itemgetter(2), edges)) if graph.is_multigraph() else None
        self._on_edges: list[Attributes] = list(map(dict, map(itemgetter(-1), edges)))
        number = dict(zip(self._nodes, count())).__getitem__
        ends = [np.fromiter(map(number, map(itemgetter(end), edges)), np.int64, len(edges)) for end in (0, 1)]
        self.ends, self.ptr, self.directed = np.array(ends).T, np.array((0, len(self._nodes))), graph.is_directed()

    @cached_property
    def edge_names(self) -> Sequence[str]:
        return _names(self._on_edges)

    def edge_column(self, name: str) -> Array:
        return _column(self._on_edges, name)

    @cached_property
    def node_names(self) -> Sequence[str]:
        return _names(self._on_nodes)

    def node_column(self, name: str) -> Array:
        return _column(self._on_nodes, name)

    def graph_columns(self) -> dict[str, Array]:
        return {name: _column([self._on_graph], name) for name in _names([self._on_graph])}

    def holds_only_integers(self, name: str) -> bool:
        return False

    def labels(self, nodes: Array) -> list[Hashable]:
        return list(map(self._nodes.__getitem__, nodes.tolist()))

    def patched(self, patch: Patch) -> "nx.Graph":
        attributes = [*map(dict, self._on_edges), *({} for _ in patch.new)]
        for name, values in (patch.filled | patch.created).items():
            for own, value in zip(attributes[len(attributes) - len(values) :], values.tolist()):
                own[name] = value
        keys = [] if self._keys is None else [self._keys]
        old = zip(self.labels(self.ends[:, 0]), self.labels(self.ends[:, 1]), *keys, attributes)
        graph = self._kind()
        graph.graph.update(self._on_graph)
        graph.add_nodes_from(zip(self._nodes, self._on_nodes))
        graph.add_edges_from(old if patch.keep is None else compress(old, patch.keep.tolist()))
        graph.add_edges_from(zip(*map(self.labels, patch.new.T), attributes[len(self.ends) :]))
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


def _names(items: Iterable[Attributes]) -> list[str]:
    return [name for name in dict.fromkeys(chain.from_iterable(items)) if isinstance(name, str)]


def _column(items: Iterable[Attributes], name: str) -> Array:
    return as_column(list(map(methodcaller("get", name), items)))
