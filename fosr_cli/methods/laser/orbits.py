"""Each node's orbits, the walks of 8 steps to the nodes on them, and the choice among those nodes.

Rows of M = (A + I)^8 are made for `LANES` nodes at once, which vectorises, and then dropped. A walk that must end
within L hops is never more than min(t, L + 8 - t) away after t steps, so each step covers only that far.
Counts are floats: exact up to 2^53, and beyond that right to 15 digits, with no overflow.
"""

from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import borrowing_kernel, kernel

WALK_STEPS = 8
LANES = 16  # Two cache lines a node.
UNREACHED = 2**31 - 1
# A link is one integer that sorts as its pair does: the lower node, the higher node, and the relation.
NODE_BITS, RELATION_BITS = 27, 9
# Lehmer's generator, whose products fit 64 bits, so that plain and compiled kernels agree.
MULTIPLIER, MODULUS = 48_271, 2**31 - 1


class Ball(NamedTuple):
    """The nodes around some centres, in order of distance."""

    nodes: Array
    place: Array  # Where each node of the graph is in `nodes`, or UNREACHED.
    within: Array  # How many lie within each distance.

    @classmethod
    def empty(cls, num_nodes: int, radius: int) -> "Ball":
        return cls(
            np.empty(num_nodes, np.int32), np.full(num_nodes, UNREACHED, np.int32), np.zeros(radius + 1, np.int64)
        )


