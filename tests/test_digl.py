import networkx as nx
import numpy as np
import oracles
import pytest
from hard_graphs import HARD
from oracles import random_graph, with_weights

from fosr_cli import DataError, read, rewire
from fosr_cli.methods import digl
from fosr_cli.methods.base import Job
from fosr_cli.methods.digl import approximate, exact, passes, request
from fosr_cli.tables.analysed import graph_of

PATHS = {"dense": {}, "factored": {(exact, "DENSE_NODES"): 0}, "pushed": {(digl, "EXACT_NODES"): 0}}


@pytest.fixture(params=PATHS)
def path(request, monkeypatch):
    for (module, name), value in PATHS[request.param].items():
        monkeypatch.setattr(module, name, value)
    return request.param


def summed_series(a, alpha=0.1):
    """S without its diagonal, as a sum of 2^14 powers. Nothing is subtracted, so the tiniest values are right."""
    roots = np.sqrt(a.sum(1) + 1)
    power, total = (1 - alpha) * (a + np.eye(len(a))) / roots / roots[:, None], alpha * np.eye(len(a))
    for _ in range(14):
        total, power = total + total @ power, power @ power
    return total * (1 - np.eye(len(a)))


def star(nodes):
    return np.array([np.zeros(nodes - 1, int), np.arange(1, nodes)])


def pairs_where(chosen):
    return {(u, v) for u, v in zip(*np.nonzero(chosen | chosen.T)) if u < v}


@pytest.mark.parametrize("seed", range(12))
def test_digl_chooses_from_the_exact_diffusion(seed):
    graph = with_weights(random_graph(seed, 30), seed)
    a, options = (
        oracles.adjacency(graph, "weight"),
        {"method": "digl", "alpha": 0.15, "weight": "weight", "new_weight": 1.0},
    )
    s, edges = oracles.diffusion(a, 0.15) * (1 - np.eye(len(a))), pairs_where(a > 0)
    by_eps = rewire(graph, eps=0.04, replace=True, **options)
    assert set(by_eps.graph.edges) == pairs_where(s >= 0.04)
    assert all(value == pytest.approx(s[u, v]) for u, v, value in by_eps.graph.edges(data="diffusion"))
    top = (s >= np.sort(s)[:, -3, None]) & (s > 0)
    assert set(rewire(graph, top_k=3, **options).added) == pairs_where(top) - edges
    ranked = sorted(pairs_where(s > 0) - edges, key=lambda pair: -s[pair])
    assert rewire(graph, k=5, **options).added == ranked[:5]


@pytest.mark.parametrize("choice", [{"eps": 0.01}, {"k": 30}, {"top_k": 4}])
@pytest.mark.parametrize("weight", [None, "weight"])
def test_the_push_stays_within_its_stated_error(choice, weight, monkeypatch):
    monkeypatch.setattr(digl, "EXACT_NODES", 0)
    graph = with_weights(nx.disjoint_union(nx.barabasi_albert_graph(300, 2, seed=1), nx.empty_graph(2)), 0)
    a, error = oracles.adjacency(graph, weight), 1e-3
    s = oracles.diffusion(a, 0.1) * (1 - np.eye(len(a)))
    result = rewire(graph, method="digl", weight=weight, new_weight=1.0, jobs=2, **choice)
    assert result.added == rewire(graph, method="digl", weight=weight, new_weight=1.0, jobs=1, **choice).added
    slack = error * (np.sqrt(a.sum(1).max() + 1) if "top_k" in choice else 1)
    for u, v, own in result.graph.edges(data=True):
        assert abs(own["diffusion"] - s[u, v]) <= (slack if own["relation"] else error)
    added, free = set(result.added), np.where(a > 0, 0, s)
    floor = choice.get("eps") or (np.sort(s)[:, -4, None] if "top_k" in choice else np.sort(free.ravel())[-60])
    assert pairs_where(free > floor + 2 * slack) <= added <= pairs_where(free >= floor - 2 * slack)
    assert len(added) == choice.get("k", len(added)) > 0


@pytest.mark.parametrize("choice", [{"eps": 1e-9}, {"top_k": 5000}])
def test_digl_refuses_an_absurd_number_of_edges(choice, monkeypatch):
    monkeypatch.setattr(request, "MAX_ADDED", 1_000_000)
    with pytest.raises(DataError, match="past its limit"):
        rewire(nx.random_regular_graph(4, 6000, seed=0), method="digl", **choice)


def light_bridge():
    graph = nx.barbell_graph(6, 0)
    nx.set_edge_attributes(graph, 1.0, "weight")
    graph.edges[5, 6]["weight"] = 1e-99
    return graph


