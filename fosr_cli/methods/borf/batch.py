"""One batch: walk in from each end of the ranking by curvature, solving only the edges that could come next.

A heap holds each edge under its bound. An edge at the top gets a closer bound or is solved, and goes back, so one
whose curvature is known is truly next. Ties go to the edge that sorts first. Each kernel stops once it has done
its share of work, and the next call goes on from what the `Walk` and the bounds record.
"""

import heapq
from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array, offsets, spans, unpack
from fosr_cli.core.bridges import bridge_entries, bridge_scratch, mark_edge, search_around
from fosr_cli.core.compiled import borrowing_kernel, kernel
from fosr_cli.core.graph import Graph, adjacent, seek
from fosr_cli.methods.borf.bounds import Bounds, greedy_bound
from fosr_cli.methods.borf.network import STEPS
from fosr_cli.methods.borf.transport import empty_slots, plan_costs, transport

STEPS_PER_CALL = 40_000_000  # About a fifth of a second.
STEPS_PER_POP = 100


class Walk(NamedTuple):
    """How far each member has come along its ranking."""

    indptr: Array
    indices: Array
    pairs: Array
    edge_ptr: Array  # Where each member's edges start.
    passed: Array  # Marks the edges that have had their turn.
    chosen: Array  # The `pair_keys` of the pairs taken. Each member has a stretch, as long as its quota.
    chosen_ptr: Array
    counts: Array  # How much of each stretch is filled.
    slots: Array  # Scratch for `transport`.

    @classmethod
    def start(cls, graph: Graph, quotas: Array) -> "Walk":
        chosen_ptr = offsets(np.minimum(quotas, graph.member_edges))
        return cls(
            graph.indptr,
            graph.indices,
            np.ascontiguousarray(graph.pairs),
            offsets(graph.member_edges),
            np.zeros(graph.num_edges, bool),
            np.empty(chosen_ptr[-1], np.int64),
            chosen_ptr,
            np.zeros(graph.num_members, np.int64),
            empty_slots(graph.num_nodes),
        )

    def taken(self) -> Array:
        return unpack(self.chosen[spans(self.chosen_ptr[:-1], self.counts)])


def additions(graph: Graph, bounds: Bounds, quotas: Array) -> Array:
    """Return a new pair for each of the least curved edges that has one, up to each member's quota."""
    walk, member = Walk.start(graph, quotas), 0
    leaf = graph.degrees == 1  # At a leaf, all mass moves along edges, so no plan has a new pair.
    walk.passed[leaf[walk.pairs[:, 0]] | leaf[walk.pairs[:, 1]]] = True
    while member < graph.num_members:
        member = _support_lowest.sized(_typical_steps(graph))(walk, bounds, member, STEPS_PER_CALL)
    return walk.taken()


def removals(graph: Graph, bounds: Bounds, quotas: Array, grown: Graph) -> Array:
    """Return the most curved edges that can go, one after another, without splitting a component of `grown`."""
    walk, member = Walk.start(graph, quotas), 0
    removed, scratch = np.zeros(len(grown.indices), bool), bridge_scratch(graph.num_nodes)
    while member < graph.num_members:
        bridges = bridge_entries(grown, removed)  # Afresh, since one removal can make bridges of a whole long cycle.
        member = _remove_highest.sized(_typical_steps(graph))(
            walk, bounds, member, STEPS_PER_CALL, grown.indptr, grown.indices, bridges, removed, scratch
        )
    return walk.taken()


def _typical_steps(graph: Graph) -> float:
    return 10 * float(np.square(graph.degrees).sum()) + 200 * graph.num_edges


@kernel
def _waiting(walk: Walk, member: int, values: Array, sign: float) -> list[tuple[float, int]]:
    """Return a heap of the member's edges that have not had their turn, or none if its quota is met."""
    first, last = walk.edge_ptr[member], walk.edge_ptr[member + 1]
    if not _wants_more(walk, member):
        last = first
    heap = [(sign * values[edge], edge) for edge in range(first, last) if not walk.passed[edge]]
    heapq.heapify(heap)
    return heap


