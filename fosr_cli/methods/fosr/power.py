"""Algorithm 1 of the FoSR paper: one power step for each added edge."""

import math

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.allowed import Rules
from fosr_cli.core.arrays import Array, offsets
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Edit
from fosr_cli.methods.base import Job
from fosr_cli.methods.fosr.best_pair import best_pair
from fosr_cli.spectral.eigensolver import noise
from fosr_cli.spectral.lanczos import STEPS_PER_CALL, kernel_arrays, multiply


def add_by_power_steps(job: Job, initial_steps: int) -> Edit:
    """Add `budgets[i]` edges to member i, which must have room for them."""
    graph, budgets, seed, allowed = job
    slots = offsets(budgets)
    added = np.full((slots[-1], 2), -1)
    several, most = graph.num_members > 1, max(budgets.tolist())
    size = len(graph.indices) + 8 * graph.num_nodes
    per_call = max(1, STEPS_PER_CALL // size)
    run = _run_rounds.sized((most + initial_steps) * size)
    arguments = (*kernel_arrays(graph), graph.ptr, np.empty((2, graph.num_nodes)), allowed.rules_if_restricted())
    start = noise(seed, int(graph.member_nodes.max()) if several else graph.num_nodes)
    with progress.task("Adding edges", most) as task:
        for first in range(-initial_steps, most, per_call):
            run(*arguments, start, initial_steps, first, first + per_call, slots, added)
            task.done = max(0, first + per_call)
    found = added[:, 0] >= 0 if allowed.restricted else slice(None)
    if several:
        added += np.repeat(graph.ptr[:-1], budgets)[:, None]
    return Edit(added[found])


@kernel
def _run_rounds(
    all_indptr: Array,
    indices: Array,
    weights: Array,
    ptr: Array,
    state: Array,
    rules: Rules | None,
    start: Array,
    initial_steps: int,
    first_round: int,
    last_round: int,
    slots: Array,
    all_added: Array,
) -> None:
    """Round r adds edge r and takes a step. Rounds below 0 are the initial steps.

    `state` carries the degrees and the vector from one call to the next.
    """
    for member in range(len(ptr) - 1):
        first, last = ptr[member], ptr[member + 1]
        n = last - first
        indptr, degrees, x = all_indptr[first : last + 1], state[0, first:last], state[1, first:last]
        added = all_added[slots[member] : slots[member + 1]]
        scratch, marks = np.empty((4, n)), np.empty(n, np.int32)
        roots, damped_roots, scaled, image = scratch[0], scratch[1], scratch[2], scratch[3]
        if first_round == -initial_steps:
            for u in range(n):
                x[u], scaled[u] = start[u], 1.0
            multiply(indptr, indices, weights, added[:0], scaled, degrees)
        for u in range(n):
            roots[u], damped_roots[u] = math.sqrt(degrees[u]), math.sqrt(1 + degrees[u])
        for edge in range(first_round, min(last_round, len(added))):
            if edge > 0 and added[edge - 1, 0] < 0:  # The allowed pairs ran out in an earlier call.
                break
            if edge >= 0:
                for u in range(n):
                    scaled[u] = x[u] / damped_roots[u]
                u, v = best_pair(indptr, indices, added[:edge], scaled, 0.0, marks, rules, first)
                if u < 0:
                    break
                added[edge, 0], added[edge, 1] = u, v
                for end in (u, v):
                    degrees[end] += 1
                    roots[end], damped_roots[end] = math.sqrt(degrees[end]), math.sqrt(1 + degrees[end])
            overlap = volume = squares = 0.0
            for u in range(n):
                overlap += x[u] * roots[u]
                volume += degrees[u]
            share = overlap / volume if volume > 0 else 0.0
            for u in range(n):
                x[u] -= share * roots[u]
                scaled[u] = x[u] / max(roots[u], 1e-200)
            multiply(indptr, indices, weights, added[: max(edge + 1, 0)], scaled, image)
            for u in range(n):
                # An isolated node is a component like any other, with N_uu = 1.
                x[u] += image[u] / roots[u] if roots[u] > 0 else x[u]
            for u in range(n):
                squares += x[u] * x[u]
            scale = 1 / math.sqrt(max(squares, 1e-300))
            for u in range(n):
                x[u] *= scale
