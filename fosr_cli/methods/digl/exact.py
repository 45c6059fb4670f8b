"""The whole diffusion matrix of a small graph."""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.methods.digl.request import Request, rounded

DENSE_NODES = 1_000  # Up to here, a dense inverse takes less time than loading SciPy.


def diffusion_matrix(graph: Graph, alpha: float) -> Array:
    """Return alpha (I - (1 - alpha) T)^-1, with T the symmetrically normalised A + I."""
    if graph.num_nodes <= DENSE_NODES:
        # Before it is normalised, the matrix is diagonally dominant. Elimination then never swaps rows or
        # subtracts off the diagonal, so even the tiniest values keep their digits.
        roots = np.sqrt(graph.degrees + 1)
        inverse = np.linalg.inv(np.diag(graph.degrees + alpha) - (1 - alpha) * graph.dense_adjacency())
        return inverse * (alpha * roots) * roots[:, None]
    from scipy.sparse import diags_array

    from fosr_cli.spectral.inverse import solver

    scale = np.sqrt((1 - alpha) / alpha / (graph.degrees + 1))
    diagonal = 1 / alpha - scale**2
    return solver(diags_array(diagonal) - diags_array(scale) @ graph.adjacency() @ diags_array(scale))(None)


def diffuse(graph: Graph, request: Request) -> tuple[Array, Array, Array]:
    """Return the values on the graph's edges, and pairs that include the chosen ones, with their values."""
    matrix = diffusion_matrix(graph, request.alpha)
    on_edges = matrix[graph.pairs[:, 0], graph.pairs[:, 1]]
    np.fill_diagonal(matrix, 0)
    if request.eps is not None:
        chosen = matrix >= request.eps
    elif request.top_k:
        chosen = _largest_in_rows(rounded(matrix), request.top_k)
    else:
        matrix[graph.rows, graph.indices] = 0
        chosen = _largest(matrix, request.k)
    rows, columns = np.divmod(np.flatnonzero(chosen), graph.num_nodes)
    return on_edges, np.column_stack((rows, columns)), matrix[rows, columns]


def _largest_in_rows(matrix: Array, count: int) -> Array:
    floors = np.partition(matrix, -count, axis=1)[:, -count, None].copy()
    above, tied = matrix > floors, (matrix == floors) & (floors > 0)
    return above | (tied & (tied.cumsum(1, np.int16) <= count - above.sum(1, keepdims=True)))


def _largest(matrix: Array, count: int) -> Array:
    """Mark some entries of a symmetric matrix that include those of its largest pairs and all that tie with them."""
    # Each pair stands twice, so twice as many entries at or above a floor hold them.
    values = matrix.max(1) if 2 * count <= len(matrix) else matrix.ravel()
    floor = np.partition(values, -2 * count)[-2 * count] if count else np.inf
    chosen = matrix > floor * (1 - 1e-6)
    if count and np.count_nonzero(chosen) > max(4 * count, 100 * len(matrix)):
        _drop_late_ties(matrix, chosen, count)
    return chosen


def _drop_late_ties(matrix: Array, chosen: Array, count: int) -> None:
    """Around a hub, nearly all pairs tie. Sorting them would take seconds, and only the first can be taken."""
    chosen &= ~np.tri(len(matrix), dtype=bool)
    values = rounded(matrix[chosen])
    least = np.partition(values, -count)[-count]
    wanted = values > least
    wanted[np.flatnonzero(values == least)[:count]] = True
    chosen[chosen.copy()] = wanted
