"""Gaussian elimination on a Laplacian without subtraction, for weights that span many orders of magnitude.

A pivot is the sum of a node's edges, never a difference, and the heaviest node is tied to ground. Rounding
in the heavy part of the graph then drains away there, and never swamps the potential of a light node.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array, offsets
from fosr_cli.core.compiled import kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Past this ratio of weights, ordinary factors lose half their digits.
WIDE_RATIO = 1e8
# So that Ctrl-C is heard.
ENTRIES_PER_CALL = 1_000_000


def are_wide(weights: Array) -> bool:
    return len(weights) > 0 and bool(weights.max() > WIDE_RATIO * weights.min())


def grounded_inverse(adjacency: Array, ground: int) -> Array:
    """Return the potentials of a unit current from each node to `ground`, each to full precision."""
    others = np.delete(np.arange(len(adjacency)), ground)
    inverse = np.zeros_like(adjacency)
    inverse[np.ix_(others, others)] = _leaky_inverse(adjacency[np.ix_(others, others)], adjacency[others, ground])
    return inverse


def _leaky_inverse(adjacency: Array, leaks: Array) -> Array:
    """Invert D - A + diag(leaks), half at a time. The diagonal of `adjacency` is not read."""
    if len(leaks) == 1:
        return 1 / leaks[:, None]
    half = len(leaks) // 2
    between = adjacency[:half, half:]
    first = _leaky_inverse(adjacency[:half, :half], leaks[:half] + between.sum(1))
    shares = first @ between
    second = _leaky_inverse(adjacency[half:, half:] + between.T @ shares, leaks[half:] + leaks[:half] @ shares)
    across = shares @ second
    return np.block([[first + across @ shares.T, across], [across.T, second]])


class _Remainder(NamedTuple):
    """The graph that is left. Edge e has the halves 2e and 2e + 1, each on the linked list of one end."""

    first_half: Array  # For each node, or -1.
    next_half: Array
    far_end: Array
    weights: Array  # 0 once an edge is gone.
    counts: Array  # The edges at each node.
    half_to: Array  # Scratch for `_gather`, all -1 between calls.


class SampledFactor:
    """An approximate Cholesky factor (Gao, Kyng and Spielman, 2023) of a connected graph's Laplacian.

    Eliminating a node would link all its neighbours. A random tree on them stands in for that clique.
    """

    def __init__(self, laplacian: "csr_array") -> None:
        n, random = laplacian.shape[0], np.random.default_rng(0)
        entries = laplacian.tocoo()
        upper = entries.row < entries.col
        far_end = np.column_stack((entries.row[upper], entries.col[upper])).astype(np.int64).ravel()
        counts = np.bincount(far_end, minlength=n)
        left = _Remainder(np.full(n, -1), np.empty_like(far_end), far_end, -entries.data[upper], counts, np.full(n, -1))
        _link_halves.sized(40 * len(far_end))(left)
        waiting = np.arange(n) != laplacian.diagonal().argmax()
        rounds = []
        while waiting.any():
            # Nodes with few edges go first, which on a tree makes the factor exact.
            nodes = np.flatnonzero(waiting)
            nodes = nodes[np.argsort(counts[nodes], kind="stable")[: len(nodes) // 4 + 1]]
            space = min(2 * counts[nodes].sum(), ENTRIES_PER_CALL + counts[nodes[0]])
            sizes, pivots = np.empty(len(nodes), np.int64), np.empty(len(nodes))
            neighbours, shares = np.empty(space, np.uint32), np.empty(space)
            done = _eliminate.sized(20 * space)(left, nodes, random.random(space), sizes, pivots, neighbours, shares)
            used = sizes[:done].sum()
            rounds.append((nodes[:done], sizes[:done], pivots[:done], neighbours[:used], shares[:used]))
            waiting[nodes[:done]] = False
        order, sizes, pivots, neighbours, shares = map(np.concatenate, zip(*rounds))
        self._columns = order, offsets(sizes), pivots, neighbours, shares
        self._ground = int(laplacian.diagonal().argmax())
        self._entries = len(shares)

    def solve(self, currents: Array) -> Array:
        potentials = currents.copy()
        _substitute.sized(30 * self._entries)(*self._columns, self._ground, potentials)
        return potentials


@kernel
def _link_halves(left: _Remainder) -> None:
    for half in range(len(left.far_end)):
        _attach(left, half, left.far_end[half ^ 1])


@kernel
def _attach(left: _Remainder, half: int, node: int) -> None:
    left.far_end[half ^ 1] = node
    left.next_half[half] = left.first_half[node]
    left.first_half[node] = half


@kernel
def _gather(left: _Remainder, node: int) -> Array:
    """Return the halves at a node, heaviest first, after merging parallel edges."""
    halves, lightness, size = np.empty(left.counts[node], np.int64), np.empty(left.counts[node]), 0
    half = left.first_half[node]
    while half >= 0:
        other, weight = left.far_end[half], left.weights[half // 2]
        if weight > 0 and left.half_to[other] < 0:
            halves[size] = left.half_to[other] = half
            size += 1
        elif weight > 0:
            left.weights[left.half_to[other] // 2] += weight
            left.weights[half // 2] = 0.0
            left.counts[other] -= 1
        half = left.next_half[half]
    for i in range(size):
        left.half_to[left.far_end[halves[i]]] = -1
        lightness[i] = -left.weights[halves[i] // 2]
    return halves[np.argsort(lightness[:size], kind="mergesort")]


@kernel
def _eliminate(
    left: _Remainder, nodes: Array, draws: Array, sizes: Array, pivots: Array, neighbours: Array, shares: Array
) -> int:
    """Eliminate nodes while their columns fit in `neighbours` and `shares`, and return how many that was."""
    used = 0
    for done in range(len(nodes)):
        if used + left.counts[nodes[done]] > len(shares):
            return done
        halves = _gather(left, nodes[done])
        running, total = np.empty(len(halves)), 0.0
        for i in range(len(halves)):
            total += left.weights[halves[i] // 2]
            running[i] = total
        sizes[done], pivots[done] = len(halves), total
        for i in range(len(halves)):
            edge = halves[i] // 2
            neighbours[used], shares[used] = left.far_end[halves[i]], left.weights[edge] / total
            if i == 0:
                left.weights[edge] = 0.0
                left.counts[left.far_end[halves[i]]] -= 1
            else:  # The edge moves from this node to a heavier neighbour, drawn by weight.
                heavier = left.far_end[halves[np.searchsorted(running[:i], draws[used] * running[i - 1])]]
                left.weights[edge] *= running[i - 1] / total
                left.counts[heavier] += 1
                _attach(left, halves[i], heavier)
            used += 1
    return len(nodes)


@kernel
def _substitute(
    order: Array, starts: Array, pivots: Array, neighbours: Array, shares: Array, ground: int, values: Array
) -> None:
    """Turn currents into potentials: pass each node's current on, then work back from the ground."""
    for column in range(len(order)):
        current = values[order[column]]
        for entry in range(starts[column], starts[column + 1]):
            values[neighbours[entry]] += shares[entry] * current
    values[ground] = 0.0
    for column in range(len(order) - 1, -1, -1):
        # Measured from the heaviest neighbour, so that equal potentials stay exactly equal.
        base = values[neighbours[starts[column]]]
        rise = values[order[column]] / pivots[column]
        for entry in range(starts[column] + 1, starts[column + 1]):
            rise += shares[entry] * (values[neighbours[entry]] - base)
        values[order[column]] = base + rise
