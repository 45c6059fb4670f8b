"""An approximate inverse of the Laplacian D - A that follows added edges."""

from typing import Any

import approx_chol
import numpy as np

from fosr_cli.core.arrays import Array


class Preconditioner:
    """An approximate Cholesky factor, with Woodbury's formula for up to `capacity` later edges.

    Factorising costs as much as 50 solves, so a factor is worth keeping. More `samples` of each edge
    make it more accurate.
    """

    def __init__(self, laplacian: Any, capacity: int, samples: int = 1) -> None:
        self._factor = approx_chol.factorize(laplacian, approx_chol.Config(seed=0, split=samples))
        self._potentials = np.empty((capacity, laplacian.shape[0]))
        self._ends = np.empty((capacity, 2), np.int64)
        self._count = 0
        self._capacitance: Array = np.empty((0, 0))

    @property
    def full(self) -> bool:
        return self._count == len(self._ends)

    def add_edge(self, u: int, v: int) -> None:
        current = np.zeros(self._potentials.shape[1])
        current[u], current[v] = 1.0, -1.0
        self._potentials[self._count] = self._factor.solve(current)
        self._ends[self._count] = u, v
        self._count += 1
        drops = self._drops(self._potentials[: self._count])
        self._capacitance = np.linalg.inv(np.eye(self._count) + drops)

    def solve(self, currents: Array) -> Array:
        """Return potentials for currents that sum to 0."""
        potentials = self._factor.solve(currents)
        if self._count:
            potentials -= (self._drops(potentials) @ self._capacitance) @ self._potentials[: self._count]
        return potentials

    def _drops(self, potentials: Array) -> Array:
        ends = self._ends[: self._count]
        return potentials[..., ends[:, 0]] - potentials[..., ends[:, 1]]
