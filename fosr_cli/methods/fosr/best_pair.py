"""The exact search for the non-edge of least cost, without a table of all pairs."""

import math

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import inlined_kernel, kernel


@kernel
def _cost(a: float, b: float, penalty: float) -> float:
    return a * b - penalty * (a * a + b * b)


@inlined_kernel
def best_pair(
    indptr: Array, indices: Array, added: Array, scores: Array, penalty: float, marks: Array
) -> tuple[int, int]:
    """Return the non-edge that minimises y_u y_v - penalty (y_u² + y_v²), with y the `scores`.

    The cost is concave in each score, so the lowest and highest scores bound it. Those two nodes are
    the answer unless they are adjacent; then the one of higher degree is tried against every node and
    set aside. There must be a non-edge. `scores` and `marks` are overwritten.
    """
    n = len(scores)
    best, first, second = math.inf, 0, 0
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
        for entry in range(indptr[pivot], indptr[pivot + 1]):
            marks[indices[entry]] = pivot
        for i in range(len(added)):
            if added[i, 0] == pivot or added[i, 1] == pivot:
                marks[added[i, 0] + added[i, 1] - pivot] = pivot
        if opposite and marks[other] != pivot:
            first, second = low, high
            break
        score, scores[pivot] = scores[pivot], math.nan
        for u in range(n):
            if marks[u] != pivot and _cost(score, scores[u], penalty) < best:
                best, first, second = _cost(score, scores[u], penalty), pivot, u
    return min(first, second), max(first, second)
