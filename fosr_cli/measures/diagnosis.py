"""The gap, Cheeger bounds and bottleneck of a graph, and the gaps of a whole dataset."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Graph
from fosr_cli.core.parallel import map_chunks
from fosr_cli.errors import blaming
from fosr_cli.measures.cuts import EXACT_NODES, cut_ratio, exact_cuts, sweep_cuts
from fosr_cli.spectral.eigensolver import LANCZOS_EDGES, fiedler, lanczos_gaps

# Below this gap, rounding keeps Lanczos from its tolerance.
BATCH_FLOOR = 1e-5


@dataclass(frozen=True)
class Bounds:
    """Cheeger's bounds on a quantity, its value at the best cut found, and up to 20 nodes its true value."""

    lower: float
    upper: float
    best_cut: float
    exact: float | None


@dataclass(frozen=True)
class Diagnosis:
    """How badly a graph is bottlenecked. `side` marks the smaller side of the best cut by conductance."""

    name: str
    nodes: int
    edges: int
    components: int
    gap: float
    conductance: Bounds
    edge_expansion: Bounds
    largest_component: "Diagnosis | None"
    side: Array = field(repr=False, compare=False)
    cut_edges: int = field(repr=False, compare=False, default=0)

    def named(self, name: str) -> "Diagnosis":
        return replace(self, name=name, largest_component=self.largest_component and self.largest_component.named(name))

    def to_dict(self) -> dict[str, Any]:
        """Return the record that `fosr gap --json` prints."""
        return {
            **{key: getattr(self, key) for key in ("name", "nodes", "edges", "components", "gap")},
            "conductance": asdict(self.conductance),
            "edge_expansion": asdict(self.edge_expansion),
            "largest_component": self.largest_component and self.largest_component.to_dict(),
        }


class Gaps(NamedTuple):
    """For each member, its number of components and the gap of the largest."""

    components: Array
    of_largest: Array

    @property
    def of_whole(self) -> Array:
        return np.where(self.components == 1, self.of_largest, 0.0)


def diagnose_graph(graph: Graph, name: str, enumerate_cuts: bool = True) -> Diagnosis:
    components = Components.of(graph)
    counts = name, graph.num_nodes, graph.num_edges, len(components.ranked)
    if len(components.ranked) > 1 or graph.num_nodes == 1:
        inside = components.in_largest()
        zero = Bounds(0.0, 0.0, 0.0, 0.0 if graph.num_nodes <= EXACT_NODES else None)
        largest = None if inside.all() else diagnose_graph(graph.subgraph(inside), name, enumerate_cuts)
        return Diagnosis(*counts, 0.0, zero, zero, largest, _smaller(inside))
    with progress.task("Finding the spectral gap"):
        pair = fiedler(graph)
    measures = graph.degrees, np.ones(graph.num_nodes)
    sides = sweep_cuts(graph, pair.vector, measures)
    best = [cut_ratio(graph, side, sizes) for side, sizes in zip(sides, measures)]
    exact: list[float | None] = [None, None]
    if enumerate_cuts and graph.num_nodes <= EXACT_NODES:
        exact = [cut_ratio(graph, side, sizes) for side, sizes in zip(exact_cuts(graph, measures), measures)]
    lower, upper = pair.gap / 2, math.sqrt(2 * pair.gap)
    conductance = _bounds(lower, upper, best[0], exact[0])
    expansion = _bounds(float(graph.degrees.min()) * lower, float(graph.degrees.max()) * upper, best[1], exact[1])
    crossing = sides[0][graph.pairs[:, 0]] != sides[0][graph.pairs[:, 1]]
    return Diagnosis(*counts, pair.gap, conductance, expansion, None, _smaller(sides[0]), int(crossing.sum()))


def _bounds(lower: float, upper: float, best_cut: float, exact: float | None) -> Bounds:
    """Where the lower bound is tight, rounding must not lift it above the cut that meets it."""
    least = best_cut if exact is None else exact
    return Bounds(min(lower, least) if math.isclose(lower, least) else lower, upper, best_cut, exact)


def diagnose_each(graph: Graph, enumerate_cuts: bool = True) -> list[Diagnosis]:
    return [diagnose_graph(graph.member(index), "", enumerate_cuts) for index in range(graph.num_members)]


def _smaller(side: Array) -> Array:
    excess = 2 * side.sum() - len(side)
    return ~side if excess > 0 or (excess == 0 and side[0]) else side


def member_gaps(graph: Graph, jobs: int | None = None) -> Gaps:
    chunks, _ = map_chunks(_chunk_gaps, graph, jobs, "Finding spectral gaps")
    return Gaps(*map(np.concatenate, zip(*chunks)))


def _chunk_gaps(graph: Graph) -> Gaps:
    components = Components.of(graph)
    if len(components.ranked) > graph.num_members:
        graph = graph.subgraph(components.in_largest())
    return Gaps(components.counts, connected_gaps(graph))


def connected_gaps(graph: Graph) -> Array:
    """Return the gap of each member, all of which are connected. That of a single node counts as 0."""
    gaps = np.where(graph.member_nodes > 1, -1.0, 0.0)
    if graph.num_members > 1 and graph.member_edges.max() < LANCZOS_EDGES:
        gaps = lanczos_gaps(graph, BATCH_FLOOR)[0]
    for index in np.flatnonzero(gaps < 0).tolist():
        with blaming(index):
            gaps[index] = fiedler(graph.member(index)).gap
    return gaps
