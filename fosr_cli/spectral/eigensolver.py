"""The gap and its eigenvector, by whichever solver suits the graph."""

import functools
from dataclasses import dataclass

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph
from fosr_cli.core.parallel import one_blas_thread
from fosr_cli.spectral.accuracy import TINY_GAP, TOLERANCE, tolerance_for
from fosr_cli.spectral.lanczos import empty_basis, kernel_arrays, lanczos, lanczos_for

# Up to this size LAPACK is quicker than a factor.
DENSE_NODES = 200
# Below this size a factor is cheaper than loading the compiled Lanczos.
LANCZOS_EDGES = 30_000
# Lanczos wins on expanders. A gap under the floor shows within a few steps on other graphs.
LANCZOS_FLOOR = 0.035
# Above the floor, a few hundred are enough.
LANCZOS_STEPS = 3_000
# LAPACK mixes the eigenvectors of eigenvalues below this by enough to spoil a gap near `TINY_GAP`.
BLURRED = 1e-4


@dataclass(eq=False)
class Eigenpair:
    """The gap, and f = x / sqrt(d) for its unit eigenvector x."""

    gap: float
    vector: Array


def noise(seed: int, size: int) -> Array:
    """Return at least `size` seeded values in [-1, 1). A longer run starts with the same values."""
    return _short_noise(seed) if size <= 4096 else np.random.default_rng(seed).uniform(-1, 1, size)


@functools.lru_cache(maxsize=16)
def _short_noise(seed: int) -> Array:
    return np.random.default_rng(seed).uniform(-1, 1, 4096)


def fiedler(graph: Graph) -> Eigenpair:
    """Return the gap of a connected graph of two nodes or more, to 6 significant digits."""
    if graph.num_nodes <= DENSE_NODES:
        return eigenpair(graph, _dense_vector(graph))
    if graph.num_edges >= LANCZOS_EDGES and (pair := _by_lanczos(graph)):
        return pair
    from fosr_cli.spectral.davidson import Davidson

    with one_blas_thread():
        solver = Davidson(graph)
        solver.settle()
    return eigenpair(graph, solver.vector)


def _by_lanczos(graph: Graph) -> Eigenpair | None:
    vector = noise(0, graph.num_nodes)[: graph.num_nodes] / np.sqrt(graph.degrees)
    basis, added = empty_basis(graph.num_nodes, LANCZOS_STEPS), np.empty((0, 2), np.int64)
    run, tolerance = lanczos_for(graph, LANCZOS_STEPS), tolerance_for(graph.num_nodes)
    gap = run(*kernel_arrays(graph), added, graph.degrees, vector, basis, tolerance, LANCZOS_STEPS, LANCZOS_FLOOR)
    return eigenpair(graph, vector) if gap > 0 else None


def eigenpair(graph: Graph, vector: Array) -> Eigenpair:
    """Normalise a vector and sum its Rayleigh quotient over edges, which loses no digits to a small gap.

    A quotient too small to trust only shows that the gap is tiny, and then that is found another way.
    """
    vector = vector - graph.degrees @ vector / graph.degrees.sum()
    vector /= np.sqrt(graph.degrees @ vector**2)
    drops = vector[graph.pairs[:, 0]] - vector[graph.pairs[:, 1]]
    gap = float(graph.pair_weights @ drops**2)
    if gap < TINY_GAP:
        from fosr_cli.spectral.weak_cuts import tiny_gap

        return Eigenpair(*tiny_gap(graph))
    return Eigenpair(gap, vector)


def lanczos_gaps(graph: Graph, floor: float) -> tuple[Array, Array]:
    """Return the gaps of connected members and their vectors. A gap is -1 where Lanczos gave up."""
    gaps, largest = np.empty(graph.num_members), int(graph.member_nodes.max())
    vectors = noise(0, largest)[np.arange(graph.num_nodes) - np.repeat(graph.ptr[:-1], graph.member_nodes)]
    basis = empty_basis(largest, LANCZOS_STEPS)
    run = _solve_members.sized(min(largest, 100) * (len(graph.indices) + 4 * graph.num_nodes))
    run(*kernel_arrays(graph), graph.ptr, graph.degrees, vectors, basis, floor, gaps)
    return gaps, vectors


@kernel
def _solve_members(
    indptr: Array,
    indices: Array,
    weights: Array,
    ptr: Array,
    degrees: Array,
    vectors: Array,
    basis: Array,
    floor: float,
    gaps: Array,
) -> None:
    nothing = np.empty((0, 2), np.int64)
    for member in range(len(gaps)):
        first, last = ptr[member], ptr[member + 1]
        if last - first == 1:
            gaps[member] = 0.0
            continue
        for u in range(first, last):
            vectors[u] /= np.sqrt(degrees[u])
        steps = min(LANCZOS_STEPS, 4 * (last - first))
        gaps[member] = lanczos(
            indptr[first : last + 1],
            indices,
            weights,
            nothing,
            degrees[first:last],
            vectors[first:last],
            basis,
            TOLERANCE,
            steps,
            floor,
        )


def _dense_vector(graph: Graph) -> Array:
    roots = np.sqrt(graph.degrees)
    constant = roots / np.linalg.norm(roots)
    laplacian = np.eye(graph.num_nodes) - graph.dense_adjacency() / roots / roots[:, None]
    # Lifting the zero eigenvalue above the spectrum leaves the gap lowest.
    values, vectors = np.linalg.eigh(laplacian + 3 * np.outer(constant, constant))
    blurred = vectors[:, values < BLURRED] / roots[:, None]
    if blurred.shape[1] < 2:
        return vectors[:, 0] / roots
    # Rounding mixes eigenvalues this small. Differences along edges tell them apart.
    drops = (blurred[graph.pairs[:, 0]] - blurred[graph.pairs[:, 1]]) * np.sqrt(graph.pair_weights)[:, None]
    return blurred @ np.linalg.svd(drops, full_matrices=False)[2][-1]
