"""Graphs with a known bottleneck, to experiment on."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.parameter import Parameter
from fosr_cli.errors import OptionError, option
from fosr_cli.formats.document import Document

# NetworkX needs several hundred bytes for each.
MAX_NODES_AND_EDGES = 20_000_000


class Generated(Document):
    """A generated graph, in a form that every format can write."""

    indexed = True

    def __init__(self, graph: nx.Graph, name: str) -> None:
        self.name, self.ptr = name, np.array((0, len(graph)))
        self.ends = np.fromiter(graph.edges, np.dtype((np.int64, 2)), graph.number_of_edges())


def _check(size: float) -> None:
    limits.check_size(int(min(size, 10**18)), MAX_NODES_AND_EDGES, "nodes and edges")


def dumbbell(size: int) -> nx.Graph:
    return path_of_cliques(2, size)


def path_of_cliques(count: int, size: int) -> nx.Graph:
    _check(count * size * (size + 1) // 2)
    graph = nx.caveman_graph(count, size)
    graph.add_edges_from((start - 1, start) for start in range(size, count * size, size))
    return graph


def ring_of_cliques(count: int, size: int) -> nx.Graph:
    """Each clique gives up one edge, whose ends link to the cliques on either side, so degrees stay equal."""
    graph = path_of_cliques(count, size)
    graph.remove_edges_from((start, start + size - 1) for start in range(0, count * size, size))
    graph.add_edge(0, count * size - 1)
    return graph


def tree(branching: int, depth: int) -> nx.Graph:
    levels = min(depth, 64) + 1  # Any more are past the limit too, and would take long to count.
    nodes = depth + 1 if branching == 1 else (branching**levels - 1) // (branching - 1)
    _check(2 * nodes)
    return nx.balanced_tree(branching, depth)


def erdos_renyi(nodes: int, probability: float | None, seed: int) -> nx.Graph:
    """The default probability, 5 ln(n) / n, makes the graph almost surely connected."""
    _check(nodes)
    probability = min(1.0, 5 * math.log(nodes) / nodes) if probability is None else probability
    _check(nodes + probability * nodes * (nodes - 1) / 2)
    return nx.fast_gnp_random_graph(nodes, probability, seed)


class Family(NamedTuple):
    build: Callable[..., nx.Graph]
    sizes: tuple[Parameter, ...]  # Its arguments, in order.
    required: int = 0  # How many of them have no default.
    seeded: bool = False


def _whole(name: str, least: int, default: int | None = None) -> Parameter:
    return Parameter(
        name, int, default, valid=lambda value: value >= least, expected=f"a whole number, {least} or more"
    )


_PROBABILITY = Parameter("probability", float, valid=lambda value: 0 <= value <= 1, expected="from 0 to 1")
FAMILIES = {
    "dumbbell": Family(dumbbell, (_whole("size", 2),), required=1),
    "ring-of-cliques": Family(ring_of_cliques, (_whole("count", 2, 8), _whole("size", 3, 6))),
    "path-of-cliques": Family(path_of_cliques, (_whole("count", 1, 3), _whole("size", 2, 10))),
    "tree": Family(tree, (_whole("branching", 1, 2), _whole("depth", 1, 5))),
    "erdos-renyi": Family(erdos_renyi, (_whole("nodes", 2), _PROBABILITY), required=1, seeded=True),
}


def build(name: str, sizes: Sequence[float], seed: int | None) -> nx.Graph:
    if not isinstance(name, str) or name not in FAMILIES:
        raise OptionError(f"the family must be one of {', '.join(FAMILIES)}, not {name!r}")
    family = FAMILIES[name]
    if not family.required <= len(sizes) <= len(family.sizes):
        raise OptionError(f"{name} takes {' and '.join(size.name for size in family.sizes)}")
    if seed is not None and not family.seeded:
        raise OptionError(f"{option('seed')} does not apply to {name}, which is not random")
    arguments = [_checked(size, value) for size, value in zip(family.sizes, sizes)]
    arguments += [size.default for size in family.sizes[len(sizes) :]]
    if family.seeded:
        arguments.append(_whole("seed", 0).checked(0 if seed is None else seed))
    return family.build(*arguments)


def _checked(size: Parameter, value: float) -> float:
    try:
        return size.checked(value)
    except OptionError:  # Its message would call the argument a flag.
        raise OptionError(f"the {size.name} must be {size.expected}, not {value!r}") from None
