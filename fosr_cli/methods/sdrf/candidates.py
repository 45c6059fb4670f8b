"""Draw the edge that supports ij, by the exact softmax, without listing the candidates.

Around ij a neighbour is of i alone, of j alone, or shared. Linking i or j to the other's neighbour
makes a triangle, and there are only d_i + d_j such candidates. Every other candidate links two
neighbours, and changes the curvature by an amount that depends only on their two classes.
"""

import math
from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import borrowing_kernel, inlined_kernel, kernel
from fosr_cli.measures.forman import SEARCH_RATIO, common_entries, ricci

# A neighbour's class: on no 4-cycle, on some, on the most, or shared by both ends.
UNUSED, USED, BUSIEST, SHARED = range(4)
CLASSES = 4
OTHER_END = -1  # In place of a class, for j among the neighbours of i and the reverse.
# Of one side's counts of 4-cycles: the highest, how many neighbours have that, and the next highest.
PEAK, AT_PEAK, RUNNER_UP = range(3)
TIE = 1e-14  # Curvatures this close differ only by rounding, so an infinite tau treats them alike.
LARGEST_TAU = 1e300


class Around(NamedTuple):
    """The neighbours of an edge ij, with a slot for each of i's and then each of j's. Side 0 is i, and 1 is j."""

    degree_i: int
    degree_j: int
    triangles: int
    node: Array
    kind: Array
    squares: Array  # The 4-cycles without a diagonal through each.
    links: Array  # The slots at the ends of each edge from side 0 to side 1.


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
            searching = SEARCH_RATIO * int(indptr[other + 1] - indptr[other])
            costs[side] += 1 + min(int(indptr[near + 1] - indptr[near]), searching)
    side = 0 if costs[0] <= costs[1] else 1
    end, other = (i, j) if side == 0 else (j, i)
    links, count = np.empty((costs[side], 3), np.int32), 0
    found = np.empty(indptr[other + 1] - indptr[other] + 1, np.int32)
    for entry in range(indptr[end], indptr[end + 1]):
        near = indices[entry]
        if near == other:
            continue
        for at in range(common_entries(indptr, indices, near, other, places[1 - side], found)):
            if indices[found[at]] != end:
                links[count, side], links[count, 1 - side], links[count, 2] = (near, indices[found[at]], found[at])
                count += 1
    return links[:count]


