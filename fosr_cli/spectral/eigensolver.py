"""The gap and its eigenvector, by whichever solver suits the graph."""

import functools
from dataclasses import dataclass

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph
from fosr_cli.errors import ConvergenceError
from fosr_cli.spectral.lanczos import empty_basis, kernel_arrays, lanczos

# A bound on the residual as a share of the gap. It bounds the gap's error even in a cluster.
TOLERANCE = 3e-7
DENSE_NODES = 200
# Below this size a factor is cheaper than loading the compiled Lanczos.
LANCZOS_EDGES = 30_000
# Lanczos wins on expanders. A gap under the floor shows within a few steps on other graphs.
LANCZOS_FLOOR = 0.035
LANCZOS_STEPS = 3_000
DAVIDSON_STEPS = 2_000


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
    if graph.num_edges >= LANCZOS_EDGES:
        gaps, vector = lanczos_gaps(graph, LANCZOS_FLOOR)
        if gaps[0] > 0:
            return eigenpair(graph, vector)
    from fosr_cli.spectral.davidson import Davidson

    solver = Davidson(graph)
    require_convergence(solver.solve(TOLERANCE, DAVIDSON_STEPS))
    return eigenpair(graph, solver.vector)


def require_convergence(converged: bool) -> None:
    if not converged:
        raise ConvergenceError(f"the gap did not settle to 6 digits in {DAVIDSON_STEPS:,} steps, so none is reported")


def eigenpair(graph: Graph, vector: Array) -> Eigenpair:
    """Normalise a vector and sum its Rayleigh quotient over edges, which loses no digits to a small gap."""
    vector = vector - graph.degrees @ vector / graph.degrees.sum()
    vector /= np.sqrt(graph.degrees @ vector**2)
    drops = vector[graph.pairs[:, 0]] - vector[graph.pairs[:, 1]]
    return Eigenpair(float(graph.pair_weights @ drops**2), vector)


def lanczos_gaps(graph: Graph, floor: float) -> tuple[Array, Array]:
    """Return the gaps of connected members and their vectors. A gap is -1 where Lanczos gave up."""
    gaps, largest = np.empty(graph.num_members), int(graph.member_nodes.max())
    vectors = noise(0, largest)[np.arange(graph.num_nodes) - np.repeat(graph.ptr[:-1], graph.member_nodes)]
    room = empty_basis(largest, LANCZOS_STEPS)
    run = _solve_members.sized(min(largest, 100) * (len(graph.indices) + 4 * graph.num_nodes))
    run(*kernel_arrays(graph), graph.ptr, graph.degrees, vectors, room, floor, gaps)
    return gaps, vectors


@kernel
def _solve_members(
    indptr: Array,
    indices: Array,
    weights: Array,
    ptr: Array,
    degrees: Array,
    vectors: Array,
    room: Array,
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
            room,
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
    blurred = vectors[:, values < 1e-7] / roots[:, None]
    if blurred.shape[1] < 2:
        return vectors[:, 0] / roots
    # Rounding mixes eigenvalues this small. Differences along edges tell them apart.
    drops = (blurred[graph.pairs[:, 0]] - blurred[graph.pairs[:, 1]]) * np.sqrt(graph.pair_weights)[:, None]
    return blurred @ np.linalg.svd(drops, full_matrices=False)[2][-1]
