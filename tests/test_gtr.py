import networkx as nx
import numpy as np
import oracles
import pytest
from hard_graphs import (
    HARD,
    analysed,
    gaussian_neighbours,
    grounded_inverse,
    spread_weights,
    true_total_resistance,
    weighted,
)
from oracles import random_graph, with_weights

from fosr_cli import rewire
from fosr_cli.core.allowed import AllowedPairs
from fosr_cli.core.graph import Graph
from fosr_cli.measures import resistance
from fosr_cli.methods import gtr
from fosr_cli.methods.base import Job
from fosr_cli.methods.digl import exact as exact_digl
from fosr_cli.methods.gtr import exact
from fosr_cli.methods.gtr.sketched import add_by_sketch


def path_with_a_weak_link():
    graph = weighted(nx.path_graph(40))
    graph[11][12]["weight"] = 1e-8
    return graph


SMALL = {
    "plain": lambda: spread_weights(nx.connected_watts_strogatz_graph(30, 4, 0.2, seed=1), 1, 1),
    "weak link": path_with_a_weak_link,
    "weak bridge": lambda: HARD / "weak_bridge.csv",
    "20 orders": lambda: HARD / "cut_20_orders.csv",
    "7 orders": lambda: spread_weights(nx.random_labeled_tree(40, seed=2), 2, 7),
    "190 orders": lambda: spread_weights(nx.random_labeled_tree(30, seed=3), 3, 190),
    "neighbours": lambda: gaussian_neighbours(3, 50),
}


def job_on(graph, k, **limits):
    return Job(graph, np.array([k]), 0, AllowedPairs(graph, **limits))


def true_drops(adjacency):
    """Each pair's drop, from potentials grounded at one of its own ends, so that nothing large cancels."""
    n = len(adjacency)
    drops = np.zeros((n, n))
    for ground in range(n):
        inverse = grounded_inverse(adjacency, ground)
        centred = (inverse - inverse.mean(0)) / np.sqrt(1 + inverse.diagonal())
        drops[ground] = (centred**2).sum(0)
    return drops


def assert_greedy(job, added):
    adjacency, allowed = job.graph.dense_adjacency(), job.allowed
    everything = np.argwhere(np.ones_like(adjacency))
    for u, v in added.tolist():
        free = allowed.permits(everything).reshape(adjacency.shape) & (adjacency == 0)
        drops = true_drops(adjacency)
        assert free[u, v]
        assert drops[u, v] >= drops[free].max() * (1 - 1e-6)
        adjacency[u, v] = adjacency[v, u] = 1.0
        allowed = allowed.after(np.array([[u, v]]))


@pytest.mark.parametrize("name", SMALL)
def test_each_edge_makes_the_largest_drop(name, monkeypatch):
    job = job_on(analysed(SMALL[name]()), 6)
    added = exact.add_exactly(job)
    assert len(added) == 6
    assert_greedy(job, added)
    monkeypatch.setattr(exact, "ENTRIES_PER_CALL", 1)
    assert exact.add_exactly(job).tolist() == added.tolist()


def test_plain_python_picks_the_same_edges(interpreted):
    job = job_on(analysed(HARD / "weak_bridge.csv"), 4)
    compiled = exact.add_exactly(job)
    interpreted()
    assert exact.add_exactly(job).tolist() == compiled.tolist()


def limits_for(graph, kind):
    random, n = np.random.default_rng(0), graph.num_nodes
    return {
        "none": {},
        "hops": {"max_hops": 3},
        "listed": {"listed": Graph.from_pairs(graph.ptr, random.integers(n, size=(n, 2)))},
        "within": {"groups": random.integers(8, size=n)},
        "across, once": {"sides": random.integers(2, size=(n, 1)), "capacity": np.ones(n, int)},
    }[kind]


KINDS = ["none", "hops", "listed", "within", "across, once"]


