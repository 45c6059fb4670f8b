"""The gap after each of a run of added edges, and FoSR's estimates of each change."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Graph
from fosr_cli.spectral import eigensolver
from fosr_cli.spectral.eigensolver import Eigenpair


class Step(NamedTuple):
    """One added edge. The last three are changes in the gap; estimates need a connected graph."""

    gap: float
    dominant_term: float | None
    first_order: float | None
    true_change: float


def follow(graph: Graph, added: Array) -> Iterator[Eigenpair | None]:
    """Yield the eigenpair before any edge and after each, or None while the graph is disconnected."""
    count = _edges_to_connect(graph, added)
    yield from [None] * count
    if count > len(added):
        return
    graph, added = graph.with_edges(added[:count]), added[count:]
    if graph.num_nodes <= eigensolver.DENSE_NODES:
        for count in range(len(added) + 1):
            yield eigensolver.fiedler(graph.with_edges(added[:count]))
        return
    from fosr_cli.spectral.davidson import Davidson

    solver = Davidson(graph, tracking=True)
    for count in range(len(added) + 1):
        if count:
            solver.add_edge(*added[count - 1])
        solver.settle()
        yield eigensolver.eigenpair(solver.graph, solver.vector)


def trace(graph: Graph, added: Array) -> list[Step]:
    """Return a `Step` for each added edge, of weight 1."""
    steps, degrees = [], graph.degrees.copy()
    with progress.task("Tracing the gap", len(added)) as task:
        pairs = follow(graph, added)
        before = next(pairs)
        for ends, after in zip(added, pairs):
            gap = after.gap if after else 0.0
            if before is None:
                steps.append(Step(gap, None, None, gap))
            else:
                d_u, d_v = degrees[ends].tolist()
                x_u, x_v = (before.vector[ends] * degrees[ends] ** 0.5).tolist()
                dominant = -2 * x_u * x_v / math.sqrt((1 + d_u) * (1 + d_v))
                dilution = sum(x * x * (1 - math.sqrt(d / (1 + d))) for x, d in ((x_u, d_u), (x_v, d_v)))
                steps.append(Step(gap, dominant, dominant + 2 * (1 - before.gap) * dilution, gap - before.gap))
            degrees[ends] += 1
            before = after
            task.done += 1
    return steps


def _edges_to_connect(graph: Graph, added: Array) -> int:
    """Return how many of the edges it takes to connect the graph, or one more than there are."""
    components = Components.of(graph)
    if graph.num_nodes == 1:  # Its gap counts as 0.
        return len(added) + 1
    if len(components.ranked) == 1:
        return 0
    from scipy.cluster.hierarchy import DisjointSet

    joined = DisjointSet(components.ranked.tolist())
    for count, (u, v) in enumerate(components.labels[added].tolist(), 1):
        joined.merge(u, v)
        if joined.n_subsets == 1:
            return count
    return len(added) + 1
