"""Shrink a graph to a few hundred of its nodes, keeping how it responds at one eigenvalue.

This is Gaussian elimination on D - A - shift D, held as conductances and masses. A node that goes shares
its mass among its neighbours and links them all. Whatever edges are then added among the survivors, the
shift is an eigenvalue of the small graph exactly when it is one of the large graph. To stay sparse, a
large clique of links is replaced by a sample of it (Kyng and Sachdeva, 2016), which blurs that a little.
"""

import math
from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import inlined_kernel, kernel
from fosr_cli.core.graph import Graph

# The share of the nodes that go in one pass. Under a half, they seldom form large clusters.
SHARE_PER_PASS = 0.4
# A node is slow when shift × mass is over this share of its conductance. It then holds a low mode, and stays.
SLOW = 0.4
# If a slow node must go, its pivot is held at this share of its conductance, which hides its mode.
LEAST_PIVOT = 0.1
# Links may grow to this multiple of the graph's edges. Twice as much halves the blur, and takes twice as long.
GROWTH = 1.5
# The most links sampled for each neighbour of a node that goes.
SAMPLES = 6
# The share of the survivors that are chosen for being near a kept node, so that an edge's end can move a little.
NEAR_SHARE = 0.3
# Masses are ranked with this much noise, so that each reduction offers other survivors.
JITTER = 0.35
# Links made in one call of a kernel, so that Ctrl-C is heard.
LINKS_PER_CALL = 2_000_000
GOLDEN_RATIO = (1 + 5**0.5) / 2


class Network(NamedTuple):
    """Some nodes of a graph, in order, with each link between them once."""

    nodes: Array
    masses: Array
    ends: Array  # (links, 2) positions in `nodes`.
    conductances: Array

    @classmethod
    def of(cls, graph: Graph) -> "Network":
        return cls(np.arange(graph.num_nodes), graph.degrees, graph.pairs.astype(np.int32, "C"), graph.pair_weights)

    def totals(self) -> Array:
        """Return each node's conductance."""
        return np.bincount(self.ends.ravel(), np.repeat(self.conductances, 2), len(self.nodes))


class Lists(NamedTuple):
    """A linked list for each node. A link is listed once, under the end whose turn comes first."""

    turn: Array  # u for a node u that is to go, and n + u for one that stays.
    head: Array  # Each list's first slot, or -1. The last list holds the free slots.
    slots: Array  # (slots, 2): the link's other end, and the next slot.
    conductances: Array
    free: Array  # One number: how many slots are free.


class Star(NamedTuple):
    """Scratch for the links of one node, with parallel ones merged."""

    nodes: Array
    conductances: Array
    place: Array  # Where each node of the network is in `nodes`, or -1.


class Pass(NamedTuple):
    """What the elimination of some nodes reads and changes, beside the links."""

    shift: float
    masses: Array
    totals: Array  # Each node's conductance when the pass began.
    chances: Array  # A random number for each node.
    reprieves: Array  # One number: how many more nodes may stay for turning out slow.


