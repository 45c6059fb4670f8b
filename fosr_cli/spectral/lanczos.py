"""Compiled Lanczos iteration for the gap, on a graph to which edges are being added.

It solves (D - A) f = gap * D f, so f is the normalised Laplacian's eigenvector divided by sqrt(d).
The cost grows as 1 / sqrt(gap): unbeatable on small graphs and expanders, hopeless on road networks.
"""

import math

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import inlined_kernel, kernel
from fosr_cli.core.graph import Graph

MAX_BASIS_VALUES = 16_000_000


def kernel_arrays(graph: Graph) -> tuple[Array, Array, Array]:
    """Return CSR arrays with nodes counted within each member. Unsigned indices are quicker in Numba."""
    indices = graph.indices
    if graph.num_members > 1:
        indices = indices - np.repeat(graph.ptr[:-1].astype(np.int32), 2 * graph.member_edges)
    return graph.indptr.view(np.uint32), indices.view(np.uint32), graph.weights


def empty_basis(num_nodes: int, max_steps: int) -> Array:
    """Return room for the Lanczos vectors. If they do not all fit, `lanczos` computes them twice."""
    return np.empty(max(3 * num_nodes, min((max_steps + 1) * num_nodes, MAX_BASIS_VALUES)))


@inlined_kernel
def multiply(indptr: Array, indices: Array, weights: Array, added: Array, vector: Array, out: Array) -> None:
    """Set `out` to A times `vector`, where A has the CSR edges and the `added` ones of weight 1."""
    if len(weights):
        for u in range(len(out)):
            total = 0.0
            for entry in range(indptr[u], indptr[u + 1]):
                total += weights[entry] * vector[indices[entry]]
            out[u] = total
    else:
        for u in range(len(out)):
            total = 0.0
            for entry in range(indptr[u], indptr[u + 1]):
                total += vector[indices[entry]]
            out[u] = total
    for i in range(len(added)):
        out[added[i, 0]] += vector[added[i, 1]]
        out[added[i, 1]] += vector[added[i, 0]]


@kernel
def normalise(degrees: Array, vector: Array) -> float:
    """Remove the constant part and scale to length 1, both weighted by degree. Return the old length."""
    volume = total = squares = 0.0
    for u in range(len(vector)):
        volume += degrees[u]
        total += degrees[u] * vector[u]
        squares += degrees[u] * vector[u] * vector[u]
    mean = total / volume
    length = math.sqrt(max(squares - total * mean, 1e-300))
    scale = 1 / length
    for u in range(len(vector)):
        vector[u] = (vector[u] - mean) * scale
    return length


@kernel
def _lowest_ritz_pair(diagonal: Array, coupling: Array, size: int, pivots: Array, mix: Array) -> float:
    """Return the lowest eigenvalue of the tridiagonal matrix, and leave its eigenvector in `mix`."""
    # Ostrowski's square-root iteration climbs to it cubically and never overshoots.
    shift = -1e-12
    for _ in range(40):
        inverse = slope = bend = inverse_squares = 0.0
        for i in range(size):
            pull = coupling[i] * coupling[i] * inverse
            inverse = 1 / max(diagonal[i] - shift - pull, 1e-30)
            bend = pull * (bend - 2 * slope * slope) * inverse
            slope = (pull * slope - 1) * inverse
            inverse_squares += slope * slope - bend
            pivots[i] = inverse
        step = 1 / math.sqrt(inverse_squares)
        if step < 1e-9 * shift + 1e-15:
            break
        shift += step * (1 - 1e-5)
    # Inverse iteration. The couplings are negative, so the eigenvector is positive.
    for i in range(size):
        mix[i] = 1.0
    for _ in range(3):
        for i in range(1, size):
            mix[i] += coupling[i] * pivots[i - 1] * mix[i - 1]
        following = squares = 0.0
        for i in range(size - 1, -1, -1):
            following = (mix[i] + coupling[i + 1] * following) * pivots[i]
            mix[i] = following
            squares += following * following
        scale = 1 / math.sqrt(squares)
        for i in range(size):
            mix[i] *= scale
    return shift + step


@kernel
def lanczos(
    indptr: Array,
    indices: Array,
    weights: Array,
    added: Array,
    degrees: Array,
    vector: Array,
    room: Array,
    tolerance: float,
    max_steps: int,
    floor: float,
) -> float:
    """Turn `vector` into the eigenvector and return the gap, once the residual is `tolerance` times it.

    Return -1 if that takes over `max_steps`, or as soon as the gap proves to be below `floor`.
    """
    n = len(vector)
    slots = len(room) // n
    scratch = np.empty((4, max_steps + 1))
    diagonal, coupling, pivots, mix = scratch[0], scratch[1], scratch[2], scratch[3]
    coupling[0] = 0.0
    normalise(degrees, vector)
    gap, size, next_check = -1.0, max_steps, min(n - 1, 12 if n < 1000 else 8)
    for replaying in (False, True):
        current = previous = room[:n]
        for u in range(n):
            current[u] = vector[u]
            if replaying:
                vector[u] = 0.0
        for step in range(size):
            if replaying:
                for u in range(n):
                    vector[u] += mix[step] * current[u]
            start = (step + 1) % slots * n
            following = room[start : start + n]
            multiply(indptr, indices, weights, added, current, following)
            overlap = 0.0
            for u in range(n):
                overlap += current[u] * following[u]
            back = coupling[step]
            for u in range(n):
                following[u] = following[u] / degrees[u] - overlap * current[u] - back * previous[u]
            diagonal[step], coupling[step + 1] = 1 - overlap, normalise(degrees, following)
            previous, current = current, following
            if not replaying and (step + 1 >= next_check or coupling[step + 1] < 1e-7):
                estimate = _lowest_ritz_pair(diagonal, coupling, step + 1, pivots, mix)
                if estimate < floor:
                    return -1.0
                if coupling[step + 1] * mix[step] <= tolerance * estimate:
                    gap, size = estimate, step + 1
                    break
                next_check = step + 5 + step // 6
        if gap < 0 or size < slots:
            break
    if gap >= 0 and size < slots:
        for u in range(n):
            vector[u] = 0.0
        for step in range(size):
            stored = room[step * n : step * n + n]
            for u in range(n):
                vector[u] += mix[step] * stored[u]
    return gap
