"""Effective resistance: bᵀPb for two nodes, with P the pseudo-inverse of D - A and b = e_u - e_v."""

from collections.abc import Callable

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.spectral.elimination import are_wide, grounded_inverse

# The inverse of a larger graph takes over a second, and an estimate far less.
EXACT_NODES = 3_000
# Up to this size LAPACK is done before a sparse factor has loaded.
DENSE_NODES = 1_000
# An estimate is promised within 2%, which is five of these standard errors.
STANDARD_ERROR = 0.004
# A solve this rough leaves a probe about 0.1% low.
SOLVE_TOLERANCE = 0.02
# Probes are drawn, and modes set aside, this many at a time.
BATCH = 16
# 400 MB of modes.
MAX_MODE_VALUES = 100_000_000


def grounded(graph: Graph) -> tuple[Array, Callable[[Array], Array]]:
    """Return P up to terms a 1ᵀ + 1 aᵀ, which vanish between two nodes, and a function that multiplies by it."""
    ground = int(graph.degrees.argmax())
    if are_wide(graph.weights):
        inverse = grounded_inverse(graph.dense_adjacency(), ground)
        return inverse, inverse.__matmul__
    # Tying one node to ground makes D - A invertible and changes no potential difference.
    diagonal = graph.degrees.copy()
    diagonal[ground] *= 2
    if graph.num_nodes <= DENSE_NODES:
        inverse = np.linalg.inv(np.diag(diagonal) - graph.dense_adjacency())
        return inverse, inverse.__matmul__
    from scipy.sparse import diags_array

    from fosr_cli.spectral.inverse import solver

    solve = solver(diags_array(diagonal) - graph.adjacency())
    return solve(None), solve


def mean_resistance(graph: Graph) -> tuple[float, bool]:
    """Return the mean over all pairs of a connected graph of two nodes or more, and whether it is an estimate."""
    if graph.num_nodes <= EXACT_NODES:
        return _mean_over_pairs(grounded(graph)[0], np.ones(graph.num_nodes)), False
    if are_wide(graph.weights):
        from fosr_cli.spectral.weak_cuts import mergings

        for groups, inverse, slack in mergings(graph):
            mean = _mean_over_pairs(inverse, np.bincount(groups))
            if slack <= STANDARD_ERROR * mean:
                return mean, True
    with progress.task("Estimating the resistance"):
        return 2 * _TraceEstimator(graph).estimate() / (graph.num_nodes - 1), True


def _mean_over_pairs(inverse: Array, counts: Array) -> float:
    """Each row of `inverse` stands for some number of nodes."""
    n = counts.sum()
    return float(2 * (counts @ inverse.diagonal() - counts @ inverse @ counts / n) / (n - 1))


class _TraceEstimator:
    """The trace of P is the mean of zᵀPz over random signs z (Hutchinson).

    The lowest modes cause nearly all of the scatter, so a rough basis of them is summed apart, as in Hutch++.
    """

    def __init__(self, graph: Graph) -> None:
        from fosr_cli.spectral.laplacian import Laplacian

        self._laplacian = Laplacian(graph, many_solves=True)
        self._random = np.random.default_rng(0)
        self._modes = np.empty((0, graph.num_nodes), np.float32)
        self._of_modes = 0.0

    def estimate(self) -> float:
        self._add_modes(BATCH)
        probes: list[float] = []
        while True:
            probes += [self._energy(self._beyond_modes(self._signs())) for _ in range(BATCH)]
            trace = self._of_modes + float(np.mean(probes))
            needed = np.var(np.divide(probes, trace), ddof=1) / STANDARD_ERROR**2
            if needed <= len(probes):
                return trace
            # Twice the modes halve the scatter or better, at the price of a probe each.
            if needed - len(probes) > 4 * len(self._modes) and 2 * self._modes.size <= MAX_MODE_VALUES:
                self._add_modes(len(self._modes))
                probes = []

    def _add_modes(self, count: int) -> None:
        known = len(self._modes)
        modes = np.vstack((self._modes, np.empty((count, self._modes.shape[1]), np.float32)))
        for row in range(known, len(modes)):
            self._modes = modes[:row]
            mode = self._beyond_modes(self._signs())
            for _ in range(2):
                mode = self._beyond_modes(self._laplacian.precondition(mode))
            mode = self._beyond_modes(self._beyond_modes(mode))  # Once is not enough in single precision.
            modes[row] = mode = mode / np.linalg.norm(mode)
            self._of_modes += self._energy(mode)
        self._modes = modes

    def _signs(self) -> Array:
        return self._random.integers(2, size=self._modes.shape[1]) * 2.0 - 1

    def _beyond_modes(self, vector: Array) -> Array:
        scale = np.abs(vector).max()  # Single precision could overflow.
        vector = vector - scale * (self._modes @ (vector / scale).astype(np.float32) @ self._modes).astype(float)
        return vector - vector.mean()

    def _energy(self, currents: Array) -> float:
        return float(currents @ self._laplacian.solve(currents, SOLVE_TOLERANCE))
