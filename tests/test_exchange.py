"""Exchange: its swaps and reductions against dense algebra, and its promises on whole graphs."""

import networkx as nx
import numpy as np
import oracles
import pytest
from hard_graphs import HARD, analysed, gaussian_neighbours, spread_weights
from oracles import random_graph, with_weights
from scipy import linalg

from fosr_cli import rewire, rewire_many
from fosr_cli.methods import exchange
from fosr_cli.methods.exchange import effort, reduction, verdict
from fosr_cli.methods.exchange.model import Model, Outcome
from fosr_cli.methods.exchange.reduction import Network, reduce
from fosr_cli.methods.exchange.swaps import State, sweep


def gain(graph, k, **options):
    return rewire(graph, k, "exchange", **options).after.gap / rewire(graph, k, **options).after.gap


def added(graph, k, **options):
    return [tuple(pair) for pair in rewire(graph, k, "exchange", **options).added]


def eigenvalues(network, edges):
    """Return the spectrum of a network with some edges, named by the graph's nodes, added."""
    links = np.zeros((len(network.nodes),) * 2)
    np.add.at(links, tuple(network.ends.T), network.conductances)
    ends = np.searchsorted(network.nodes, edges)
    np.add.at(links, tuple(ends.T), 1)
    links += links.T
    masses = network.masses + np.bincount(ends.ravel(), minlength=len(links))
    return linalg.eigvalsh(np.diag(links.sum(1)) - links, np.diag(masses))


@pytest.fixture
def small_models(monkeypatch):
    """Send graphs of a hundred nodes the way of large ones."""
    monkeypatch.setattr(effort, "LEAST_SIZE", 40)
    monkeypatch.setattr(effort, "SIZE_FACTOR", 8)


