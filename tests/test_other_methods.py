"""GTR and exchange."""

import itertools

import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import random_graph, with_weights

from fosr_cli import rewire
from fosr_cli.measures import resistance
from fosr_cli.methods.digl import exact
from fosr_cli.methods.exchange.swaps import sweep


@pytest.mark.parametrize("graph", [nx.barabasi_albert_graph(400, 1, seed=0), nx.gnm_random_graph(150, 2000, seed=0)])
def test_both_large_factors_agree_with_a_plain_inverse(graph, monkeypatch):
    graph = with_weights(graph, 0)
    runs = [{"method": "digl", "eps": 0.006}, {"method": "gtr", "k": 6}]
    plain = [rewire(graph, weight="weight", **options).added for options in runs]
    monkeypatch.setattr(exact, "DENSE_NODES", 0)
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


@pytest.mark.parametrize("seed", range(20))
def test_a_swap_is_the_best_that_keeps_the_gap_above_the_shift(seed):
    graph = with_weights(nx.connected_watts_strogatz_graph(10, 2, 0.4, seed=seed), seed)
    base = oracles.adjacency(graph, "weight")
    free = oracles.non_edges(base)
    edges = np.array([free[seed]])
    a = oracles.plus_edge(base, *edges[0])
    shift, mass = 0.8 * oracles.gap(nx.Graph(a), "weight"), np.diag(a.sum(1))

    def green(a):
        return np.linalg.inv((1 - shift) * np.diag(a.sum(1)) - a)

    def cost(pair):
        swapped = oracles.plus_edge(base, *pair)
        return np.trace(green(swapped) @ mass) if oracles.gap(nx.Graph(swapped), "weight") > shift else np.inf

    tracked, square = green(a), green(a) @ mass @ green(a)
    sweep.sized(1)(tracked, square, a > 0, edges, shift, 1)
    assert cost(edges[0]) == pytest.approx(min(map(cost, free)))
    expected = green(oracles.plus_edge(base, *edges[0]))
    np.testing.assert_allclose(np.triu(tracked), np.triu(expected), atol=1e-7)
    np.testing.assert_allclose(np.triu(square), np.triu(expected @ mass @ expected), atol=1e-5)


def test_exchange_never_ends_below_the_default_and_usually_above():
    graphs = [random_graph(seed, 40, connected=True) for seed in range(20)]
    graphs += [
        nx.balanced_tree(3, 5),
        nx.grid_2d_graph(20, 20),
        nx.star_graph(300),
        nx.complete_bipartite_graph(110, 110),
    ]
    cases = [*itertools.product(graphs, [8]), (nx.balanced_tree(2, 7), 70)]
    ratios = [rewire(graph, k, "exchange").after.gap / rewire(graph, k).after.gap for graph, k in cases]
    assert min(ratios) >= 1 - 1e-9
    assert np.mean(ratios) > 1.03
