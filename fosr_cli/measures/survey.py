"""The measures that a rewiring is judged by, for each member of a graph."""

import math
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Graph
from fosr_cli.core.parallel import map_chunks
from fosr_cli.errors import blaming
from fosr_cli.measures.diagnosis import connected_gaps
from fosr_cli.measures.distances import diameter, mean_distance
from fosr_cli.measures.homophily import homophily
from fosr_cli.measures.resistance import mean_resistance


@dataclass
class Measures:
    """The fields are the keys of a record of `fosr measure`, in order. None stands where there is no value."""

    name: str = ""
    nodes: int = 0
    edges: int = 0
    components: int = 1
    gap: float = 0.0
    mean_resistance: float | None = None
    commute_time: float | None = None
    diameter: int | None = None
    mean_distance: float | None = None
    max_degree: int = 0
    homophily: float | None = None
    estimated: list[str] = field(default_factory=list)
    largest_component: "Measures | None" = None

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"largest_component": self.largest_component and self.largest_component.to_dict()}


def survey(graph: Graph, classes: Array, names: list[str], jobs: int | None) -> list[Measures]:
    components = Components.of(graph)
    inside = components.in_largest()
    largest = graph if inside.all() else graph.subgraph(inside)
    found = list(chain.from_iterable(map_chunks(_measure_connected, largest, jobs, "Measuring")[0]))
    _fill_counts(found, largest, classes[inside], names)
    if largest is graph:
        return found
    wholes = [
        Measures(components=count, largest_component=part) for count, part in zip(components.counts.tolist(), found)
    ]
    _fill_counts(wholes, graph, classes, names)
    return [whole if whole.components > 1 else part for whole, part in zip(wholes, found)]


def _fill_counts(found: list[Measures], graph: Graph, classes: Array, names: list[str]) -> None:
    most = np.maximum.reduceat(np.diff(graph.indptr), graph.ptr[:-1])
    columns = (column.tolist() for column in (graph.member_nodes, graph.member_edges, most, homophily(graph, classes)))
    for one, name, nodes, edges, max_degree, share in zip(found, names, *columns):
        one.name, one.nodes, one.edges, one.max_degree = name, nodes, edges, max_degree
        one.homophily = None if math.isnan(share) else share


def _measure_connected(graph: Graph) -> list[Measures]:
    found = []
    for index, gap in enumerate(connected_gaps(graph).tolist()):
        with blaming(index):
            found.append(_measure_pairs(graph.member(index), gap))
    return found


def _measure_pairs(graph: Graph, gap: float) -> Measures:
    if graph.num_nodes == 1:  # It has no pair to take a mean over.
        return Measures(diameter=0)
    one, rough = Measures(gap=gap), {}
    one.mean_resistance, rough["mean_resistance"] = mean_resistance(graph)
    one.commute_time, rough["commute_time"] = one.mean_resistance * float(graph.degrees.sum()), rough["mean_resistance"]
    one.diameter, rough["diameter"] = diameter(graph)
    one.mean_distance, rough["mean_distance"] = mean_distance(graph)
    one.estimated = [key for key, estimated in rough.items() if estimated]
    return one
