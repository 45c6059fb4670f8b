"""Draw the edge that supports ij, by the exact softmax, without listing the candidates.

Around ij a neighbour is of i alone, of j alone, or shared. Linking i or j to the other's neighbour
makes a triangle, and there are only d_i + d_j such candidates. Every other candidate links two
neighbours, and changes the curvature by an amount that depends only on their two classes.
"""

import math

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.measures.forman import common_entries, ricci

# A neighbour's class: on no 4-cycle, on some, on the most, or shared by both ends.
UNUSED, USED, BUSIEST, SHARED = range(4)


@kernel
def links_between(indptr: Array, indices: Array, i: int, j: int, places: Array) -> Array:
    """Return each edge from another neighbour of i to another of j: its two ends, and an entry of it.

    Row 0 of `places` must be nonzero at exactly the neighbours of i, and row 1 at those of j.
    """
    costs = np.zeros(2, np.int64)
    for side in range(2):
        end, other = (i, j) if side == 0 else (j, i)
        for entry in range(indptr[end], indptr[end + 1]):
            near = indices[entry]
            costs[side] += 1 + min(int(indptr[near + 1] - indptr[near]), 16 * int(indptr[other + 1] - indptr[other]))
    side = 0 if costs[0] <= costs[1] else 1
    end, other = (i, j) if side == 0 else (j, i)
    links, count = np.empty((costs[side], 3), np.int32), 0
    found = np.empty(indptr[other + 1] - indptr[other] + 1, np.int32)
    for entry in range(indptr[end], indptr[end + 1]):
        near = indices[entry]
        for at in range(common_entries(indptr, indices, near, other, places[1 - side], found) if near != other else 0):
            if indices[found[at]] != end:
                links[count, side], links[count, 1 - side], links[count, 2] = (near, indices[found[at]], found[at])
                count += 1
    return links[:count]


@kernel
def mark_places(indptr: Array, indices: Array, i: int, j: int, places: Array, step: int) -> None:
    """With `step` 1, number the neighbours of i and then of j from 1. With 0, clear the marks."""
    count = 0
    for side in range(2):
        end = i if side == 0 else j
        for entry in range(indptr[end], indptr[end + 1]):
            count += step
            places[side, indices[entry]] = count


