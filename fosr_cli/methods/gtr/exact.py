"""GTR's own rule, on P and P² held whole and kept current by rank-one updates."""

from typing import NamedTuple

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph
from fosr_cli.measures.resistance import grounded
from fosr_cli.methods.base import Job

# So that Ctrl-C is heard.
ENTRIES_PER_CALL = 200_000_000
# Rounding in P² stays at the size that it had at first. Once the best drop is this share of that, P is rebuilt.
STALE_SHARE = 1e-9
# A resistance is taken to be at least this share of the entries that it is the difference of, which is well above
# their rounding. Or two close nodes beyond a weak cut could get any score.
ROUNDING_SHARE = 1e-12
# Larger potentials are scaled down, or their squares could overflow.
LARGEST_POTENTIAL = 1e100


class _Inverses(NamedTuple):
    """Only the upper triangles are kept current."""

    inverse: Array
    square: Array
    unit: float  # The resistance of an added edge, in the units of `inverse`.
    trusted_drop: float  # A lower one may be rounding.

    @classmethod
    def of(cls, graph: Graph) -> "_Inverses":
        inverse, multiply = grounded(graph)
        centred, unit = inverse - inverse.mean(0), 1.0
        if inverse.diagonal().max() > LARGEST_POTENTIAL:
            unit = 1 / LARGEST_POTENTIAL
            inverse, square = inverse * unit, multiply(centred * unit**2)
        else:
            square = multiply(centred)
        return cls(inverse, square, unit, STALE_SHARE * np.abs(square.diagonal()).max() / unit)


def add_exactly(job: Job) -> Array:
    """Return the edges in the order chosen."""
    graph, k, n = job.graph, job.k, job.graph.num_nodes
    closed = _closed_pairs(job)
    capacity = np.full(n, n) if job.allowed.capacity is None else job.allowed.capacity.astype(np.int64)
    added, per_call = np.empty((k, 2), np.int64), max(1, ENTRIES_PER_CALL // n**2)
    add_edges = _add_edges.sized(4 * k * n * n)
    inverses, built_at = _Inverses.of(graph), 0
    with progress.task("Adding edges", k) as task:
        while task.done < k:
            goal = min(k, task.done + per_call)
            task.done = add_edges(inverses, closed, capacity, added, built_at, task.done, goal)
            if task.done == goal:
                continue
            if task.done == built_at or not np.triu(~closed, 1).any():
                break
            del inverses  # Frees the memory for the next.
            inverses, built_at = _Inverses.of(graph.with_edges(added[: task.done])), task.done
    return added[: task.done]


def _closed_pairs(job: Job) -> Array:
    n = job.graph.num_nodes
    closed = np.full((n, n), job.allowed.restricted)
    if job.allowed.restricted:
        for node in range(n):
            closed[node, job.allowed.partners(node)] = False
    closed[job.graph.rows, job.graph.indices] = True
    return closed


@kernel
def _add_edges(
    inverses: _Inverses, closed: Array, capacity: Array, added: Array, built_at: int, first: int, last: int
) -> int:
    """Fill `added` from `first` up to `last`. Return where it stopped, if no pair is open or P is stale."""
    potential, second = np.zeros(len(closed)), np.zeros(len(closed))
    for step in range(first, last):
        share = 0.0
        if step > built_at:
            share = _update_vectors(inverses, added[step - 1, 0], added[step - 1, 1], potential, second)
        drop, u, v = _update_and_choose(inverses, closed, share, potential, second)
        if u < 0 or (step > built_at and drop < inverses.trusted_drop):
            return step
        added[step, 0], added[step, 1] = u, v
        closed[u, v] = True
        for end in (u, v):
            capacity[end] -= 1
            if capacity[end] == 0:
                for other in range(len(closed)):
                    closed[end, other] = closed[other, end] = True
    return last


@kernel
def _update_vectors(inverses: _Inverses, s: int, t: int, potential: Array, second: Array) -> float:
    """Adding st takes c p pᵀ from P, and c (p qᵀ + q pᵀ) from P². Set p and q, and return c."""
    inverse, square, n = inverses.inverse, inverses.square, len(potential)
    mean = energy = 0.0
    for u in range(n):
        potential[u] = inverse[min(u, s), max(u, s)] - inverse[min(u, t), max(u, t)]
        second[u] = square[min(u, s), max(u, s)] - square[min(u, t), max(u, t)]
        mean += potential[u] / n
    for u in range(n):
        potential[u] -= mean
        energy += potential[u] * potential[u]
    share = 1 / (inverses.unit + potential[s] - potential[t])
    for u in range(n):
        second[u] -= share * energy * potential[u] / 2
    return float(share)


@kernel
def _update_and_choose(
    inverses: _Inverses, closed: Array, share: float, potential: Array, second: Array
) -> tuple[float, int, int]:
    """Apply an update and find the best open pair, in one pass. Return its drop and its ends, or -1 for none."""
    inverse, square, n = inverses.inverse, inverses.square, len(potential)
    own_inverse, own_square = np.empty(n), np.empty(n)
    for u in range(n):
        inverse[u, u] -= share * potential[u] * potential[u]
        square[u, u] -= 2 * share * potential[u] * second[u]
        own_inverse[u], own_square[u] = inverse[u, u] + ROUNDING_SHARE * abs(inverse[u, u]), square[u, u]
    best, best_u, best_v = -np.inf, -1, -1
    for u in range(n):
        row_inverse, row_square = inverse[u, u + 1 :], square[u, u + 1 :]
        far_potential, far_second = potential[u + 1 :], second[u + 1 :]
        far_inverse, far_square = own_inverse[u + 1 :], own_square[u + 1 :]
        near, near_second = share * potential[u], share * second[u]
        top, bottom, better = own_square[u], inverses.unit + own_inverse[u], 0
        for v in range(len(row_inverse)):
            row_inverse[v] -= near * far_potential[v]
            row_square[v] -= near * far_second[v] + near_second * far_potential[v]
        for v in range(len(row_inverse)):  # Counting vectorises, and few rows hold anything better.
            drop = top + far_square[v] - 2 * row_square[v]
            better += 1 if drop > best * (bottom + far_inverse[v] - 2 * row_inverse[v]) else 0
        if better == 0:
            continue
        for v in range(len(row_inverse)):
            drop = (top + far_square[v] - 2 * row_square[v]) / (bottom + far_inverse[v] - 2 * row_inverse[v])
            if drop > best and not closed[u, u + 1 + v]:
                # The margin lets the order of nodes, not rounding, settle ties.
                best, best_u, best_v = drop + 1e-9 * abs(drop), u, u + 1 + v
    return best, best_u, best_v
