"""Real cuts of a connected graph: the best along the eigenvector, and the best of all."""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.spectral.elimination import are_wide

# Half a million subsets.
EXACT_NODES = 20


def cut_ratio(graph: Graph, side: Array, sizes: Array) -> float:
    """Return the weight that crosses the cut, over the lesser total of `sizes` on its two sides."""
    crossing = side[graph.pairs[:, 0]] != side[graph.pairs[:, 1]]
    return float(graph.pair_weights[crossing].sum() / min(sizes[side].sum(), sizes[~side].sum()))


def sweep_cuts(graph: Graph, vector: Array, measures: tuple[Array, ...]) -> list[Array]:
    """For each measure of size, mark the prefix of the nodes sorted by `vector` with the least ratio."""
    order = np.argsort(vector, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    at_u, at_v = rank[graph.pairs[:, 0]], rank[graph.pairs[:, 1]]
    crossing = _covering_sums(np.minimum(at_u, at_v), np.maximum(at_u, at_v), graph.pair_weights, len(order))[:-1]
    sides = []
    for sizes in measures:
        smaller = np.minimum(np.cumsum(sizes[order])[:-1], np.cumsum(sizes[order[::-1]])[-2::-1])
        sides.append(rank <= np.argmin(crossing / smaller))
    return sides


def _covering_sums(starts: Array, stops: Array, weights: Array, size: int) -> Array:
    """Return for each position the total weight of the ranges that cover it."""
    if not are_wide(weights):
        return np.cumsum(np.bincount(starts, weights, size) - np.bincount(stops, weights, size))
    # A running sum would lose a light cut in the rounding of heavy ranges that have ended. So each range
    # is split into aligned blocks of 1, 2, 4, ... positions, and only added.
    sums, level = np.zeros(size), 0
    while len(starts):
        odd_start, odd_stop = starts & 1, stops & 1
        blocks = np.bincount(starts, weights * odd_start, size) + np.bincount(stops - 1, weights * odd_stop, size)
        sums += blocks[np.arange(size) >> level]
        starts, stops, level = (starts + 1) >> 1, stops >> 1, level + 1
        left = starts < stops
        starts, stops, weights = starts[left], stops[left], weights[left]
    return sums


def exact_cuts(graph: Graph, measures: tuple[Array, ...]) -> list[Array]:
    """For each measure of size, mark the subset with the least ratio, by trying them all."""
    # A subset is a choice in each half of the nodes, so one matrix product gives every cut.
    n, half = graph.num_nodes, graph.num_nodes // 2
    low = (np.arange(2**half)[:, None] >> np.arange(half) & 1).astype(float)
    high = (np.arange(2 ** (n - half - 1))[:, None] >> np.arange(n - half) & 1).astype(float)
    adjacency = graph.dense_adjacency()
    between = adjacency[:half, half:]
    within_low = ((low @ adjacency[:half, :half]) * (1 - low)).sum(1)
    within_high = ((high @ adjacency[half:, half:]) * (1 - high)).sum(1)
    left = np.column_stack((low @ between, (1 - low) @ between, within_low, np.ones(len(low))))
    crossing = left @ np.column_stack((1 - high, high, np.ones(len(high)), within_high)).T
    crossing[0, 0] = np.inf  # The empty set.
    sides = []
    for sizes in measures:
        smaller = np.add.outer(low @ sizes[:half], high @ sizes[half:])
        np.minimum(smaller, np.add.outer((1 - low) @ sizes[:half], (1 - high) @ sizes[half:]), out=smaller)
        smaller[0, 0] = 1.0
        row, column = divmod(int(np.argmin(np.divide(crossing, smaller, out=smaller))), len(high))
        sides.append(np.concatenate((low[row], high[column])) > 0)
    return sides