@borrowing_kernel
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
    around = _look_around(indptr, indices, i, j, places)
    size, peaks = len(around.node), _peaks(around)
    members, square_nodes = _classify(around, peaks)
    # Groups of candidates that share one outcome: a triangle for each slot, then each pair of classes.
    counts, outcomes = np.zeros(size + CLASSES * CLASSES), np.zeros(size + CLASSES * CLASSES)
    _triangle_groups(around, peaks, square_nodes, counts, outcomes)
    _pair_groups(around, peaks, members, square_nodes, counts[size:], outcomes[size:])
    group = _draw_group(counts, outcomes, tau, first_draw)
    if group < size:
        return int(around.node[group]), j if group < around.degree_i else i
    return _draw_pair(around, members, (group - size) // CLASSES, (group - size) % CLASSES, counts[group], second_draw)


@inlined_kernel
def _look_around(indptr: Array, indices: Array, i: int, j: int, places: Array) -> Around:
    """Find the shared neighbours and count the 4-cycles. All other neighbours are UNUSED so far."""
    mark_places(indptr, indices, i, j, places, 1)
    links = links_between(indptr, indices, i, j, places)
    degree_i, degree_j = int(indptr[i + 1] - indptr[i]), int(indptr[j + 1] - indptr[j])
    slots, triangles = np.zeros((3, degree_i + degree_j), np.int32), 0
    node, kind, squares = slots[0], slots[1], slots[2]
    for slot in range(len(node)):
        side = 0 if slot < degree_i else 1
        node[slot] = near = indices[indptr[j] + slot - degree_i] if side else indices[indptr[i] + slot]
        if near == i or near == j:
            kind[slot] = OTHER_END
        elif places[1 - side, near]:
            kind[slot], triangles = SHARED, triangles + side
    for link in range(len(links)):
        a, b = places[0, links[link, 0]] - 1, places[1, links[link, 1]] - 1
        links[link, 0], links[link, 1] = a, b
        if kind[a] != SHARED and kind[b] != SHARED:
            squares[a] += 1
            squares[b] += 1
    mark_places(indptr, indices, i, j, places, 0)
    return Around(degree_i, degree_j, triangles, node, kind, squares, links)


@inlined_kernel
def _peaks(around: Around) -> Array:
    peaks = np.zeros((2, 3), np.int32)
    for slot in range(len(around.node)):
        side, squares = 0 if slot < around.degree_i else 1, around.squares[slot]
        if squares > peaks[side, PEAK]:
            peaks[side, PEAK], peaks[side, AT_PEAK], peaks[side, RUNNER_UP] = squares, 1, peaks[side, PEAK]
        elif squares == peaks[side, PEAK]:
            peaks[side, AT_PEAK] += 1
        else:
            peaks[side, RUNNER_UP] = max(peaks[side, RUNNER_UP], squares)
    return peaks


@inlined_kernel
def _classify(around: Around, peaks: Array) -> tuple[Array, int]:
    """Give the neighbours on 4-cycles their classes. Return each side's count of each class, and how many those are."""
    members, most, square_nodes = np.zeros((2, CLASSES), np.int64), max(peaks[0, PEAK], peaks[1, PEAK]), 0
    for slot in range(len(around.node)):
        if around.squares[slot]:
            around.kind[slot] = BUSIEST if around.squares[slot] == most else USED
            square_nodes += 1
        if around.kind[slot] != OTHER_END:
            members[0 if slot < around.degree_i else 1, around.kind[slot]] += 1
    return members, square_nodes


@inlined_kernel
def _triangle_groups(around: Around, peaks: Array, square_nodes: int, counts: Array, outcomes: Array) -> None:
    """Linking a neighbour to the other end makes it shared, so the 4-cycles through it get a diagonal."""
    degree_i, degree_j, triangles, _, kind, squares, links = around
    # Among each neighbour's partners on those cycles: how many are on no other, and how many are at their peak.
    partners = np.zeros((2, len(kind)), np.int32)
    lone, at_peak = partners[0], partners[1]
    for link in range(len(links)):
        a, b = links[link, 0], links[link, 1]
        if kind[a] != SHARED and kind[b] != SHARED:
            lone[a] += 1 if squares[b] == 1 else 0
            lone[b] += 1 if squares[a] == 1 else 0
            at_peak[a] += 1 if squares[b] == peaks[1, PEAK] else 0
            at_peak[b] += 1 if squares[a] == peaks[0, PEAK] else 0
    for slot in range(len(kind)):
        if kind[slot] == OTHER_END or kind[slot] == SHARED:
            continue
        side = 0 if slot < degree_i else 1
        alone_at_peak = squares[slot] == peaks[side, PEAK] and peaks[side, AT_PEAK] == 1
        most_here = peaks[side, RUNNER_UP] if alone_at_peak else peaks[side, PEAK]
        most_there = peaks[1 - side, PEAK] - (1 if at_peak[slot] == peaks[1 - side, AT_PEAK] else 0)
        nodes_left = square_nodes - min(squares[slot], 1) - lone[slot]
        counts[slot] = 1
        outcomes[slot] = ricci(
            degree_i + side, degree_j + 1 - side, triangles + 1, nodes_left, max(most_here, most_there)
        )


@borrowing_kernel
def _pair_groups(
    around: Around, peaks: Array, members: Array, square_nodes: int, counts: Array, outcomes: Array
) -> None:
    """Linking two neighbours makes one 4-cycle, unless either is shared."""
    degree_i, degree_j, triangles, _, kind, _, links = around
    most = int(max(peaks[0, PEAK], peaks[1, PEAK]))
    for link in range(len(links)):  # These pairs are edges already.
        counts[CLASSES * kind[links[link, 0]] + kind[links[link, 1]]] -= 1
    for group in range(CLASSES * CLASSES):
        at_i, at_j = group // CLASSES, group % CLASSES
        counts[group] += members[0, at_i] * members[1, at_j]
        new_nodes, new_most = square_nodes, most
        if at_i != SHARED and at_j != SHARED:
            new_nodes += (1 if at_i == UNUSED else 0) + (1 if at_j == UNUSED else 0)
            new_most += 1 if most == 0 or at_i == BUSIEST or at_j == BUSIEST else 0
        outcomes[group] = ricci(degree_i, degree_j, triangles, new_nodes, new_most)
    both_shared = CLASSES * SHARED + SHARED  # Counted in both orders, and each with itself.
    counts[both_shared] = (counts[both_shared] - triangles) / 2


@inlined_kernel
def _draw_pair(around: Around, members: Array, at_i: int, at_j: int, count: float, draw: float) -> tuple[int, int]:
    """Draw one of the `count` non-edges between a class on side 0 and one on side 1, each as likely."""
    degree_i, _, _, node, kind, _, links = around
    both_shared = 1 if at_i == SHARED and at_j == SHARED else 0  # Then each pair comes up in both orders.
    rank, linked = int(draw * (count * (1 + both_shared))), np.zeros(len(node), np.int32)
    for link in range(len(links)):
        linked[links[link, 0]] += 1 if kind[links[link, 1]] == at_j else 0
    a = 0
    for a in range(degree_i):
        free = members[1, at_j] - linked[a] - both_shared if kind[a] == at_i else 0
        if rank < free:
            break
        rank -= free
    for link in range(len(links)):
        linked[links[link, 1]] += 1 if links[link, 0] == a else 0
    b = 0
    for b in range(degree_i, len(node)):
        rank -= 1 if kind[b] == at_j and not linked[b] and node[b] != node[a] else 0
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
            weights[group] = counts[group] * (math.exp(-min(tau, LARGEST_TAU) * shortfall) if shortfall > TIE else 1.0)
            total += weights[group]
    left = draw * total
    for group in range(len(counts)):
        if weights[group] > 0 and left >= 0:
            chosen = group
            left -= weights[group]
    return chosen
