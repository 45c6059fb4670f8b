"""Add or remove one edge, and bring up to date only the edges on a triangle or 4-cycle with it."""

import math
from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import borrowing_kernel, inlined_kernel, kernel
from fosr_cli.core.graph import seek
from fosr_cli.measures.forman import HUB, MOST_SQUARES, OTHER, SQUARE_NODES, Scratch, common_entries, recount, ricci_of
from fosr_cli.methods.sdrf.candidates import links_between, mark_places


class Edited(NamedTuple):
    """A graph with space to grow. An edge keeps its row of the table, and one that is absent has curvature NaN."""

    indptr: Array
    indices: Array
    edge_of: Array  # The row for each entry of `indices`.
    table: Array
    curvatures: Array


@kernel
def toggle(graph: Edited, edge: int, scratch: Scratch, places: Array) -> None:
    """Add an edge that is absent, or remove one that is present. `places` is three rows of zeros, and stays so."""
    indptr, indices, _, table, curvatures = graph
    i, j, adding = int(table[edge, HUB]), int(table[edge, OTHER]), math.isnan(curvatures[edge])
    for end, other in ((i, j), (j, i)):
        _splice(graph, end, other, edge, adding)
    mark_places(indptr, indices, i, j, places, 1)
    links = links_between(indptr, indices, i, j, places)
    size = int(indptr[i + 1] - indptr[i]) + int(indptr[j + 1] - indptr[j])
    stale = np.empty(len(links) + size, np.int32)
    count = _update_opposites(graph, i, j, size, adding, links, places, stale)
    count += _update_at_ends(graph, i, j, size, links, places, stale[count:])
    mark_places(indptr, indices, i, j, places, 0)
    curvatures[edge] = math.nan
    recount(indptr, indices, table, stale[:count], curvatures, scratch)


@borrowing_kernel
def _splice(graph: Edited, end: int, other: int, edge: int, adding: bool) -> None:
    """Put an entry into one end's row or take it out, and shift all that follows."""
    indptr, indices, edge_of, _, _ = graph
    at, size = seek(indptr, indices, end, other), int(indptr[len(indptr) - 1])
    if adding:
        for entry in range(size, at, -1):
            indices[entry], edge_of[entry] = indices[entry - 1], edge_of[entry - 1]
        indices[at], edge_of[at] = other, edge
    else:
        for entry in range(at, size - 1):
            indices[entry], edge_of[entry] = indices[entry + 1], edge_of[entry + 1]
    for node in range(end + 1, len(indptr)):
        indptr[node] += 1 if adding else -1


@inlined_kernel
def _update_opposites(
    graph: Edited, i: int, j: int, size: int, adding: bool, links: Array, places: Array, stale: Array
) -> int:
    """An edge opposite ij gains or loses one 4-cycle, so only its counts at i and j change.

    One that may have lost its highest count is listed in `stale` instead. Return how many are.
    """
    indptr, indices, edge_of, table, curvatures = graph
    found, count = np.empty(2 * size + 1, np.int32), 0
    for link in range(len(links)):
        a, b, opposite = links[link, 0], links[link, 1], edge_of[links[link, 2]]
        if places[1, a] or places[0, b]:  # With a diagonal, this 4-cycle never counted.
            continue
        at_i = _cycles_through(indptr, indices, a, b, i, places[0], places[2], found)
        at_j = _cycles_through(indptr, indices, b, a, j, places[1], places[2], found)
        if adding:
            table[opposite, SQUARE_NODES] += int(at_i == 1) + int(at_j == 1)
            table[opposite, MOST_SQUARES] = max(table[opposite, MOST_SQUARES], max(at_i, at_j))
        elif max(at_i, at_j) + 1 < table[opposite, MOST_SQUARES]:
            table[opposite, SQUARE_NODES] -= int(at_i == 0) + int(at_j == 0)
        else:
            stale[count] = opposite
            count += 1
        curvatures[opposite] = ricci_of(indptr, table, opposite)
    return count


@inlined_kernel
def _update_at_ends(graph: Edited, i: int, j: int, size: int, links: Array, places: Array, stale: Array) -> int:
    """List in `stale` the edges at i and j that share a short cycle with ij, and return how many.

    For the others only a degree changed.
    """
    indptr, indices, edge_of, table, curvatures = graph
    on_cycle, count = np.zeros(size + 1, np.int32), 0
    for link in range(len(links)):
        on_cycle[places[0, links[link, 0]]] = on_cycle[places[1, links[link, 1]]] = 1
    for side in range(2):
        end, other = (i, j) if side == 0 else (j, i)
        for entry in range(indptr[end], indptr[end + 1]):
            near = indices[entry]
            if near == other or places[1 - side, near] or on_cycle[places[side, near]]:
                stale[count] = edge_of[entry]
                count += 1
            else:
                curvatures[edge_of[entry]] = ricci_of(indptr, table, edge_of[entry])
    return count


@borrowing_kernel
def _cycles_through(
    indptr: Array, indices: Array, a: int, b: int, node: int, marks: Array, spare: Array, found: Array
) -> int:
    """Count the 4-cycles without a diagonal on the edge ab through a node next to a, whose neighbours are marked."""
    common = common_entries(indptr, indices, b, node, marks, found)
    for at in range(common):
        spare[indices[found[at]]] = 1
    diagonals = common_entries(indptr, indices, a, node, spare, found[common:])
    for at in range(common):
        spare[indices[found[at]]] = 0
    return common - diagonals - 1  # One common neighbour of b and the node is a itself.
