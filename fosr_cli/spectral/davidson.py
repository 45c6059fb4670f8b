"""Preconditioned Davidson iteration for the gap, on a graph to which edges are being added.

It solves (D - A) f = gap * D f in a small subspace that it keeps from one edge to the next, since the
next bottleneck is usually among the vectors already found. The cost does not depend on the gap.
"""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.errors import ConvergenceError
from fosr_cli.spectral.accuracy import TINY_GAP, tolerance_for
from fosr_cli.spectral.laplacian import EDGES_PER_FACTOR, Laplacian

# Nodes whose part of the basis fits in cache.
BLOCK = 16_384
# Most graphs settle in 15 to 60 steps, and crowded spectra in a few hundred.
MAX_STEPS = 2_000
# Rounding alone gives a unit vector about this much energy, so no residual is smaller.
ROUNDING_ENERGY = 1e-30
# Below this gap, the rounding of a restart shows in the projected matrices, and would grow from one to the next.
DRIFTING_GAP = 1e-9
# If rounding keeps the residual from its tolerance, this many steps with one that bounds six digits will do.
CALM_STEPS, CALM_TOLERANCE = 60, 3e-7


class Davidson:
    """The lowest eigenpairs of a connected graph. `tracking` pays up front for many later solves."""

    def __init__(self, graph: Graph, seed: int = 0, tracking: bool = False) -> None:
        kept = 6 if tracking else 4  # Vectors that survive a restart.
        slots = kept + 8
        self.degrees = graph.degrees.copy()
        self.gap = np.inf
        self.vector = np.zeros(graph.num_nodes)
        self._random = np.random.default_rng(seed)
        self._kept = kept
        self._laplacian = Laplacian(graph, EDGES_PER_FACTOR, many_solves=tracking)
        self._basis = np.empty((slots, graph.num_nodes))
        self._size = 0
        # The basis projected on D - A, on D, and on the degrees.
        self._energy = np.zeros((slots, slots))
        self._mass = np.zeros_like(self._energy)
        self._moments = np.zeros(slots)
        self._volume = self.degrees.sum()
        self._previous = np.zeros(slots)
        self._scratch = np.empty(graph.num_nodes)

    @property
    def graph(self) -> Graph:
        return self._laplacian.graph

    def add_edge(self, u: int, v: int) -> None:
        """Add a non-edge of weight 1."""
        at_u, at_v, size = self._basis[: self._size, u], self._basis[: self._size, v], self._size
        self._energy[:size, :size] += np.outer(at_u - at_v, at_u - at_v)
        self._mass[:size, :size] += np.outer(at_u, at_u) + np.outer(at_v, at_v)
        self._moments[:size] += at_u + at_v
        self.degrees[[u, v]] += 1
        self._volume += 2
        if not self._laplacian.add_edge(u, v):
            self._forget()

    def solve(self, tolerance: float, max_steps: int, ceiling: float = 0.0) -> bool:
        """Improve `gap` and `vector` until the residual is `tolerance` times the gap.

        `gap` is always an upper bound, so the search also ends once it is below `ceiling` or `TINY_GAP`.
        Return whether either happened within `max_steps`.
        """
        self._expand(self._smooth_noise())
        calm_steps = 0
        for _ in range(max_steps):
            values, mixes = self._ritz_pairs()
            self.gap, mix = values[0], mixes[:, 0]
            self.vector = self._combine(mix)
            if self.gap < max(ceiling, TINY_GAP):
                return True
            residual = np.multiply(self.degrees, self.vector, out=self._scratch)
            residual *= -self.gap
            correction = self._laplacian.precondition(self._laplacian.add_product(self.vector, residual))
            error = (abs(residual @ correction) - ROUNDING_ENERGY) / self.gap
            calm_steps = calm_steps + 1 if error <= CALM_TOLERANCE**2 else 0
            if error <= tolerance**2 or calm_steps == CALM_STEPS:
                return True
            previous, self._previous = self._previous, np.zeros_like(self._previous)
            self._previous[: self._size] = mix
            if self._size == len(self._basis):
                self._restart(mixes, previous)
            self._expand(correction)
        return False

    def settle(self) -> None:
        """Find the gap to six digits, or show that it is below `TINY_GAP`."""
        # A vector kept from before may be an exact eigenvector that is not the lowest, and would pass at once.
        self._forget()
        tolerance, before = tolerance_for(len(self.degrees)), np.inf
        while True:
            if not self.solve(tolerance, MAX_STEPS):
                raise ConvergenceError(
                    f"the gap did not settle to 6 digits in {MAX_STEPS:,} steps, so none is reported"
                )
            if self.gap < TINY_GAP:
                return
            # Where rounding hides the residual, fresh noise must fail to find anything lower.
            if tolerance**2 * self.gap > ROUNDING_ENERGY or self.gap > before * (1 - tolerance):
                return
            before = self.gap

    def _forget(self) -> None:
        self._size = 0
        self._previous[:] = 0.0

    def _smooth_noise(self) -> Array:
        """Return a random vector rich in low eigenvectors, so that none of them stays unseen."""
        roots = np.sqrt(self.degrees)
        noise = self._random.uniform(-1, 1, len(roots)) / roots
        for _ in range(2):
            noise = self._laplacian.precondition(self.degrees * (noise - self.degrees @ noise / self._volume))
            noise /= np.abs(noise * roots).max()  # Or a tiny gap would overflow.
        return noise

    def _expand(self, direction: Array) -> None:
        if self._size == len(self._basis):
            self._restart(self._ritz_pairs()[1], self._previous)
        np.subtract(direction, self.degrees @ direction / self._volume, out=self._basis[self._size])
        self._moments[self._size] = 0.0
        self._project(self._size)
        self._size += 1

    def _project(self, index: int) -> None:
        """Fill in the products of one basis vector with itself and those before it."""
        direction, size = self._basis[index], index + 1
        images = self._laplacian.multiply(direction), np.multiply(self.degrees, direction, out=self._scratch)
        products = np.zeros((2, size))
        for start in range(0, len(direction), BLOCK):  # Block by block, the basis is read from memory once.
            block = self._basis[:size, start : start + BLOCK]
            products += [block @ image[start : start + BLOCK] for image in images]
        for projected, row in zip((self._energy, self._mass), products):
            projected[index, :size] = projected[:size, index] = row

    def _ritz_pairs(self) -> tuple[Array, Array]:
        size = self._size
        moments = self._moments[:size]
        mass = self._mass[:size, :size] - np.outer(moments, moments) / self._volume
        return ritz_pairs(self._energy[:size, :size], mass)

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
        if self.gap < DRIFTING_GAP:
            for index in range(count):
                self._project(index)


def ritz_pairs(energy: Array, mass: Array) -> tuple[Array, Array]:
    """Return a subspace's eigenvalues, lowest first, and their coefficients as columns."""
    # Seeking the largest 1 / gap keeps relative accuracy however small the gap is.
    frame = orthonormal_frame(energy)
    inverses, mixes = np.linalg.eigh(frame.T @ mass @ frame)
    inverses = np.maximum(inverses[::-1], 1e-3)  # No true eigenvalue is above 2, but rounding can give any.
    return 1 / inverses, frame @ mixes[:, ::-1] / np.sqrt(inverses)


def orthonormal_frame(gram: Array) -> Array:
    """Return combinations of vectors that are orthonormal under `gram`, dropping dependent ones."""
    scale = 1 / np.sqrt(np.maximum(np.diag(gram), 1e-300))
    lengths, axes = np.linalg.eigh(gram * scale * scale[:, None])
    independent = lengths > 1e-9  # A shorter combination would keep under half its digits.
    return scale[:, None] * axes[:, independent] / np.sqrt(lengths[independent])
