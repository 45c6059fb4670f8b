"""The simple undirected graph that every method and diagnostic works on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fosr_cli.core.arrays import NO_PAIRS, Array, arc_keys, offsets, owner_of, owners
from fosr_cli.core.compiled import kernel

UNWEIGHTED: Array = np.empty(0)


class Column(NamedTuple):
    """A value for each edge, such as its diffusion."""

    on_old: Array  # In the order of the input graph's `pairs`.
    on_added: Array


@dataclass(eq=False, init=False)
class Edit:
    """What a method does to a graph.

    `added` and `removed` are (count, 2) arrays of nodes, smaller end first, member by member and then in
    the order chosen. `relations` numbers the kind of each added edge from 1; by default all are of kind 1.
    """

    added: Array
    removed: Array
    columns: dict[str, Column]
    relations: Array

    def __init__(
        self,
        added: Array = NO_PAIRS,
        removed: Array = NO_PAIRS,
        columns: dict[str, Column] | None = None,
        relations: Array | None = None,
    ) -> None:
        self.added, self.removed, self.columns = added, removed, columns or {}
        self.relations = np.ones(len(added), np.int32) if relations is None else relations

    def selecting(self, added: Array | slice) -> "Edit":
        """Keep or reorder some of the added edges, with their relations and values."""
        columns = {name: Column(on_old, on_added[added]) for name, (on_old, on_added) in self.columns.items()}
        return Edit(self.added[added], self.removed, columns, self.relations[added])

    @classmethod
    def concatenate(cls, edits: "Sequence[Edit]", first_nodes: Iterable[int]) -> "Edit":
        """Combine the edits of consecutive members, each of which counted its nodes from 0."""
        shifted = list(zip(edits, first_nodes))
        columns = {
            name: Column(*map(np.concatenate, zip(*(edit.columns[name] for edit in edits))))
            for name in edits[0].columns
        }
        return cls(
            np.concatenate([edit.added + first for edit, first in shifted]),
            np.concatenate([edit.removed + first for edit, first in shifted]),
            columns,
            np.concatenate([edit.relations for edit in edits]),
        )


@dataclass(eq=False)
class Graph:
    """Sorted CSR adjacency without loops or repeats, never changed in place.

    A dataset is one block-diagonal `Graph`: member i has the nodes from `ptr[i]` up to `ptr[i + 1]`.
    `weights` is empty when every edge weighs 1.
    """

    indptr: Array
    indices: Array
    weights: Array
    ptr: Array

    @classmethod
    def from_pairs(cls, ptr: Array, pairs: Array, weights: Array = UNWEIGHTED) -> "Graph":
        """Build from checked node pairs. Loops are dropped, and of repeats the first weight counts."""
        num_nodes = int(ptr[-1])
        indptr = np.zeros(num_nodes + 1, np.int32)
        indices = np.empty(2 * len(pairs), np.int32)
        kept = np.empty(2 * len(weights))
        ends = pairs.T.astype(np.int32, order="C")
        size = _sort_into_rows.sized(12 * len(pairs) + num_nodes)(ends, weights, indptr, indices, kept)
        return cls(indptr, indices[:size], kept[:size], ptr)

    @property
    def num_nodes(self) -> int:
        return len(self.indptr) - 1

    @property
    def num_edges(self) -> int:
        return len(self.indices) // 2

    @property
    def num_members(self) -> int:
        return len(self.ptr) - 1

    @property
    def weighted(self) -> bool:
        return len(self.weights) > 0

    @property
    def member_nodes(self) -> Array:
        return self.ptr[1:] - self.ptr[:-1]

    @property
    def member_edges(self) -> Array:
        starts = self.indptr[self.ptr]
        return (starts[1:] - starts[:-1]) // 2

    @property
    def member_non_edges(self) -> Array:
        nodes = self.member_nodes
        return nodes * (nodes - 1) // 2 - self.member_edges

    @cached_property
    def rows(self) -> Array:
        """The node that each entry of `indices` belongs to."""
        return owners(self.indptr)

    @cached_property
    def degrees(self) -> Array:
        """Weighted degrees, as floats."""
        if self.weighted:
            return np.bincount(self.rows, self.weights, self.num_nodes)
        return (self.indptr[1:] - self.indptr[:-1]).astype(float)

    @cached_property
    def forward(self) -> Array:
        """Marks the entries of `indices` that run from an edge's smaller end."""
        return self.rows < self.indices

    @cached_property
    def pairs(self) -> Array:
        """Each edge once, smaller end first, in sorted order."""
        return np.array((self.rows[self.forward], self.indices[self.forward]), np.int64).T

    @property
    def pair_weights(self) -> Array:
        return self.weights[self.forward] if self.weighted else np.ones(self.num_edges)

    def member_of(self, nodes: Array) -> Array:
        return owner_of(self.ptr, nodes)

    def count_by_member(self, pairs: Array) -> Array:
        return np.bincount(self.member_of(pairs[:, 0]), minlength=self.num_members)

    def members(self, start: int, stop: int) -> "Graph":
        """Return a run of members as a graph of its own, with nodes counted from 0."""
        if stop - start == self.num_members:
            return self
        first, last = int(self.ptr[start]), int(self.ptr[stop])
        entries = slice(int(self.indptr[first]), int(self.indptr[last]))
        return Graph(
            self.indptr[first : last + 1] - entries.start,
            self.indices[entries] - first,
            self.weights[entries],
            self.ptr[start : stop + 1] - first,
        )

    def member(self, index: int) -> "Graph":
        return self.members(index, index + 1)

    def subgraph(self, keep: Array) -> "Graph":
        """Return the subgraph on the marked nodes, which must be whole components."""
        renumbered = offsets(keep)
        entries = keep[self.rows]
        return Graph(
            offsets(np.diff(self.indptr)[keep]).astype(np.int32),
            renumbered[self.indices[entries]].astype(np.int32),
            self.weights[entries] if self.weighted else UNWEIGHTED,
            renumbered[self.ptr],
        )

    def induced(self, keep: Array) -> "Graph":
        """Return the unweighted subgraph on any marked nodes."""
        renumbered = offsets(keep)
        return Graph.from_pairs(renumbered[self.ptr], renumbered[self.pairs[keep[self.pairs].all(1)]])

    def with_edges(self, pairs: Array) -> "Graph":
        """Return the graph plus some non-edges, each of weight 1."""
        if not len(pairs):
            return self
        keys = np.sort(arc_keys(pairs.ravel(), pairs[:, ::-1].ravel()))
        places = np.searchsorted(arc_keys(self.rows, self.indices), keys)
        return Graph(
            self.indptr + offsets(np.bincount(pairs.ravel(), minlength=self.num_nodes)).astype(np.int32),
            np.insert(self.indices, places, keys & 0xFFFFFFFF),
            np.insert(self.weights, places, 1.0) if self.weighted else UNWEIGHTED,
            self.ptr,
        )

    def edited(self, edit: Edit) -> "Graph":
        grown = self.with_edges(edit.added)
        if not len(edit.removed):
            return grown
        kept = ~np.isin(arc_keys(*grown.pairs.T), arc_keys(*edit.removed.T))
        weights = grown.pair_weights[kept] if self.weighted else UNWEIGHTED
        return Graph.from_pairs(self.ptr, grown.pairs[kept], weights)

    def in_units_of(self, member_units: Array) -> "Graph":
        """Divide each member's weights by its unit, which leaves its spectrum as it is."""
        return replace(self, weights=self.weights / np.repeat(member_units, 2 * self.member_edges))

    def adjacency(self) -> Any:
        """Return the adjacency matrix as a SciPy CSR array."""
        from scipy.sparse import csr_array

        values = self.weights if self.weighted else np.ones(len(self.indices))
        return csr_array((values, self.indices, self.indptr), shape=(self.num_nodes, self.num_nodes))

    def dense_adjacency(self) -> Array:
        matrix = np.zeros((self.num_nodes, self.num_nodes))
        matrix[self.rows, self.indices] = self.weights if self.weighted else 1.0
        return matrix