@kernel
def draw_support(
    indptr: Array, indices: Array, i: int, j: int, tau: float, first_draw: float, second_draw: float, places: Array
) -> tuple[int, int]:
    """Return a candidate for an edge that has one. The draws are uniform in [0, 1)."""
    mark_places(indptr, indices, i, j, places, 1)
    links = links_between(indptr, indices, i, j, places)
    degree_i, degree_j = int(indptr[i + 1] - indptr[i]), int(indptr[j + 1] - indptr[j])
    size = degree_i + degree_j
    # One slot for each neighbour of i, then of j. The slots of j and i themselves have class -1.
    slots = np.zeros((6, size), np.int32)
    node, kind, squares, lone, tops, blocked = slots[0], slots[1], slots[2], slots[3], slots[4], slots[5]
    triangles = 0
    for slot in range(size):
        side = 0 if slot < degree_i else 1
        node[slot] = near = indices[indptr[j] + slot - degree_i] if side else indices[indptr[i] + slot]
        kind[slot] = -1 if near == i or near == j else SHARED if places[1 - side, near] else UNUSED
        triangles += 1 if kind[slot] == SHARED and side else 0
    for link in range(len(links)):
        a, b = places[0, links[link, 0]] - 1, places[1, links[link, 1]] - 1
        links[link, 0], links[link, 1] = a, b
        if kind[a] != SHARED and kind[b] != SHARED:
            squares[a] += 1
            squares[b] += 1
    mark_places(indptr, indices, i, j, places, 0)

    # On each side: the most squares at a node, how many nodes have that many, and the next most.
    peaks, nodes = np.zeros((2, 3), np.int32), 0
    for slot in range(size):
        side = 0 if slot < degree_i else 1
        nodes += min(squares[slot], 1)
        if squares[slot] > peaks[side, 0]:
            peaks[side, 0], peaks[side, 1], peaks[side, 2] = squares[slot], 0, peaks[side, 0]
        peaks[side, 1] += 1 if squares[slot] == peaks[side, 0] else 0
        peaks[side, 2] = max(peaks[side, 2], squares[slot] if squares[slot] < peaks[side, 0] else 0)
    most = int(max(peaks[0, 0], peaks[1, 0]))
    members = np.zeros((2, 4), np.int64)
    for slot in range(size):
        if squares[slot]:
            kind[slot] = BUSIEST if squares[slot] == most else USED
        if kind[slot] >= 0:
            members[0 if slot < degree_i else 1, kind[slot]] += 1

    # Groups of candidates that share one outcome: a triangle for each slot, then 16 pairs of classes.
    counts, outcomes = np.zeros(size + 16), np.zeros(size + 16)
    for link in range(len(links)):
        a, b = links[link, 0], links[link, 1]
        counts[size + 4 * kind[a] + kind[b]] -= 1
        if kind[a] != SHARED and kind[b] != SHARED:
            lone[a] += 1 if squares[b] == 1 else 0
            lone[b] += 1 if squares[a] == 1 else 0
            tops[a] += 1 if squares[b] == peaks[1, 0] else 0
            tops[b] += 1 if squares[a] == peaks[0, 0] else 0
    for slot in range(size):
        if 0 <= kind[slot] < SHARED:  # It becomes shared, so the 4-cycles through it get a diagonal.
            side = 0 if slot < degree_i else 1
            here = peaks[side, 2] if squares[slot] == peaks[side, 0] and peaks[side, 1] == 1 else peaks[side, 0]
            there = peaks[1 - side, 0] - (1 if tops[slot] == peaks[1 - side, 1] else 0)
            left = nodes - min(squares[slot], 1) - lone[slot]
            counts[slot] = 1
            outcomes[slot] = ricci(degree_i + side, degree_j + 1 - side, triangles + 1, left, max(here, there))
    for group in range(16):
        at_i, at_j = group // 4, group % 4
        counts[size + group] += members[0, at_i] * members[1, at_j]
        new_nodes, new_most = nodes, most
        if at_i != SHARED and at_j != SHARED:
            new_nodes += (1 if at_i == UNUSED else 0) + (1 if at_j == UNUSED else 0)
            new_most += 1 if most == 0 or at_i == BUSIEST or at_j == BUSIEST else 0
        outcomes[size + group] = ricci(degree_i, degree_j, triangles, new_nodes, new_most)
    # Two shared neighbours were counted in both orders, and each with itself.
    ordered = counts[size + 15] - triangles
    counts[size + 15] = ordered / 2

    group = _draw_group(counts, outcomes, tau, first_draw)
    if group < size:
        return int(node[group]), j if group < degree_i else i
    at_i, at_j = (group - size) // 4, (group - size) % 4
    rank = int(second_draw * (ordered if group == size + 15 else counts[group]))
    for link in range(len(links)):
        blocked[links[link, 0]] += 1 if kind[links[link, 1]] == at_j else 0
    a = 0
    for a in range(degree_i):
        free = members[1, at_j] - blocked[a] - (1 if group == size + 15 else 0) if kind[a] == at_i else 0
        if rank < free:
            break
        rank -= free
    for link in range(len(links)):
        blocked[links[link, 1]] += 1 if links[link, 0] == a else 0
    b = 0
    for b in range(degree_i, size):
        rank -= 1 if kind[b] == at_j and not blocked[b] and node[b] != node[a] else 0
        if rank < 0:
            break
    return int(node[a]), int(node[b])


@kernel
def _draw_group(counts: Array, outcomes: Array, tau: float, draw: float) -> int:
    """Draw a group with probability proportional to its count times exp(tau * outcome)."""
    best, total, chosen = -math.inf, 0.0, 0
    for group in range(len(counts)):
        if counts[group] > 0:
            best = max(best, outcomes[group])
    weights = np.zeros(len(counts))
    for group in range(len(counts)):
        if counts[group] > 0:
            shortfall = best - outcomes[group]
            weights[group] = counts[group] * (math.exp(-min(tau, 1e300) * shortfall) if shortfall > 1e-14 else 1.0)
            total += weights[group]
    left = draw * total
    for group in range(len(counts)):
        if weights[group] > 0 and left >= 0:
            chosen = group
            left -= weights[group]
    return chosen
