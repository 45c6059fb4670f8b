"""Which components are worth an edge, and the edges that join them to the largest."""

from typing import NamedTuple

import numpy as np

from fosr_cli.core.allowed import AllowedPairs, Rules, passes, pool
from fosr_cli.core.arrays import NO_PAIRS, Array, group_by, offsets, owners
from fosr_cli.core.compiled import kernel
from fosr_cli.core.components import Components

# A component that hangs by one edge is a bottleneck itself, and takes about three more to stop being one.
EDGES_PER_JOIN = 4
# Hosts are tried in turn this many times before a node's whole pool is searched for one that is allowed.
QUICK_TRIES = 16


def joins_worth_making(components: Components, budgets: Array) -> Array:
    """Return how many of its next largest components each member joins by default.

    Those that hold 1 / (k + 1) of the nodes are joined, or all if that takes a small part of the budget.
    """
    needed, member = components.counts - 1, owners(components.ptr)
    large = components.sizes * (budgets[member] + 1.0) >= components.graph.member_nodes[member]
    large[components.ptr[:-1]] = False  # The largest is what the others are joined to.
    cheap = (needed == 1) | (needed <= budgets // EDGES_PER_JOIN)
    return np.minimum(np.where(cheap, needed, np.bincount(member, large).astype(np.int64)), budgets)


class _Hosts(NamedTuple):
    """The nodes that take a join next, as a queue. One that takes a join goes to the back, so none becomes a hub."""

    queue: Array
    turn: Array  # Each node's place in the queue, or -1 while it lies outside the joined part.
    span: Array  # The queue's head and tail.


def joining_edges(components: Components, counts: Array, allowed: AllowedPairs) -> Array:
    """Return up to `counts[i]` allowed edges for member i, which join its next largest components to the largest.

    An edge leaves a component at its node of highest degree. The largest's nodes take turns, in order of degree.
    """
    if allowed.max_hops is not None or not counts.any():
        return NO_PAIRS
    graph = components.graph
    rank = np.empty(graph.num_nodes, np.int64)
    rank[components.ranked] = np.arange(len(components.ranked))
    by_degree = np.argsort(-graph.degrees, kind="stable")
    by_component, starts = group_by(rank[components.labels[by_degree]], len(components.ranked))
    slots = offsets(counts)
    edges = np.full((slots[-1], 2), -1)
    hosts = _Hosts(np.empty(graph.num_nodes + 2 * len(edges), np.int64), np.full(graph.num_nodes, -1), np.zeros(2, int))
    join = _join_members.sized(20 * graph.num_nodes)
    join(allowed.rules(), _kinds(allowed), by_degree[by_component], starts, components.ptr, hosts, slots, edges)
    return edges[edges[:, 0] >= 0]


def _kinds(allowed: AllowedPairs) -> Array:
    """Number the nodes so that those with one number have the same partners, and need be tried only once."""
    labels = [own for own in (allowed.groups, allowed.sides) if own is not None]
    if allowed.listed is not None or not labels:
        return np.arange(allowed.graph.num_nodes)
    return np.unique(np.column_stack(labels), axis=0, return_inverse=True)[1].ravel()


@kernel
def _join_members(
    rules: Rules, kinds: Array, nodes: Array, starts: Array, ptr: Array, hosts: _Hosts, slots: Array, edges: Array
) -> None:
    """`nodes[starts[c]:starts[c + 1]]` are component c's, by degree. Member i's components begin at `ptr[i]`."""
    failed_in, sweep = np.zeros(len(kinds), np.int64), 0
    for member in range(len(ptr) - 1):
        slot, before = slots[member], -1
        hosts.span[0] = hosts.span[1]
        for node in nodes[starts[ptr[member]] : starts[ptr[member] + 1]]:
            _enqueue(hosts, node)
        # A component that has no allowed pair yet may gain one as others are joined, so sweep again.
        while before < slot < slots[member + 1]:
            before, sweep = slot, sweep + 1
            for component in range(ptr[member] + 1, ptr[member + 1]):
                own = nodes[starts[component] : starts[component + 1]]
                if slot == slots[member + 1] or hosts.turn[own[0]] >= 0:
                    continue
                for node in own:
                    host = -1 if failed_in[kinds[node]] == sweep else _next_host(rules, hosts, node)
                    if host >= 0:
                        edges[slot, 0], edges[slot, 1] = min(node, host), max(node, host)
                        slot += 1
                        _admit(rules, hosts, own, node, host)
                        break
                    failed_in[kinds[node]] = sweep


@kernel
def _enqueue(hosts: _Hosts, node: int) -> None:
    hosts.queue[hosts.span[1]], hosts.turn[node] = node, hosts.span[1]
    hosts.span[1] += 1


@kernel
def _next_host(rules: Rules, hosts: _Hosts, node: int) -> int:
    """Return the first node in the queue that this one may be linked to, or -1."""
    head, tail = hosts.span[0], hosts.span[1]
    while head < tail and (hosts.turn[hosts.queue[head]] != head or rules.capacity[hosts.queue[head]] < 1):
        head += 1
    hosts.span[0] = head
    for place in range(head, min(tail, head + QUICK_TRIES)):
        if hosts.turn[hosts.queue[place]] == place and passes(rules, node, hosts.queue[place]):
            return int(hosts.queue[place])
    first = -1
    for other in pool(rules, node):
        if (
            hosts.turn[other] >= 0
            and (first < 0 or hosts.turn[other] < hosts.turn[first])
            and passes(rules, node, other)
        ):
            first = int(other)
    return first


@kernel
def _admit(rules: Rules, hosts: _Hosts, component: Array, node: int, host: int) -> None:
    rules.capacity[node] -= 1
    rules.capacity[host] -= 1
    _enqueue(hosts, host)
    for newcomer in component:
        _enqueue(hosts, newcomer)
