"""Balanced Forman curvature (Topping et al., ICLR 2022), exactly as the paper defines it.

An edge's curvature follows from its ends' degrees and three counts: its triangles, the other nodes on
its 4-cycles without a diagonal, and the most such cycles through any one of those nodes.
"""

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph, seek
from fosr_cli.core.parallel import spread

# The columns of an edge table. HUB is the end of higher degree when the counts were taken.
HUB, OTHER, TRIANGLES, SQUARE_NODES, MOST_SQUARES = range(5)
SCRATCH_ROWS = 9
BLOCK = 50_000
# A list of at least this many places, and one in `SPARSEST_MASK` of a hub's, is kept as a mask, which vectorises.
SHORTEST_MASKED, SPARSEST_MASK = 8, 16
MASK_STEP = 32  # Masks fill whole vectors.


def edge_table(graph: Graph) -> tuple[Array, Array]:
    """Return a row of counts and the curvature for each of the graph's `pairs`."""
    table, curvatures = np.zeros((graph.num_edges, 5), np.int32), np.empty(graph.num_edges)
    table[:, HUB], table[:, OTHER] = graph.pairs.T
    degrees = np.diff(graph.indptr)
    run = _count_block.sized(20 * float(np.square(degrees, dtype=float).sum()))
    edges = np.arange(graph.num_edges, dtype=np.int32)
    if len(edges) > BLOCK:  # Edges of one hub share work, so they go in one block.
        at_ends = degrees[graph.pairs]
        edges = edges[np.argsort(np.where(at_ends[:, 0] >= at_ends[:, 1], *graph.pairs.T), kind="stable")]

    def count(block: Array) -> tuple[Array, Array, Array]:
        rows, values = table[block], np.empty(len(block))
        run(graph.indptr, graph.indices.view(np.uint32), rows, values, empty_scratch(graph.num_nodes))
        return block, rows, values

    blocks = [edges[start : start + BLOCK] for start in range(0, len(edges), BLOCK)]
    with progress.task("Computing curvature", len(edges)) as task:
        for block, rows, values in spread(count, blocks, len(blocks)):
            table[block], curvatures[block] = rows, values
            task.done += len(block)
    return table, curvatures


def empty_scratch(num_nodes: int) -> Array:
    """Return working rows for `recount`, which leaves them ready for the next call."""
    return np.zeros((SCRATCH_ROWS, num_nodes + MASK_STEP), np.uint32)


@kernel
def ricci(degree: int, other_degree: int, triangles: int, square_nodes: int, most_squares: int) -> float:
    large, small = float(max(degree, other_degree)), float(min(degree, other_degree))
    if small == 1:
        return 0.0
    squares = square_nodes / float(most_squares) if square_nodes else 0.0
    return (2 + 2.0 * triangles + squares) / large + (2.0 + triangles) / small - 2


@kernel
def ricci_of(indptr: Array, table: Array, edge: int) -> float:
    i, j = table[edge, HUB], table[edge, OTHER]
    return ricci(
        indptr[i + 1] - indptr[i],
        indptr[j + 1] - indptr[j],
        table[edge, TRIANGLES],
        table[edge, SQUARE_NODES],
        table[edge, MOST_SQUARES],
    )


@kernel
def common_entries(indptr: Array, indices: Array, node: int, centre: int, marks: Array, out: Array) -> int:
    """List the entries of a node's row that lead to marked nodes, all next to `centre`, and count them."""
    count = 0
    if indptr[node + 1] - indptr[node] <= 16 * int(indptr[centre + 1] - indptr[centre]):
        for entry in range(indptr[node], indptr[node + 1]):
            out[count] = entry
            count += 1 if marks[indices[entry]] else 0
    else:  # A much larger row is searched, not read.
        for own in range(indptr[centre], indptr[centre + 1]):
            entry = seek(indptr, indices, node, indices[own])
            if entry < indptr[node + 1] and indices[entry] == indices[own] and marks[indices[own]]:
                out[count] = entry
                count += 1
    return count


@kernel
def _count_paths(indptr: Array, indices: Array, centre: int, paths: Array, step: int) -> None:
    """With `step` 1, count each node's paths of two edges from the centre. With 0, clear the counts."""
    for near in indices[indptr[centre] : indptr[centre + 1]]:
        for entry in range(indptr[near], indptr[near + 1]):
            paths[indices[entry]] = (paths[indices[entry]] + 1) * step


@kernel
def _to_mask(row: Array, count: int) -> int:
    """Turn the `count` ascending places that begin a row into ones at those places, and return its length."""
    for at in range(len(row) - 1, -1, -1):
        listed = 1 if count and row[count - 1] == at else 0
        row[at], count = listed, count - listed
    return len(row)