@borrowing_kernel
def _wants_more(walk: Walk, member: int) -> bool:
    return bool(walk.chosen_ptr[member] + walk.counts[member] < walk.chosen_ptr[member + 1])


@borrowing_kernel
def _take(walk: Walk, member: int, key: int) -> None:
    walk.chosen[walk.chosen_ptr[member] + walk.counts[member]] = key
    walk.counts[member] += 1


@kernel
def _support_lowest(walk: Walk, bounds: Bounds, first_member: int, steps_left: int) -> int:
    """Go on choosing additions, and return the first member that is not finished."""
    for member in range(first_member, len(walk.counts)):
        heap = _waiting(walk, member, bounds.lower, 1.0)
        start = walk.chosen_ptr[member]
        taken = set(walk.chosen[start : start + walk.counts[member]])
        while heap and _wants_more(walk, member):
            if steps_left <= 0:
                return member
            bound, edge = heapq.heappop(heap)
            u, v = int(walk.pairs[edge, 0]), int(walk.pairs[edge, 1])
            value, steps = greedy_bound(walk.indptr, walk.indices, u, v, walk.slots)
            steps_left -= steps
            if value > bound:
                bounds.lower[edge] = value
                heapq.heappush(heap, (value, edge))
                continue
            value, network, ends = transport(walk.indptr, walk.indices, u, v, walk.slots)
            steps_left -= int(network.counts[STEPS])
            bounds.lower[edge] = bounds.upper[edge] = value
            if value > bound:
                heapq.heappush(heap, (value, edge))
                continue
            walk.passed[edge] = True
            key = _costliest_new_pair(walk.indptr, walk.indices, plan_costs(network, ends), taken)
            if key >= 0:
                taken.add(key)
                _take(walk, member, key)
    return len(walk.counts)


@kernel
def _costliest_new_pair(indptr: Array, indices: Array, costs: dict[int, int], taken: set[int]) -> int:
    """Return the key of the plan's non-edge with the most mass times distance, the lowest of equals, or -1."""
    best, most = -1, 0
    for arc, cost in costs.items():
        p, q = arc >> 32, arc & 0xFFFFFFFF
        key = min(p, q) << 32 | max(p, q)
        better = cost > most or (cost == most and key < best)
        if better and key not in taken and not adjacent(indptr, indices, p, q):
            best, most = key, cost
    return best


@kernel
def _remove_highest(
    walk: Walk,
    bounds: Bounds,
    first_member: int,
    steps_left: int,
    indptr: Array,
    indices: Array,
    bridges: Array,
    removed: Array,
    scratch: Array,
) -> int:
    """Go on choosing removals, and return the first member that is not finished. The rows include the additions."""
    for member in range(first_member, len(walk.counts)):
        heap = _waiting(walk, member, bounds.upper, -1.0)
        while heap and _wants_more(walk, member):
            if steps_left <= 0:
                return member
            edge = heapq.heappop(heap)[1]
            u, v = int(walk.pairs[edge, 0]), int(walk.pairs[edge, 1])
            steps_left -= STEPS_PER_POP
            if bridges[seek(indptr, indices, u, v)]:
                walk.passed[edge] = True
            elif bounds.lower[edge] < bounds.upper[edge]:
                value, network, _ = transport(walk.indptr, walk.indices, u, v, walk.slots)
                steps_left -= int(network.counts[STEPS])
                bounds.lower[edge] = bounds.upper[edge] = value
                heapq.heappush(heap, (-value, edge))
            else:
                walk.passed[edge] = True
                bridge, steps = search_around(indptr, indices, removed, u, v, scratch)
                steps_left -= steps
                if not bridge:
                    mark_edge(indptr, indices, u, v, removed)
                    _take(walk, member, u << 32 | v)
    return len(walk.counts)
