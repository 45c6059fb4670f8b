"""An optimal plan for moving the mass on one end's neighbours to the other's.

Each neighbour of u sends d_v and each of v receives d_u, so all amounts are integers. Mass on a shared neighbour
stays. The rest goes 1, 2 or 3 hops, so the primal-dual method needs just two maximum flows: one over the pairs
that are adjacent, and one that adds those with a common neighbour. What is then left goes 3 hops. A common
neighbour is one relay node in the network, which keeps that as small as the rows read, even between two hubs.
"""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import borrowing_kernel, kernel
from fosr_cli.core.graph import adjacent
from fosr_cli.methods.borf.network import ARCS, NODES, STEPS, Network, add_link, add_node, empty_network, send_most

SEARCH_RATIO = 16  # A row this many times longer than the list of nodes wanted from it is searched, not read.
SETUP_STEPS = 200  # What allocating even the smallest network costs.
NO_SLOT, CANDIDATE = -1, -2


def empty_slots(num_nodes: int) -> Array:
    """Return each node's place in the network, for `transport`, which leaves it ready for the next call."""
    return np.full(num_nodes, NO_SLOT, np.int32)


@kernel
def transport(indptr: Array, indices: Array, u: int, v: int, slots: Array) -> tuple[float, Network, int]:
    """Return the edge's curvature, the solved network, and how many of its first nodes are neighbours, not relays."""
    of_u, of_v = indices[indptr[u] : indptr[u + 1]], indices[indptr[v] : indptr[v + 1]]
    entries = _sum_of_degrees(indptr, of_u) + _sum_of_degrees(indptr, of_v)
    network = empty_network(len(of_u) + len(of_v) + min(entries, len(slots)), 2 * entries)
    moving = _place_masses(network, of_u, of_v, slots)
    ends = int(network.counts[NODES])
    sides = np.sign(network.excess[:ends])  # 1 for a sender, -1 for a receiver.
    _link_adjacent(indptr, indices, network, sides, slots)
    for slot in range(ends):
        slots[network.node[slot]] = NO_SLOT
    one_hop, two_hops = send_most(network), 0
    if one_hop < moving:
        _keep_tight(network, sides)
        _link_through_relays(indptr, indices, network, sides, slots)
        two_hops = send_most(network)
    network.counts[STEPS] += SETUP_STEPS + entries
    total, cost = len(of_u) * len(of_v), 3 * moving - 2 * one_hop - two_hops
    return (total - cost) / total, network, ends


@kernel
def plan_costs(network: Network, ends: int) -> dict[int, int]:
    """Return mass times distance for each pair that the plan moves mass between, by its `arc_keys`."""
    costs = {0: 0}  # An entry, to give Numba the type.
    costs.clear()
    for arc in range(0, network.counts[ARCS], 2):
        sender, receiver = network.head[arc + 1], network.head[arc]
        if max(sender, receiver) < ends and network.residual[arc + 1]:
            costs[int(network.node[sender]) * 2**32 + int(network.node[receiver])] = int(network.residual[arc + 1])
    nodes, amounts = np.empty(ends, np.int32), np.empty(ends, np.int64)
    for relay in range(ends, network.counts[NODES]):
        arc, count = network.first_arc[relay], 0
        while arc >= 0:  # A relay's odd arcs lead back to senders.
            nodes[count] = network.node[network.head[arc]]
            amounts[count] = network.residual[arc] if arc % 2 else -network.residual[arc + 1]
            arc, count = network.next_arc[arc], count + 1
        _pair_off(nodes, amounts[:count], 2, costs)
    _pair_off(network.node, network.excess[:ends].copy(), 3, costs)
    return costs


@borrowing_kernel
def _sum_of_degrees(indptr: Array, nodes: Array) -> int:
    total = 0
    for node in nodes:
        total += int(indptr[node + 1] - indptr[node])
    return total


