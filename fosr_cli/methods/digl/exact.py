"""The whole diffusion matrix of a small graph."""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.methods.digl.request import Request

DENSE_NODES = 1_000


def diffusion_matrix(graph: Graph, alpha: float) -> Array:
    """Return alpha (I - (1 - alpha) T)^-1, with T the symmetrically normalised A + I."""
    scale = np.sqrt((1 - alpha) / alpha / (graph.degrees + 1))
    diagonal = 1 / alpha - scale**2
    if graph.num_nodes <= DENSE_NODES:
        return np.linalg.inv(np.diag(diagonal) - graph.dense_adjacency() * scale * scale[:, None])
    from scipy.sparse import diags_array

    from fosr_cli.spectral.inverse import solver

    return solver(diags_array(diagonal) - diags_array(scale) @ graph.adjacency() @ diags_array(scale))(None)


def diffuse(graph: Graph, request: Request) -> tuple[Array, Array, Array]:
    """Return the values on the graph's edges, and pairs that include the chosen ones, with their values."""
    matrix, n = diffusion_matrix(graph, request.alpha), graph.num_nodes
    on_edges = matrix[graph.pairs[:, 0], graph.pairs[:, 1]]
    np.fill_diagonal(matrix, 0)
    if request.eps is not None:
        chosen = matrix >= request.eps
    elif request.top_k:
        rounded = matrix.astype(np.float32)
        floors = np.partition(rounded, -request.top_k, axis=1)[:, -request.top_k, None]
        chosen, tied = rounded > floors, (rounded == floors) & (floors > 0)
        chosen |= tied & (tied.cumsum(1, np.int16) <= request.top_k - chosen.sum(1, keepdims=True))
    else:
        matrix[graph.rows, graph.indices] = 0
        # Each pair stands twice, so 2k entries at or above a floor hold the k largest.
        values = matrix.max(1) if 2 * request.k <= n else matrix.ravel()
        floor = np.partition(values, -2 * request.k)[-2 * request.k] if request.k else np.inf
        chosen = matrix > floor * (1 - 1e-6)
    rows, columns = np.divmod(np.flatnonzero(chosen), n)
    return on_edges, np.column_stack((rows, columns)), matrix[rows, columns]
