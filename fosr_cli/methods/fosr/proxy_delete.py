"""Proxy delete (Jamadandi, Rubio-Madrigal and Burkholz, NeurIPS 2024): remove the edges that hold the gap down.

An edge deep inside one side of the bottleneck adds to that side's volume and not to the cut. To first order,
removing uv raises the gap by gap (f_u² + f_v²) - (f_u - f_v)². A removed edge stays in the arrays with weight 0.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array, locate, pair_keys
from fosr_cli.core.bridges import bridge_entries, bridge_scratch, is_bridge, mark_edge
from fosr_cli.core.compiled import kernel
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Edit, Graph, seek
from fosr_cli.methods.base import Job, Method, member_by_member
from fosr_cli.methods.fosr.one_by_one import LANCZOS_STEPS, LANCZOS_TOLERANCE, lanczos_floor
from fosr_cli.spectral.eigensolver import fiedler, noise
from fosr_cli.spectral.lanczos import empty_basis, kernel_arrays, lanczos_for

# A removal changes the modes little, so a step or two follows them, and a factor serves for many.
STEPS_PER_EDGE, EDGES_PER_FACTOR = 2, 50


class _Pruned(NamedTuple):
    indptr: Array
    indices: Array
    weights: Array
    degrees: Array
    gone: Array  # Marks both entries of each removed edge.
    kept: Array  # The same for those that are gone or known to be bridges, which stay bridges.
    scratch: Array


def run(job: Job) -> Edit:
    """A disconnected graph has no gap to raise, so the edges come from its largest component."""
    inside = Components.of(job.graph).in_largest()
    graph = job.graph.subgraph(inside)
    count = min(job.k, graph.num_edges - graph.num_nodes + 1)  # What is left after that many is a tree.
    weights = graph.weights.copy() if graph.weighted else np.ones(len(graph.indices))
    rows, gone = kernel_arrays(graph)[:2], np.zeros(len(weights), bool)
    pruned = _Pruned(*rows, weights, graph.degrees.copy(), gone, bridge_entries(graph), bridge_scratch(graph.num_nodes))
    removed: list[tuple[int, int]] = []
    with progress.task("Removing edges", count) as task:
        _remove_by_lanczos(graph, pruned, count, job.seed, removed, task)
        while len(removed) < count:
            _remove_by_factor(graph, pruned, min(count, len(removed) + EDGES_PER_FACTOR), job.seed, removed, task)
    return Edit(removed=inside.nonzero()[0][np.array(removed, np.int64).reshape(-1, 2)])


def _remove_by_lanczos(
    graph: Graph, pruned: _Pruned, count: int, seed: int, removed: list[tuple[int, int]], task: progress.Task
) -> None:
    """Remove edges until there are `count`, or the gap proves too small for Lanczos."""
    n, nothing = graph.num_nodes, np.empty((0, 2), np.int64)
    vector, random, basis = np.zeros(n), noise(seed, n + count), empty_basis(n, LANCZOS_STEPS)
    while len(removed) < count:
        vector += random[len(removed) :][:n] * np.sqrt(3 / n / pruned.degrees)  # Another mode may now be lowest.
        arrays = pruned.indptr, pruned.indices, pruned.weights, nothing, pruned.degrees, vector, basis
        gap = lanczos_for(graph, LANCZOS_STEPS)(*arrays, LANCZOS_TOLERANCE, LANCZOS_STEPS, lanczos_floor(n))
        if gap < 0:
            return
        removed.append(_remove_best.sized(5 * len(graph.indices))(pruned, vector, gap))
        task.done += 1


def _remove_by_factor(
    graph: Graph, pruned: _Pruned, count: int, seed: int, removed: list[tuple[int, int]], task: progress.Task
) -> None:
    """Remove edges until there are `count`, with one factor of the graph as it now stands."""
    from fosr_cli.spectral.low_modes import Operator, refine

    graph = graph.edited(Edit(removed=np.array(removed, np.int64).reshape(-1, 2)))
    factored, since, keys = Operator.of(graph, 0.0), len(removed), pair_keys(graph.pairs)

    # The second vector is there to take over when the first is lifted past it.
    vectors = np.array((fiedler(graph).vector, factored.smooth_noise(np.random.default_rng(seed))[0]))
    while len(removed) < count:
        gone = np.array(removed[since:], np.int64).reshape(-1, 2)
        weights = graph.pair_weights[locate(keys, pair_keys(gone))]
        values, vectors = refine(factored.changed(pruned.degrees, gone, -weights), vectors, STEPS_PER_EDGE)
        removed.append(_remove_best.sized(5 * len(graph.indices))(pruned, vectors[0], values[0]))
        task.done += 1


@kernel
def _remove_best(pruned: _Pruned, vector: Array, gap: float) -> tuple[int, int]:
    """Remove and return the edge of best score that is no bridge. There must be one."""
    indptr, indices, weights = pruned.indptr, pruned.indices, pruned.weights
    while True:
        best, u, v = -math.inf, -1, -1
        for node in range(len(vector)):
            for entry in range(indptr[node], indptr[node + 1]):
                here, there = vector[node], vector[indices[entry]]
                score = weights[entry] * (gap * (here * here + there * there) - (here - there) * (here - there))
                if (score > best or u < 0) and not pruned.kept[entry]:
                    best, u, v = score, node, int(indices[entry])
        mark_edge(indptr, indices, u, v, pruned.kept)
        if not is_bridge(indptr, indices, pruned.gone, u, v, pruned.scratch):
            break
    mark_edge(indptr, indices, u, v, pruned.gone)
    for end, other in ((u, v), (v, u)):
        weights[seek(indptr, indices, end, other)] = pruned.degrees[end] = 0.0
        for entry in range(indptr[end], indptr[end + 1]):  # Subtracting would lose a light edge beside a heavy one.
            pruned.degrees[end] += weights[entry]
    return min(u, v), max(u, v)


def _caveats(graph: Graph, parameters: Mapping[str, Any]) -> list[str]:
    return [] if Components.of(graph).all_connected else ["Proxy delete takes edges from the largest component only."]


METHOD = Method("proxy-delete", "Proxy delete", member_by_member(run), budget="remove", local=True, caveats=_caveats)
