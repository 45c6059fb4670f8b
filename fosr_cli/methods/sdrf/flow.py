"""SDRF's rounds, on a graph whose curvatures are kept current as it is edited."""

import math

import numpy as np

from fosr_cli.core.arrays import Array, offsets, owner_of, pair_keys, spans, unpack
from fosr_cli.core.bridges import bridge_scratch, is_bridge
from fosr_cli.core.compiled import borrowing_kernel, kernel
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.measures.forman import COLUMNS, HUB, OTHER, SQUARE_NODES, TRIANGLES, Scratch, edge_table
from fosr_cli.methods.sdrf.candidates import draw_support
from fosr_cli.methods.sdrf.editing import Edited, toggle


class Flow:
    """Each member has its own stretch of every array, with space at the end for its budget."""

    def __init__(self, graph: Graph, budgets: Array) -> None:
        self._ptr, self._budgets = graph.ptr, budgets
        self._edge_ptr = offsets(graph.member_edges + budgets)
        rows = int(self._edge_ptr[-1])
        indptr = np.empty(graph.num_nodes + len(budgets), np.int32)
        indices, edge_of = np.zeros((2, 2 * rows), np.uint32)
        self._all = Edited(indptr, indices, edge_of, np.zeros((rows, COLUMNS), np.int32), np.full(rows, np.nan))
        lay_out = _lay_out.sized(20 * graph.num_edges + graph.num_nodes)
        lay_out(graph.indptr, graph.indices, *edge_table(graph), self._ptr, self._edge_ptr, self._all)
        largest = int(graph.member_nodes.max())
        self._scratch = Scratch.empty(largest), np.zeros((3, largest), np.int32), bridge_scratch(largest)
        self._run = _run_rounds.sized(int(budgets.max()) * (20 * len(graph.indices) + 2000 * len(budgets)))

    def advance(self, first_round: int, last_round: int, draws: Array, tau: float, remove_above: float) -> None:
        """Run some rounds on every member. Round r uses the draws 2r and 2r + 1."""
        layout = self._ptr, self._edge_ptr, self._budgets
        self._run(self._all, *layout, *self._scratch, first_round, last_round, draws, tau, remove_above)

    def edit(self) -> Edit:
        spare = spans(self._edge_ptr[1:] - self._budgets, self._budgets)
        absent = np.isnan(self._all.curvatures)
        added = pair_keys(self._pairs(spare[~absent[spare]]))
        absent[spare] = False
        if not absent.any():
            return Edit(unpack(added))
        removed = pair_keys(self._pairs(np.flatnonzero(absent)))
        # An edge that was removed and then added again is no change.
        return Edit(unpack(added[~np.isin(added, removed)]), unpack(removed[~np.isin(removed, added)]))

    def _pairs(self, rows: Array) -> Array:
        return self._all.table[rows, :2] + self._ptr[owner_of(self._edge_ptr, rows), None]


@kernel
def _lay_out(
    indptr: Array, indices: Array, table: Array, curvatures: Array, ptr: Array, edge_ptr: Array, out: Edited
) -> None:
    """Copy each member to its stretch, with nodes, entries and edges counted from 0."""
    unlinked = indptr.copy()  # Each row's first entry that does not know its edge yet.
    for member in range(len(ptr) - 1):
        first, start, count = ptr[member], int(indptr[ptr[member]]), 0
        shift = 2 * edge_ptr[member] - start
        for u in range(first, ptr[member + 1] + 1):
            out.indptr[u + member] = indptr[u] - start
        for u in range(first, ptr[member + 1]):
            for entry in range(unlinked[u], indptr[u + 1]):
                v, edge, row = indices[entry], start // 2 + count, edge_ptr[member] + count
                out.indices[entry + shift], out.indices[unlinked[v] + shift] = v - first, u - first
                out.edge_of[entry + shift] = out.edge_of[unlinked[v] + shift] = count
                for column in range(COLUMNS):
                    out.table[row, column] = table[edge, column] - (first if column <= OTHER else 0)
                out.curvatures[row] = curvatures[edge]
                unlinked[v] += 1
                count += 1


@kernel
def _run_rounds(
    members: Edited,
    ptr: Array,
    edge_ptr: Array,
    budgets: Array,
    scratch: Scratch,
    places: Array,
    search: Array,
    first_round: int,
    last_round: int,
    draws: Array,
    tau: float,
    remove_above: float,
) -> None:
    for member in range(len(budgets)):
        graph = _member(members, ptr, edge_ptr, member)
        table = graph.table
        for turn in range(first_round, min(last_round, budgets[member])):
            weakest = _weakest(graph)
            if weakest < 0:
                break
            hub, other = int(table[weakest, HUB]), int(table[weakest, OTHER])
            i, j, edge = min(hub, other), max(hub, other), len(table) - budgets[member] + turn
            table[edge, HUB], table[edge, OTHER] = draw_support(
                graph.indptr, graph.indices, i, j, tau, draws[2 * turn], draws[2 * turn + 1], places
            )
            toggle(graph, edge, scratch, places)
            if remove_above < math.inf:
                edge = _most_curved(graph.curvatures)
                if graph.curvatures[edge] > remove_above and _can_go(graph, edge, search):
                    toggle(graph, edge, scratch, places)


@kernel
def _member(members: Edited, ptr: Array, edge_ptr: Array, member: int) -> Edited:
    first, last = edge_ptr[member], edge_ptr[member + 1]
    return Edited(
        members.indptr[ptr[member] + member : ptr[member + 1] + member + 1],
        members.indices[2 * first : 2 * last],
        members.edge_of[2 * first : 2 * last],
        members.table[first:last],
        members.curvatures[first:last],
    )


@borrowing_kernel
def _weakest(graph: Edited) -> int:
    """Return the first edge of least curvature among those with a candidate, or -1."""
    indptr, _, edge_of, table, curvatures = graph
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


@borrowing_kernel
def _most_curved(curvatures: Array) -> int:
    """Return the first edge of greatest curvature."""
    edge, most = 0, -math.inf
    for other in range(len(curvatures)):
        if curvatures[other] > most:
            edge, most = other, curvatures[other]
    return edge


@kernel
def _can_go(graph: Edited, edge: int, search: Array) -> bool:
    indptr, indices, _, table, _ = graph
    if table[edge, TRIANGLES] or table[edge, SQUARE_NODES]:
        return True
    none_removed = np.empty(0, np.bool_)
    return not is_bridge(indptr, indices, none_removed, int(table[edge, HUB]), int(table[edge, OTHER]), search)
