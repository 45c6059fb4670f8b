"""Graphs that nearly fall apart, solved exactly on a small graph of their firmly linked groups.

Where a few cuts are many orders of magnitude weaker than the rest, all else is as good as a short circuit.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph, csr_array

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.errors import DataError, option
from fosr_cli.spectral.accuracy import TINY_GAP
from fosr_cli.spectral.elimination import grounded_inverse

# The first is nearly always enough, and the second takes a few seconds.
GROUP_COUNTS = 200, 2_000
# What merging may change the gap by, as a share of it.
MERGING_ERROR = 1e-7


class Merged(NamedTuple):
    groups: Array  # Each node's group.
    inverse: Array  # Of the groups' Laplacian, with one of them at potential 0.
    slack: float  # No effective resistance is more than this above the one between the groups.


def mergings(graph: Graph) -> Iterator[Merged]:
    """Yield ever finer mergings of a connected graph, each along its heaviest edges."""
    shape = graph.num_nodes, graph.num_nodes
    sources, targets = graph.pairs.T.astype(np.int32)
    weights = graph.pair_weights
    tree = csgraph.minimum_spanning_tree(csr_array((1 / weights, (sources, targets)), shape)).tocoo()
    weakest_first = np.argsort(-tree.data, kind="stable")
    for most in GROUP_COUNTS:
        firm = weakest_first[most - 1 :]
        count, groups = csgraph.connected_components(
            csr_array((tree.data[firm], (tree.row[firm], tree.col[firm])), shape)
        )
        inside = groups[sources] == groups[targets]
        resistors = csr_array((1 / weights[inside], (sources[inside], targets[inside])), shape)
        roots, radii = np.unique(groups, return_index=True)[1], np.zeros(count)
        np.maximum.at(radii, groups, csgraph.dijkstra(resistors, directed=False, indices=roots, min_only=True))
        between = np.zeros((count, count))
        np.add.at(between, (groups[sources[~inside]], groups[targets[~inside]]), weights[~inside])
        ground = int(np.bincount(groups, graph.degrees).argmax())
        yield Merged(groups, grounded_inverse(between + between.T, ground), 2 * radii.sum())


def tiny_gap(graph: Graph) -> tuple[float, Array]:
    """Return the gap and its vector f, as the top of the inverse's spectrum, where no digits are lost."""
    volume = graph.degrees.sum()
    for groups, inverse, slack in mergings(graph):
        masses = np.bincount(groups, graph.degrees)
        roots = np.sqrt(masses)
        centred = inverse - masses / volume @ inverse
        centred -= (centred @ (masses / volume))[:, None]
        values, vectors = np.linalg.eigh(roots * centred * roots[:, None])
        if slack * volume <= MERGING_ERROR * values[-1]:
            # One more solve gives light nodes their values, which dividing by their roots would not.
            vector = inverse @ (roots * vectors[:, -1] / values[-1])
            return float(1 / values[-1]), (vector - masses / volume @ vector)[groups]
    raise DataError(
        f"the spectral gap is below {TINY_GAP:g}, and so small a gap is found only in a graph of at most "
        f"{GROUP_COUNTS[-1]:,} firmly linked parts. Raise the lightest weights, or leave out {option('weight')}"
    )
