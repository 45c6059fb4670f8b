"""The gap of a small unweighted graph that is nearly a tree, such as a peptide, by exact solves.

Plain Lanczos needs about as many steps as such a graph is long. On a spanning tree, currents give
potentials in two passes, and each other edge, old or added, is a rank-one correction. Lanczos on that
exact inverse takes about five steps.
"""

from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import borrowing_kernel, kernel
from fosr_cli.spectral.lanczos import lowest_ritz_pair, normalise

# The basis stays in the first-level cache. Steps beyond these only part eigenvalues that are as good as equal.
MAX_STEPS = 16
# No vector settles sooner, and a check costs as much as a step.
MIN_STEPS = 4


class Inverse(NamedTuple):
    """The inverse of D - A, up to a constant."""

    order: Array  # The nodes, each after its parent in the tree.
    parents: Array  # In that order.
    ends: Array  # The edges outside the tree.
    corrections: Array  # For each, its potentials over 1 plus its resistance, in the graph before it.
    used: Array  # One number: how many there are.
    basis: Array  # Scratch for `lowest_mode`.


@kernel
def invert(indptr: Array, indices: Array, spare_edges: int) -> Inverse:
    """Return the inverse for a connected graph, with space for some more edges."""
    n = len(indptr) - 1
    slots = int(indptr[n] - indptr[0]) // 2 - (n - 1) + spare_edges
    order, parents, parent_of = np.zeros(n, np.uint32), np.zeros(n, np.uint32), np.full(n, -1, np.int32)
    parent_of[0], size = 0, 1
    for node in order:  # Breadth first, so that neighbours in the order seldom wait for each other.
        for near in indices[indptr[node] : indptr[node + 1]]:
            if parent_of[near] < 0:
                order[size], parents[size], parent_of[near] = near, node, node
                size += 1
    ends, used = np.empty((slots, 2), np.uint32), np.zeros(1, np.int64)
    inverse = Inverse(order, parents, ends, np.empty((slots, n)), used, np.empty((MAX_STEPS + 1, n)))
    for u in range(n):
        for v in indices[indptr[u] : indptr[u + 1]]:
            if u < v and parent_of[u] != v and parent_of[v] != u:
                add_edge(inverse, u, int(v))
    return inverse


@borrowing_kernel
def add_edge(inverse: Inverse, u: int, v: int) -> None:
    potentials = inverse.corrections[inverse.used[0]]
    for node in range(len(potentials)):
        potentials[node] = 0.0
    potentials[u], potentials[v] = 1.0, -1.0
    _solve(inverse, potentials)
    scale = 1 / (1 + potentials[u] - potentials[v])
    for node in range(len(potentials)):
        potentials[node] *= scale
    inverse.ends[inverse.used[0], 0], inverse.ends[inverse.used[0], 1] = u, v
    inverse.used[0] += 1


@borrowing_kernel
def _solve(inverse: Inverse, values: Array) -> None:
    """Turn currents that sum to 0 into potentials."""
    order, parents, ends, corrections = inverse.order, inverse.parents, inverse.ends, inverse.corrections
    for place in range(len(order) - 1, 0, -1):  # What flows up from each node to its parent.
        values[parents[place]] += values[order[place]]
    for place in range(1, len(order)):
        values[order[place]] += values[parents[place]]
    for edge in range(inverse.used[0]):
        drop = values[ends[edge, 0]] - values[ends[edge, 1]]
        for node in range(len(values)):
            values[node] -= drop * corrections[edge, node]


@kernel
def lowest_mode(inverse: Inverse, degrees: Array, vector: Array, tolerance: float) -> float:
    """Turn `vector` into the eigenvector and return the gap, once the inverse's residual is `tolerance`."""
    n, basis = len(vector), inverse.basis
    scratch = np.zeros((6, MAX_STEPS + 1))
    diagonal, coupling, flipped, shrunk, pivots, mix = (
        scratch[0],
        scratch[1],
        scratch[2],
        scratch[3],
        scratch[4],
        scratch[5],
    )
    normalise(degrees, vector)
    for u in range(n):
        basis[0, u] = vector[u]
    largest, size, ceiling = 1.0, 0, 0.0
    for size in range(1, MAX_STEPS + 1):
        diagonal[size - 1], coupling[size] = _advance(inverse, degrees, size, coupling[size - 1])
        ceiling = max(ceiling, diagonal[size - 1] + coupling[size - 1] + coupling[size])  # Gershgorin's bound.
        if size < MIN_STEPS and coupling[size] > 1e-7 * ceiling:
            continue
        for step in range(size):  # The largest eigenvalue of T is the lowest of 2 - T / ceiling.
            flipped[step], shrunk[step + 1] = 2 - diagonal[step] / ceiling, coupling[step + 1] / ceiling
        largest = (2 - lowest_ritz_pair(flipped, shrunk, size, pivots, mix)) * ceiling
        if coupling[size] * mix[size - 1] <= tolerance * largest:
            break
    mix[size] = coupling[size] * mix[size - 1] / largest  # This applies the inverse once more, for nothing.
    for u in range(n):
        vector[u] = mix[0] * basis[0, u]
    for step in range(1, size + 1):
        for u in range(n):
            vector[u] += mix[step] * basis[step, u]
    return 1 / largest


@borrowing_kernel
def _advance(inverse: Inverse, degrees: Array, step: int, back: float) -> tuple[float, float]:
    """Fill one more Lanczos vector, and return the new diagonal entry and coupling."""
    previous, current, following = inverse.basis[max(step - 2, 0)], inverse.basis[step - 1], inverse.basis[step]
    for u in range(len(current)):
        following[u] = degrees[u] * current[u]
    _solve(inverse, following)
    overlap = 0.0
    for u in range(len(current)):
        overlap += degrees[u] * current[u] * following[u]
    for u in range(len(current)):
        following[u] -= overlap * current[u] + back * previous[u]
    return overlap, normalise(degrees, following)
