"""Effective resistances of a large graph, rough for every pair and exact among a few chosen nodes.

Both kinds follow added edges: with b = e_u - e_v, adding uv takes Pb (Pb)ᵀ / (1 + bᵀPb) from P.
"""

import numpy as np
from scipy.linalg import blas

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph
from fosr_cli.spectral.laplacian import EDGES_PER_FACTOR, Laplacian

# Coordinates a node, in each of the two sketches. A squared distance is then right to about a sixth.
# Half as many cost GTR 2% of its gain, and twice as many bring 1%.
WIDTH = 64
# Nodes whose potentials are held. More bring under 1%.
HELD_NODES = 32
# Tighter solves choose no better edges.
SOLVE_TOLERANCE = 0.01
# A resistance below this share of a node's own distance from the centre is within the error of a solve.
UNCERTAIN_SHARE = 4 * SOLVE_TOLERANCE**2
# A solve's error stays as P shrinks, so once the trace of P² has fallen this much, all is solved afresh.
STALE_FALL = 1_000
# Beyond this resistance, rounding swamps the sketch of P. That of P² alone then shows the weakest cut.
LARGEST_SKETCHED = 1e14
# An edge this much heavier than an added one is as good as a short circuit, and its flow would only add rounding.
SHORT_CIRCUIT = 1e6


class ResistanceSketch:
    """Points for the nodes, whose squared distances are about bᵀP²b in one space and bᵀPb in another.

    They are random projections (Spielman and Srivastava, 2008). Potentials are stored divided by a scale that
    keeps them within single precision, and drops are comparable only until the next added edge.
    """

    def __init__(self, graph: Graph, seed: int) -> None:
        self._laplacian = Laplacian(graph, EDGES_PER_FACTOR, many_solves=True)
        self._random = np.random.default_rng(seed)
        self._for_square, self._for_inverse = np.empty((2, graph.num_nodes, WIDTH), np.float32)
        self._potentials = np.empty((HELD_NODES, graph.num_nodes))
        self._draw()

    def _draw(self) -> None:
        graph = self._laplacian.graph
        roots, n = np.sqrt(graph.pair_weights) * (graph.pair_weights < SHORT_CIRCUIT), graph.num_nodes
        for column in range(WIDTH):
            # Random signs could cancel on a group that hangs by a thread, and the scale must not miss that.
            potentials = self._solve_spread(self._random.standard_normal(n) / np.sqrt(WIDTH))
            if column == 0:
                self._unit = 1 / np.abs(potentials).max()  # The resistance of an added edge, after scaling.
            self._for_square[:, column] = potentials * self._unit
        self._for_inverse[:] = 0.0
        if 1 / self._unit < LARGEST_SKETCHED:
            for column in range(WIDTH):
                flows = roots * self._signs(graph.num_edges)
                currents = np.bincount(graph.pairs[:, 0], flows, n) - np.bincount(graph.pairs[:, 1], flows, n)
                self._for_inverse[:, column] = self._solve(currents) * np.sqrt(self._unit)
        self.held: list[int] = []
        self._measure_lengths()
        self._drawn_total = self._own_square.sum()

    def _signs(self, count: int) -> Array:
        return (self._random.integers(2, size=count) * 2.0 - 1) / np.sqrt(WIDTH)

    def _solve_spread(self, inflows: Array) -> Array:
        """Solve for currents that leave evenly at all nodes."""
        return self._solve(inflows - inflows.mean())

    def _solve(self, currents: Array) -> Array:
        potentials = self._laplacian.solve(currents, SOLVE_TOLERANCE)
        return potentials - potentials.mean()

    def _measure_lengths(self) -> None:
        self._own_square = np.einsum("ij,ij->i", self._for_square, self._for_square)
        self._own_inverse = np.einsum("ij,ij->i", self._for_inverse, self._for_inverse)

    def rough_own_drops(self) -> Array:
        """Return each node's drop if linked to one like itself, in an unrelated part of the graph."""
        return self._own_square / (self._unit / 2 + self._own_inverse.astype(float))

    def rough_drops_from(self, node: int, others: Array) -> Array:
        if 4 * len(others) < len(self._own_square):
            return self.rough_drops(np.column_stack((np.full(len(others), node), others)))
        square = _distances_from(node, self._for_square, self._own_square)[others]
        inverse = _distances_from(node, self._for_inverse, self._own_inverse)[others]
        return self._ratio(square, inverse, self._own_inverse[node])

    def rough_drops(self, pairs: Array) -> Array:
        square, inverse = np.empty((2, len(pairs)))
        measure = _squared_distances.sized(len(pairs) * WIDTH)
        measure(self._for_square, np.ascontiguousarray(pairs, np.int64), square)
        measure(self._for_inverse, np.ascontiguousarray(pairs, np.int64), inverse)
        return self._ratio(square, inverse, self._own_inverse[pairs[:, 0]])

    def _ratio(self, square: Array, inverse: Array, own_inverse: Array) -> Array:
        """Two close nodes far from the centre differ mostly by error, which must not pass for a short circuit."""
        return square / (self._unit + np.maximum(inverse, UNCERTAIN_SHARE * own_inverse, dtype=float))

    def hold(self, node: int, slot: int) -> None:
        """Solve for a node, in a new slot at the end of `held` or in place of another node."""
        current = np.zeros(len(self._own_square))
        current[node] = 1.0
        self._potentials[slot] = self._solve_spread(current) * self._unit
        self.held[slot : slot + 1] = [node]

    def held_drops(self) -> Array:
        """Return the drop for each pair of held nodes, as a matrix."""
        potentials = self._potentials[: len(self.held)]
        inverse = potentials[:, self.held]
        own_inverse = np.maximum.outer(inverse.diagonal(), inverse.diagonal())
        return self._ratio(_differences(potentials @ potentials.T), _differences(inverse), own_inverse)

    def add_edge(self, first_slot: int, second_slot: int) -> None:
        """Link two held nodes. If that makes the sketch stale, it is drawn afresh and no node is held."""
        u, v = self.held[first_slot], self.held[second_slot]
        self._laplacian.add_edge(u, v)
        potentials = self._potentials[: len(self.held)]
        change = potentials[first_slot] - potentials[second_slot]
        change /= self._unit + abs(change[u] - change[v])
        blas.dger(-1.0, change, potentials[:, u] - potentials[:, v], a=potentials.T, overwrite_a=True)
        own_flow = self._signs(WIDTH) * np.sqrt(self._unit)
        for points, offset in ((self._for_square, 0.0), (self._for_inverse, own_flow)):
            blas.sger(-1.0, points[u] - points[v] - offset, change, a=points.T, overwrite_a=True)
        self._measure_lengths()
        if not self._own_square.sum() * STALE_FALL > self._drawn_total:
            self._draw()


def _distances_from(node: int, points: Array, squared_lengths: Array) -> Array:
    return np.maximum(squared_lengths + squared_lengths[node] - 2 * (points @ points[node]), 0)


def _differences(products: Array) -> Array:
    """Turn inner products into squared distances."""
    return np.maximum(np.add.outer(products.diagonal(), products.diagonal()) - products - products.T, 0)


@kernel
def _squared_distances(points: Array, pairs: Array, out: Array) -> None:
    for row in range(len(pairs)):
        first, second, total = points[pairs[row, 0]], points[pairs[row, 1]], 0.0
        for axis in range(len(first)):
            difference = float(first[axis] - second[axis])
            total += difference * difference
        out[row] = total
