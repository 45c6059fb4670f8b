"""The fewest of a run of added edges that bring the gap to a target.

The gap can fall as edges come in, so halving the run is not enough. But any vector's Rayleigh quotient
bounds the gap from above, so the eigenvector of one count that misses rules out many others.
"""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Graph
from fosr_cli.spectral.eigensolver import fiedler


def reaches(gap: float | Array, target: float) -> bool | Array:
    return gap >= target * (1 - 1e-9)  # So that a target equal to an exact gap is not missed by rounding.


def first_reaching(graph: Graph, added: Array, target: float, start: int = 0) -> int | None:
    """Return the least count of the edges, from `start` on, with which the graph's gap reaches the target."""
    undecided, first = np.arange(start, len(added) + 1), None
    while len(undecided) and graph.num_nodes > 1:
        count = int(undecided[-1 if first is None else len(undecided) // 2])
        grown = graph.with_edges(added[:count])
        if not Components.of(grown).all_connected:
            undecided = undecided[undecided > count]
        elif reaches((pair := fiedler(grown)).gap, target):
            undecided, first = undecided[undecided < count], count
        else:
            possible = _quotients(graph, added, pair.vector)[undecided] >= target * (1 - 1e-6)
            undecided = undecided[possible & (undecided != count)]
    return first


def _quotients(graph: Graph, added: Array, vector: Array) -> Array:
    """Return the vector's Rayleigh quotient before any of the edges, and after each."""
    old, new = vector[graph.pairs], vector[added]

    def running(at_first: float | Array, steps: Array) -> Array:
        return at_first + np.append(0.0, np.cumsum(steps))

    energy = running(graph.pair_weights @ (old[:, 0] - old[:, 1]) ** 2, (new[:, 0] - new[:, 1]) ** 2)
    squares = running(graph.degrees @ vector**2, (new**2).sum(1))
    moment = running(graph.degrees @ vector, new.sum(1))
    volume = running(graph.degrees.sum(), np.full(len(added), 2.0))
    mass = squares - moment**2 / np.maximum(volume, 1e-300)
    # A vector that is nearly constant at some count loses its digits here, and bounds nothing.
    return np.divide(energy, mass, out=np.full(len(mass), np.inf), where=mass > 1e-6 * squares)