@kernel
def seek(indptr: Array, indices: Array, node: int, neighbour: int) -> int:
    """Return the entry of a node's row where a neighbour is, or would go."""
    low, high = np.int64(indptr[node]), np.int64(indptr[node + 1])
    while low < high:
        middle = (low + high) // 2
        if indices[middle] < neighbour:
            low = middle + 1
        else:
            high = middle
    return int(low)


@kernel
def adjacent(indptr: Array, indices: Array, node: int, other: int) -> bool:
    entry = seek(indptr, indices, node, other)
    return bool(entry < indptr[node + 1] and indices[entry] == other)


@kernel
def _sort_into_rows(ends: Array, weights: Array, indptr: Array, indices: Array, kept: Array) -> int:
    """Fill CSR arrays by two counting sorts, and return the number of entries."""
    sources, targets, num_nodes, weighted = ends[0], ends[1], len(indptr) - 1, len(weights) > 0
    for i in range(len(sources)):
        if sources[i] != targets[i]:
            indptr[sources[i] + 1] += 1
            indptr[targets[i] + 1] += 1
    fill = np.empty(num_nodes, np.int32)
    for u in range(num_nodes):
        indptr[u + 1] += indptr[u]
        fill[u] = indptr[u + 1]
    # Rows in input order first; transposing them then sorts each row.
    unsorted, origin = np.empty(len(indices), np.int32), np.empty(len(kept), np.int32)
    for i in range(len(sources) - 1, -1, -1):
        u, v = sources[i], targets[i]
        if u != v:
            fill[u] -= 1
            fill[v] -= 1
            unsorted[fill[u]], unsorted[fill[v]] = v, u
            if weighted:
                origin[fill[u]] = origin[fill[v]] = i
    for u in range(num_nodes):
        for entry in range(indptr[u], indptr[u + 1]):
            v = unsorted[entry]
            if fill[v] == indptr[v] or indices[fill[v] - 1] != u:
                indices[fill[v]] = u
                if weighted:
                    kept[fill[v]] = weights[origin[entry]]
                fill[v] += 1
    size = 0
    for u in range(num_nodes):
        start, indptr[u] = indptr[u], size
        for entry in range(start, fill[u]):
            indices[size] = indices[entry]
            if weighted:
                kept[size] = kept[entry]
            size += 1
    indptr[num_nodes] = size
    return size
