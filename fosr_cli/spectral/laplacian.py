"""Products and solves with the Laplacian D - A of a large connected graph, to which edges may be added."""

import numpy as np
from scipy import sparse

from fosr_cli.core.arrays import NO_PAIRS, Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph
from fosr_cli.errors import ConvergenceError
from fosr_cli.spectral.preconditioner import Preconditioner

# Below this size the products are not worth loading Numba for.
COMPILED_EDGES = 30_000
# Each added edge makes every later solve dearer, until a new factor is the better buy.
EDGES_PER_FACTOR = 17
# A solve takes 5 to 30 steps, whatever the graph.
MAX_STEPS = 500


class Laplacian:
    """It is factorised again after `capacity` added edges. `many_solves` pays up front for cheaper ones."""

    _added: Array  # Since the last factor.
    _preconditioner: Preconditioner

    def __init__(self, graph: Graph, capacity: int = 0, many_solves: bool = False) -> None:
        self._capacity = capacity
        # On a graph as thin as a road network, a finer factor costs little and saves almost half the steps.
        self._samples = 3 if many_solves and graph.num_edges < 2 * graph.num_nodes else 1
        self._rebase(graph)

    @property
    def graph(self) -> Graph:
        return self._graph.with_edges(self._added)

    def add_edge(self, u: int, v: int) -> bool:
        """Add a non-edge of weight 1. Return False if it changes so much that updates by it lose their digits."""
        self._added = np.vstack((self._added, np.array((u, v))))
        mild = self._preconditioner.add_edge(u, v)
        if not mild or len(self._added) > self._capacity:
            self._rebase(self.graph)
        return mild

    def add_product(self, vector: Array, image: Array) -> Array:
        """Add (D - A) times a vector to `image`, and return that. Differences along edges cancel no digits."""
        if self._graph.num_edges >= COMPILED_EDGES:
            _add_flows.sized(30 * self._graph.num_edges)(*self._ends, self._weights, vector, image)
        else:
            image += self._outflows @ (self._drops @ vector)
        if len(self._added):
            np.add.at(image, self._added, vector[self._added] - vector[self._added[:, ::-1]])
        return image

    def multiply(self, vector: Array) -> Array:
        return self.add_product(vector, np.zeros(len(vector)))

    def precondition(self, currents: Array) -> Array:
        """Return rough potentials for currents that sum to 0."""
        return self._preconditioner.solve(currents)

    def solve(self, currents: Array, tolerance: float) -> Array:
        """Return potentials, up to a constant, for currents that sum to 0, by conjugate gradients.

        Their error is about `tolerance` in the energy norm, so `currents @ potentials` is low by its square.
        """
        potentials, direction, residual = np.zeros(len(currents)), np.zeros(len(currents)), currents.astype(float)
        energy, previous = 0.0, 1.0
        for _ in range(MAX_STEPS):
            step = self.precondition(residual)
            size = step @ residual
            if size <= tolerance**2 * energy:
                return potentials
            direction *= size / previous
            direction += step
            image = self.multiply(direction)
            length, previous = size / (direction @ image), size
            potentials += np.multiply(direction, length, out=step)
            residual -= np.multiply(image, length, out=image)
            energy += length * size
        raise ConvergenceError(f"the effective resistances did not settle in {MAX_STEPS} steps")

    def _rebase(self, graph: Graph) -> None:
        self._graph, self._added = graph, NO_PAIRS
        matrix = (sparse.diags_array(graph.degrees) - graph.adjacency()).tocsr()
        self._preconditioner = Preconditioner(matrix, self._capacity + 1, self._samples)
        if graph.num_edges >= COMPILED_EDGES:
            self._ends = np.ascontiguousarray(graph.pairs.T, np.uint32)
            self._weights = graph.pair_weights if graph.weighted else graph.weights
        else:
            signs = np.tile((1.0, -1.0), graph.num_edges)
            layout = graph.pairs.ravel(), np.arange(0, len(signs) + 1, 2)
            self._drops = sparse.csr_array((signs, *layout), (graph.num_edges, graph.num_nodes))
            self._outflows = sparse.csc_array((signs * graph.pair_weights.repeat(2), *layout), self._drops.shape[::-1])


@kernel
def _add_flows(sources: Array, targets: Array, weights: Array, vector: Array, image: Array) -> None:
    """Going edge by edge leaves no short rows to defeat branch prediction."""
    for edge in range(len(sources)):
        flow = (vector[sources[edge]] - vector[targets[edge]]) * (weights[edge] if len(weights) else 1.0)
        image[sources[edge]] += flow
        image[targets[edge]] -= flow
