"""An approximate inverse of the Laplacian D - A that follows added edges."""

import approx_chol
import numpy as np
from scipy.sparse import csr_array

from fosr_cli.core.arrays import Array
from fosr_cli.spectral.elimination import SampledFactor, are_wide

# Adding an edge across this much resistance cancels six digits of whatever is updated for it.
MAX_RESISTANCE = 1e6


class Preconditioner:
    """An approximate Cholesky factor, with Woodbury's formula for up to `capacity` later edges.

    Factorising costs as much as 50 solves, so a factor is worth keeping. More `samples` of each edge
    make it more accurate.
    """

    def __init__(self, laplacian: csr_array, capacity: int, samples: int = 1) -> None:
        self._factor: SampledFactor | approx_chol.Factor
        if are_wide(-laplacian.data[laplacian.data < 0]):
            # The library spreads its rounding evenly over the nodes, which swamps the light ones.
            self._factor = SampledFactor(laplacian)
        else:
            self._factor = approx_chol.factorize(laplacian, approx_chol.Config(seed=0, split=samples))
        self._potentials = np.empty((capacity, laplacian.shape[0]))
        self._ends = np.empty((capacity, 2), np.int64)
        self._count = 0
        self._capacitance: Array = np.empty((0, 0))

    def add_edge(self, u: int, v: int) -> bool:
        """Follow an edge of weight 1. Return False, and change nothing, if that takes a new factor."""
        current = np.zeros(self._potentials.shape[1])
        current[u], current[v] = 1.0, -1.0
        potentials = self._factor.solve(current)
        if potentials[u] - potentials[v] > MAX_RESISTANCE:
            return False
        self._potentials[self._count] = potentials
        self._ends[self._count] = u, v
        self._count += 1
        drops = self._drops(self._potentials[: self._count])
        self._capacitance = np.linalg.inv(np.eye(self._count) + drops)
        return True

    def solve(self, currents: Array) -> Array:
        """Return potentials for currents that sum to 0."""
        potentials = self._factor.solve(currents)
        if self._count:
            potentials -= (self._drops(potentials) @ self._capacitance) @ self._potentials[: self._count]
        return potentials

    def _drops(self, potentials: Array) -> Array:
        ends = self._ends[: self._count]
        return potentials[..., ends[:, 0]] - potentials[..., ends[:, 1]]
