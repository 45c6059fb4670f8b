"""The edges that one trial trains on: an edit of the input, or one of the baselines."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from fosr_cli.core.arrays import Array, arc_keys, locate, owners, pair_keys
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.experiments.gnn.features import Features
from fosr_cli.experiments.gnn.tasks import Task


@dataclass(eq=False)
class Links:
    """A matrix over all nodes: `listed`, which has a symmetric pattern, plus `spread` between all nodes of a graph."""

    listed: sparse.csr_array
    spread: Array | None = None  # For each row.
    edge_features: Features | None = None  # For each entry of `listed`. Arithmetic drops them.

    def __add__(self, other: "Links") -> "Links":
        """Only one relation is ever complete, so at most one of the two has a spread."""
        return Links(self.listed + other.listed, other.spread if self.spread is None else self.spread)

    def looped(self) -> "Links":
        return self + Links(sparse.eye_array(self.listed.shape[0], format="csr"))

    def averaging(self, sizes: Array) -> "Links":
        """Divide each row by its sum. `sizes` has the size of each node's graph."""
        scale = 1 / self._degrees(sizes)
        return Links(sparse.diags_array(scale) @ self.listed, None if self.spread is None else self.spread * scale)

    def normalised(self, sizes: Array) -> "Links":
        """Divide rows and columns by the roots of their sums. A spread needs these equal within each graph."""
        degrees = self._degrees(sizes)
        scale = sparse.diags_array(degrees**-0.5)
        return Links(scale @ self.listed @ scale, None if self.spread is None else self.spread / degrees)

    def _degrees(self, sizes: Array) -> Array:
        return np.maximum(self.listed.sum(1) + (0 if self.spread is None else self.spread * sizes), 1)


@dataclass(eq=False)
class Wiring:
    edit: Edit = field(default_factory=Edit)
    virtual_node: bool = False  # Each graph gets a new first node, linked to all the others by added edges.
    fully_adjacent: bool = False  # In the last layer, every non-edge is an added edge.

    @classmethod
    def baseline(cls, name: str, graph: Graph) -> "Wiring":
        if name == "no-edges":
            return cls(Edit(removed=graph.pairs))
        return cls(virtual_node=name == "virtual-node", fully_adjacent=name == "fully-adjacent")

    def places(self, graph: Graph) -> tuple[Array, Array]:
        """Return where each of the input's nodes stands, and where each member starts."""
        nodes = np.arange(graph.num_nodes)
        if not self.virtual_node:
            return nodes, graph.ptr
        return nodes + owners(graph.ptr) + 1, graph.ptr + np.arange(len(graph.ptr))

    def added(self, graph: Graph) -> tuple[Array, Array]:
        """Return the added pairs, by their places, and their relations from 1."""
        if not self.virtual_node:
            return self.edit.added, self.edit.relations
        real, ptr = self.places(graph)
        return np.column_stack((ptr[owners(graph.ptr)], real)), np.ones(len(real), int)

    def whole(self, graph: Graph) -> Graph:
        """Return the graph of all relations together, as every layer but a fully adjacent one sees it."""
        if not self.virtual_node:
            return graph.edited(self.edit)
        real, ptr = self.places(graph)
        return Graph.from_pairs(ptr, np.concatenate((real[graph.pairs], self.added(graph)[0])))

    def relations(self, task: Task, last_layer: bool = False) -> list[Links]:
        """Return the input's relations, and then the added ones, of which there is always at least one."""
        graph = task.graph
        real, ptr = self.places(graph)
        kept = locate(np.sort(pair_keys(self.edit.removed)), pair_keys(graph.pairs)) < 0
        kinds = np.zeros(graph.num_edges, int) if task.relations is None else task.relations
        own = [
            Graph.from_pairs(ptr, real[graph.pairs[kept & (kinds == kind)]]) for kind in range(kinds.max(initial=0) + 1)
        ]
        links = [Links(one.adjacency(), edge_features=_features_on(one, task, real)) for one in own]
        if last_layer and self.fully_adjacent:
            return [*links, Links(-Links(graph.adjacency()).looped().listed, np.ones(graph.num_nodes))]
        pairs, kinds = self.added(graph)
        added = (Graph.from_pairs(ptr, pairs[kinds == kind]) for kind in range(1, kinds.max(initial=1) + 1))
        return [*links, *(Links(one.adjacency()) for one in added)]


def _features_on(part: Graph, task: Task, real: Array) -> Features | None:
    if task.edge_features is None:
        return None
    arcs = arc_keys(real[task.graph.rows], real[task.graph.indices])
    return task.edge_features[np.searchsorted(arcs, arc_keys(part.rows, part.indices))]
