"""What is known of each edge's curvature without solving its transport problem."""

from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array, arc_keys, locate
from fosr_cli.core.blocks import work_blocks
from fosr_cli.core.compiled import borrowing_kernel, kernel
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.methods.borf.transport import NO_SLOT

STEPS_PER_CALL = 100_000_000  # About a tenth of a second.
GREEDY_EFFORT = 32  # Entries read for each neighbour of an edge. More rules out few more edges.


class Bounds(NamedTuple):
    """Limits on the curvature of each of a graph's `pairs`. They are equal once it is known."""

    lower: Array
    upper: Array

    @classmethod
    def of(cls, graph: Graph) -> "Bounds":
        return cls(np.full(graph.num_edges, -np.inf), np.full(graph.num_edges, np.inf))._filled(graph)

    def carried(self, before: Graph, edit: Edit, after: Graph) -> "Bounds":
        """Return the bounds for the edited graph, keeping all that still hold.

        An edge's masses change only if the edit touches one of its ends, and its distances only if the edit
        touches a neighbour. An addition can only shorten those, which raises the curvature, and a removal lowers it.
        """
        old = locate(arc_keys(*before.pairs.T), arc_keys(*after.pairs.T))
        lower, upper = self.lower[old], self.upper[old]
        lower[_edges_near(after, edit.added, edit.removed)] = -np.inf
        upper[_edges_near(after, edit.removed, edit.added)] = np.inf
        return Bounds(lower, upper)._filled(after)

    def _filled(self, graph: Graph) -> "Bounds":
        edges = np.flatnonzero(np.isinf(self.upper - self.lower))
        degrees, (first, second) = np.diff(graph.indptr), graph.pairs[edges].T
        hubs = np.where(degrees[first] >= degrees[second], first, second)
        order = np.argsort(hubs)
        edges, hubs, others = edges[order], hubs[order], (first + second - hubs)[order]
        next_to, work = np.full(graph.num_nodes, -1, np.int32), degrees[others].astype(np.int64)
        tighten = _tighten_by_triangles.sized(10 * len(edges) + int(work.sum()))
        for block in work_blocks(work, STEPS_PER_CALL):
            tighten(graph.indptr, graph.indices, edges[block], hubs[block], others[block], next_to, *self)
        return self


def _edges_near(graph: Graph, at: Array, around: Array) -> Array:
    """Mark the edges that have an end at a node of either set of pairs, or next to a node of the second."""
    near = np.zeros(graph.num_nodes, bool)
    near[around] = True
    near[graph.indices[near[graph.rows]]] = True
    near[at] = True
    return near[graph.pairs[:, 0]] | near[graph.pairs[:, 1]]


@kernel
def _tighten_by_triangles(
    indptr: Array, indices: Array, edges: Array, hubs: Array, others: Array, next_to: Array, lower: Array, upper: Array
) -> None:
    """Apply the bounds of Jost and Liu (2014), which are exact on trees and in cliques. Edges come hub by hub."""
    for at in range(len(edges)):
        edge, hub, other = edges[at], hubs[at], others[at]
        if at == 0 or hub != hubs[at - 1]:
            for near in indices[indptr[hub] : indptr[hub + 1]]:
                next_to[near] = hub
        triangles = 0
        for near in indices[indptr[other] : indptr[other + 1]]:
            triangles += 1 if next_to[near] == hub else 0
        large, small = int(indptr[hub + 1] - indptr[hub]), int(indptr[other + 1] - indptr[other])
        lower[edge] = max(lower[edge], _lower_bound(large, small, triangles, 0))
        upper[edge] = min(upper[edge], triangles / large)


@kernel
def _lower_bound(large: int, small: int, triangles: int, within_two_hops: int) -> float:
    """Return the curvature by a plain plan, given mass that can go from unshared to unshared neighbours in two hops.

    It is one division of integers, as in `transport`, so that equal curvatures are equal floats.
    """
    total, staying = large * small, triangles * small
    past_one_hop = max(0, total - large - small - staying)
    past_two_hops = max(0, total - large - small - triangles * large - within_two_hops)
    return (staying - past_one_hop - past_two_hops) / total


@borrowing_kernel
def greedy_bound(indptr: Array, indices: Array, u: int, v: int, slots: Array) -> tuple[float, int]:
    """Return a closer lower bound, from a short search for moves of two hops, and the most steps that it took.

    It reads rows near the smaller end only, and so costs far less than `transport` at a hub.
    """
    hub, other = (u, v) if indptr[u + 1] - indptr[u] >= indptr[v + 1] - indptr[v] else (v, u)
    senders, receivers = indices[indptr[hub] : indptr[hub + 1]], indices[indptr[other] : indptr[other + 1]]
    supply, triangles, moved = slots, 0, 0  # NO_SLOT is negative, so other nodes have none.
    for near in senders:
        supply[near] = len(receivers) if near != other else 0
    for near in receivers:
        if supply[near] != NO_SLOT:
            supply[near], triangles = 0, triangles + 1
    effort = GREEDY_EFFORT * (len(senders) + len(receivers))
    for near in receivers:
        if near != hub and supply[near] == NO_SLOT:
            moved += _gather(indptr, indices, near, len(senders), supply, effort // len(receivers))
    for near in senders:
        slots[near] = NO_SLOT
    return _lower_bound(len(senders), len(receivers), triangles, moved), effort


@borrowing_kernel
def _gather(indptr: Array, indices: Array, receiver: int, demand: int, supply: Array, steps_left: int) -> int:
    """Take up to `demand` from the supply two steps away, and return how much was found."""
    found = 0
    for relay in indices[indptr[receiver] : indptr[receiver + 1]]:
        for sender in indices[indptr[relay] : indptr[relay + 1]]:
            if supply[sender] > 0:
                mass = min(int(supply[sender]), demand - found)
                supply[sender] -= mass
                found += mass
            steps_left -= 1
            if found == demand or steps_left <= 0:
                return found
    return found
