"""Exact Ollivier curvature, from the faster-or-curvature library. No other module imports it."""

from fractions import Fraction

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.blocks import two_step_paths, work_blocks
from fosr_cli.core.graph import Graph
from fosr_cli.core.parallel import spread

# An edge's masses are integers over the idleness's denominator times both degrees, and the library needs this bound.
MAX_DENOMINATOR = 2**50 - 1
STEPS_PER_CALL = 20_000_000  # About a tenth of a second.
STEPS_PER_EDGE = 200  # What setting up even the smallest cut costs.


def ollivier_curvatures(graph: Graph, idleness: float) -> Array:
    """Return the curvature of each of the graph's `pairs`."""
    import orcut

    indptr, pairs = graph.indptr.astype(np.int64), np.ascontiguousarray(graph.pairs)
    degrees = np.diff(indptr)
    own = orcut.Graph(graph.num_nodes, pairs, indptr, graph.indices.astype(np.int64), degrees)
    values = np.zeros(len(pairs))
    # At a leaf, a walk that never idles moves all its mass by one step, so the curvature is 0.
    edges = (
        np.arange(len(pairs)) if idleness else np.flatnonzero((degrees[pairs[:, 0]] > 1) & (degrees[pairs[:, 1]] > 1))
    )
    first, second = pairs[edges].T
    products, paths = degrees[first] * degrees[second], two_step_paths(indptr, graph.indices)
    blocks = work_blocks(STEPS_PER_EDGE + paths[first] + paths[second] + products, STEPS_PER_CALL)

    def solve(block: slice) -> Array | float:
        fraction = Fraction(idleness).limit_denominator(max(1, MAX_DENOMINATOR // int(products[block].max())))
        return orcut.curvature(own, fraction, edges[block], n_jobs=1) if fraction < 1 else 0.0

    with progress.task("Computing curvature", len(edges)) as task:
        for block, solved in zip(blocks, spread(solve, blocks, len(blocks))):
            values[edges[block]] = solved
            task.done = block.stop
    return values
