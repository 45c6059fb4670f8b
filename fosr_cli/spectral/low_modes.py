"""A few rough vectors that span the bottom of the spectrum, by some steps of block Davidson iteration.

They need not converge. Where many eigenvalues crowd at the bottom, each vector stays a mixture of those
modes, and so shows many bottlenecks at once. Vectors are rows throughout.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph
from fosr_cli.spectral.davidson import ritz_pairs
from fosr_cli.spectral.lanczos import kernel_arrays
from fosr_cli.spectral.laplacian import Laplacian

# The vectors in a block. `_relax` is written out for this many.
WIDTH = 4
# Above this gap a polynomial is a cheaper preconditioner than a factor, which has to be made anew for each graph.
POLYNOMIAL_GAP = 0.002
# The polynomial's degree, times the root of the gap. It leaves a condition number of about 3.
POLYNOMIAL_REACH = 0.9


class Modes(NamedTuple):
    values: Array  # Rising, and each at least the true eigenvalue.
    vectors: Array  # Orthonormal under the degrees, and orthogonal to the constant.


class Operator(NamedTuple):
    """The eigenproblem (D - A) f = value * D f of a connected graph."""

    degrees: Array
    multiply: Callable[[Array], Array]  # (D - A) times one vector.
    precondition: Callable[[Array], Array]  # Roughly its inverse, on a block.

    @classmethod
    def of(cls, graph: Graph, gap: float) -> "Operator":
        """Return the cheapest for a graph with about this gap."""
        if gap > POLYNOMIAL_GAP:
            adjacency = graph.adjacency()
            return cls(graph.degrees, lambda f: graph.degrees * f - adjacency @ f, _polynomial(graph, gap))
        laplacian = Laplacian(graph)
        return cls(graph.degrees, laplacian.multiply, lambda block: np.array(list(map(laplacian.precondition, block))))

    def changed(self, degrees: Array, pairs: Array, weights: Array | float) -> "Operator":
        """Return it with some edges added, or by negative weights removed. The preconditioner stays as it is."""

        def multiply(vector: Array) -> Array:
            image, flows = self.multiply(vector), weights * (vector[pairs[:, 0]] - vector[pairs[:, 1]])
            np.add.at(image, pairs, np.column_stack((flows, -flows)))
            return image

        return Operator(degrees, multiply, self.precondition)

    def centred(self, block: Array) -> Array:
        block -= (block @ self.degrees / self.degrees.sum())[:, None]
        return block

    def smooth_noise(self, random: np.random.Generator) -> Array:
        """Return a block of random unit vectors that are rich in low modes."""
        block = self.centred(random.uniform(-1, 1, (WIDTH, len(self.degrees))) / np.sqrt(self.degrees))
        for _ in range(2):
            block = self.centred(self.precondition(block * self.degrees))
            block /= np.sqrt(np.square(block) @ self.degrees)[:, None]
        return block


def refine(operator: Operator, start: Array, steps: int) -> Modes:
    """Return as many modes as `start` has rows, or fewer if it spans fewer."""
    degrees, slots = operator.degrees, len(start) * (steps + 1)
    basis, energy, mass = np.empty((slots, len(degrees))), np.zeros((slots, slots)), np.zeros((slots, slots))
    products = np.empty((2 * len(start), len(degrees)))
    block, size = start, 0
    for step in range(steps + 1):
        new, size = slice(size, size + len(block)), size + len(block)
        basis[new] = operator.centred(block)
        for index, vector in enumerate(basis[new]):
            products[2 * index] = operator.multiply(vector)
            np.multiply(vector, degrees, out=products[2 * index + 1])
        overlaps = products[: 2 * len(block)] @ basis[:size].T
        for projected, rows in ((energy, overlaps[0::2]), (mass, overlaps[1::2])):
            projected[new, :size], projected[:size, new] = rows, rows.T
        values, mixes = ritz_pairs(energy[:size, :size], mass[:size, :size])
        found = min(len(start), np.count_nonzero(values < 4))  # No eigenvalue is above 2, so the rest is rounding.
        modes = Modes(values[:found], mixes[:, :found].T @ basis[:size])
        if step < steps:
            for index, (value, vector) in enumerate(zip(*modes)):
                np.multiply(vector, value * degrees, out=products[index])
                products[index] -= operator.multiply(vector)
            block = operator.precondition(products[:found])
    return modes


def _polynomial(graph: Graph, gap: float) -> Callable[[Array], Array]:
    """Return Chebyshev's iteration for D - A, in single precision, on a block of `WIDTH` vectors."""
    indptr, indices, weights = kernel_arrays(graph)
    shares = (weights / graph.degrees[graph.rows]).astype(np.float32) if graph.weighted else np.empty(0, np.float32)
    lowest = min(2 * gap, 1.0)  # Modes below this are what the outer iteration is for.
    centre, radius = 1 + lowest / 2, 1 - lowest / 2
    degree = math.ceil(POLYNOMIAL_REACH / math.sqrt(gap))
    relax = _relax.sized(10 * degree * len(indices))

    def precondition(currents: Array) -> Array:
        wanted = currents / graph.degrees
        wanted /= np.maximum(np.abs(wanted).max(1, keepdims=True), 1e-300)  # Into single precision's range.
        wanted = wanted.T.astype(np.float32, order="C")
        previous, present, momentum = np.zeros_like(wanted), wanted / np.float32(centre), 2.0
        for _ in range(degree):
            momentum = 1 / (1 - momentum * (radius / centre) ** 2 / 4)
            relax(indptr, indices, shares, wanted, present, previous, np.float32(momentum), np.float32(1 / centre))
            previous, present = present, previous
        return present.T.astype(float, order="C")

    return precondition


@kernel
def _relax(
    indptr: Array,
    indices: Array,
    shares: Array,
    wanted: Array,
    present: Array,
    previous: Array,
    momentum: float,
    step: float,
) -> None:
    """Overwrite `previous` with the next iterate. A node's values lie together, so an edge costs one cache miss."""
    for u in range(len(wanted)):
        first = second = third = fourth = np.float32(0)
        share = np.float32(1) / np.float32(indptr[u + 1] - indptr[u])
        for entry in range(indptr[u], indptr[u + 1]):
            near = indices[entry]
            if len(shares):
                share = shares[entry]
            first += share * present[near, 0]
            second += share * present[near, 1]
            third += share * present[near, 2]
            fourth += share * present[near, 3]
        for column, mean in enumerate((first, second, third, fourth)):
            relaxed = present[u, column] + step * (wanted[u, column] - present[u, column] + mean)
            previous[u, column] += momentum * (relaxed - previous[u, column])
