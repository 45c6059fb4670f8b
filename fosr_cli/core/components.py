"""Connected components, and the edges that join them."""

from dataclasses import dataclass

import numpy as np

from fosr_cli.core.arrays import Array, offsets, run_starts
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph


@dataclass(eq=False)
class Components:
    """The components of every member of a graph. A component is named by its lowest node."""

    graph: Graph
    labels: Array
    ranked: Array  # Each member's components, largest first; ties go to the lower name.
    ptr: Array  # Where each member starts in `ranked`.

    @classmethod
    def of(cls, graph: Graph) -> "Components":
        labels = np.arange(graph.num_nodes, dtype=np.int32)
        _merge_labels.sized(4 * len(graph.indices) + graph.num_nodes)(graph.indptr, graph.indices, labels)
        sizes = np.bincount(labels)
        names = sizes.nonzero()[0]
        if len(names) > graph.num_members:
            return cls(
                graph,
                labels,
                names[np.lexsort((-sizes[names], graph.member_of(names)))],
                np.searchsorted(names, graph.ptr),
            )
        return cls(graph, labels, names, np.arange(len(graph.ptr)))

    @property
    def counts(self) -> Array:
        """How many components each member has."""
        return self.ptr[1:] - self.ptr[:-1]

    def in_largest(self) -> Array:
        """Mark the nodes of each member's largest component."""
        return self.labels == np.repeat(self.ranked[self.ptr[:-1]], self.graph.member_nodes)

    def joining_edges(self, counts: Array) -> Array:
        """Return `counts[i]` edges for member i, each joining its largest component to the next largest.

        An edge runs between the nodes of highest degree on either side, as degrees stand by then.
        """
        degrees = self.graph.degrees.copy()
        by_degree = np.lexsort((-degrees, self.labels))
        hub_of = np.empty(self.graph.num_nodes, np.int64)
        hubs = by_degree[run_starts(self.labels[by_degree])]
        hub_of[self.labels[hubs]] = hubs
        slots = offsets(counts)
        edges = np.empty((slots[-1], 2), np.int64)
        _link_hubs.sized(10 * len(edges) + len(counts))(hub_of[self.ranked], self.ptr, degrees, slots, edges)
        return edges


@kernel
def _merge_labels(indptr: Array, indices: Array, labels: Array) -> None:
    """Union-find in which a parent is always the lower node."""
    for u in range(len(labels)):
        root = u
        for entry in range(indptr[u], indptr[u + 1]):
            v = indices[entry]
            if v > u:
                break
            while labels[v] != v:
                labels[v] = labels[labels[v]]
                v = labels[v]
            labels[max(root, v)] = min(root, v)
            root = min(root, v)
    for u in range(len(labels)):
        labels[u] = labels[labels[u]]


@kernel
def _link_hubs(hubs: Array, ptr: Array, degrees: Array, slots: Array, edges: Array) -> None:
    for member in range(len(ptr) - 1):
        hub = hubs[ptr[member]]
        for slot in range(slots[member], slots[member + 1]):
            other = hubs[ptr[member] + 1 + slot - slots[member]]
            edges[slot, 0], edges[slot, 1] = min(hub, other), max(hub, other)
            degrees[hub] += 1
            degrees[other] += 1
            if degrees[other] > degrees[hub]:
                hub = other
