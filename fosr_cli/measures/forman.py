"""Balanced Forman curvature (Topping et al., ICLR 2022), exactly as the paper defines it.

An edge's curvature follows from its ends' degrees and three counts: its triangles, the other nodes on
its 4-cycles without a diagonal, and the most such cycles through any one of those nodes.

Edges are counted hub by hub, an edge's hub being its end of higher degree. A 4-cycle runs from the hub to the other
end, to a far node, and back through a neighbour that the far node shares with the hub. Those shared neighbours are
found once a hub, and kept as their places in the hub's row: a list, or if they are many a mask, which vectorises.
"""

from typing import NamedTuple

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.blocks import two_step_paths, work_blocks
from fosr_cli.core.compiled import borrowing_kernel, inlined_kernel, kernel
from fosr_cli.core.graph import Graph, seek
from fosr_cli.core.parallel import spread

# The columns of an edge table. HUB is the end of higher degree when the counts were taken.
HUB, OTHER, TRIANGLES, SQUARE_NODES, MOST_SQUARES = range(5)
COLUMNS = 5
BLOCK = 50_000  # The most edges in a call: few enough to share among cores, and enough to pay for its scratch.
STEPS_PER_CALL = 500_000_000  # A few tenths of a second at worst, and far less where masks vectorise.
SEARCH_RATIO = 16  # A row this many times longer than the list of nodes wanted from it is searched, not read.
# A list of at least this many places, and one in `SPARSEST_MASK` of a hub's, is quicker to add up as a mask.
SHORTEST_MASKED, SPARSEST_MASK = 8, 16
MASK_STEP = 32  # Masks fill whole vectors.


class Scratch(NamedTuple):
    """Working rows for `recount`, which leaves them ready for the next call. Places count from 1, and 0 is none."""

    first_edge: Array  # By hub: where its linked list of edges starts.
    place: Array  # By node: its place in the hub's row.
    paths: Array  # By node: its paths of two edges from the hub, if those are counted.
    shared_from: Array  # By far node: where its shared neighbours lie in the pool.
    shared_to: Array
    far_nodes: Array  # Those that have theirs in the pool.
    triangle: Array  # By place: 1 for the edge's other end and for that end's neighbours.
    squares: Array  # By place: the edge's 4-cycles through it.
    touched: Array  # The places whose `squares` a list has raised.

    @classmethod
    def empty(cls, num_nodes: int) -> "Scratch":
        return cls(*np.zeros((len(cls._fields), num_nodes + MASK_STEP), np.uint32))


def edge_table(graph: Graph) -> tuple[Array, Array]:
    """Return a row of counts and the curvature for each of the graph's `pairs`."""
    table, curvatures = np.zeros((graph.num_edges, COLUMNS), np.int32), np.empty(graph.num_edges)
    table[:, HUB], table[:, OTHER] = graph.pairs.T
    run = recount.sized(20 * float(np.square(np.diff(graph.indptr), dtype=float).sum()))

    def count(edges: Array) -> int:
        run(graph.indptr, graph.indices.view(np.uint32), table, edges, curvatures, Scratch.empty(graph.num_nodes))
        return len(edges)

    blocks = _blocks(graph)
    with progress.task("Computing curvature", graph.num_edges) as task:
        for counted in spread(count, blocks, len(blocks)):
            task.done += counted
    return table, curvatures


def _blocks(graph: Graph) -> list[Array]:
    """Share the edges among calls of bounded work. Edges of one hub share work, so they stay together."""
    degrees = np.diff(graph.indptr).astype(np.int64)
    if graph.num_edges <= BLOCK and graph.num_edges * int(degrees.max(initial=0)) ** 2 <= STEPS_PER_CALL:
        return [np.arange(graph.num_edges, dtype=np.int32)]
    first, second = graph.pairs.T
    hubs = np.where(degrees[first] >= degrees[second], first, second)
    edges = np.argsort(hubs, kind="stable").astype(np.int32)
    if BLOCK * int(degrees.max()) ** 2 <= STEPS_PER_CALL:
        return [edges[start : start + BLOCK] for start in range(0, len(edges), BLOCK)]
    others = first + second - hubs
    far_entries = two_step_paths(graph.indptr, graph.indices)[others] - degrees[hubs]
    work = np.minimum(far_entries, SEARCH_RATIO * degrees[hubs] * degrees[others]) + STEPS_PER_CALL // BLOCK
    return [edges[block] for block in work_blocks(work[edges], STEPS_PER_CALL)]