@pytest.mark.parametrize("kind", KINDS[1:])
def test_the_exact_rule_takes_the_best_allowed_pair(kind):
    graph = analysed(SMALL["plain"]())
    job = job_on(graph, 5, **limits_for(graph, kind))
    assert_greedy(job, exact.add_exactly(job))


@pytest.mark.parametrize("add", [exact.add_exactly, add_by_sketch])
@pytest.mark.parametrize("kind", KINDS)
def test_it_falls_short_only_when_no_pair_is_left(add, kind):
    graph = analysed(weighted(nx.random_labeled_tree(12 if kind == "none" else 40, seed=4)))
    job = job_on(graph, int(graph.member_non_edges[0]), **limits_for(graph, kind))
    added = add(job)
    assert len(np.unique(np.vstack((added, graph.pairs)), axis=0)) == len(added) + graph.num_edges
    assert job.allowed.permits(added).all()
    after = job.allowed.after(added)
    assert after.capacity is None or after.capacity.min() >= 0
    assert not after.permits(np.argwhere(graph.with_edges(added).dense_adjacency() == 0)).any()


@pytest.mark.parametrize("kind", KINDS)
def test_the_sketch_comes_close_to_the_exact_drop(kind):
    graph = analysed(spread_weights(nx.connected_watts_strogatz_graph(300, 4, 0.03, seed=5), 5, 2))
    job = job_on(graph, 20, **limits_for(graph, kind))
    before, best, found = (
        true_total_resistance(graph.with_edges(added).dense_adjacency())
        for added in ((), exact.add_exactly(job), add_by_sketch(job))
    )
    assert before - found > 0.95 * (before - best)


@pytest.mark.parametrize("seed", range(4))
def test_the_sketch_ties_in_outliers_of_any_weight(seed):
    graph = analysed(gaussian_neighbours(seed, 300))
    job = job_on(graph, 25)
    best, found = (
        true_total_resistance(graph.with_edges(add(job)).dense_adjacency())
        for add in (exact.add_exactly, add_by_sketch)
    )
    assert found < 1.15 * best


def test_a_graph_past_the_exact_size_is_sketched(monkeypatch):
    monkeypatch.setattr(gtr, "add_exactly", None)
    n = gtr.EXACT_NODES + 1
    ((u, v),) = rewire(np.array([np.arange(n - 1), np.arange(1, n)]), 1, "gtr").added
    # On a path the best edge joins points a tenth of the way in from the ends.
    assert 0.05 < u / n < 0.2 and 0.8 < v / n < 0.95


@pytest.mark.parametrize("graph", [nx.barabasi_albert_graph(400, 1, seed=0), nx.gnm_random_graph(150, 2000, seed=0)])
def test_both_large_factors_agree_with_a_plain_inverse(graph, monkeypatch):
    graph = with_weights(graph, 0)
    runs = [{"method": "digl", "eps": 0.006}, {"method": "gtr", "k": 6}]
    plain = [rewire(graph, weight="weight", **options).added for options in runs]
    monkeypatch.setattr(exact_digl, "DENSE_NODES", 0)
    monkeypatch.setattr(resistance, "DENSE_NODES", 0)
    assert [rewire(graph, weight="weight", **options).added for options in runs] == plain


@pytest.mark.parametrize("seed", range(12))
def test_gtr_makes_the_largest_drop_in_total_resistance(seed, monkeypatch):
    monkeypatch.setattr("fosr_cli.methods.gtr.exact.ENTRIES_PER_CALL", (1, 10**9)[seed % 2])
    graph = with_weights(random_graph(seed, 12, connected=True), seed)
    a = oracles.adjacency(graph, "weight")
    for pair in rewire(graph, 5, "gtr", weight="weight", new_weight=2.0).added:
        after = {other: oracles.total_resistance(oracles.plus_edge(a, *other, 2.0)) for other in oracles.non_edges(a)}
        assert after[pair] == pytest.approx(min(after.values()))
        a = oracles.plus_edge(a, *pair, 2.0)
