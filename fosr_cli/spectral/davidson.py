"""Preconditioned Davidson iteration for the gap, on a graph to which edges are being added.

It solves (D - A) f = gap * D f in a small subspace that it keeps from one edge to the next, since the
next bottleneck is usually among the vectors already found. The cost does not depend on the gap.
"""

import numpy as np
from scipy import sparse

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph
from fosr_cli.spectral.preconditioner import Preconditioner

EDGES_PER_FACTOR = 17
# Nodes whose part of the basis fits in cache.
BLOCK = 16_384
# Below this gap, d * f - A f loses too many digits to cancellation.
TINY_GAP = 1e-9
# Below this size the products are not worth loading Numba for.
COMPILED_EDGES = 30_000


class Davidson:
    """The lowest eigenpairs of a connected graph. `tracking` pays up front for many later solves."""

    def __init__(self, graph: Graph, seed: int = 0, tracking: bool = False) -> None:
        kept, extra = 6 if tracking else 4, 8  # Vectors that survive a restart, and room for more.
        self.degrees = graph.degrees.copy()
        self.gap = np.inf
        self.vector = np.zeros(graph.num_nodes)
        self._random = np.random.default_rng(seed)
        self._kept = kept
        # On a graph as thin as a road network, a finer factor costs little and saves almost half the steps.
        self._samples = 3 if tracking and graph.num_edges < 2 * graph.num_nodes else 1
        self._basis = np.empty((kept + extra, graph.num_nodes))
        self._size = 0
        # The basis projected on D - A, on D, and on the degrees.
        self._energy = np.zeros((kept + extra, kept + extra))
        self._mass = np.zeros_like(self._energy)
        self._moments = np.zeros(kept + extra)
        self._volume = self.degrees.sum()
        self._previous = np.zeros(kept + extra)
        self._scratch = np.empty(graph.num_nodes)
        self._added = np.empty((0, 2), np.int64)
        self._rebase(graph)

    @property
    def graph(self) -> Graph:
        return self._graph.with_edges(self._added)

    def add_edge(self, u: int, v: int) -> None:
        """Add a non-edge of weight 1."""
        at_u, at_v, size = self._basis[: self._size, u], self._basis[: self._size, v], self._size
        self._energy[:size, :size] += np.outer(at_u - at_v, at_u - at_v)
        self._mass[:size, :size] += np.outer(at_u, at_u) + np.outer(at_v, at_v)
        self._moments[:size] += at_u + at_v
        self.degrees[[u, v]] += 1
        self._volume += 2
        self._added = np.vstack((self._added, (u, v)))
        if self._preconditioner.full:
            self._rebase(self.graph)
        else:
            self._preconditioner.add_edge(u, v)

    def solve(self, tolerance: float, max_steps: int, ceiling: float = 0.0) -> bool:
        """Improve `gap` and `vector` until the gap's relative error is at most about `tolerance`.

        `gap` is always an upper bound, so the search also ends once it is below `ceiling`.
        Return whether either happened within `max_steps`.
        """
        self._expand(self._smooth_noise())
        for _ in range(max_steps):
            values, mixes = self._ritz_pairs()
            self.gap, mix = values[0], mixes[:, 0]
            self.vector = self._combine(mix)
            if self.gap < ceiling:
                return True
            residual = self._apply_laplacian(self.vector)
            np.multiply(self.degrees, self.vector, out=self._scratch)
            residual -= np.multiply(self._scratch, self.gap, out=self._scratch)
            correction = self._preconditioner.solve(residual)
            if abs(residual @ correction) <= tolerance**2 * self.gap:
                return True
            previous, self._previous = self._previous, np.zeros_like(self._previous)
            self._previous[: self._size] = mix
            if self._size == len(self._basis):
                self._restart(mixes, previous)
            self._expand(correction)
        return False

    def _rebase(self, graph: Graph) -> None:
        self._graph, self._added = graph, self._added[:0]
        self._laplacian = (sparse.diags_array(graph.degrees) - graph.adjacency()).tocsr()
        self._preconditioner = Preconditioner(self._laplacian, EDGES_PER_FACTOR, self._samples)
        self._ends = np.ascontiguousarray(graph.pairs.T, np.uint32)
        self._weights = graph.pair_weights if graph.weighted else graph.weights

    def _apply_laplacian(self, vector: Array) -> Array:
        if self._graph.num_edges >= COMPILED_EDGES or self._graph.weighted or self.gap < TINY_GAP:
            image = np.zeros(len(vector))
            _add_flows.sized(30 * self._graph.num_edges)(*self._ends, self._weights, vector, image)
        else:
            image = self._laplacian @ vector
        if len(self._added):
            np.add.at(image, self._added, vector[self._added] - vector[self._added[:, ::-1]])
        return image

    def _smooth_noise(self) -> Array:
        """Return a random vector rich in low eigenvectors, so that none of them stays unseen."""
        noise = self._random.uniform(-1, 1, len(self.degrees)) / np.sqrt(self.degrees)
        for _ in range(2):
            noise = self._preconditioner.solve(self.degrees * (noise - self.degrees @ noise / self._volume))
        return noise

    def _expand(self, direction: Array) -> None:
        if self._size == len(self._basis):
            self._restart(self._ritz_pairs()[1], self._previous)
        size = self._size + 1
        direction = np.subtract(direction, self.degrees @ direction / self._volume, out=self._basis[self._size])
        images = self._apply_laplacian(direction), np.multiply(self.degrees, direction, out=self._scratch)
        products = np.zeros((2, size))
        for start in range(0, len(direction), BLOCK):  # Block by block, the basis is read from memory once.
            block = self._basis[:size, start : start + BLOCK]
            products += [block @ image[start : start + BLOCK] for image in images]
        for projected, row in zip((self._energy, self._mass), products):
            projected[self._size, :size] = projected[:size, self._size] = row
        self._moments[self._size] = 0.0
        self._size = size

    def _ritz_pairs(self) -> tuple[Array, Array]:
        """Return the subspace's eigenvalues, lowest first, and their coefficients as columns."""
        size = self._size
        moments = self._moments[:size]
        mass = self._mass[:size, :size] - np.outer(moments, moments) / self._volume
        # Seeking the largest 1 / gap keeps relative accuracy however small the gap is.
        frame = orthonormal_frame(self._energy[:size, :size])
        inverses, mixes = np.linalg.eigh(frame.T @ mass @ frame)
        inverses = np.maximum(inverses[::-1], 1e-3)
        return 1 / inverses, frame @ mixes[:, ::-1] / np.sqrt(inverses)

    def _combine(self, mix: Array) -> Array:
        vector = mix @ self._basis[: self._size]
        vector -= mix @ self._moments[: self._size] / self._volume
        return vector

    def _restart(self, mixes: Array, previous: Array) -> None:
        """Shrink to the lowest Ritz vectors plus the last step, which keeps the pace of CG."""
        size, rest = self._size, mixes[:, self._kept :]
        energy = self._energy[:size, :size]
        last_step = rest @ (rest.T @ energy @ previous[:size] / np.einsum("ij,ij->j", rest, energy @ rest))
        keep = mixes[:, : self._kept]
        if last_step.any():
            keep = np.column_stack((keep, last_step / np.abs(last_step).max()))
        self._size = count = keep.shape[1]
        for start in range(0, self._basis.shape[1], BLOCK):  # In place, with no second basis.
            block = self._basis[:, start : start + BLOCK]
            block[:count] = keep.T @ block[:size]
        for projected in (self._energy, self._mass):
            projected[:count, :count] = keep.T @ projected[:size, :size] @ keep
        self._moments[:count] = self._moments[:size] @ keep
        self._previous = np.eye(len(self._basis))[0]


@kernel
def _add_flows(sources: Array, targets: Array, weights: Array, vector: Array, image: Array) -> None:
    """Add (D - A) times a vector, edge by edge: no cancellation, and no short rows to defeat branch prediction."""
    for edge in range(len(sources)):
        flow = (vector[sources[edge]] - vector[targets[edge]]) * (weights[edge] if len(weights) else 1.0)
        image[sources[edge]] += flow
        image[targets[edge]] -= flow


def orthonormal_frame(gram: Array) -> Array:
    """Return combinations of vectors that are orthonormal under `gram`, dropping dependent ones."""
    scale = 1 / np.sqrt(np.maximum(np.diag(gram), 1e-300))
    lengths, axes = np.linalg.eigh(gram * scale * scale[:, None])
    independent = lengths > 1e-9
    return scale[:, None] * axes[:, independent] / np.sqrt(lengths[independent])