def reduce(network: Network, keep: Array, size: int, shift: float, random: np.random.Generator) -> Network:
    """Return about `size` nodes: those to `keep`, some near them at every scale, the slow, and the heaviest."""
    slots = int(GROWTH * len(network.ends)) + size * size // 4
    passes = 1 + math.log(size / len(network.nodes)) / math.log(1 - SHARE_PER_PASS)
    anchors, near_per_pass = keep, int(NEAR_SHARE * (size - len(keep)) / max(passes, 1))
    # Slow nodes stay on, so the last passes would only creep up on the exact size.
    while len(network.nodes) > 1.05 * size:
        totals = network.totals()
        chosen = random.permutation(anchors)[: min(near_per_pass, size - len(keep))]
        keep = np.union1d(keep, _neighbours(network, totals, chosen, random))
        worth = network.masses * random.uniform(1, 1 + JITTER, len(totals))
        slowness = shift * network.masses / totals
        worth = np.where(slowness > SLOW, worth.max() * (1 + slowness), worth)
        worth[np.searchsorted(network.nodes, keep)] = np.inf
        count = min(len(totals) - size, int(SHARE_PER_PASS * len(totals)))
        # At least half must go, or a graph with many slow nodes would never shrink.
        state = Pass(shift, network.masses.copy(), totals, random.random(len(totals)), np.array([count // 2]))
        network = _without(network, np.sort(np.argpartition(worth, count)[:count]), state, slots)
    return network


def _neighbours(network: Network, totals: Array, nodes: Array, random: np.random.Generator) -> Array:
    """Draw a neighbour of each node, most likely a well-connected one on a strong link."""
    marked = np.zeros(len(totals), bool)
    marked[np.searchsorted(network.nodes, nodes)] = True
    links, sides = np.divmod(np.flatnonzero(marked[network.ends]), 2)
    own, other = network.ends[links, sides], network.ends[links, 1 - sides]
    order = np.argsort(-network.conductances[links] * totals[other] * random.uniform(0.3, 1, len(links)))
    firsts = np.unique(own[order], return_index=True)[1]
    return network.nodes[other[order[firsts]]]


def _without(network: Network, leaving: Array, state: Pass, slots: int) -> Network:
    """Eliminate some nodes, but for those that turn out to be slow."""
    n, steps = len(network.nodes), 30 * slots
    turn = np.arange(n, 2 * n, dtype=np.int32)
    turn[leaving] -= n
    heads = np.full(n + 1, -1, np.int32)
    lists = Lists(turn, heads, np.empty((slots, 2), np.int32), np.empty(slots), np.array([slots]))
    star = Star(np.empty(n, np.int32), np.empty(n), np.full(n, -1, np.int32))
    _fill.sized(steps)(lists, network.ends, network.conductances)
    while len(leaving):
        done = _eliminate.sized(steps)(lists, star, leaving, state)
        leaving = leaving[done:]
    stays, used = turn >= n, slots - lists.free[0]
    ends, conductances = np.empty((used, 2), np.int32), np.empty(used)
    count = _collect.sized(steps)(lists, star, np.cumsum(stays) - 1, ends, conductances)
    return Network(network.nodes[stays], state.masses[stays], ends[:count], conductances[:count])


@kernel
def _fill(lists: Lists, ends: Array, conductances: Array) -> None:
    for slot in range(len(lists.slots)):
        lists.slots[slot, 1] = slot + 1
    lists.head[-1] = 0
    for link in range(len(ends)):
        _link(lists, ends[link, 0], ends[link, 1], conductances[link])


@inlined_kernel
def _link(lists: Lists, u: int, v: int, conductance: float) -> None:
    owner, other = (u, v) if lists.turn[u] < lists.turn[v] else (v, u)
    slot = lists.head[-1]
    lists.head[-1] = lists.slots[slot, 1]
    lists.free[0] -= 1
    lists.slots[slot, 0], lists.slots[slot, 1], lists.conductances[slot] = other, lists.head[owner], conductance
    lists.head[owner] = slot


@inlined_kernel
def _take(lists: Lists, node: int, star: Star) -> int:
    """Move a node's list into `star`, and return the number of its neighbours."""
    degree = 0
    while lists.head[node] >= 0:
        slot = lists.head[node]
        other, lists.head[node] = lists.slots[slot, 0], lists.slots[slot, 1]
        if star.place[other] < 0:
            star.place[other], star.nodes[degree], star.conductances[degree] = degree, other, 0.0
            degree += 1
        star.conductances[star.place[other]] += lists.conductances[slot]
        lists.slots[slot, 1], lists.head[-1] = lists.head[-1], slot
        lists.free[0] += 1
    for i in range(degree):
        star.place[star.nodes[i]] = -1
    return degree


@kernel
def _eliminate(lists: Lists, star: Star, waiting: Array, state: Pass) -> int:
    """Eliminate the first of the waiting nodes, and return how many were dealt with."""
    shift, masses, totals, chances, reprieves = state
    done = work = 0
    while done < len(waiting) and work < LINKS_PER_CALL:
        node = waiting[done]
        degree, total = _take(lists, node, star), 0.0
        for i in range(degree):
            total += star.conductances[i]
        if shift * masses[node] > SLOW * total and reprieves[0] > 0:
            reprieves[0] -= 1
            lists.turn[node] += len(masses)
            for i in range(degree):
                _link(lists, node, star.nodes[i], star.conductances[i])
        else:
            pivot = max(total - shift * masses[node], LEAST_PIVOT * total)
            for i in range(degree):
                masses[star.nodes[i]] += masses[node] * star.conductances[i] / pivot
            # One sample a neighbour fits in the slots just freed. More get their share of the spare ones.
            spare = (lists.free[0] - degree) // (len(waiting) - done)
            samples = min(SAMPLES, 1 + spare // max(degree, 1))
            _link_neighbours(
                lists, star.nodes[:degree], star.conductances[:degree], totals, pivot, samples, chances[node]
            )
            work += samples * degree
        done += 1
    return done


@kernel
def _link_neighbours(
    lists: Lists, nodes: Array, conductances: Array, totals: Array, pivot: float, samples: int, chance: float
) -> None:
    """Link each neighbour to all those before it, or to a sample of them drawn by conductance."""
    # Only the conductance of those drawn varies, so the strong go first: they notice it least.
    order = np.argsort(-conductances * totals[nodes], kind="mergesort")
    nodes, conductances = nodes[order], conductances[order]
    running = np.cumsum(conductances)
    for i in range(1, len(nodes)):
        share = conductances[i] / pivot
        if i <= samples:
            for j in range(i):
                _link(lists, nodes[i], nodes[j], share * conductances[j])
        else:
            # Evenly spaced draws, moved on by the golden ratio, cover the neighbours better than independent ones.
            chance = (chance + GOLDEN_RATIO) % 1.0
            stride = running[i - 1] / samples
            for draw in range(samples):
                j = min(np.searchsorted(running, (draw + chance) * stride), i - 1)
                _link(lists, nodes[i], nodes[j], share * stride)


@kernel
def _collect(lists: Lists, star: Star, renumbered: Array, ends: Array, conductances: Array) -> int:
    """Write out the links that are left, and return their number."""
    count = 0
    for node in range(len(renumbered)):
        for i in range(_take(lists, node, star)):
            ends[count, 0], ends[count, 1] = renumbered[node], renumbered[star.nodes[i]]
            conductances[count] = star.conductances[i]
            count += 1
    return count