@kernel
def ricci(degree: int, other_degree: int, triangles: int, square_nodes: int, most_squares: int) -> float:
    large, small = float(max(degree, other_degree)), float(min(degree, other_degree))
    if small == 1:
        return 0.0
    squares = square_nodes / float(most_squares) if square_nodes else 0.0
    return (2 + 2.0 * triangles + squares) / large + (2.0 + triangles) / small - 2


@borrowing_kernel
def ricci_of(indptr: Array, table: Array, edge: int) -> float:
    i, j = table[edge, HUB], table[edge, OTHER]
    return ricci(
        indptr[i + 1] - indptr[i],
        indptr[j + 1] - indptr[j],
        table[edge, TRIANGLES],
        table[edge, SQUARE_NODES],
        table[edge, MOST_SQUARES],
    )


@borrowing_kernel
def common_entries(indptr: Array, indices: Array, node: int, centre: int, marks: Array, out: Array) -> int:
    """List the entries of a node's row that lead to marked nodes, all next to `centre`, and count them."""
    count = 0
    if indptr[node + 1] - indptr[node] <= SEARCH_RATIO * int(indptr[centre + 1] - indptr[centre]):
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
def recount(indptr: Array, indices: Array, table: Array, edges: Array, curvatures: Array, scratch: Scratch) -> None:
    """Take the counts of some edges afresh. The cost is the number of 4-cycles through them."""
    next_edge = _link_by_hub(indptr, table, edges, scratch.first_edge)
    pool = np.empty(SPARSEST_MASK * int(indptr[len(indptr) - 1]) + 2, np.uint32)
    for edge in edges:
        hub = table[edge, HUB]
        link, scratch.first_edge[hub] = int(scratch.first_edge[hub]), 0
        if link:
            _recount_hub(indptr, indices, hub, table, edges, link, next_edge, curvatures, scratch, pool)


@borrowing_kernel
def _recount_hub(
    indptr: Array,
    indices: Array,
    hub: int,
    table: Array,
    edges: Array,
    link: int,
    next_edge: Array,
    curvatures: Array,
    scratch: Scratch,
    pool: Array,
) -> None:
    """Count the chain of edges that starts at `link`."""
    _number_places(indptr, indices, hub, scratch.place, 1)
    screened = _pays_to_screen(indptr, indices, hub, table, edges, link, next_edge)
    if screened:
        _count_paths(indptr, indices, hub, scratch.paths, 1)
    pool_end, num_far = 1, 0
    while link:
        own, link = edges[link - 1], int(next_edge[link - 1])
        table[own, TRIANGLES] = _mark_triangles(indptr, indices, table[own, OTHER], scratch, 1)
        pool_end, num_far = _count_squares(indptr, indices, table, own, screened, scratch, pool, pool_end, num_far)
        _mark_triangles(indptr, indices, table[own, OTHER], scratch, 0)
        curvatures[own] = ricci_of(indptr, table, own)
    _number_places(indptr, indices, hub, scratch.place, 0)
    if screened:
        _count_paths(indptr, indices, hub, scratch.paths, 0)
    for at in range(num_far):
        scratch.shared_from[scratch.far_nodes[at]] = 0


@inlined_kernel
def _link_by_hub(indptr: Array, table: Array, edges: Array, first_edge: Array) -> Array:
    """Settle each edge's hub, and chain the edges of each hub by their positions from 1. Return each one's next."""
    next_edge = np.empty(len(edges), np.int32)
    for at in range(len(edges)):
        hub, other = table[edges[at], HUB], table[edges[at], OTHER]
        if indptr[hub + 1] - indptr[hub] < indptr[other + 1] - indptr[other]:
            hub, other = other, hub
            table[edges[at], HUB], table[edges[at], OTHER] = hub, other
        next_edge[at], first_edge[hub] = first_edge[hub], at + 1
    return next_edge


@borrowing_kernel
def _number_places(indptr: Array, indices: Array, hub: int, place: Array, step: int) -> None:
    """With `step` 1, give the hub's neighbours their places. With 0, clear them."""
    for entry in range(indptr[hub], indptr[hub + 1]):
        place[indices[entry]] = (entry - indptr[hub] + 1) * step


@borrowing_kernel
def _pays_to_screen(
    indptr: Array, indices: Array, hub: int, table: Array, edges: Array, link: int, next_edge: Array
) -> bool:
    """A far node with one path to the hub is on no 4-cycle. Counting paths pays if many such rows would be read."""
    far_nodes, paths = 0, 0
    while link:
        other, link = table[edges[link - 1], OTHER], int(next_edge[link - 1])
        far_nodes += int(indptr[other + 1] - indptr[other])
    if far_nodes <= 4 * int(indptr[hub + 1] - indptr[hub]):  # Rows this short are read as quickly as screened.
        return False
    for entry in range(indptr[hub], indptr[hub + 1]):
        paths += int(indptr[indices[entry] + 1] - indptr[indices[entry]])
    return paths < SEARCH_RATIO * far_nodes


