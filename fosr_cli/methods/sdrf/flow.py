"""The graph as SDRF edits it, with every edge's curvature kept current."""

import math

import numpy as np

from fosr_cli.core.arrays import Array, offsets, pair_keys, spans, unpack
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Edit, Graph, seek
from fosr_cli.measures.forman import (
    HUB,
    MOST_SQUARES,
    OTHER,
    SQUARE_NODES,
    TRIANGLES,
    common_entries,
    edge_table,
    empty_scratch,
    recount,
    ricci_of,
)
from fosr_cli.methods.sdrf.candidates import draw_support, links_between, mark_places


class Flow:
    """Each member has its own stretch of every array, with room at the end for its budget.

    An edge keeps its row of the table. The curvature of a removed edge or an unused row is NaN.
    """

    def __init__(self, graph: Graph, budgets: Array) -> None:
        self._ptr, self._budgets = graph.ptr, budgets
        self._edge_ptr = offsets(graph.member_edges + budgets)
        rows = int(self._edge_ptr[-1])
        self._indptr = np.empty(graph.num_nodes + len(budgets), np.int32)
        self._indices, self._edge_of = np.zeros((2, 2 * rows), np.uint32)
        self._table, self._curvatures = np.zeros((rows, 5), np.int32), np.full(rows, np.nan)
        _lay_out.sized(20 * graph.num_edges + graph.num_nodes)(
            *(graph.indptr, graph.indices, *edge_table(graph), self._ptr, self._edge_ptr),
            *(self._indptr, self._indices, self._edge_of, self._table, self._curvatures),
        )
        largest = int(graph.member_nodes.max())
        self._scratch, self._places = empty_scratch(largest), np.zeros((3, largest), np.int32)
        self._run = _run_rounds.sized(int(budgets.max()) * (20 * len(graph.indices) + 2000 * len(budgets)))

    def advance(self, first_round: int, last_round: int, draws: Array, tau: float, remove_above: float) -> None:
        """Run some rounds on every member. Round r uses the draws 2r and 2r + 1."""
        self._run(
            *(self._ptr, self._edge_ptr, self._budgets, self._indptr, self._indices, self._edge_of),
            *(self._table, self._curvatures, self._scratch, self._places),
            *(first_round, last_round, draws, tau, remove_above),
        )

    def edit(self) -> Edit:
        spare = spans(self._edge_ptr[1:] - self._budgets, self._budgets)
        absent = np.isnan(self._curvatures)
        added = pair_keys(self._pairs(spare[~absent[spare]]))
        absent[spare] = False
        removed = pair_keys(self._pairs(np.flatnonzero(absent)))
        # An edge that was removed and then added again is no change.
        return Edit(unpack(added[~np.isin(added, removed)]), unpack(removed[~np.isin(removed, added)]))

    def _pairs(self, rows: Array) -> Array:
        return self._table[rows, :2] + self._ptr[np.searchsorted(self._edge_ptr, rows, "right") - 1, None]


@kernel
def _lay_out(
    indptr: Array,
    indices: Array,
    table: Array,
    curvatures: Array,
    ptr: Array,
    edge_ptr: Array,
    all_indptr: Array,
    all_indices: Array,
    all_edge_of: Array,
    all_table: Array,
    all_curvatures: Array,
) -> None:
    """Copy each member to its stretch, with nodes, entries and edges counted from 0."""
    unlinked = np.empty(len(indptr), np.int32)  # Each row's first entry that does not know its edge yet.
    for u in range(len(indptr)):
        unlinked[u] = indptr[u]
    for member in range(len(ptr) - 1):
        first, start, count = ptr[member], int(indptr[ptr[member]]), 0
        shift = 2 * edge_ptr[member] - start
        for u in range(first, ptr[member + 1] + 1):
            all_indptr[u + member] = indptr[u] - start
        for u in range(first, ptr[member + 1]):
            for entry in range(unlinked[u], indptr[u + 1]):
                v, edge, row = indices[entry], start // 2 + count, edge_ptr[member] + count
                all_indices[entry + shift], all_indices[unlinked[v] + shift] = v - first, u - first
                all_edge_of[entry + shift] = all_edge_of[unlinked[v] + shift] = count
                for column in range(5):
                    all_table[row, column] = table[edge, column] - (first if column <= OTHER else 0)
                all_curvatures[row] = curvatures[edge]
                unlinked[v] += 1
                count += 1


@kernel
def _run_rounds(
    ptr: Array,
    edge_ptr: Array,
    budgets: Array,
    all_indptr: Array,
    all_indices: Array,
    all_edge_of: Array,
    all_table: Array,
    all_curvatures: Array,
    scratch: Array,
    places: Array,
    first_round: int,
    last_round: int,
    draws: Array,
    tau: float,
    remove_above: float,
) -> None:
    for member in range(len(budgets)):
        first, last = edge_ptr[member], edge_ptr[member + 1]
        indptr = all_indptr[ptr[member] + member : ptr[member + 1] + member + 1]
        indices, edge_of = all_indices[2 * first : 2 * last], all_edge_of[2 * first : 2 * last]
        table, curvatures = all_table[first:last], all_curvatures[first:last]
        for turn in range(first_round, min(last_round, budgets[member])):
            weakest = _weakest(indptr, indices, edge_of, table, curvatures)
            if weakest < 0:
                break
            i, j = (
                int(min(table[weakest, HUB], table[weakest, OTHER])),
                int(max(table[weakest, HUB], table[weakest, OTHER])),
            )
            edge = len(table) - budgets[member] + turn
            table[edge, HUB], table[edge, OTHER] = draw_support(
                indptr, indices, i, j, tau, draws[2 * turn], draws[2 * turn + 1], places
            )
            _toggle(indptr, indices, edge_of, table, curvatures, edge, scratch, places)
            if remove_above < math.inf:
                for other in range(len(table)):
                    if curvatures[other] > curvatures[edge] or (curvatures[other] == curvatures[edge] and other < edge):
                        edge = other
                if curvatures[edge] > remove_above and not _is_bridge(indptr, indices, table, edge):
                    _toggle(indptr, indices, edge_of, table, curvatures, edge, scratch, places)


