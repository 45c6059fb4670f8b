"""Add edges one at a time, each chosen from the current graph's eigenvector.

Each member takes the cheapest way to that vector: exact solves if it is nearly a tree, else Lanczos, and
a preconditioner once Lanczos stalls on a tiny gap.
"""

import math
from typing import NamedTuple

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.allowed import Rules
from fosr_cli.core.arrays import Array, offsets
from fosr_cli.core.compiled import borrowing_kernel, inlined_kernel, kernel
from fosr_cli.core.graph import Graph
from fosr_cli.methods.base import Job
from fosr_cli.methods.fosr.rule import Rule, choose
from fosr_cli.spectral.eigensolver import LANCZOS_FLOOR, noise
from fosr_cli.spectral.lanczos import STEPS_PER_CALL, empty_basis, kernel_arrays, lanczos, lanczos_for
from fosr_cli.spectral.near_tree import add_edge, invert, lowest_mode

# The vector need only be good enough to pick the edge. These residuals cost 1 to 5% of the gap of exact vectors.
LANCZOS_TOLERANCE = 0.02
DAVIDSON_TOLERANCE = 0.05
TREE_TOLERANCE = 0.02
# Past this many steps, a preconditioner is cheaper at any size.
LANCZOS_STEPS = 400
# A crowded spectrum never settles, and there any of the lowest vectors will do.
DAVIDSON_STEPS = 60
# A factor pays sooner on a larger graph, where Python's share of each step is smaller.
LARGE_NODES, MIDDLING_NODES = 20_000, 2_000
MIDDLING_FLOOR, SMALL_FLOOR = 0.002, 1e-7
# Every edge outside the spanning tree costs each exact solve a pass, and by then Lanczos takes fewer steps.
TREE_CYCLES, TREE_EDGES = 40, 64
# Below the first size Lanczos ends within a dozen steps anyway. Above the second the corrections leave the cache.
TREE_NODES = (12, 5_000)


class _Members(NamedTuple):
    """The graph as its edges come in. Nodes count within each member."""

    indptr: Array
    indices: Array
    weights: Array
    ptr: Array
    degrees: Array
    vectors: Array  # Each member's last eigenvector.
    gaps: Array  # And its last gap.
    added: Array  # Member i's edges go from `slots[i]` on. Those that were not allowed stay -1.
    slots: Array
    filled: Array  # Each member's next slot.
    random: Array


def add_one_by_one(job: Job, rule: Rule, task: progress.Task) -> tuple[Array, Array]:
    """Return the added edges, and roughly each member's gap before its last one."""
    graph, budgets, rules = job.graph, job.budgets, job.allowed.rules_if_restricted()
    slots, largest, most = offsets(budgets), max(graph.member_nodes.tolist()), max(budgets.tolist())
    members = _Members(
        *kernel_arrays(graph),
        ptr=graph.ptr,
        degrees=graph.degrees.copy(),
        vectors=np.zeros(graph.num_nodes),
        gaps=np.zeros(len(budgets)),
        added=np.full((slots[-1], 2), -1),
        slots=slots,
        filled=slots[:-1].copy(),
        random=noise(job.seed, largest + most),
    )
    entries = len(graph.indices) + 4 * graph.num_nodes
    if (thin := _nearly_trees(graph)).any():
        task.done += _add_on_trees.sized(most * graph.num_nodes * (100 + 4 * most))(members, thin, rule, rules)
    if (members.filled < slots[1:]).any():
        stalled = np.zeros(len(budgets), bool)
        per_call = STEPS_PER_CALL // (100 * entries)  # An edge takes up to about 100 products.
        if per_call:
            run, basis = _add_by_lanczos.sized(most * entries * min(largest, 60)), empty_basis(largest, LANCZOS_STEPS)
            for _ in range(0, most, per_call):
                task.done += run(members, basis, per_call, stalled, rule, rules)
        for member in np.flatnonzero(members.filled < slots[1:]).tolist():
            _finish(graph.member(member), members, member, not stalled[member], job.seed, rule, rules, task)
    added = members.added + np.repeat(graph.ptr[:-1], budgets)[:, None] if len(budgets) > 1 else members.added
    return added if rules is None else added[members.added[:, 0] >= 0], members.gaps


