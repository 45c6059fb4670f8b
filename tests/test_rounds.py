"""Many edges for one solve, against the rule edge by edge."""

import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import numbered, with_weights
from test_allowed import labelled, open_pairs, random_limits

from fosr_cli import rewire, rewire_many
from fosr_cli.core.graph import Graph
from fosr_cli.methods.fosr import greedy, rounds
from fosr_cli.spectral import low_modes


def hub_with_leaves():
    """One community needs nearly all the edges, and holds all the highest peaks."""
    graph = nx.disjoint_union(nx.barabasi_albert_graph(900, 4, seed=0), nx.star_graph(400))
    graph.add_edge(0, 900)
    return graph


GRAPHS = {
    "mesh": lambda: numbered(nx.grid_2d_graph(40, 40)),
    "tree": lambda: nx.random_labeled_tree(2_000, seed=0),
    "communities": lambda: nx.connected_caveman_graph(120, 8),
    "expander": lambda: nx.random_regular_graph(3, 1_500, seed=0),
    "hub": hub_with_leaves,
    "weighted": lambda: with_weights(numbered(nx.grid_2d_graph(20, 60)), 0, decades=3),
}


@pytest.fixture
def solves(monkeypatch):
    """Start rounds early even on a small graph, and list their solves."""
    monkeypatch.setattr(greedy, "EXACT_ENTRIES", 0)
    calls, refine = [], rounds.refine
    monkeypatch.setattr(rounds, "refine", lambda *arguments: calls.append(1) or refine(*arguments))
    return calls


@pytest.mark.parametrize(
    ("name", "options"),
    [*((name, {}) for name in GRAPHS), ("tree", {"method": "proxy-add"}), ("tree", {"max_hops": 4})],
)
def test_rounds_keep_the_gap_with_far_fewer_solves(name, options, solves, monkeypatch):
    graph, weight = GRAPHS[name](), "weight" if name == "weighted" else None
    result = rewire(graph, 300, weight=weight, **options)
    assert result.after.edges == result.before.edges + 300 and 10 < len(solves) < 60
    monkeypatch.setattr(greedy, "EXACT_EDGES", 300)
    exact = rewire(graph, 300, weight=weight, **options)
    assert result.added[:50] == exact.added[:50]
    assert result.after.gap > 0.85 * exact.after.gap


def test_the_edges_for_k_begin_those_for_more_whatever_the_batch(solves):
    graphs = [GRAPHS["communities"](), nx.path_graph(30), GRAPHS["tree"]()]
    together = rewire_many(graphs, 150, seed=2, jobs=2)
    for graph, result in zip(graphs, together):
        assert rewire(graph, 97, seed=2, jobs=1).added == result.added[:97]
    assert rewire(graphs[0], 150, seed=3).added != together[0].added


def test_a_target_gap_stops_inside_a_round(solves):
    graph = nx.random_labeled_tree(190, seed=1)
    full = rewire(graph, 120)
    gaps = np.array([step["gap"] for step in full.trace()])
    target = gaps[100] * 0.999
    assert rewire(graph, target_gap=target).added == full.added[: np.argmax(gaps >= target) + 1]


def test_rounds_fill_a_graph(solves):
    assert nx.density(rewire(nx.path_graph(25), 1_000).graph) == 1 and solves


@pytest.mark.parametrize("seed", range(15))
def test_rounds_add_only_allowed_pairs_until_none_is_left(seed, solves, monkeypatch):
    monkeypatch.setattr(greedy, "EXACT_EDGES", 1)
    monkeypatch.setattr(rounds, "GROWTH", 2.0)
    graph = labelled(seed, most=30, connected=True)
    limits = random_limits(graph, seed)
    added = rewire(graph, 500, **limits).added
    assert all(pair in open_pairs(graph, added[:count], **limits) for count, pair in list(enumerate(added))[::5])
    assert len(set(added)) == len(added) and not open_pairs(graph, added, **limits)


def test_plain_python_gives_the_same_rounds(solves, interpreted):
    graph = nx.random_labeled_tree(60, seed=0)
    compiled = rewire(graph, 60).added
    interpreted()
    assert rewire(graph, 60).added == compiled and solves


@pytest.mark.parametrize("gap", [0.0, 0.01], ids=["factor", "polynomial"])
def test_the_low_modes_converge_to_the_lowest_eigenvalues(gap):
    graph = with_weights(nx.connected_watts_strogatz_graph(300, 4, 0.05, seed=0), 0)
    edges = np.array(list(graph.edges(data="weight")))
    analysed = Graph.from_pairs(np.array([0, 300]), edges[:, :2].astype(int), edges[:, 2].copy())
    operator = low_modes.Operator.of(analysed, gap)
    modes = low_modes.refine(operator, operator.smooth_noise(np.random.default_rng(0)), 25)
    expected = np.linalg.eigvalsh(oracles.laplacian(oracles.adjacency(graph, "weight")))[1:5]
    assert modes.values == pytest.approx(expected, rel=1e-3)
    assert modes.vectors * operator.degrees @ modes.vectors.T == pytest.approx(np.eye(4), abs=1e-6)