@borrowing_kernel
def _count_paths(indptr: Array, indices: Array, centre: int, paths: Array, step: int) -> None:
    """With `step` 1, count each node's paths of two edges from the centre. With 0, clear the counts."""
    for near in indices[indptr[centre] : indptr[centre + 1]]:
        for entry in range(indptr[near], indptr[near + 1]):
            paths[indices[entry]] = (paths[indices[entry]] + 1) * step


@borrowing_kernel
def _mark_triangles(indptr: Array, indices: Array, other: int, scratch: Scratch, mark: int) -> int:
    """Set or clear the places that a 4-cycle without a diagonal cannot use, and return the edge's triangles."""
    place, triangle, triangles = scratch.place, scratch.triangle, 0
    for entry in range(indptr[other], indptr[other + 1]):
        triangle[place[indices[entry]]] = mark
        triangles += 1 if place[indices[entry]] else 0
    triangle[place[other]] = mark
    return triangles


@borrowing_kernel
def _count_squares(
    indptr: Array,
    indices: Array,
    table: Array,
    edge: int,
    screened: bool,
    scratch: Scratch,
    pool: Array,
    pool_end: int,
    num_far: int,
) -> tuple[int, int]:
    """Fill in an edge's two counts of 4-cycles. Return where the pool now ends, and how many far nodes it holds."""
    _, place, paths, shared_from, shared_to, far_nodes, triangle, squares, touched = scratch
    hub, other = table[edge, HUB], table[edge, OTHER]
    width = (int(indptr[hub + 1] - indptr[hub]) // MASK_STEP + 1) * MASK_STEP  # Of a mask. Any list is shorter.
    nodes, most, num_touched, masked = 0, 0, 0, False
    for entry in range(indptr[other], indptr[other + 1]):
        far = indices[entry]
        if (screened and paths[far] == 1) or place[far] or far == hub:
            continue
        if not shared_from[far]:
            size = _find_shared(indptr, indices, far, hub, place, width, pool[pool_end:])
            shared_from[far], shared_to[far], far_nodes[num_far] = pool_end, pool_end + size, far
            pool_end, num_far = pool_end + size, num_far + 1
        if shared_to[far] - shared_from[far] == width:
            through, masked = _add_mask(pool[shared_from[far] : shared_to[far]], triangle, squares), True
        else:
            through, num_touched = _add_list(pool, shared_from[far], shared_to[far], scratch, num_touched)
        nodes, most = nodes + min(through, 1), max(most, through)
    for at in range(width if masked else num_touched):  # Now the nodes next to the hub.
        near = at if masked else int(touched[at])
        through, squares[near] = 0 if triangle[near] else int(squares[near]), 0
        nodes, most = nodes + min(through, 1), max(most, through)
    table[edge, SQUARE_NODES], table[edge, MOST_SQUARES] = nodes, most
    return pool_end, num_far


@borrowing_kernel
def _find_shared(indptr: Array, indices: Array, far: int, hub: int, place: Array, width: int, out: Array) -> int:
    """Write the places of the neighbours that a far node shares with the hub, and return the length used."""
    count = common_entries(indptr, indices, far, hub, place, out)
    for at in range(count):
        out[at] = place[indices[out[at]]]
    if count < SHORTEST_MASKED or SPARSEST_MASK * count < width:
        return count
    for at in range(width - 1, -1, -1):  # From the back, so that no place is overwritten before it is read.
        listed = 1 if count and out[count - 1] == at else 0
        out[at], count = listed, count - listed
    return width


@borrowing_kernel
def _add_mask(mask: Array, triangle: Array, squares: Array) -> int:
    """Add a mask to `squares`, and count its places that are on no triangle."""
    through = np.int32(0)
    for at in range(len(mask)):
        squares[at] += mask[at]
        through = np.int32(through + (mask[at] & ~triangle[at]))
    return int(through)


@borrowing_kernel
def _add_list(pool: Array, start: int, stop: int, scratch: Scratch, num_touched: int) -> tuple[int, int]:
    """As `_add_mask` for a stretch of the pool. Also return how many places are touched now."""
    triangle, squares, touched, through = scratch.triangle, scratch.squares, scratch.touched, 0
    for at in range(start, stop):
        near = pool[at]
        through += 1 - int(triangle[near])
        touched[num_touched] = near
        num_touched += 0 if squares[near] else 1
        squares[near] += 1
    return through, num_touched
