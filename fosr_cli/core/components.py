"""Connected components."""

from dataclasses import dataclass

import numpy as np

from fosr_cli.core.arrays import Array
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

    @property
    def all_connected(self) -> bool:
        return len(self.ranked) == self.graph.num_members

    @property
    def sizes(self) -> Array:
        """The node count of each of the `ranked` components."""
        return np.bincount(self.labels)[self.ranked]

    def in_largest(self) -> Array:
        """Mark the nodes of each member's largest component."""
        return self.labels == np.repeat(self.ranked[self.ptr[:-1]], self.graph.member_nodes)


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
