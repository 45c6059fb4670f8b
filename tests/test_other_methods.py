"""GTR."""

import networkx as nx
import oracles
import pytest
from oracles import random_graph, with_weights

from fosr_cli import rewire
from fosr_cli.measures import resistance
from fosr_cli.methods.digl import exact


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