SMALL_VALUES = {
    "star": with_weights(nx.star_graph(400), 0),
    "two hubs": with_weights(nx.complete_bipartite_graph(2, 300), 0),
    "dense": with_weights(nx.gnp_random_graph(150, 0.8, seed=0), 0),
    "light bridge": light_bridge(),
    "60 orders": with_weights(nx.balanced_tree(2, 5), 0, decades=60),
    "all light": nx.Graph(1e-30 * oracles.adjacency(with_weights(nx.circular_ladder_graph(12), 0), "weight")),
    "long reach": with_weights(nx.disjoint_union(nx.path_graph(40), nx.path_graph(3)), 0),
}


@pytest.mark.parametrize("name", SMALL_VALUES)
def test_counts_are_met_by_the_largest_however_small(name, path):
    graph, options = SMALL_VALUES[name], {"method": "digl", "weight": "weight", "new_weight": 1.0}
    a = oracles.adjacency(graph, "weight")
    s, within = summed_series(a), 0.2 if path == "pushed" else 1e-6
    result, best = rewire(graph, 30, **options), np.sort(np.triu(s * (a == 0)), axis=None)[::-1][:30]
    assert sorted((s[pair] for pair in result.added), reverse=True) == pytest.approx(best, rel=within, abs=0)
    written = [result.graph.edges[pair]["diffusion"] for pair in result.added]
    assert written == pytest.approx([s[pair] for pair in result.added], rel=within, abs=0)
    linked = oracles.adjacency(rewire(graph, top_k=20, replace=True, **options).graph) > 0
    reached, possible = np.sort(s * linked)[:, -20:], np.sort(s)[:, -20:]
    assert ((reached > 0) == (possible > 0)).all()
    if path != "pushed" or np.ptp(a.sum(1)) < 1e3:  # A pushed row is sharp only to the root of the degrees' ratio.
        assert reached == pytest.approx(possible, rel=within, abs=0)


@pytest.mark.parametrize("name", ["light_leaf.csv", "weak_bridge.csv", "tree_60_orders.npz", "weak_1e-99.npz"])
def test_files_with_wide_weights_get_their_largest_pairs(name, path):
    graph = graph_of([read(HARD / name)], "weight")
    edit = digl.run(Job.unrestricted(graph, np.minimum(graph.member_non_edges, 40)), 0.1, None, None, False)
    s = summed_series(graph.dense_adjacency())
    s[graph.rows, graph.indices] = 0
    best, within = np.sort(np.triu(s), axis=None)[::-1][:40], 0.1 if path == "pushed" else 1e-6
    assert s[tuple(edit.added.T)] == pytest.approx(best, rel=within, abs=0)
    assert edit.columns["diffusion"].on_added == pytest.approx(best, rel=within, abs=0)


def test_a_star_just_too_large_for_the_exact_matrix_gets_its_edges(monkeypatch):
    monkeypatch.setattr(approximate, "REFINING_STEPS", 1e7)
    assert len(rewire(star(5_001), 50, "digl").added) == 50
    assert np.bincount(rewire(star(5_001), method="digl", top_k=3).added.ravel())[1:].min() >= 2


def test_a_huge_star_gets_k_edges_from_a_few_rows(monkeypatch):
    monkeypatch.setattr(approximate, "REFINING_STEPS", 1e7)
    assert len(np.unique(rewire(star(50_000), 5_000, "digl").added, axis=0)) == 5_000


def test_the_first_of_many_ties_are_taken():
    assert rewire(nx.star_graph(300), 4, "digl").added == [(1, 2), (1, 3), (1, 4), (1, 5)]


@pytest.mark.parametrize("choice", [{"eps": 0.01}, {"k": 30}, {"top_k": 4}])
def test_a_row_cut_short_goes_on_in_the_next_call(choice, monkeypatch, interpreted):
    monkeypatch.setattr(digl, "EXACT_NODES", 0)
    graph = nx.barabasi_albert_graph(24, 2, seed=1)
    whole = rewire(graph, method="digl", alpha=0.4, **choice).graph
    monkeypatch.setattr(passes, "STEPS_PER_CALL", 17)
    monkeypatch.setattr(passes, "PAIRS_PER_CALL", 1)
    interpreted()
    assert nx.utils.graphs_equal(rewire(graph, method="digl", alpha=0.4, **choice).graph, whole)


def test_a_tiny_alpha_on_a_large_graph_is_refused_from_the_sample(monkeypatch):
    monkeypatch.setattr(passes.Pusher, "_rows", rows := counting(passes.Pusher._rows))
    with pytest.raises(DataError, match="spreads too far.*raise alpha"):
        rewire(nx.barabasi_albert_graph(7_000, 3, seed=0), 50, "digl", alpha=1e-6)
    assert rows.calls < passes.SAMPLE_ROWS


def counting(function):
    def counted(*arguments):
        counted.calls += 1
        return function(*arguments)

    counted.calls = 0
    return counted