@kernel
def _add_mask(mask: Array, triangle: Array, squares: Array) -> int:
    """Add a mask to `squares`, and count its places that are on no triangle."""
    through = np.int32(0)
    for at in range(len(mask)):
        squares[at] += mask[at]
        through = np.int32(through + (mask[at] & ~triangle[at]))
    return int(through)


@kernel
def _count_block(indptr: Array, indices: Array, table: Array, curvatures: Array, scratch: Array) -> None:
    edges = np.empty(len(table), np.int32)
    for edge in range(len(table)):
        edges[edge] = edge
    recount(indptr, indices, table, edges, curvatures, scratch)


@kernel
def recount(indptr: Array, indices: Array, table: Array, edges: Array, curvatures: Array, scratch: Array) -> None:
    """Take the counts of some edges afresh, hub by hub. The cost is the number of 4-cycles through them."""
    heads, place, cached_from, cached_to = scratch[0], scratch[1], scratch[2], scratch[3]
    cached, triangle, squares, touched, paths = scratch[4], scratch[5], scratch[6], scratch[7], scratch[8]
    following = np.empty(len(edges), np.int32)
    # For each node two steps from the hub, the places in the hub's row of their common neighbours.
    pool = np.empty(SPARSEST_MASK * int(indptr[len(indptr) - 1]) + 2, np.uint32)
    for slot in range(len(edges)):
        i, j = table[edges[slot], HUB], table[edges[slot], OTHER]
        if indptr[i + 1] - indptr[i] < indptr[j + 1] - indptr[j]:
            i, j = j, i
            table[edges[slot], HUB], table[edges[slot], OTHER] = i, j
        following[slot], heads[i] = heads[i], slot + 1
    for first in range(len(edges)):
        i = table[edges[first], HUB]
        slot, heads[i] = heads[i], 0
        if not slot:
            continue
        two_steps, wanted, link = 0, 0, slot
        for entry in range(indptr[i], indptr[i + 1]):
            place[indices[entry]] = entry - indptr[i] + 1
            two_steps += int(indptr[indices[entry] + 1] - indptr[indices[entry]])
        while link:
            j, link = table[edges[link - 1], OTHER], following[link - 1]
            wanted += int(indptr[j + 1] - indptr[j])
        # A node with one path to the hub is on no 4-cycle. Counting paths pays if many such rows would be read.
        screened = wanted > 4 * int(indptr[i + 1] - indptr[i]) and two_steps < 16 * wanted
        if screened:
            _count_paths(indptr, indices, i, paths, 1)
        used, num_cached, width = 1, 0, (int(indptr[i + 1] - indptr[i]) // MASK_STEP + 1) * MASK_STEP
        while slot:
            edge, slot = edges[slot - 1], following[slot - 1]
            j = table[edge, OTHER]
            triangles = nodes = most = num_touched = masks = 0
            for entry in range(indptr[j], indptr[j + 1]):
                triangle[place[indices[entry]]] = 1
                triangles += 1 if place[indices[entry]] else 0
            triangle[place[j]] = 1
            for entry in range(indptr[j], indptr[j + 1]):
                far = indices[entry]
                if (screened and paths[far] == 1) or place[far] or far == i:
                    continue
                if not cached_from[far]:
                    found = common_entries(indptr, indices, far, i, place, pool[used:])
                    for at in range(used, used + found):
                        pool[at] = place[indices[pool[at]]]
                    if found >= SHORTEST_MASKED and SPARSEST_MASK * found >= width:
                        found = _to_mask(pool[used : used + width], found)
                    cached_from[far], cached_to[far], cached[num_cached] = used, used + found, far
                    used += found
                    num_cached += 1
                through = 0
                if cached_to[far] - cached_from[far] == width:
                    through, masks = _add_mask(pool[cached_from[far] : cached_to[far]], triangle, squares), masks + 1
                else:
                    for at in range(cached_from[far], cached_to[far]):
                        near = pool[at]
                        through += 1 - triangle[near]
                        touched[num_touched] = near
                        num_touched += 0 if squares[near] else 1
                        squares[near] += 1
                nodes, most = nodes + min(through, 1), max(most, through)
            for at in range(width if masks else num_touched):
                place_at = at if masks else touched[at]
                through = squares[place_at] * (1 - triangle[place_at])
                nodes, most = nodes + min(through, 1), max(most, through)
                squares[place_at] = 0
            for entry in range(indptr[j], indptr[j + 1]):
                triangle[place[indices[entry]]] = 0
            triangle[place[j]] = 0
            table[edge, TRIANGLES], table[edge, SQUARE_NODES], table[edge, MOST_SQUARES] = (triangles, nodes, most)
            curvatures[edge] = ricci_of(indptr, table, edge)
        for entry in range(indptr[i], indptr[i + 1]):
            place[indices[entry]] = 0
        if screened:
            _count_paths(indptr, indices, i, paths, 0)
        for at in range(num_cached):
            cached_from[cached[at]] = 0
