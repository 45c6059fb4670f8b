"""Graphs with a known bottleneck, to experiment on."""

import math
from typing import Any

import networkx as nx
import numpy as np

from fosr_cli.core import limits
from fosr_cli.errors import OptionError
from fosr_cli.formats.document import Document

# NetworkX needs several hundred bytes for each.
MAX_NODES_AND_EDGES = 20_000_000


class Generated(Document):
    """A generated graph, in a form that every format can write."""

    indexed = True

    def __init__(self, graph: Any, name: str) -> None:
        self.name, self.ptr = name, np.array((0, len(graph)))
        self.ends = np.fromiter(graph.edges, np.dtype((np.int64, 2)), graph.number_of_edges())


def _check(size: float) -> None:
    limits.check_size(int(min(size, 10**18)), MAX_NODES_AND_EDGES, "nodes and edges")


def dumbbell(size: int) -> Any:
    return path_of_cliques(2, size)


def path_of_cliques(count: int, size: int) -> Any:
    _check(count * size * (size + 1) // 2)
    graph = nx.caveman_graph(count, size)
    graph.add_edges_from((start - 1, start) for start in range(size, count * size, size))
    return graph


def ring_of_cliques(count: int, size: int) -> Any:
    """Each clique gives up one edge, whose ends link to the cliques on either side, so degrees stay equal."""
    graph = path_of_cliques(count, size)
    graph.remove_edges_from((start, start + size - 1) for start in range(0, count * size, size))
    graph.add_edge(0, count * size - 1)
    return graph


def tree(branching: int, depth: int) -> Any:
    _check(2 * (depth if branching == 1 else (branching ** (min(depth, 64) + 1) - 1) // (branching - 1)))
    return nx.balanced_tree(branching, depth)


def erdos_renyi(nodes: int, probability: float | None, seed: int) -> Any:
    """The default probability, 5 ln(n) / n, makes the graph almost surely connected."""
    _check(nodes)
    probability = min(1.0, 5 * math.log(nodes) / nodes) if probability is None else probability
    if not 0 <= probability <= 1:
        raise OptionError("the probability must be from 0 to 1")
    _check(nodes + probability * nodes * (nodes - 1) / 2)
    return nx.fast_gnp_random_graph(nodes, probability, seed)
