"""Compiled Lanczos iteration for the gap, on a graph to which edges are being added.

It solves (D - A) f = gap * D f, so f is the normalised Laplacian's eigenvector divided by sqrt(d).
The cost grows as 1 / sqrt(gap): unbeatable on small graphs and expanders, hopeless on road networks.
"""

import math
from collections.abc import Callable
from types import FunctionType

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import borrowing_kernel, kernel
from fosr_cli.core.graph import Graph

# 128 MB.
MAX_BASIS_VALUES = 16_000_000
# About half a second of products.
STEPS_PER_CALL = 200_000_000
# Lanczos vectors with less weight than this in the eigenvector change its quotient by under 1e-10.
NEGLIGIBLE_MIX = 1e-6


def kernel_arrays(graph: Graph) -> tuple[Array, Array, Array]:
    """Return CSR arrays with nodes counted within each member. Unsigned indices are quicker in Numba."""
    indices = graph.indices
    if graph.num_members > 1:
        indices = indices - np.repeat(graph.ptr[:-1].astype(np.int32), 2 * graph.member_edges)
    return graph.indptr.view(np.uint32), indices.view(np.uint32), graph.weights


def empty_basis(num_nodes: int, max_steps: int) -> Array:
    """Return space for the Lanczos vectors. If they do not all fit, `lanczos` computes them twice."""
    return np.empty(max(3 * num_nodes, min((max_steps + 1) * num_nodes, MAX_BASIS_VALUES)))


@borrowing_kernel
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


@borrowing_kernel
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
def lowest_ritz_pair(diagonal: Array, coupling: Array, size: int, pivots: Array, mix: Array) -> float:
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


@borrowing_kernel
def _advance(
    indptr: Array,
    indices: Array,
    weights: Array,
    added: Array,
    degrees: Array,
    vectors: tuple[Array, Array, Array],
    back: float,
) -> tuple[float, float]:
    """Fill the last of three successive Lanczos vectors, and return the new diagonal entry and coupling."""
    previous, current, following = vectors
    multiply(indptr, indices, weights, added, current, following)
    overlap = 0.0
    for u in range(len(current)):
        overlap += current[u] * following[u]
    for u in range(len(current)):
        following[u] = following[u] / degrees[u] - overlap * current[u] - back * previous[u]
    return 1 - overlap, normalise(degrees, following)


@borrowing_kernel
def _set_multiple(target: Array, source: Array, share: float) -> None:
    for u in range(len(target)):
        target[u] = share * source[u]


@borrowing_kernel
def _add_multiple(target: Array, source: Array, share: float) -> None:
    for u in range(len(target)):
        target[u] += share * source[u]


@kernel
def lanczos(
    indptr: Array,
    indices: Array,
    weights: Array,
    added: Array,
    degrees: Array,
    vector: Array,
    basis: Array,
    tolerance: float,
    max_steps: int,
    floor: float,
) -> float:
    """Turn `vector` into the eigenvector and return the gap, once the residual is `tolerance` times it.

    Return -1 if that takes over `max_steps`, or as soon as the gap proves to be below `floor`.
    """
    n = len(vector)
    slots = len(basis) // n
    scratch = np.empty((4, max_steps + 1))
    diagonal, coupling, pivots, mix = scratch[0], scratch[1], scratch[2], scratch[3]
    coupling[0] = 0.0
    normalise(degrees, vector)
    # A check costs as much as several steps on a small graph, so checks are spaced ever wider. A long run on a
    # large one should not overshoot by as much.
    growth = 6 if n < 1000 or tolerance > 1e-3 else 24
    gap, size, next_check = -1.0, 0, min(n - 1, 12 if n < 1000 else 8)
    current = previous = basis[:n]
    _set_multiple(current, vector, 1.0)
    while gap < 0:
        if size == max_steps:
            return -1.0
        size += 1
        following = basis[size % slots * n :][:n]
        diagonal[size - 1], coupling[size] = _advance(
            indptr, indices, weights, added, degrees, (previous, current, following), coupling[size - 1]
        )
        previous, current = current, following
        if size >= next_check or coupling[size] < 1e-7:  # No coupling means that the space is exhausted.
            estimate = lowest_ritz_pair(diagonal, coupling, size, pivots, mix)
            if estimate < floor:
                return -1.0
            if coupling[size] * mix[size - 1] <= tolerance * estimate:
                gap = estimate
            next_check = size + 4 + (size - 1) // growth
    overwritten = size >= slots
    while size > 1 and mix[size - 1] < NEGLIGIBLE_MIX:
        size -= 1
    current = previous = basis[:n]
    if overwritten:
        _set_multiple(current, vector, 1.0)
    _set_multiple(vector, current, mix[0])
    for step in range(1, size):
        following = basis[step % slots * n :][:n]
        if overwritten:
            _advance(indptr, indices, weights, added, degrees, (previous, current, following), coupling[step - 1])
        previous, current = current, following
        _add_multiple(vector, current, mix[step])
    return gap


def lanczos_for(graph: Graph, max_steps: int) -> Callable[..., float]:
    """Return `lanczos` for one graph. On a large one its outer loop stays in Python, where Ctrl-C is heard."""
    steps = max_steps * (len(graph.indices) + 4 * graph.num_nodes)
    if steps <= STEPS_PER_CALL:
        return lanczos.sized(steps)
    parts = normalise, _advance, _set_multiple, _add_multiple, lowest_ritz_pair
    compiled = {part.plain.__name__: part.sized(steps) for part in parts}
    return FunctionType(lanczos.plain.__code__, globals() | compiled)