@borrowing_kernel
def _place_masses(network: Network, of_u: Array, of_v: Array, slots: Array) -> int:
    """Give each neighbour a node with its net mass, and return how much has to move."""
    staying = 0
    for near in of_u:
        slots[near] = add_node(network, near)
        network.excess[slots[near]] = len(of_v)
    for near in of_v:
        if slots[near] == NO_SLOT:
            slots[near] = add_node(network, near)
        else:
            staying += min(len(of_u), len(of_v))
        network.excess[slots[near]] -= len(of_u)
    return len(of_u) * len(of_v) - staying


@borrowing_kernel
def _cheaper_side(indptr: Array, nodes: Array, sides: Array) -> int:
    """Return the side whose rows are shorter in all."""
    balance = 0
    for slot in range(len(sides)):
        balance += int(sides[slot]) * int(indptr[nodes[slot] + 1] - indptr[nodes[slot]])
    return 1 if balance <= 0 else -1


@borrowing_kernel
def _link_adjacent(indptr: Array, indices: Array, network: Network, sides: Array, slots: Array) -> None:
    side = _cheaper_side(indptr, network.node, sides)
    for slot in range(len(sides)):
        if sides[slot] == side:
            for near in indices[indptr[network.node[slot]] : indptr[network.node[slot] + 1]]:
                if slots[near] != NO_SLOT and sides[slots[near]] == -side:
                    add_link(network, slot, slots[near], side > 0)


@borrowing_kernel
def _keep_tight(network: Network, sides: Array) -> None:
    """Allow only the moves that keep the plan optimal, given which nodes an excess still reaches.

    Two hops may go only from a reached sender to an unreached receiver, so the others lose their side.
    One hop may no longer go from an unreached sender to a reached receiver.
    """
    for arc in range(0, network.counts[ARCS], 2):
        if network.level[network.head[arc + 1]] < 0 <= network.level[network.head[arc]]:
            network.residual[arc] = 0
    for slot in range(len(sides)):
        if (sides[slot] > 0) != (network.level[slot] >= 0):
            sides[slot] = 0


@kernel
def _link_through_relays(indptr: Array, indices: Array, network: Network, sides: Array, slots: Array) -> None:
    """Make a relay of each node that is next to both sides."""
    side = _cheaper_side(indptr, network.node, sides)
    candidates = _mark_candidates(indptr, indices, network, sides, side, slots)
    for slot in range(len(sides)):
        if sides[slot] == -side:
            node = network.node[slot]
            row = indices[indptr[node] : indptr[node + 1]]
            searching = len(row) > SEARCH_RATIO * len(candidates)
            for near in candidates if searching else row:
                if slots[near] != NO_SLOT and (not searching or adjacent(indptr, indices, node, near)):
                    if slots[near] == CANDIDATE:
                        slots[near] = add_node(network, near)
                    add_link(network, slot, slots[near], side < 0)
    for slot in range(len(sides)):
        if sides[slot] == side:
            for near in indices[indptr[network.node[slot]] : indptr[network.node[slot] + 1]]:
                if slots[near] != CANDIDATE:
                    add_link(network, slot, slots[near], side > 0)
    for near in candidates:
        slots[near] = NO_SLOT


@kernel
def _mark_candidates(indptr: Array, indices: Array, network: Network, sides: Array, side: int, slots: Array) -> Array:
    """Mark and return the neighbours of one side."""
    candidates, count = np.empty(len(network.node), np.int32), 0
    for slot in range(len(sides)):
        if sides[slot] == side:
            for near in indices[indptr[network.node[slot]] : indptr[network.node[slot] + 1]]:
                if slots[near] == NO_SLOT:
                    slots[near], candidates[count] = CANDIDATE, near
                    count += 1
    return candidates[:count]


@kernel
def _pair_off(nodes: Array, amounts: Array, distance: int, costs: dict[int, int]) -> None:
    """Move the positive amounts to the negative ones, in order. Any pairing is as good, and this has few pairs."""
    receiver = 0
    for sender in range(len(amounts)):
        while amounts[sender] > 0:
            while amounts[receiver] >= 0:
                receiver += 1
            mass = int(min(amounts[sender], -amounts[receiver]))
            amounts[sender] -= mass
            amounts[receiver] += mass
            key = int(nodes[sender]) * 2**32 + int(nodes[receiver])
            costs[key] = costs.get(key, 0) + mass * distance
