"""Which pairs may be added: the one answer for every method, and for the edges that join components.

Nothing here is n × n. A node's partners are drawn from its `pool`, the shortest list known to hold them
all, and each is then put to `passes`. Whether a pair is already an edge is the caller's to check.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array, group_by
from fosr_cli.core.compiled import borrowing_kernel, kernel
from fosr_cli.core.graph import Graph, adjacent

UNLIMITED = 2**31 - 1


class Rules(NamedTuple):
    """`AllowedPairs` as kernels take it. A kernel that adds edges lowers `capacity` as it goes."""

    capacity: Array
    sides: Array
    group: Array  # Each node's group. No group spans two members.
    group_starts: Array
    group_nodes: Array
    max_hops: int  # 0 for any distance.
    input_indptr: Array
    input_indices: Array
    listed_indptr: Array  # Empty without a list.
    listed_indices: Array
    seen: Array  # Scratch for `pool`, all False between calls.
    found: Array  # Scratch that `pool` returns a view of.


@dataclass(frozen=True, eq=False)
class AllowedPairs:
    """Limits on the pairs added to a graph. All that are set must hold."""

    graph: Graph  # The input, in which hops are counted.
    listed: Graph | None = None  # Only the edges of this graph.
    max_hops: int | None = None
    groups: Array | None = None  # Only nodes with the same number here.
    sides: Array | None = None  # (nodes, kinds): only nodes that differ in every column.
    capacity: Array | None = None  # How many more edges each node may get.

    @property
    def restricted(self) -> bool:
        return self.nearby or self.sides is not None or self.capacity is not None

    @property
    def nearby(self) -> bool:
        """Whether the two ends of an eigenvector may well have no allowed pair between them."""
        return self.listed is not None or self.max_hops is not None or self.groups is not None

    def members(self, start: int, stop: int) -> "AllowedPairs":
        nodes = slice(self.graph.ptr[start], self.graph.ptr[stop])
        return self._on(nodes, self.graph.members(start, stop), self.listed and self.listed.members(start, stop))

    def subgraph(self, keep: Array) -> "AllowedPairs":
        """Return the limits on the marked nodes, which must be whole components."""
        return self._on(keep, self.graph.subgraph(keep), self.listed and self.listed.induced(keep))

    def _on(self, nodes: Array | slice, graph: Graph, listed: Graph | None) -> "AllowedPairs":
        per_node = (None if values is None else values[nodes] for values in (self.groups, self.sides, self.capacity))
        return AllowedPairs(graph, listed, self.max_hops, *per_node)

    def after(self, added: Array) -> "AllowedPairs":
        """Return the limits once some edges are added."""
        if self.capacity is None:
            return self
        return replace(self, capacity=self.capacity - np.bincount(added.ravel(), minlength=len(self.capacity)))

    def partners(self, node: int) -> Array:
        """Return the nodes that this one may be linked to, in no set order."""
        return _partners.sized(4 * self.graph.num_nodes)(self._rules, node)

    def permits(self, pairs: Array) -> Array:
        """Mark the pairs that may be added, each taken alone. With `max_hops`, sort them by first end for speed."""
        if not self.restricted:
            return pairs[:, 0] != pairs[:, 1]
        permitted = np.empty(len(pairs), bool)
        _mark_permitted.sized(50 * len(pairs))(self._rules, np.ascontiguousarray(pairs, np.int64), permitted)
        return permitted

    def may_have_partner(self) -> Array:
        """Mark the nodes for which a quick look does not rule out every partner."""
        rules, n = self._rules, self.graph.num_nodes
        lowest, highest = partner_range.sized(20 * (n + self.graph.num_edges))(rules, 0, np.zeros(n))
        return lowest <= highest

    def rules_if_restricted(self) -> Rules | None:
        """A kernel that gets None is compiled without the code for limits."""
        return self.rules() if self.restricted else None

    def rules(self) -> Rules:
        """Return the limits for a kernel, with a `capacity` of its own to use up."""
        return self._rules._replace(capacity=self._rules.capacity.copy())

    @cached_property
    def _rules(self) -> Rules:
        graph, n, nothing = self.graph, self.graph.num_nodes, np.empty(0, np.int32)
        group = graph.member_of(np.arange(n))
        if self.groups is not None:
            group = np.unique(group << 32 | self.groups, return_inverse=True)[1]
        group_nodes, group_starts = group_by(group, int(group.max()) + 1)
        return Rules(
            np.full(n, UNLIMITED, np.int32) if self.capacity is None else self.capacity.astype(np.int32),
            np.empty((n, 0), np.int32) if self.sides is None else np.ascontiguousarray(self.sides, np.int32),
            group.astype(np.int32),
            group_starts,
            group_nodes.astype(np.int32),
            min(self.max_hops or 0, n),
            graph.indptr,
            graph.indices,
            self.listed.indptr if self.listed else nothing,
            self.listed.indices if self.listed else nothing,
            np.zeros(n, bool),
            np.empty(n, np.int32),
        )


@kernel
def pool(rules: Rules, node: int) -> Array:
    """Return nodes among which all of this one's partners are, all near enough. The next call may overwrite it."""
    if rules.max_hops:
        return _ball(rules, node)
    if len(rules.listed_indptr):
        return rules.listed_indices[rules.listed_indptr[node] : rules.listed_indptr[node + 1]]
    return rules.group_nodes[rules.group_starts[rules.group[node]] : rules.group_starts[rules.group[node] + 1]]


