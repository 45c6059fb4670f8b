"""Bridges: the edges whose removal would split a component.

The kernels take sorted CSR rows and `removed`, which marks both entries of each edge that is gone already.
It may be `NONE_REMOVED`. Removing one edge can make a bridge of another, so test each just before it goes.
"""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph, seek

NONE_REMOVED: Array = np.empty(0, bool)


def bridge_entries(graph: Graph, removed: Array = NONE_REMOVED) -> Array:
    """Mark both entries of `graph.indices` for every bridge."""
    bridges = np.zeros(len(graph.indices), bool)
    mark_bridges.sized(6 * (len(graph.indices) + graph.num_nodes))(graph.indptr, graph.indices, removed, bridges)
    return bridges


def bridge_scratch(num_nodes: int) -> Array:
    """Return working rows for `is_bridge`, which leaves them ready for the next call."""
    return np.zeros((3, num_nodes), np.int32)


@kernel
def mark_edge(indptr: Array, indices: Array, u: int, v: int, marks: Array) -> None:
    """Mark both entries of the edge uv."""
    marks[seek(indptr, indices, u, v)] = marks[seek(indptr, indices, v, u)] = True


@kernel
def mark_bridges(indptr: Array, indices: Array, removed: Array, bridges: Array) -> None:
    """Set both entries of every bridge in `bridges`, by Tarjan's depth-first search. Others stay as they are."""
    num_nodes, clock = len(indptr) - 1, 0
    entered = np.zeros(num_nodes, np.int32)  # When the search reached each node, from 1.
    earliest = np.zeros(num_nodes, np.int32)  # The least `entered` that its subtree has an edge back to.
    path, next_entry = np.empty(num_nodes, np.int32), indptr[:num_nodes].copy()
    for root in range(num_nodes):
        depth = -1 if entered[root] else 0
        path[0] = root
        while depth >= 0:
            node, parent = path[depth], path[depth - 1] if depth else -1
            if not entered[node]:
                clock += 1
                entered[node] = earliest[node] = clock
            entry = next_entry[node]
            if entry == indptr[node + 1]:
                if depth and earliest[node] == entered[node]:
                    mark_edge(indptr, indices, parent, node, bridges)
                elif depth:
                    earliest[parent] = min(earliest[parent], earliest[node])
                depth -= 1
                continue
            next_entry[node] += 1
            near = indices[entry]
            if near == parent or (len(removed) and removed[entry]):
                continue
            if entered[near]:
                earliest[node] = min(earliest[node], entered[near])
            else:
                depth += 1
                path[depth] = near


@kernel
def is_bridge(indptr: Array, indices: Array, removed: Array, u: int, v: int, scratch: Array) -> bool:
    return search_around(indptr, indices, removed, u, v, scratch)[0]


@kernel
def search_around(indptr: Array, indices: Array, removed: Array, u: int, v: int, scratch: Array) -> tuple[bool, int]:
    """Return whether uv is a bridge, and how many entries were read to find out.

    The search runs from both ends, always on the side that has read less. That costs about twice the smaller
    part for a bridge, and little for an edge on a short cycle.
    """
    side_of, queues = scratch[2], scratch[:2]  # A reached node's side, from 1.
    heads, sizes, read = np.zeros(2, np.int64), np.ones(2, np.int64), np.zeros(2, np.int64)
    queues[0, 0], queues[1, 0], side_of[u], side_of[v] = u, v, 1, 2
    met = False
    while not met and heads[0] < sizes[0] and heads[1] < sizes[1]:
        first, second = queues[0, heads[0]], queues[1, heads[1]]
        after_first = read[0] + indptr[first + 1] - indptr[first]
        after_second = read[1] + indptr[second + 1] - indptr[second]
        side, node = (0, first) if after_first <= after_second else (1, second)
        read[side] = min(after_first, after_second)
        heads[side] += 1
        for entry in range(indptr[node], indptr[node + 1]):
            near = indices[entry]
            if (len(removed) and removed[entry]) or (node == u and near == v) or (node == v and near == u):
                continue
            if side_of[near] == 2 - side:
                met = True
                break
            if not side_of[near]:
                queues[side, sizes[side]], side_of[near] = near, side + 1
                sizes[side] += 1
    for side in range(2):
        for node in queues[side, : sizes[side]]:
            side_of[node] = 0
    return not met, int(read[0] + read[1])
