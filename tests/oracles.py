"""Slow, obvious versions of the definitions, and graphs to try them on."""

import itertools
import json
from pathlib import Path

import networkx as nx
import numpy as np

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_graphs"
# From the FoSR authors' code, with the exact curvature of their repository.
REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text())


def numbered(graph):
    return nx.convert_node_labels_to_integers(graph)


def random_graph(seed, most=14, connected=False):
    random = np.random.default_rng(seed)
    n = int(random.integers(4, most + 1))
    graph = nx.gnp_random_graph(n, random.uniform(1.2, min(n, 7)) / n, seed=seed)
    if connected:
        graph.add_edges_from((node, int(random.integers(node))) for node in range(1, n))
    return graph


def with_weights(graph, seed, decades=1.0):
    graph, random = graph.copy(), np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: 10 ** random.uniform(0, decades) for edge in graph.edges}, "weight")
    return graph


def nearly_complete(n):
    graph = nx.complete_graph(n)
    graph.remove_edges_from([(0, 1), (2, 3), (0, n - 1)])
    return graph


AWKWARD = {
    "one node": nx.empty_graph(1),
    "two nodes": nx.path_graph(2),
    "no edges": nx.empty_graph(5),
    "path": nx.path_graph(7),
    "cycle": nx.cycle_graph(12),
    "star": nx.star_graph(9),
    "bipartite": nx.complete_bipartite_graph(4, 5),
    "complete": nx.complete_graph(6),
    "nearly complete": nearly_complete(9),
    "matching": nx.Graph([(0, 1), (2, 3), (4, 5)]),
    "isolated nodes": nx.disjoint_union(nx.cycle_graph(5), nx.empty_graph(3)),
    "two cliques": nx.disjoint_union(nx.complete_graph(4), nx.complete_graph(5)),
    "hypercube": numbered(nx.hypercube_graph(4)),
    "two hubs": nx.Graph([(0, 1), *((leaf % 2, leaf) for leaf in range(2, 260))]),
}


def adjacency(graph, weight=None):
    return nx.to_numpy_array(graph, sorted(graph), weight=weight)


def laplacian(a):
    d = a.sum(1)
    scale = 1 / np.sqrt(np.where(d > 0, d, 1))
    return np.diag(d > 0) - a * scale * scale[:, None]


def gap(graph, weight=None):
    if len(graph) < 2 or not nx.is_connected(graph):
        return 0.0
    return np.linalg.eigvalsh(laplacian(adjacency(graph, weight)))[1]


def non_edges(a):
    return [(u, v) for u, v in itertools.combinations(range(len(a)), 2) if not a[u, v]]


def algorithm_1(a, added, seed, iterations, w):
    """Follow the given edges, and yield each one's cost beside the least cost on offer."""
    a = a.copy()
    x = np.random.default_rng(seed).uniform(-1, 1, len(a))

    def step(x):
        root = np.sqrt(a.sum(1))
        x = x - (x @ root) * root / max(a.sum(), 1e-300)
        x = 2 * x - laplacian(a) @ x
        return x / np.linalg.norm(x)

    for _ in range(iterations):
        x = step(x)
    for u, v in added:
        y = x / np.sqrt(w + a.sum(1))
        yield y[u] * y[v], min(y[s] * y[t] for s, t in non_edges(a))
        a[u, v] = a[v, u] = w
        x = step(x)


def cuts(a):
    """Return the exact conductance and edge expansion."""
    d, conductance, expansion = a.sum(1), np.inf, np.inf
    for bits in itertools.product((False, True), repeat=len(a)):
        side = np.array(bits)
        if 0 < side.sum() < len(a):
            crossing = a[side][:, ~side].sum()
            conductance = min(conductance, crossing / min(d[side].sum(), d[~side].sum()))
            expansion = min(expansion, crossing / min(side.sum(), (~side).sum()))
    return conductance, expansion


def ricci(graph, i, j):
    large, small = sorted((graph.degree(i), graph.degree(j)), reverse=True)
    if small == 1:
        return 0.0
    triangles = len(set(graph[i]) & set(graph[j]))
    through = {}
    for k, w in itertools.product(set(graph[i]) - {j}, set(graph[j]) - {i}):
        if graph.has_edge(k, w) and not graph.has_edge(k, j) and not graph.has_edge(w, i):
            through[k], through[w] = through.get(k, 0) + 1, through.get(w, 0) + 1
    squares = len(through) / (max(through.values()) * large) if through else 0
    return 2 / large + 2 / small - 2 + 2 * triangles / large + triangles / small + squares


def sdrf_changes(graph, i, j):
    """Return the change in Ric(i, j) that each candidate would make."""
    changes, before = {}, ricci(graph, i, j)
    for k, w in itertools.product([i, *graph[i]], [j, *graph[j]]):
        if k != w and not graph.has_edge(k, w):
            graph.add_edge(k, w)
            changes[min(k, w), max(k, w)] = ricci(graph, i, j) - before
            graph.remove_edge(k, w)
    return changes


def diffusion(a, alpha):
    looped = a + np.eye(len(a))
    scale = 1 / np.sqrt(looped.sum(1))
    return alpha * np.linalg.inv(np.eye(len(a)) - (1 - alpha) * looped * scale * scale[:, None])


def total_resistance(a):
    return np.trace(np.linalg.pinv(np.diag(a.sum(1)) - a, hermitian=True))


def plus_edge(a, u, v, weight=1.0):
    a = a.copy()
    a[u, v] = a[v, u] = weight
    return a
