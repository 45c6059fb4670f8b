"""Dirichlet energy, and the rate at which the layer I - L/2 smooths it away."""

from typing import TYPE_CHECKING

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array, run_starts
from fosr_cli.core.components import Components
from fosr_cli.core.graph import UNWEIGHTED, Graph
from fosr_cli.measures.diagnosis import member_gaps

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Features are smoothed a block of columns at a time, which keeps each copy to about 32 MB.
BLOCK_VALUES = 4_000_000


def normalised_laplacian(graph: Graph) -> "csr_array":
    """An isolated node is a component like any other, so its row is 0."""
    from scipy.sparse import diags_array

    linked = graph.degrees > 0
    scale = diags_array(1 / np.sqrt(np.where(linked, graph.degrees, 1)))
    return (diags_array(linked.astype(float)) - scale @ graph.adjacency() @ scale).tocsr()


def dirichlet_energies(graph: Graph, features: Array, layers: int = 0) -> Array:
    """Return trace(XᵀLX) / |X|² for each member after 0 to `layers` layers; 0 where X is 0."""
    laplacian, width = normalised_laplacian(graph), max(1, BLOCK_VALUES // graph.num_nodes)
    energies, squares = np.zeros((2, layers + 1, graph.num_members))
    with progress.task("Smoothing the features"):
        for first in range(0, features.shape[1], width):
            block = features[:, first : first + width].astype(float)
            for layer in range(layers + 1):
                image = laplacian @ block
                energies[layer] += np.add.reduceat(np.einsum("ij,ij->i", block, image), graph.ptr[:-1])
                squares[layer] += np.add.reduceat(np.einsum("ij,ij->i", block, block), graph.ptr[:-1])
                block -= image / 2
    return (np.maximum(energies, 0) / np.where(squares > 0, squares, 1)).T


def smoothing_rates(graph: Graph, jobs: int | None = None) -> Array:
    """Return half of each member's least non-zero eigenvalue, which is the least gap of any component."""
    labels = Components.of(graph).labels
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(run_starts(labels[order]))
    weights = graph.pair_weights if graph.weighted else UNWEIGHTED
    # Each component becomes a member of its own.
    apart = Graph.from_pairs(np.append(starts, graph.num_nodes), np.argsort(order)[graph.pairs], weights)
    gaps = np.where(apart.member_nodes > 1, member_gaps(apart, jobs).of_largest, np.inf)
    least = np.minimum.reduceat(gaps, np.searchsorted(starts, graph.ptr[:-1]))
    return np.where(least < np.inf, least / 2, 0.0)
