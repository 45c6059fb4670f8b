"""What exchange gains on the default, and at what cost."""

from statistics import geometric_mean
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay, KDTree

from benchmarks.harness import Bench, clock, header, row, timed, times
from fosr_cli import Result, rewire

SMALLER = ("texas", "cora", "citeseer", "chameleon", "squirrel", "power", "lastfm", "minesweeper", "4elt", "enron")
LARGER = ("gowalla", "road-ny", "road-fla")
COLUMNS = ("gap", "against the default's", "time", "against the default's")


def exchange(bench: Bench) -> None:
    """The graphs that its constants were chosen on, and road-fla."""
    header("graph, k = 50", *COLUMNS)
    gains = [_compare(name, bench.largest_component(name), 50) for name in SMALLER + LARGER]
    row("geometric mean", "", f"{geometric_mean(gains):.3f}×", "", "")


def exchange_unfamiliar(bench: Bench) -> None:
    """Graphs that played no part in choosing its constants, and larger budgets."""
    points = np.random.default_rng(0).random((8_000, 2))
    triangles = Delaunay(points).simplices
    mesh = np.array((triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()))
    social = nx.gaussian_random_partition_graph(4_000, 25, 2, 0.3, 0.00005, seed=0)
    header("graph, k = 50", *COLUMNS)
    _compare("random mesh", mesh, 50)
    _compare("communities", social.subgraph(max(nx.connected_components(social), key=len)), 50)
    _compare("expander", nx.random_regular_graph(6, 10_000, seed=0), 50)
    _compare("random tree", nx.random_labeled_tree(10_000, seed=0), 50)
    _compare("path", nx.path_graph(5_000), 50)
    _compare("nearest neighbours, weighted", _nearest_neighbours(points), 50, weight="weight")
    header("random mesh", *COLUMNS)
    for k in (5, 200, 1_000, 5_000):
        _compare(f"k = {k:,}", mesh, k)


def _nearest_neighbours(points: np.ndarray) -> sparse.csr_array:
    distances, nearest = (found[:, 1:] for found in KDTree(points).query(points, 9))
    weights = np.exp(-((distances / np.median(distances)) ** 2))
    matrix = sparse.csr_array((weights.ravel(), (np.arange(len(points)).repeat(8), nearest.ravel())))
    return matrix.maximum(matrix.T)


def _compare(name: str, graph: Any, k: int, **options: Any) -> float:
    """Print a row, and return the ratio of the gaps."""
    results: dict[str, Result] = {}

    def work(method: str) -> None:
        results[method] = rewire(graph, k, method, **options)

    default_seconds, seconds = timed(work, "fosr"), timed(work, "exchange")
    gap = results["exchange"].after.gap
    gain = gap / results["fosr"].after.gap
    row(name, f"{gap:.4g}", times(gain), clock(seconds), times(seconds / default_seconds))
    return float(gain)
