"""Add edges one at a time, each chosen from the current graph's eigenvector."""

import math
from dataclasses import dataclass

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.allowed import Rules
from fosr_cli.core.arrays import Array, offsets
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.methods.base import Job
from fosr_cli.methods.fosr.best_pair import best_pair
from fosr_cli.spectral.eigensolver import LANCZOS_FLOOR, noise
from fosr_cli.spectral.lanczos import empty_basis, kernel_arrays, lanczos

# The vector need only be good enough to pick the edge.
LANCZOS_TOLERANCE = 0.02
DAVIDSON_TOLERANCE = 0.05
LANCZOS_STEPS = 400
DAVIDSON_STEPS = 60
# A kernel returns after about this much work, so that progress shows and Ctrl-C is heard.
STEPS_PER_CALL = 200_000_000


@dataclass(frozen=True)
class Rule:
    """With y = f sqrt(d / (d + damping)), minimise y_u y_v - penalty (1 - gap) (y_u² + y_v²) / 2."""

    damping: float
    penalty: float


PROXY = Rule(damping=0.0, penalty=1.0)


def add_greedily(job: Job, rule: Rule) -> Edit:
    """Add `budgets[i]` edges to member i, which must be connected and have room for them."""
    graph, budgets, seed, allowed = job
    if not budgets.any():
        return Edit()
    slots = offsets(budgets)
    added, rules = np.full((slots[-1], 2), -1), allowed.rules_if_restricted()
    rule = PROXY if allowed.nearby else rule
    filled, stalled = slots[:-1].copy(), np.zeros(len(budgets), bool)
    largest = int(graph.member_nodes.max())
    size = len(graph.indices) + 4 * graph.num_nodes
    most = int(budgets.max())
    per_call = max(1, min(most, STEPS_PER_CALL // (100 * size)))
    run = _add_by_lanczos.sized(most * size * min(largest, 60))
    arguments = (
        *kernel_arrays(graph),
        graph.ptr,
        graph.degrees.copy(),
        np.zeros(graph.num_nodes),
        noise(seed, largest + most),
        empty_basis(largest, LANCZOS_STEPS),
        rules,
    )
    with progress.task("Adding edges", len(added)) as task:
        for _ in range(0, most, per_call):
            task.done += run(*arguments, rule.damping, rule.penalty, per_call, slots, filled, stalled, added)
        for member in np.flatnonzero(stalled).tolist():
            own = added[slots[member] : slots[member + 1]]
            _add_by_davidson(
                graph.member(member), own, filled[member] - slots[member], seed, rule, rules, graph.ptr[member], task
            )
    return Edit((added + np.repeat(graph.ptr[:-1], budgets)[:, None])[added[:, 0] >= 0])


@kernel
def _choose(
    indptr: Array,
    indices: Array,
    added: Array,
    degrees: Array,
    vector: Array,
    gap: float,
    damping: float,
    penalty: float,
    rules: Rules | None,
    offset: int,
) -> tuple[int, int]:
    scores = np.empty(len(vector))
    for u in range(len(vector)):
        scores[u] = vector[u] * math.sqrt(degrees[u] / (degrees[u] + damping))
    marks = np.empty(len(vector), np.int32)
    return best_pair(indptr, indices, added, scores, penalty * max(1 - gap, 0.0) / 2, marks, rules, offset)


@kernel
def _add_by_lanczos(
    all_indptr: Array,
    indices: Array,
    weights: Array,
    ptr: Array,
    all_degrees: Array,
    vectors: Array,
    random: Array,
    room: Array,
    rules: Rules | None,
    damping: float,
    penalty: float,
    per_call: int,
    slots: Array,
    filled: Array,
    stalled: Array,
    added: Array,
) -> int:
    """Add up to `per_call` more edges to each member, and return how many that made."""
    count = 0
    for member in range(len(ptr) - 1):
        first, last = ptr[member], ptr[member + 1]
        indptr, degrees, vector = all_indptr[first : last + 1], all_degrees[first:last], vectors[first:last]
        # A gap below the floor is found sooner with a preconditioner.
        floor = LANCZOS_FLOOR if last - first >= 20_000 else 0.002 if last - first >= 2_000 else 1e-7
        for slot in range(filled[member], min(slots[member + 1], filled[member] + per_call)):
            if stalled[member]:
                break
            earlier = added[slots[member] : slot]
            # The next bottleneck is often orthogonal to the last, so the warm start gets fresh noise.
            loudness = math.sqrt(3 / len(vector))
            for u in range(len(vector)):
                vector[u] += loudness * random[u + len(earlier)] / math.sqrt(degrees[u])
            gap = lanczos(
                indptr, indices, weights, earlier, degrees, vector, room, LANCZOS_TOLERANCE, LANCZOS_STEPS, floor
            )
            if gap < 0:
                stalled[member] = True
                break
            u, v = _choose(indptr, indices, earlier, degrees, vector, gap, damping, penalty, rules, first)
            if u < 0:
                filled[member] = slots[member + 1]
                break
            added[slot, 0], added[slot, 1] = u, v
            degrees[u] += 1
            degrees[v] += 1
            filled[member] += 1
            count += 1
    return count


def _add_by_davidson(
    graph: Graph, added: Array, start: int, seed: int, rule: Rule, rules: Rules | None, offset: int, task: progress.Task
) -> None:
    """Fill `added` from `start` on."""
    from fosr_cli.spectral.davidson import Davidson

    solver = Davidson(graph.with_edges(added[:start]), seed, tracking=True)
    indptr, indices, _ = kernel_arrays(graph)
    choose = _choose.sized(4 * graph.num_nodes * len(added))
    for slot in range(start, len(added)):
        if slot > start:
            solver.add_edge(*added[slot - 1])
        solver.solve(DAVIDSON_TOLERANCE, DAVIDSON_STEPS)
        added[slot] = choose(
            indptr,
            indices,
            added[:slot],
            solver.degrees,
            solver.vector,
            solver.gap,
            rule.damping,
            rule.penalty,
            rules,
            offset,
        )
        if added[slot, 0] < 0:
            return
        task.done += 1
