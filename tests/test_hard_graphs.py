"""Clustered eigenvalues, light nodes and weak cuts, on every path to the gap."""

import networkx as nx
import numpy as np
import pytest
from hard_graphs import HARD, analysed, clustered, gaussian_neighbours, grounded_inverse, spread_weights, true_gap

from fosr_cli import DataError, diagnose, rewire, spectral_gap
from fosr_cli.measures.cuts import cut_ratio, sweep_cuts
from fosr_cli.measures.diagnosis import member_gaps
from fosr_cli.measures.follow import follow
from fosr_cli.methods import METHODS
from fosr_cli.spectral import eigensolver, lanczos, weak_cuts
from fosr_cli.spectral.laplacian import Laplacian
from fosr_cli.spectral.preconditioner import Preconditioner

GAPS = {
    "spider.txt": 0.001972667,
    "knn_gaussian_a.npz": 0.000105449,
    "knn_gaussian_b.npz": 2.431216e-06,
    "light_leaf.csv": 0.01210832,
    "weak_bridge.csv": 5.263158e-15,
    "path_1e-40.csv": 1e-40,
    "tree_20_orders.npz": 1.11837e-20,
    "cut_20_orders.csv": 2.372451e-20,
    "weak_1e-99.npz": 3.077838e-102,
    "tree_60_orders.npz": 4.353479e-57,
}
LIMBS = [nx.path_graph(12), nx.complete_graph(6), nx.grid_2d_graph(4, 5), nx.barabasi_albert_graph(40, 2, seed=1)]


def six_digits(graph):
    return pytest.approx(true_gap(graph.dense_adjacency()), rel=4e-7, abs=0)


@pytest.fixture
def solves(monkeypatch):
    """A list that grows by one with each preconditioned solve."""
    calls, solve = [], Preconditioner.solve
    monkeypatch.setattr(Preconditioner, "solve", lambda self, currents: calls.append(1) or solve(self, currents))
    return calls


@pytest.mark.parametrize("name", GAPS)
def test_a_hard_file_has_its_gap_and_cuts_within_their_bounds(name):
    found = diagnose(HARD / name, weight=None if name == "spider.txt" else "weight")
    assert found.gap == pytest.approx(GAPS[name], rel=1e-6, abs=0)
    for bounds in (found.conductance, found.edge_expansion):
        assert bounds.lower <= (bounds.exact or bounds.best_cut) <= bounds.best_cut <= bounds.upper


def test_a_target_inside_a_cluster_is_not_taken_as_reached():
    result = rewire(HARD / "spider.txt", target_gap=0.001973)
    assert len(result.added) and result.after.gap >= 0.001973


@pytest.mark.parametrize("link", [1, 1e-6, 1e-11, 2e-14, 1e-30])
@pytest.mark.parametrize("nodes", [100, 240])
def test_the_gap_is_found_just_below_a_cluster(nodes, link, solves):
    for seed in range(12):
        graph = analysed(clustered(seed, nodes, LIMBS[seed // 2 % 4], link))
        assert eigensolver.fiedler(graph).gap == six_digits(graph)
    assert bool(solves) == (nodes > eigensolver.DENSE_NODES)


@pytest.mark.parametrize("steps_per_call", [0, 10**15])
def test_lanczos_finds_the_gap_below_a_cluster_alone_and_in_a_dataset(steps_per_call, monkeypatch, solves):
    monkeypatch.setattr(lanczos, "STEPS_PER_CALL", steps_per_call)
    graphs = [clustered(seed, 220, nx.complete_graph(3 + seed % 3)) for seed in range(12)]
    expected = [six_digits(analysed(graph)) for graph in graphs]
    assert member_gaps(analysed(*graphs)).of_whole.tolist() == expected
    monkeypatch.setattr(eigensolver, "LANCZOS_EDGES", 0)
    assert [spectral_gap(graph, weight="weight") for graph in graphs] == expected
    assert not solves


def test_a_long_lanczos_run_returns_to_python_at_every_step(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(lanczos._advance, "sized", lambda steps: interrupt)
    with pytest.raises(KeyboardInterrupt):
        spectral_gap(nx.random_regular_graph(100, 700, seed=0))


@pytest.mark.parametrize("seed", range(4))
def test_following_edges_never_keeps_an_eigenvector_that_is_no_longer_lowest(seed):
    graph = analysed(clustered(seed, 240, LIMBS[seed]))
    free = np.argwhere(np.triu(graph.dense_adjacency() == 0, 1))
    added = np.random.default_rng(seed).permutation(free)[:4]
    expected = [six_digits(graph.with_edges(added[:count])) for count in range(5)]
    assert [pair.gap for pair in follow(graph, added)] == expected


def test_a_long_thin_graph_takes_few_preconditioned_solves(solves):
    spectral_gap(nx.grid_2d_graph(300, 6))
    assert 5 < len(solves) < 50


@pytest.mark.parametrize("seed", range(10))
def test_gaussian_neighbours_and_wide_weights_have_their_gap(seed):
    shapes = nx.random_labeled_tree(220, seed=seed), nx.grid_2d_graph(15, 15), nx.barabasi_albert_graph(90, 2, seed)
    for graph in (gaussian_neighbours(seed, 300), spread_weights(shapes[seed % 3], seed, 9 + 20 * seed)):
        assert spectral_gap(graph, weight="weight") == six_digits(analysed(graph))


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.weighted])
@pytest.mark.parametrize("name", ["knn_gaussian_b.npz", "light_leaf.csv", "weak_bridge.csv", "tree_60_orders.npz"])
def test_every_weighted_method_takes_light_nodes(name, method):
    result = rewire(HARD / name, None if METHODS[method].budget == "none" else 3, method, weight="weight")
    assert result.before.gap == pytest.approx(GAPS[name], rel=1e-6, abs=0)
    assert result.after.gap > (result.before.gap if method in ("fosr", "exchange") else 0)


def test_a_tiny_gap_among_too_many_parts_is_refused(monkeypatch):
    monkeypatch.setattr(weak_cuts, "GROUP_COUNTS", (5, 20))
    graph = clustered(0, 240, nx.complete_graph(6), 1e-30)
    with pytest.raises(DataError, match="below 1e-16.* at most 20 firmly linked parts"):
        spectral_gap(graph, weight="weight")


@pytest.mark.parametrize("seed", range(6))
def test_the_sweep_takes_the_best_prefix_at_wide_weights(seed):
    graph = analysed(spread_weights(nx.connected_watts_strogatz_graph(37, 4, 0.05, seed=seed), seed, 150))
    vector = np.arange(37.0)
    (side,) = sweep_cuts(graph, vector, (graph.degrees,))
    best = min(cut_ratio(graph, vector < size, graph.degrees) for size in range(1, 37))
    assert cut_ratio(graph, side, graph.degrees) == pytest.approx(best, abs=0)


@pytest.mark.parametrize("decades", [0, 12])
def test_laplacian_solves_follow_added_edges(decades, interpreted):
    graph = analysed(spread_weights(nx.grid_2d_graph(8, 8), 0, decades))
    interpreted()
    laplacian, currents = Laplacian(graph, capacity=2), np.zeros(64)
    currents[[5, 50]] = 1, -1
    for u, v in ((0, 63), (1, 30), (7, 56), (2, 40)):
        laplacian.add_edge(u, v)
        adjacency = laplacian.graph.dense_adjacency()
        expected = grounded_inverse(adjacency, ground=50)[5, 5]
        assert currents @ laplacian.solve(currents, 1e-6) == pytest.approx(expected, rel=1e-8)
