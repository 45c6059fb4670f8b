"""GTR (Black et al., ICML 2023): add the edge that most lowers the total effective resistance."""

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.errors import DataError
from fosr_cli.methods.base import Job, Method, member_by_member

# It holds two n × n matrices.
MAX_NODES = 8_000
DENSE_NODES = 1_000
ENTRIES_PER_CALL = 200_000_000


def run(job: Job) -> Edit:
    graph, k, n = job.graph, job.k, job.graph.num_nodes
    if not k:
        return Edit()
    if n > MAX_NODES:
        raise DataError(f"GTR is exact and takes at most {MAX_NODES:,} nodes, not {n:,}; --method fosr scales")
    inverse, square = _pseudo_inverse_and_square(graph)
    taken = np.zeros((n, n), bool)
    taken[graph.rows, graph.indices] = True
    added, per_call = np.empty((k, 2), np.int64), max(1, ENTRIES_PER_CALL // n**2)
    add_edges = _add_edges.sized(4 * k * n * n)
    with progress.task("Adding edges", k) as task:
        for task.done in range(0, k, per_call):
            add_edges(inverse, square, taken, added, task.done, min(k, task.done + per_call))
    return Edit(added)


def _pseudo_inverse_and_square(graph: Graph) -> tuple[Array, Array]:
    """Return P and P², each up to terms a 1ᵀ + 1 aᵀ, which vanish between two nodes."""
    # Tying one node to ground makes D - A invertible and changes no potential difference.
    diagonal = graph.degrees.copy()
    diagonal[diagonal.argmax()] *= 2
    if graph.num_nodes <= DENSE_NODES:
        inverse = np.linalg.inv(np.diag(diagonal) - graph.dense_adjacency())
        centred = inverse - inverse.mean(0)
        return inverse, inverse @ centred
    from scipy.sparse import diags_array

    from fosr_cli.spectral.inverse import solver

    solve = solver(diags_array(diagonal) - graph.adjacency())
    inverse = solve(None)
    return inverse, solve(inverse - inverse.mean(0))


@kernel
def _add_edges(inverse: Array, square: Array, taken: Array, added: Array, first: int, last: int) -> None:
    """Each pass over the upper triangles applies the last edge's rank-one update and finds the next edge."""
    n = len(inverse)
    rows = np.zeros((4, n))
    potential, second, own_inverse, own_square = rows[0], rows[1], rows[2], rows[3]
    for step in range(first, last):
        share = 0.0
        if step:
            s, t = added[step - 1, 0], added[step - 1, 1]
            mean = energy = 0.0
            for u in range(n):
                potential[u] = inverse[min(u, s), max(u, s)] - inverse[min(u, t), max(u, t)]
                second[u] = square[min(u, s), max(u, s)] - square[min(u, t), max(u, t)]
                mean += potential[u] / n
            for u in range(n):
                potential[u] -= mean
                energy += potential[u] * potential[u]
            share = 1 / (1 + potential[s] - potential[t])
            for u in range(n):
                second[u] -= share * energy * potential[u] / 2
        for u in range(n):
            inverse[u, u] = own_inverse[u] = inverse[u, u] - share * potential[u] * potential[u]
            square[u, u] = own_square[u] = square[u, u] - 2 * share * potential[u] * second[u]
        best = -1.0
        for u in range(n):
            row_inverse, row_square = inverse[u, u + 1 :], square[u, u + 1 :]
            far_potential, far_second = potential[u + 1 :], second[u + 1 :]
            far_inverse, far_square = own_inverse[u + 1 :], own_square[u + 1 :]
            near, near_second = share * potential[u], share * second[u]
            top, bottom, better = own_square[u], 1 + own_inverse[u], 0
            for v in range(len(row_inverse)):
                row_inverse[v] -= near * far_potential[v]
                row_square[v] -= near * far_second[v] + near_second * far_potential[v]
            for v in range(len(row_inverse)):  # Counting vectorises, and few rows hold anything better.
                drop = top + far_square[v] - 2 * row_square[v]
                better += 1 if drop > best * (bottom + far_inverse[v] - 2 * row_inverse[v]) else 0
            for v in range(len(row_inverse) if better else 0):
                drop = (top + far_square[v] - 2 * row_square[v]) / (bottom + far_inverse[v] - 2 * row_inverse[v])
                if drop > best and not taken[u, u + 1 + v]:
                    # The margin lets the order of nodes, not rounding, settle ties.
                    best, added[step, 0], added[step, 1] = drop * (1 + 1e-9), u, u + 1 + v
        taken[added[step, 0], added[step, 1]] = True


METHOD = Method("gtr", "GTR", member_by_member(run))
