"""Maximum flow from nodes with an excess to nodes with a deficit, by Dinic's blocking flows."""

from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import borrowing_kernel, kernel

UNBOUNDED = 2**62
NODES, ARCS, STEPS = range(3)  # The places in `Network.counts`.


class Network(NamedTuple):
    """Arcs come in twos: an even arc has no bound, and the odd one after it can undo the flow on it."""

    node: Array  # The node of the graph that each stands for.
    excess: Array  # What each has left to send, or if negative to receive.
    level: Array  # Arcs from the nearest excess, or -1 where no more flow can reach.
    first_arc: Array  # Each node's arcs are a linked list that ends in -1.
    next_arc: Array
    head: Array
    residual: Array
    counts: Array


@kernel
def empty_network(most_nodes: int, most_links: int) -> Network:
    per_node, per_arc = np.empty((3, most_nodes), np.int32), np.empty((2, 2 * most_links), np.int32)
    excess, residual = np.empty(most_nodes, np.int64), np.empty(2 * most_links, np.int64)
    return Network(
        per_node[0], excess, per_node[1], per_node[2], per_arc[0], per_arc[1], residual, np.zeros(3, np.int64)
    )


@borrowing_kernel
def add_node(network: Network, node: int) -> int:
    slot = int(network.counts[NODES])
    network.node[slot], network.excess[slot], network.first_arc[slot] = node, 0, -1
    network.counts[NODES] = slot + 1
    return slot


@borrowing_kernel
def add_link(network: Network, one: int, other: int, forward: bool) -> None:
    """Let any amount flow from one node to the other, or if not `forward` the other way."""
    tail, head, arc = one if forward else other, other if forward else one, int(network.counts[ARCS])
    network.head[arc], network.residual[arc], network.next_arc[arc] = head, UNBOUNDED, network.first_arc[tail]
    network.head[arc + 1], network.residual[arc + 1], network.next_arc[arc + 1] = tail, 0, network.first_arc[head]
    network.first_arc[tail], network.first_arc[head] = arc, arc + 1
    network.counts[ARCS] = arc + 2


@kernel
def send_most(network: Network) -> int:
    """Send all that can be sent and return the amount. `level` then tells which nodes an excess still reaches."""
    size, sent = int(network.counts[NODES]), 0
    queue = np.empty(size, np.int32)
    while _find_levels(network, queue):
        sent += _send_along_levels(network, network.first_arc[:size].copy(), queue)
        network.counts[STEPS] += 2 * (size + network.counts[ARCS])
    return sent


@borrowing_kernel
def _find_levels(network: Network, queue: Array) -> bool:
    """Search outward from every excess, and return whether a deficit was reached."""
    _, excess, level, first_arc, next_arc, head, residual, _ = network
    done, size, reached = 0, 0, False
    for slot in range(len(queue)):
        level[slot] = -1
        if excess[slot] > 0:
            level[slot], queue[size] = 0, slot
            size += 1
    while done < size:
        slot, arc = queue[done], first_arc[queue[done]]
        done += 1
        reached = reached or excess[slot] < 0
        while arc >= 0:
            if residual[arc] and level[head[arc]] < 0:
                level[head[arc]], queue[size] = level[slot] + 1, head[arc]
                size += 1
            arc = next_arc[arc]
    return reached


@borrowing_kernel
def _send_along_levels(network: Network, untried: Array, path: Array) -> int:
    """Fill every path that climbs one level an arc. `untried` is each node's first arc that may still help."""
    _, excess, level, _, next_arc, head, residual, _ = network
    sent = 0
    for source in range(len(untried)):
        slot, depth = source, 0
        while excess[source] > 0:
            arc = untried[slot]
            if excess[slot] < 0:
                amount = min(excess[source], -excess[slot])
                for step in range(depth):
                    amount = min(amount, residual[path[step]])
                for step in range(depth):
                    residual[path[step]] -= amount
                    residual[path[step] ^ 1] += amount
                excess[source] -= amount
                excess[slot] += amount
                slot, depth, sent = source, 0, sent + int(amount)
            elif arc < 0:  # A dead end: step back, and never come again.
                if depth == 0:
                    break
                level[slot], depth = -1, depth - 1
                slot = int(head[path[depth] ^ 1])
            elif residual[arc] and level[head[arc]] == level[slot] + 1:
                path[depth], slot = arc, int(head[arc])
                depth += 1
            else:
                untried[slot] = next_arc[arc]
    return sent
