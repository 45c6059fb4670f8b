"""A dense model of a graph, in which some added edges can be swapped."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fosr_cli.core.allowed import UNLIMITED, AllowedPairs
from fosr_cli.core.arrays import Array, locate, spans
from fosr_cli.core.graph import Graph
from fosr_cli.methods.exchange.effort import Effort
from fosr_cli.methods.exchange.reduction import Network
from fosr_cli.methods.exchange.swaps import State, sweep

# A swap may cost about this share of the gap's own term in the sum, falling to 0 by the last sweep. That leaves
# poor local optima, and gains a percent or two.
TEMPERATURE = 0.03
# Gaps that differ by less than this share count as equal, so that rounding decides nothing.
TIE = 1e-6
# LAPACK's error in an eigenvalue. Below the least gap, it is too much to place a shift just under the gap.
ROUNDING = 1e-14
LEAST_GAP = 1e-11
# Entries of the model that one call of the kernel may update, so that Ctrl-C is heard.
ENTRIES_PER_CALL = 200_000_000


class Outcome(NamedTuple):
    edges: Array
    gap: float  # In the model.
    gain: float  # As a share of the gap before.


@dataclass(eq=False)
class Model:
    """The eigenproblem L f = gap M f on some nodes, without the edges that can be swapped."""

    nodes: Array
    conductances: Array
    masses: Array
    vacant: Array  # Marks the pairs that are allowed and are not edges.
    capacity: Array  # How many edges each node may get.

    @classmethod
    def of(cls, network: Network, graph: Graph, allowed: AllowedPairs) -> "Model":
        nodes, size = network.nodes, len(network.nodes)
        conductances = np.zeros((size, size))
        conductances[network.ends[:, 0], network.ends[:, 1]] = network.conductances
        capacity = np.full(size, UNLIMITED) if allowed.capacity is None else allowed.capacity[nodes].astype(np.int64)
        return cls(nodes, conductances + conductances.T, network.masses, _vacant(nodes, graph, allowed), capacity)

    def improve(self, movable: Array, effort: Effort, random: np.random.Generator) -> Outcome:
        """Swap some of the edges, and return the best set seen, which may be the one given."""
        edges, seen = np.searchsorted(self.nodes, movable), []
        for share in effort.shifts:
            matrix, scale = self._normalised(edges)
            values, vectors = np.linalg.eigh(matrix)
            if values[1] < LEAST_GAP:
                break
            seen.append((self.nodes[edges], values[1]))
            state = self._state(edges, values, vectors * scale, share * values[1])
            self._anneal(state, TEMPERATURE / (values[1] - state.shift), effort.sweeps, random)
        seen.append((self.nodes[edges], np.linalg.eigvalsh(self._normalised(edges)[0])[1]))
        best = Outcome(*seen[0], 0.0)
        for candidate, gap in seen[1:]:
            if gap > best.gap * (1 + TIE) + ROUNDING:
                best = Outcome(candidate, gap, gap / seen[0][1] - 1)
        return best

    def _normalised(self, edges: Array) -> tuple[Array, Array]:
        """Return M^-1/2 L M^-1/2 with these edges, and M^-1/2 as a column."""
        laplacian = -self.conductances
        laplacian[edges, edges[:, ::-1]] -= 1
        np.fill_diagonal(laplacian, -laplacian.sum(1))
        scale = 1 / np.sqrt(self.masses + np.bincount(edges.ravel(), minlength=len(self.nodes)))[:, None]
        return laplacian * scale * scale.T, scale

    def _state(self, edges: Array, values: Array, modes: Array, shift: float) -> State:
        scaled = modes / (values - shift)
        vacant = self.vacant.copy()
        vacant[edges, edges[:, ::-1]] = False
        capacity = self.capacity - np.bincount(edges.ravel(), minlength=len(self.nodes))
        # Q leaves out the constant mode, whose eigenvalue no edge can move.
        return State(scaled @ modes.T, scaled[:, 1:] @ scaled[:, 1:].T, shift, edges, vacant, capacity)

    def _anneal(self, state: State, temperature: float, sweeps: int, random: np.random.Generator) -> None:
        count, size = len(state.edges), len(self.nodes)
        cooling = np.arange(sweeps - 1, -1, -1).repeat(count) / max(sweeps - 1, 1)
        slack = temperature * cooling * random.exponential(size=len(cooling))
        turns, scouts = np.arange(len(slack)) % count, random.integers(size, size=len(slack))
        run, per_call = sweep.sized(len(turns) * size * (size + 100)), ENTRIES_PER_CALL // size**2
        with np.errstate(all="ignore"):  # As in a compiled kernel, a division by 0 gives a value that is passed over.
            for start in range(0, len(turns), per_call):
                part = slice(start, start + per_call)
                run(state, turns[part], scouts[part], slack[part])


def _vacant(nodes: Array, graph: Graph, allowed: AllowedPairs) -> Array:
    """Mark the pairs of some nodes that may be added."""
    size = len(nodes)
    vacant = ~np.eye(size, dtype=bool)
    if allowed.restricted:
        for row, node in enumerate(nodes):
            vacant[row] = allowed.permits(np.column_stack((np.full(size, node), nodes)))
    counts = graph.indptr[nodes + 1] - graph.indptr[nodes]
    rows, columns = np.repeat(np.arange(size), counts), locate(nodes, graph.indices[spans(graph.indptr[nodes], counts)])
    vacant[rows[columns >= 0], columns[columns >= 0]] = False
    return vacant