def _nearly_trees(graph: Graph) -> Array:
    nodes = graph.member_nodes
    few_cycles = graph.member_edges - nodes < np.minimum(nodes // 4, TREE_CYCLES)
    return few_cycles & (nodes >= TREE_NODES[0]) & (nodes <= TREE_NODES[1]) & (not graph.weighted)


@kernel
def lanczos_floor(num_nodes: int) -> float:
    """Return the gap below which a preconditioner finds it sooner."""
    if num_nodes >= LARGE_NODES:
        return LANCZOS_FLOOR
    return MIDDLING_FLOOR if num_nodes >= MIDDLING_NODES else SMALL_FLOOR


@inlined_kernel
def _own_part(members: _Members, member: int) -> tuple[Array, Array, Array, Array]:
    """Return a member's rows, edges so far, degrees and vector."""
    first, last = members.ptr[member], members.ptr[member + 1]
    earlier = members.added[members.slots[member] : members.filled[member]]
    return members.indptr[first : last + 1], earlier, members.degrees[first:last], members.vectors[first:last]


@borrowing_kernel
def _stir(members: _Members, member: int) -> None:
    """The next bottleneck is often orthogonal to the last, so the warm start gets as much fresh noise."""
    nodes = slice(members.ptr[member], members.ptr[member + 1])
    degrees, vector = members.degrees[nodes], members.vectors[nodes]
    loudness, random = math.sqrt(3 / len(vector)), members.random[members.filled[member] - members.slots[member] :]
    for u in range(len(vector)):
        vector[u] += loudness * random[u] / math.sqrt(degrees[u])


@kernel
def _add_best(members: _Members, member: int, gap: float, rule: Rule, rules: Rules | None) -> tuple[int, int]:
    """Add the edge that the member's vector asks for, and return it. If none is allowed, the member is done."""
    indptr, earlier, degrees, vector = _own_part(members, member)
    u, v = choose(indptr, members.indices, earlier, degrees, vector, gap, rule, rules, members.ptr[member])
    members.gaps[member] = gap
    if u < 0:
        members.filled[member] = members.slots[member + 1]
    else:
        members.added[members.filled[member], 0], members.added[members.filled[member], 1] = u, v
        members.filled[member] += 1
        degrees[u] += 1
        degrees[v] += 1
    return u, v


@kernel
def _add_on_trees(members: _Members, thin: Array, rule: Rule, rules: Rules | None) -> int:
    """Add their first edges to the marked members, and return how many that made."""
    count = 0
    for member in range(len(thin)):
        edges = min(members.slots[member + 1] - members.slots[member], TREE_EDGES)
        if not (thin[member] and edges):
            continue
        indptr, _, degrees, vector = _own_part(members, member)
        inverse = invert(indptr, members.indices, edges)
        for _edge in range(edges):
            _stir(members, member)
            u, v = _add_best(members, member, lowest_mode(inverse, degrees, vector, TREE_TOLERANCE), rule, rules)
            if u < 0:
                break
            add_edge(inverse, u, v)
            count += 1
    return count


@kernel
def _add_by_lanczos(members: _Members, basis: Array, most: int, stalled: Array, rule: Rule, rules: Rules | None) -> int:
    """Add up to `most` more edges to each member, and return how many that made."""
    count, indices, weights = 0, members.indices, members.weights
    for member in range(len(stalled)):
        for _edge in range(most):
            if stalled[member] or members.filled[member] == members.slots[member + 1]:
                break
            _stir(members, member)
            indptr, earlier, degrees, vector = _own_part(members, member)
            floor = lanczos_floor(len(vector))
            gap = lanczos(
                indptr, indices, weights, earlier, degrees, vector, basis, LANCZOS_TOLERANCE, LANCZOS_STEPS, floor
            )
            stalled[member] = gap < 0
            if not stalled[member]:
                _add_best(members, member, gap, rule, rules)
                count += 1
    return count


def _finish(
    graph: Graph,
    members: _Members,
    member: int,
    try_lanczos: bool,
    seed: int,
    rule: Rule,
    rules: Rules | None,
    task: progress.Task,
) -> None:
    """Add the rest of a member's edges from Python, which on a large graph costs nothing and hears Ctrl-C."""
    steps = 4 * graph.num_nodes * int(members.slots[member + 1] - members.filled[member])
    add_best, last_slot = _add_best.sized(steps), members.slots[member + 1]
    basis, floor = empty_basis(graph.num_nodes, LANCZOS_STEPS), lanczos_floor(graph.num_nodes)
    while try_lanczos and members.filled[member] < last_slot:
        _stir.sized(steps)(members, member)
        indptr, earlier, degrees, vector = _own_part(members, member)
        arrays = indptr, members.indices, members.weights, earlier, degrees, vector
        gap = lanczos_for(graph, LANCZOS_STEPS)(*arrays, basis, LANCZOS_TOLERANCE, LANCZOS_STEPS, floor)
        if gap < 0:
            break
        add_best(members, member, gap, rule, rules)
        task.done += 1
    if members.filled[member] == last_slot:
        return
    from fosr_cli.spectral.davidson import Davidson

    del basis
    _, earlier, _, vector = _own_part(members, member)
    solver = Davidson(graph.with_edges(earlier), seed, tracking=True)
    while True:
        solver.solve(DAVIDSON_TOLERANCE, DAVIDSON_STEPS)
        vector[:] = solver.vector
        edge = add_best(members, member, solver.gap, rule, rules)
        task.done += 1
        if members.filled[member] == last_slot:
            return
        solver.add_edge(*edge)