@borrowing_kernel
def passes(rules: Rules, node: int, other: int) -> bool:
    """Whether a pair meets every limit but `max_hops`, which `pool` sees to."""
    if node == other or rules.group[node] != rules.group[other] or min(rules.capacity[node], rules.capacity[other]) < 1:
        return False
    for kind in range(rules.sides.shape[1]):
        if rules.sides[node, kind] == rules.sides[other, kind]:
            return False
    return len(rules.listed_indptr) == 0 or adjacent(rules.listed_indptr, rules.listed_indices, node, other)


@kernel
def partner_range(rules: Rules, first: int, values: Array) -> tuple[Array, Array]:
    """Return bounds on the values of each node's partners, for the nodes from `first` on; crossed if it has none.

    Nodes whose value is NaN are no partners. Each limit gives a range in about one pass, and they intersect.
    """
    n = len(values)
    own = np.empty((2, n))  # The least value, and the least of minus the value, so that one code serves both ends.
    bounds = np.empty((2, n))
    for u in range(n):
        usable = rules.capacity[first + u] > 0 and not math.isnan(values[u])
        own[0, u], own[1, u] = (values[u], -values[u]) if usable else (math.inf, math.inf)
        bounds[0, u] = bounds[1, u] = -math.inf if usable else math.inf
    for end in range(2):
        for kind in range(-1, rules.sides.shape[1]):
            _narrow_to_groups(rules, first, kind, own[end], bounds[end])
    if len(rules.listed_indptr):
        _narrow_to_reach(rules.listed_indptr, rules.listed_indices, first, 1, own, bounds)
    if rules.max_hops:
        _narrow_to_reach(rules.input_indptr, rules.input_indices, first, rules.max_hops, own, bounds)
    for u in range(n):
        bounds[1, u] = -bounds[1, u]
    return bounds[0], bounds[1]


@kernel
def _narrow_to_groups(rules: Rules, first: int, kind: int, own: Array, bound: Array) -> None:
    """Raise each bound to the least value in the node's group on another side. With `kind` -1, at another node."""
    for u in range(len(own)):
        start = rules.group_starts[rules.group[first + u]]
        if rules.group_nodes[start] != first + u:  # Each group is handled at its first node.
            continue
        nodes = rules.group_nodes[start : rules.group_starts[rules.group[first + u] + 1]]
        least, its_side, least_elsewhere = math.inf, -1, math.inf
        for node in nodes:
            value, side = own[node - first], int(node if kind < 0 else rules.sides[node, kind])
            if value < least:
                least, its_side, least_elsewhere = value, side, least_elsewhere if side == its_side else least
            elif side != its_side:
                least_elsewhere = min(least_elsewhere, value)
        for node in nodes:
            side = int(node if kind < 0 else rules.sides[node, kind])
            bound[node - first] = max(bound[node - first], least_elsewhere if side == its_side else least)


@kernel
def _narrow_to_reach(indptr: Array, indices: Array, first: int, hops: int, own: Array, bounds: Array) -> None:
    """Raise both rows of bounds to the least values at the ends of walks of 1 to `hops` edges."""
    n = own.shape[1]
    reached, previous = np.empty((n, 2)), np.empty((n, 2))
    for u in range(n):
        reached[u, 0] = reached[u, 1] = math.inf
    for _ in range(hops):
        changed = False
        for u in range(n):
            previous[u, 0], previous[u, 1] = min(own[0, u], reached[u, 0]), min(own[1, u], reached[u, 1])
        for u in range(n):
            low, high = reached[u, 0], reached[u, 1]
            for entry in range(indptr[first + u], indptr[first + u + 1]):
                near = np.uint32(indices[entry] - first)
                low, high = min(low, previous[near, 0]), min(high, previous[near, 1])
            changed |= (low < reached[u, 0]) | (high < reached[u, 1])
            reached[u, 0], reached[u, 1] = low, high
        if not changed:
            break
    for u in range(n):
        bounds[0, u], bounds[1, u] = max(bounds[0, u], reached[u, 0]), max(bounds[1, u], reached[u, 1])


@kernel
def _ball(rules: Rules, centre: int) -> Array:
    indptr, indices, seen, found = rules.input_indptr, rules.input_indices, rules.seen, rules.found
    found[0], seen[centre] = centre, True
    expanded, size = 0, 1
    for _ in range(rules.max_hops):
        frontier, expanded = found[expanded:size], size
        for node in frontier:
            for near in indices[indptr[node] : indptr[node + 1]]:
                if not seen[near]:
                    found[size], seen[near] = near, True
                    size += 1
        if size == expanded:
            break
    for node in found[:size]:
        seen[node] = False
    return found[:size]


@kernel
def _partners(rules: Rules, node: int) -> Array:
    candidates = pool(rules, node)
    partners, count = np.empty(len(candidates), np.int64), 0
    for other in candidates:
        if passes(rules, node, other):
            partners[count] = other
            count += 1
    return partners[:count]


@kernel
def _mark_permitted(rules: Rules, pairs: Array, permitted: Array) -> None:
    near_to = np.full(len(rules.group) if rules.max_hops else 0, -1, np.int32)
    for row in range(len(pairs)):
        node, other = int(pairs[row, 0]), int(pairs[row, 1])
        if rules.max_hops and (row == 0 or node != pairs[row - 1, 0]):
            for near in _ball(rules, node):
                near_to[near] = node
        permitted[row] = passes(rules, node, other) and (rules.max_hops == 0 or near_to[other] == node)
