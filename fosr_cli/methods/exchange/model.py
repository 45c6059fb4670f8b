"""A small model of a graph, in which edges among some candidate nodes can be swapped."""

from dataclasses import dataclass

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.methods.exchange.swaps import sweep

# Shifts as shares of the gap, and the most sweeps at each.
SHIFTS = (0.9, 0.95, 0.98)
SWEEPS = 4


@dataclass(eq=False)
class Model:
    """The eigenproblem (D - A) f = gap * D f in some basis, whose first eigenvector is the constant."""

    nodes: Array  # The candidates, sorted.
    at_nodes: Array  # Each basis vector's values there.
    energy: Array
    mass: Array
    taken: Array  # Marks the pairs of candidates that are edges.

    @classmethod
    def exact(cls, graph: Graph) -> "Model":
        adjacency, mass = graph.dense_adjacency(), np.diag(graph.degrees)
        return cls(np.arange(graph.num_nodes), np.eye(graph.num_nodes), mass - adjacency, mass, adjacency > 0)

    def improve(self, movable: Array) -> tuple[Array, Array]:
        """Swap some of the graph's edges. Return the best set seen, and its eigenvectors in the basis."""
        edges, best_gap = np.searchsorted(self.nodes, movable), -np.inf
        run = sweep.sized(100 * len(edges) * len(self.nodes) ** 2)
        values, mixes = self._spectrum()
        for share in (*SHIFTS, None):
            if values[1] > best_gap:
                best, best_gap = (self.nodes[edges], mixes[:, 1:]), values[1]
            if share is None:
                break
            shift, modes, before = share * max(values[1], 1e-14), self.at_nodes @ mixes, edges.copy()
            scaled = modes / (values - shift)
            run(scaled @ modes.T, scaled[:, 1:] @ scaled[:, 1:].T, self.taken, edges, shift, SWEEPS)
            if (edges != before).any():
                self._add(before, -1)
                self._add(edges, 1)
                values, mixes = self._spectrum()
        return best

    def _add(self, edges: Array, sign: int) -> None:
        at_u, at_v = self.at_nodes[edges[:, 0]], self.at_nodes[edges[:, 1]]
        self.energy += sign * (at_u - at_v).T @ (at_u - at_v)
        self.mass += sign * (at_u.T @ at_u + at_v.T @ at_v)

    def _spectrum(self) -> tuple[Array, Array]:
        if np.count_nonzero(self.mass) == len(self.mass):
            scale = 1 / np.sqrt(np.diag(self.mass))
            values, vectors = np.linalg.eigh(self.energy * scale * scale[:, None])
            return values, scale[:, None] * vectors
        whiten = np.linalg.inv(np.linalg.cholesky(self.mass))
        values, vectors = np.linalg.eigh(whiten @ self.energy @ whiten.T)
        return values, whiten.T @ vectors
