"""Graphs that are hard on solvers, and oracles that are right at any weights."""

from pathlib import Path

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from fosr_cli.api.inputs import as_table
from fosr_cli.tables.analysed import graph_of

HARD = Path(__file__).parent / "hard"


def analysed(*graphs, weight="weight"):
    return graph_of([as_table(graph) for graph in graphs], weight)


def grounded_inverse(adjacency, ground=None):
    """Invert D - A with one node, by default the heaviest, at potential 0, by elimination that never subtracts."""
    order = np.lexsort((adjacency.sum(1), np.arange(len(adjacency)) == ground))
    a, n = adjacency[np.ix_(order, order)], len(order)
    pivots, inverse = np.empty(n - 1), np.zeros((n, n))
    for u in range(n - 1):
        pivots[u] = a[u, u + 1 :].sum()
        a[u + 1 :, u + 1 :] += np.outer(a[u, u + 1 :], a[u, u + 1 :] / pivots[u])
    for u in range(n - 2, -1, -1):
        shares = a[u, u + 1 :] / pivots[u]
        inverse[u, u + 1 :] = inverse[u + 1 :, u] = shares @ inverse[u + 1 :, u + 1 :]
        inverse[u, u] = 1 / pivots[u] + shares @ inverse[u, u + 1 :]
    return inverse[np.ix_(np.argsort(order), np.argsort(order))]


def true_gap(adjacency):
    """The largest eigenvalue of the inverse is found to full precision, however small the gap."""
    roots = np.sqrt(adjacency.sum(1))
    projector = np.eye(len(roots)) - np.outer(roots, roots) / (roots @ roots)
    return 1 / np.linalg.eigvalsh(projector @ (roots * grounded_inverse(adjacency) * roots[:, None]) @ projector)[-1]


def true_total_resistance(adjacency):
    inverse = grounded_inverse(adjacency)
    return len(inverse) * inverse.trace() - inverse.sum()


def weighted(graph, weight=1.0):
    graph = nx.convert_node_labels_to_integers(graph)
    nx.set_edge_attributes(graph, weight, "weight")
    return graph


def shuffled(graph, random):
    copy = nx.empty_graph(len(graph))
    names = random.permutation(len(graph)).tolist()
    copy.add_edges_from((names[u], names[v], data) for u, v, data in graph.edges(data=True))
    return copy


def clustered(seed, nodes, limb, link=1.0):
    """Copies of a limb on one hub. One or two hang a little looser, which puts the gap just below a cluster."""
    random = np.random.default_rng(seed)
    copies = max(3, nodes // len(limb))
    graph = weighted(nx.disjoint_union_all([limb] * copies))
    looser, hub = 10 ** random.uniform(-5.7, -3), len(graph)
    for copy in range(copies):
        graph.add_edge(hub, copy * len(limb), weight=link * (1 - looser if copy <= seed % 2 else 1.0))
    return shuffled(graph, random)


def gaussian_neighbours(seed, nodes=400, neighbours=8):
    """Nearest neighbours among heavy-tailed points, whose outliers hang on next to no weight."""
    points = np.random.default_rng(seed).standard_t(3, (nodes, 3))
    distances, nearest = (found[:, 1:] for found in KDTree(points).query(points, neighbours + 1))
    weights = np.maximum(np.exp(-((distances / np.median(distances)) ** 2) / 2), 1e-99)
    graph = nx.empty_graph(nodes)
    graph.add_weighted_edges_from(zip(np.arange(nodes).repeat(neighbours).tolist(), nearest.flat, weights.flat))
    return graph


def spread_weights(graph, seed, decades):
    graph, random = weighted(graph), np.random.default_rng(seed)
    for _, _, data in graph.edges(data=True):
        data["weight"] = 10 ** random.uniform(-decades / 2, decades / 2)
    return graph