@pytest.mark.parametrize("seed", range(20))
def test_swaps_end_where_moving_either_end_gains_nothing(seed):
    base = oracles.adjacency(with_weights(nx.connected_watts_strogatz_graph(10, 2, 0.4, seed=seed), seed), "weight")
    free = oracles.non_edges(base)
    edges = np.array([free[seed]])
    a = oracles.plus_edge(base, *free[seed])
    shift, mass = 0.8 * oracles.gap(nx.Graph(a), "weight"), np.diag(a.sum(1))

    def green(a):
        return np.linalg.inv((1 - shift) * np.diag(a.sum(1)) - a)

    def cost(pair):
        swapped = oracles.plus_edge(base, *pair)
        return np.trace(green(swapped) @ mass) if oracles.gap(nx.Graph(swapped), "weight") > shift else np.inf

    state = State(green(a), green(a) @ mass @ green(a), shift, edges, a + np.eye(10) == 0, np.full(10, 9))
    sweep.sized(1)(state, np.zeros(10, int), np.arange(10), np.zeros(10))
    assert cost(edges[0]) == pytest.approx(min(cost(pair) for pair in free if set(pair) & set(edges[0])))
    assert cost(edges[0]) <= cost(free[seed])
    expected = green(oracles.plus_edge(base, *edges[0]))
    np.testing.assert_allclose(np.triu(state.green), np.triu(expected), atol=1e-7)
    np.testing.assert_allclose(np.triu(state.square), np.triu(expected @ mass @ expected), atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_reduction_without_sampling_keeps_the_eigenvalue_at_its_shift(seed):
    whole = Network.of(analysed(spread_weights(nx.random_labeled_tree(300, seed=seed), seed, 1)))
    random = np.random.default_rng(seed)
    edges = random.permutation(300)[:8].reshape(4, 2)
    gap = eigenvalues(whole, edges)[1]
    small = reduce(whole, np.unique(edges), 120, gap, random)
    assert len(small.nodes) <= 126
    assert eigenvalues(small, edges)[1] == pytest.approx(gap, rel=1e-8)


@pytest.mark.parametrize("graph", [nx.grid_2d_graph(25, 25), nx.connected_caveman_graph(40, 15)])
def test_a_sampled_reduction_keeps_the_gap_within_a_few_percent(graph, monkeypatch):
    monkeypatch.setattr(reduction, "LINKS_PER_CALL", 500)
    whole, random = Network.of(analysed(graph, weight=None)), np.random.default_rng(0)
    edges = random.permutation(len(graph))[:12].reshape(6, 2)
    gap = eigenvalues(whole, edges)[1]
    small = reduce(whole, np.unique(edges), 80, gap, random)
    assert eigenvalues(small, edges)[1] == pytest.approx(gap, rel=0.05)


def test_a_graph_whose_nodes_are_all_slow_still_shrinks():
    whole = Network.of(analysed(nx.random_regular_graph(6, 1500, seed=0), weight=None))
    small = reduce(whole, np.arange(4), 60, 0.9, np.random.default_rng(0))
    assert len(small.nodes) <= 63
    assert np.isfinite(small.conductances).all() and np.isfinite(small.masses).all()


def test_small_graphs_never_end_below_the_default_and_usually_above():
    gains = [gain(random_graph(seed, 40, connected=True), 8) for seed in range(20)]
    assert min(gains) >= 1 - 1e-9
    assert np.mean(gains) > 1.02


@pytest.mark.parametrize(
    ("graph", "k", "least"),
    [
        (nx.balanced_tree(3, 6), 20, 1.2),
        (nx.random_labeled_tree(1500, seed=0), 20, 1.3),
        (nx.grid_2d_graph(30, 30), 20, 1.04),
        (nx.balanced_tree(2, 9), 300, 1.1),
        (nx.path_graph(40), 300, 1),
        (nx.path_graph(100), 2500, 1),
        (nx.random_regular_graph(4, 600, seed=0), 8, 1),
        (nx.star_graph(300), 8, 1),
        (nx.complete_bipartite_graph(130, 130), 8, 1),
    ],
)
def test_large_graphs_and_budgets_gain_on_the_default(graph, k, least):
    assert gain(graph, k) >= least - 1e-9


def test_edges_that_only_the_model_likes_are_not_kept(monkeypatch):
    graph = nx.path_graph(400)
    poor = np.array([(0, 2), (1, 3), (2, 4)])
    monkeypatch.setattr(Model, "improve", lambda *arguments: Outcome(poor, 0.01, 0.01))
    assert added(graph, 3) == [tuple(pair) for pair in rewire(graph, 3).added]


def test_a_gap_just_below_a_cluster_is_not_taken_to_exceed_it():
    spider = nx.read_edgelist(HARD / "spider.txt")
    gap, graph = oracles.gap(spider), analysed(spider, weight=None)
    assert not verdict.gap_exceeds(graph, gap * 1.00001)
    assert verdict.gap_exceeds(graph, gap * 0.999)
    assert gap <= verdict.rough_gap(graph) <= gap * 1.01


@pytest.mark.parametrize("seed", range(12))
def test_limits_hold_in_reduced_models(seed, small_models, monkeypatch):
    monkeypatch.setattr(effort, "MOST_MOVABLE", 5 if seed % 2 else 200)
    graph, random = nx.random_labeled_tree(150, seed=seed), np.random.default_rng(seed)
    nx.set_node_attributes(graph, {node: node % 2 for node in graph}, "side")
    listed = {tuple(sorted(pair)) for pair in random.integers(150, size=(1500, 2)).tolist() if pair[0] != pair[1]}
    limits = [
        {"max_hops": 4},
        {"allow": nx.Graph(sorted(listed))},
        {"across": "side"},
        {"within": "side", "max_hops": 6},
        {"allow": nx.Graph(sorted(listed)), "across": "side", "max_hops": 12},
        {},
    ][seed // 2]
    assert gain(graph, 10, max_per_node=1, **limits) >= (1 if "max_hops" in limits else 1.01)
    monkeypatch.setattr(exchange, "gap_exceeds", lambda graph, bound: True)  # Keep the swaps, even if poor.
    pairs = added(graph, 10, max_per_node=1, **limits)
    assert len({node for pair in pairs for node in pair}) == 20
    for u, v in pairs:
        assert 2 <= nx.shortest_path_length(graph, u, v) <= limits.get("max_hops", 150)
        assert "allow" not in limits or (min(u, v), max(u, v)) in listed
        assert "across" not in limits or u % 2 != v % 2
        assert "within" not in limits or u % 2 == v % 2


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("k", [1, 12])
def test_wide_weights_never_end_below_the_default(seed, k):
    tree = spread_weights(nx.random_labeled_tree(60 if seed % 2 else 300, seed=seed), seed, 5 * seed)
    for graph in (gaussian_neighbours(seed), tree):
        assert gain(graph, k, weight="weight") >= 1 - 1e-6


def test_the_seed_decides_the_edges_compiled_or_not(small_models, interpreted):
    graph = nx.connected_watts_strogatz_graph(90, 4, 0.05, seed=1)
    compiled = added(graph, 4, seed=3)
    assert compiled != added(graph, 4, seed=4)
    assert compiled != [tuple(pair) for pair in rewire(graph, 4, seed=3).added]
    interpreted()
    assert added(graph, 4, seed=3) == compiled


def test_a_graph_gets_the_same_edges_alone_and_in_a_dataset():
    graphs = [nx.path_graph(30), nx.complete_graph(4), nx.path_graph(4), nx.balanced_tree(2, 8), nx.cycle_graph(12)]
    together = rewire_many(graphs, 5, "exchange")
    assert [[tuple(pair) for pair in result.added] for result in together] == [added(graph, 5) for graph in graphs]