@kernel
def _weakest(indptr: Array, indices: Array, edge_of: Array, table: Array, curvatures: Array) -> int:
    """Return the first edge of least curvature among those with a candidate, or -1."""
    weakest, least = -1, math.inf
    for edge in range(len(table)):
        if curvatures[edge] < least:
            # It has none only if both ends lie in one clique and have no neighbour outside it.
            for end in (table[edge, HUB], table[edge, OTHER]):
                for entry in range(indptr[end], indptr[end + 1]):
                    if table[edge_of[entry], TRIANGLES] < indptr[end + 1] - indptr[end] - 1:
                        weakest, least = edge, curvatures[edge]
                        break
    return weakest


@kernel
def _toggle(
    indptr: Array,
    indices: Array,
    edge_of: Array,
    table: Array,
    curvatures: Array,
    edge: int,
    scratch: Array,
    places: Array,
) -> None:
    """Add or remove an edge, and recount only the edges on a triangle or 4-cycle with it."""
    i, j, adding = int(table[edge, HUB]), int(table[edge, OTHER]), math.isnan(curvatures[edge])
    step = 1 if adding else -1
    for end, other in ((i, j), (j, i)):
        at, size = seek(indptr, indices, end, other), int(indptr[len(indptr) - 1])
        if adding:
            for entry in range(size, at, -1):
                indices[entry], edge_of[entry] = indices[entry - 1], edge_of[entry - 1]
            indices[at], edge_of[at] = other, edge
        else:
            for entry in range(at, size - 1):
                indices[entry], edge_of[entry] = indices[entry + 1], edge_of[entry + 1]
        for node in range(end + 1, len(indptr)):
            indptr[node] += step
    mark_places(indptr, indices, i, j, places, 1)
    links = links_between(indptr, indices, i, j, places)
    size = int(indptr[i + 1] - indptr[i]) + int(indptr[j + 1] - indptr[j])
    on_cycle, stale, count = np.zeros(size + 1, np.int32), np.empty(len(links) + size, np.int32), 0
    found = np.empty(2 * size + 1, np.int32)
    for link in range(len(links)):
        on_cycle[places[0, links[link, 0]]] = on_cycle[places[1, links[link, 1]]] = 1
        a, b, opposite = links[link, 0], links[link, 1], edge_of[links[link, 2]]
        if places[1, a] or places[0, b]:  # With a diagonal, this 4-cycle never counted.
            continue
        # The opposite edge gains or loses this one cycle, so only its counts at i and j change.
        at_i = _cycles_through(indptr, indices, a, b, i, places[0], places[2], found)
        at_j = _cycles_through(indptr, indices, b, a, j, places[1], places[2], found)
        if not adding and max(at_i, at_j) + 1 == table[opposite, MOST_SQUARES]:
            stale[count] = opposite
            count += 1
        else:
            turning = 1 if adding else 0
            table[opposite, SQUARE_NODES] += step * ((1 if at_i == turning else 0) + (1 if at_j == turning else 0))
            table[opposite, MOST_SQUARES] = max(table[opposite, MOST_SQUARES], max(at_i, at_j))
            curvatures[opposite] = ricci_of(indptr, table, opposite)
    for side in range(2):
        end, other = (i, j) if side == 0 else (j, i)
        for entry in range(indptr[end], indptr[end + 1]):
            near = indices[entry]
            if near == other or places[1 - side, near] or on_cycle[places[side, near]]:
                stale[count] = edge_of[entry]
                count += 1
            else:  # Only a degree changed.
                curvatures[edge_of[entry]] = ricci_of(indptr, table, edge_of[entry])
    mark_places(indptr, indices, i, j, places, 0)
    curvatures[edge] = math.nan
    recount(indptr, indices, table, stale[:count], curvatures, scratch)


@kernel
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


@kernel
def _is_bridge(indptr: Array, indices: Array, table: Array, edge: int) -> bool:
    if table[edge, TRIANGLES] or table[edge, SQUARE_NODES]:
        return False
    start, goal = table[edge, OTHER], table[edge, HUB]
    seen, queue, size = np.zeros(len(indptr), np.int32), np.empty(len(indptr), np.int32), 1
    queue[0], seen[start] = start, 1
    for head in range(len(indptr)):
        if head == size:
            break
        for entry in range(indptr[queue[head]], indptr[queue[head] + 1]):
            near = indices[entry]
            if near == goal and head > 0:
                return False
            if near != goal and not seen[near]:
                queue[size], seen[near] = near, 1
                size += 1
    return True
