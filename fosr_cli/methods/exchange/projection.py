"""Build the model of a large graph.

The basis is the lowest eigenvectors and the potential of a current at each candidate. The first tell
where an edge helps; the second, how well that node passes the help on. Vectors are rows throughout.
"""

import numpy as np
from scipy import sparse

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.methods.exchange.model import Model
from fosr_cli.spectral.davidson import orthonormal_frame
from fosr_cli.spectral.preconditioner import Preconditioner

MODES = 12
FRESH_MODES = 4
NEW_CANDIDATES = 120
# Nodes of lower degree than this are poor at passing on what an edge brings.
GOOD_DEGREE = 10
# A potential is refined until a step adds less than this share to its effective resistance.
POTENTIAL_TOLERANCE = 0.01


class Projection:
    def __init__(self, graph: Graph, random: np.random.Generator) -> None:
        self._graph, self._random, self._degrees = graph, random, graph.degrees
        self._adjacency = graph.adjacency()
        self._laplacian = (sparse.diags_array(graph.degrees) - self._adjacency).tocsr()
        self._preconditioner = Preconditioner(self._laplacian, 0)

    def improve(self, movable: Array, guess: Array | None) -> tuple[Array, Array]:
        """Return better edges for `movable`, and the low modes with them, as the next round's `guess`."""
        values, modes, corrections = self._low_modes(guess)
        nodes = np.union1d(movable, self._candidates(modes, values, movable))
        potentials = np.array([self._potential(node) for node in nodes])
        # Without their low modes, the potentials are far from parallel.
        potentials -= potentials @ (modes * self._degrees).T @ modes
        basis = np.vstack((np.ones(len(self._degrees)), modes, corrections, potentials))
        frame, energy = self._project(basis)
        taken = self._adjacency[nodes][:, nodes].toarray() > 0
        edges, mixes = Model(nodes, basis[:, nodes].T @ frame, energy, np.eye(len(energy)), taken).improve(movable)
        return edges, (frame @ mixes[:, :MODES]).T @ basis

    def _centred(self, vectors: Array) -> Array:
        return vectors - (vectors @ self._degrees / self._degrees.sum())[..., None]

    def _solve(self, currents: Array) -> Array:
        return self._centred(np.array([self._preconditioner.solve(current) for current in currents]))

    def _images(self, vectors: Array) -> Array:
        return np.array([self._laplacian @ vector for vector in vectors])

    def _project(self, basis: Array) -> tuple[Array, Array]:
        """Return combinations of the basis that are orthonormal under D, and D - A in them."""
        weighted = basis * np.sqrt(self._degrees)
        frame = orthonormal_frame(weighted @ weighted.T)
        return frame, frame.T @ (basis @ self._images(basis).T) @ frame

    def _low_modes(self, guess: Array | None) -> tuple[Array, Array, Array]:
        """Run a few steps of LOBPCG. Return the eigenvalues, the vectors and their last corrections."""
        noise = self._random.standard_normal((FRESH_MODES + MODES * (guess is None), len(self._degrees)))
        basis = self._solve(self._degrees * self._centred(noise))
        basis = basis if guess is None else np.vstack((self._centred(guess), basis))
        for _ in range(7 if guess is None else 2):
            frame, energy = self._project(basis)
            values, mixes = np.linalg.eigh(energy)
            values, modes = values[:MODES], (frame @ mixes[:, :MODES]).T @ basis
            corrections = self._solve(self._images(modes) - self._degrees * modes * values[:, None])
            basis = np.vstack((modes, corrections, basis[:MODES]))
        return values, modes, corrections

    def _potential(self, node: int) -> Array:
        """Solve for a unit current into the node, by conjugate gradients."""
        current = -self._degrees / self._degrees.sum()
        current[node] += 1
        potential, direction, previous, resistance = np.zeros(len(current)), np.zeros(len(current)), 1.0, 0.0
        for _ in range(8):
            step = self._preconditioner.solve(current)
            size = step @ current
            direction, previous = step + size / previous * direction, size
            image = self._laplacian @ direction
            length = size / (direction @ image)
            potential += length * direction
            current -= length * image
            resistance += length * size
            if length * size < POTENTIAL_TOLERANCE * resistance:
                break
        return self._centred(potential)

    def _candidates(self, modes: Array, values: Array, movable: Array) -> Array:
        """Take a neighbour of each present end, and well-connected nodes at both ends of low modes and mixes."""
        graph, random = self._graph, self._random
        rows = (graph.indices[graph.indptr[node] : graph.indptr[node + 1]] for node in np.unique(movable))
        near = [row[np.argmax(self._degrees[row] * random.uniform(0.3, 1, len(row)))] for row in rows]
        mixes = random.standard_normal((len(modes), len(modes))) / np.maximum(values, 1e-14) @ modes
        reach = np.sqrt(self._degrees / (self._degrees + GOOD_DEGREE))
        scores = np.vstack((modes, mixes)) * reach * random.uniform(0.85, 1.15, len(reach))
        found = dict.fromkeys(random.permutation(near)[: NEW_CANDIDATES // 3].tolist())
        for _ in range(4):
            ends = np.column_stack((scores.argmin(1), scores.argmax(1))).ravel()
            scores[:, ends] = 0
            found |= dict.fromkeys(random.permutation(np.setdiff1d(ends, movable)).tolist())
        return np.array(list(found)[:NEW_CANDIDATES])