class Scratch(NamedTuple):
    orbits: Ball  # Around one node, as far as links go.
    region: Ball  # Around a group of nodes, as far as their walks matter.
    walks: Array  # Two steps of counts, by place in the region and lane.

    @classmethod
    def empty(cls, num_nodes: int, hops: int) -> "Scratch":
        region = Ball.empty(num_nodes, min(WALK_STEPS, (hops + WALK_STEPS) // 2))
        return cls(Ball.empty(num_nodes, hops), region, np.empty((2, num_nodes, LANES)))


@kernel
def forecast(indptr: Array, indices: Array, first: int, last: int, share: float, scratch: Scratch) -> tuple[int, int]:
    """Return the links and steps that a group of nodes would take, without counting any walks."""
    orbits, region, _ = scratch
    hops, links, steps = len(orbits.within) - 1, 0, 0
    if share < 1:
        steps += _grow(indptr, indices, first, last, region)
        for step in range(1, WALK_STEPS + 1):
            for node in region.nodes[: region.within[min(step, hops + WALK_STEPS - step)]]:
                steps += int(indptr[node + 1] - indptr[node]) + 1
    for node in range(first, last):
        steps += _grow(indptr, indices, node, node + 1, orbits)
        for distance in range(2, hops + 1):
            links += _quota(orbits.within[distance] - orbits.within[distance - 1], share)
    return links, steps


@kernel
def link_nodes(
    indptr: Array,
    indices: Array,
    first: int,
    last: int,
    share: float,
    states: Array,
    scratch: Scratch,
    links: Array,
    most_links: int,
    most_steps: int,
) -> tuple[int, int, int]:
    """Fill `links`, group by group until a limit is passed. Return the next node, the links and the steps.

    `links` needs space for one group past `most_links`. `states` seeds each node's choice among ties.
    """
    orbits, region, walks = scratch
    hops, count, steps, counted = len(orbits.within) - 1, 0, 0, 0
    while first < last and count <= most_links and steps <= most_steps:
        stop = min(first + LANES, last)
        if share < 1:
            steps += _grow(indptr, indices, first, stop, region) + _count_walks(indptr, indices, hops, region, walks)
            counted = region.within[min(hops, WALK_STEPS)]
        for node in range(first, stop):
            steps += _grow(indptr, indices, node, node + 1, orbits)
            to_node = walks[WALK_STEPS % 2, :counted, node - first]
            count = _link_orbits(node, share, int(states[node]), orbits, region.place, to_node, links, count)
        first = stop
    return first, count, steps


@kernel
def _quota(orbit_size: int, share: float) -> int:
    return max(1, round(share * int(orbit_size))) if orbit_size else 0


@borrowing_kernel
def _grow(indptr: Array, indices: Array, first: int, last: int, ball: Ball) -> int:
    """Make the ball that of a range of centres, and return how many entries were read."""
    nodes, place, within = ball
    for at in range(within[-1]):
        place[nodes[at]] = UNREACHED
    for centre in range(first, last):
        nodes[centre - first], place[centre] = centre, centre - first
    expanded, size, steps = 0, last - first, len(within)
    within[0] = size
    for distance in range(1, len(within)):
        for at in range(expanded, size):
            steps += int(indptr[nodes[at] + 1] - indptr[nodes[at]])
            for entry in range(indptr[nodes[at]], indptr[nodes[at] + 1]):
                if place[indices[entry]] == UNREACHED:
                    nodes[size], place[indices[entry]] = indices[entry], size
                    size += 1
        expanded, within[distance] = within[distance - 1], size
    return steps


@borrowing_kernel
def _count_walks(indptr: Array, indices: Array, hops: int, region: Ball, walks: Array) -> int:
    """Leave M in the last step's half of `walks`, a lane for each centre, and return how many entries were read."""
    nodes, place, within = region
    known, steps = within[0], 0
    for at in range(known):
        for lane in range(LANES):
            walks[0, at, lane] = 1.0 if lane == at else 0.0
    for step in range(1, WALK_STEPS + 1):
        before, after = walks[1 - step % 2], walks[step % 2]
        wanted = within[min(step, hops + WALK_STEPS - step)]
        for at in range(wanted):
            for lane in range(LANES):
                after[at, lane] = before[at, lane] if at < known else 0.0
            steps += int(indptr[nodes[at] + 1] - indptr[nodes[at]]) + 1
            for entry in range(indptr[nodes[at]], indptr[nodes[at] + 1]):
                near = place[indices[entry]]
                if near < known:
                    _add_row(before, near, after, at)
        known = wanted
    return steps


@borrowing_kernel
def _add_row(source: Array, source_row: int, target: Array, target_row: int) -> None:
    for lane in range(target.shape[1]):
        target[target_row, lane] += source[source_row, lane]


@kernel
def _link_orbits(
    node: int, share: float, state: int, orbits: Ball, place: Array, walks: Array, links: Array, count: int
) -> int:
    """Link a node to its quota of each orbit, those with the fewest walks, and return the new count of links."""
    for distance in range(2, len(orbits.within)):
        orbit = orbits.nodes[orbits.within[distance - 1] : orbits.within[distance]]
        if not len(orbit):
            break
        values, quota = np.empty(len(orbit)), _quota(len(orbit), share)
        for at in range(len(orbit)):
            values[at] = walks[place[orbit[at]]] if place[orbit[at]] < len(walks) else 0.0
        threshold, tied = np.partition(values, quota - 1)[quota - 1], 0
        for value in values:
            quota -= 1 if value < threshold else 0
            tied += 1 if value == threshold else 0
        for at in range(len(orbit)):
            chosen = values[at] < threshold
            if values[at] == threshold:  # Taking each with the chance quota / tied makes every subset as likely.
                state = state * MULTIPLIER % MODULUS
                chosen = state * tied < quota * MODULUS
                quota, tied = quota - int(chosen), tied - 1
            if chosen:
                low, high = min(node, int(orbit[at])), max(node, int(orbit[at]))
                links[count] = (low << NODE_BITS | high) << RELATION_BITS | distance - 1
                count += 1
    return count


def unpack_links(links: Array) -> tuple[Array, Array]:
    """Return the pairs and relations of some links."""
    pairs = links >> RELATION_BITS
    relations = (links % 2**RELATION_BITS).astype(np.int32)
    return np.column_stack((pairs >> NODE_BITS, pairs & 2**NODE_BITS - 1)), relations
