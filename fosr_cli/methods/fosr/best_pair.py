"""The exact search for the non-edge of least cost, without a table of all pairs.

A pair costs y_u y_v - penalty (y_u² + y_v²), with y the nodes' scores. That is concave in each score, so
the lowest and highest scores among a node's partners bound what it can cost.
"""

import math

import numpy as np

from fosr_cli.core.allowed import Rules, partner_range, passes, pool
from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import borrowing_kernel, inlined_kernel, kernel


@kernel
def _cost(a: float, b: float, penalty: float) -> float:
    return a * b - penalty * (a * a + b * b)


@inlined_kernel
def best_pair(
    indptr: Array,
    indices: Array,
    added: Array,
    scores: Array,
    penalty: float,
    marks: Array,
    rules: Rules | None,
    offset: int,
) -> tuple[int, int]:
    """Return a member's best pair that is in neither the CSR arrays nor `added`, or (-1, -1).

    `rules` counts nodes from `offset`, and the pair uses up its capacity. `scores` and `marks` are overwritten.
    """
    if rules is None:
        return _best_of_all(indptr, indices, added, scores, penalty, marks)
    u, v = _best_allowed(indptr, indices, added, scores, penalty, marks, rules, offset)
    if u >= 0:
        rules.capacity[offset + u] -= 1
        rules.capacity[offset + v] -= 1
    return u, v


@borrowing_kernel
def _mark_neighbours(indptr: Array, indices: Array, added: Array, node: int, marks: Array) -> None:
    for entry in range(indptr[node], indptr[node + 1]):
        marks[indices[entry]] = node
    for i in range(len(added)):
        if added[i, 0] == node or added[i, 1] == node:
            marks[added[i, 0] + added[i, 1] - node] = node


@borrowing_kernel
def _best_of_all(
    indptr: Array, indices: Array, added: Array, scores: Array, penalty: float, marks: Array
) -> tuple[int, int]:
    """The nodes of lowest and highest score are the answer unless they are adjacent.

    Then the one of higher degree is tried against every node and set aside.
    """
    n = len(scores)
    best, first, second = math.inf, -1, -1
    for attempt in range(n):
        low = high = 0
        lowest, highest = math.inf, -math.inf
        for u in range(n):  # Nodes set aside are NaN, which fails both comparisons.
            if scores[u] < lowest:
                low, lowest = u, scores[u]
            if scores[u] > highest:
                high, highest = u, scores[u]
        across = _cost(lowest, highest, penalty)
        at_low, at_high = _cost(lowest, lowest, penalty), _cost(highest, highest, penalty)
        if min(across, min(at_low, at_high)) >= best:
            break
        opposite = across < min(at_low, at_high)
        low_is_hub = indptr[low + 1] - indptr[low] >= indptr[high + 1] - indptr[high]
        pivot, other = (low, high) if (low_is_hub if opposite else at_low <= at_high) else (high, low)
        if attempt == 0:
            for u in range(n):
                marks[u] = -1
        _mark_neighbours(indptr, indices, added, pivot, marks)
        if opposite and marks[other] != pivot:
            first, second = low, high
            break
        score, scores[pivot] = scores[pivot], math.nan
        for u in range(n):
            if marks[u] != pivot and _cost(score, scores[u], penalty) < best:
                best, first, second = _cost(score, scores[u], penalty), pivot, u
    return min(first, second), max(first, second)


@kernel
def _best_allowed(
    indptr: Array, indices: Array, added: Array, scores: Array, penalty: float, marks: Array, rules: Rules, offset: int
) -> tuple[int, int]:
    """Try nodes against their pools, most promising first, until no bound is below the best cost."""
    bounds = cost_bounds(rules, offset, scores, penalty)
    for u in range(len(scores)):
        marks[u] = -1
    first = int(np.argmin(bounds))
    best, second = best_partner(indptr, indices, added, scores, penalty, marks, rules, offset, first)
    rivals = np.flatnonzero(bounds < best)
    for pivot in rivals[np.argsort(bounds[rivals], kind="mergesort")]:
        if bounds[pivot] >= best:
            break
        cost, partner = best_partner(indptr, indices, added, scores, penalty, marks, rules, offset, pivot)
        if cost < best:
            best, first, second = cost, pivot, partner
    return (min(first, second), max(first, second)) if second >= 0 else (-1, -1)


@kernel
def cost_bounds(rules: Rules, offset: int, scores: Array, penalty: float) -> Array:
    """Return the least that each node's allowed pairs can cost, which is infinite if it has none."""
    lowest, highest = partner_range(rules, offset, scores)
    bounds = np.empty(len(scores))
    for u in range(len(scores)):
        bounds[u] = math.inf
        if lowest[u] <= highest[u]:
            bounds[u] = min(_cost(scores[u], lowest[u], penalty), _cost(scores[u], highest[u], penalty))
    return bounds


@kernel
def best_partner(
    indptr: Array,
    indices: Array,
    added: Array,
    scores: Array,
    penalty: float,
    marks: Array,
    rules: Rules,
    offset: int,
    node: int,
) -> tuple[float, int]:
    """Return the least cost of an allowed pair at a node, and its other end or -1."""
    _mark_neighbours(indptr, indices, added, node, marks)
    best, partner = math.inf, -1
    for other in pool(rules, offset + node):
        cost = _cost(scores[node], scores[other - offset], penalty)
        if cost < best and marks[other - offset] != node and passes(rules, offset + node, other):
            best, partner = cost, int(other - offset)
    return best, partner
