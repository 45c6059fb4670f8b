"""Disconnected graphs: which components are joined, and where."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest

from fosr_cli import rewire, rewire_many
from fosr_cli.core.graph import Column, Edit
from fosr_cli.methods import METHODS
from fosr_cli.methods.base import Method, member_by_member


def paths(*sizes):
    return nx.disjoint_union_all(map(nx.path_graph, sizes))


def giant_and_dust(seed, pieces=25):
    sizes = np.random.default_rng(seed).integers(1, 5, pieces).tolist()
    return nx.disjoint_union(nx.connected_watts_strogatz_graph(300, 4, 0.05, seed=seed), paths(*sizes))


def largest_gap(result):
    return (result.after.largest_component or result.after).gap


@pytest.mark.parametrize(
    ("sizes", "k", "left"),
    [
        ((50, 1), 1, 1),  # A single edge connects it.
        ((50, 2, 2), 7, 3),
        ((50, 2, 2), 8, 1),  # A quarter of k connects it.
        ((50, 30, 2, 2, 2, 2), 2, 5),  # The second holds a third of the nodes.
        ((50, 30, 2, 2, 2, 2), 1, 6),
        ((3, 2, 2, 2, 2, 2, 2, 2), 3, 6),  # The largest has room for one edge.
        ((1,) * 30, 10, 20),
    ],
)
def test_the_components_that_matter_are_joined(sizes, k, left):
    result = rewire(paths(*sizes), k)
    assert (len(result.added), result.after.components) == (k, left)


@pytest.mark.parametrize("seed", range(2))
def test_the_gap_changes_gently_with_k(seed):
    graph = giant_and_dust(seed)
    gaps = np.array([largest_gap(rewire(graph, k)) for k in (5, 24, 25, 26, 60, 99, 100, 101, 130)])
    assert (gaps > 2 / 3 * np.maximum.accumulate(gaps)).all()


def test_joins_are_spread_over_well_connected_nodes():
    graph = nx.disjoint_union(nx.barabasi_albert_graph(200, 2, seed=0), paths(*[3] * 40))
    result = rewire(graph, 40, components="all")
    hosts = [u for u, _ in result.added]
    assert result.after.components == 1 and len(set(hosts)) == 40
    assert sorted(graph.degree(u) for u in hosts) == sorted(d for _, d in graph.degree(range(200)))[-40:]


def test_isolated_nodes_join_into_a_shallow_tree():
    tree = rewire(nx.empty_graph(256), 255, components="all").graph
    assert nx.is_tree(tree) and max(Counter(np.ravel(list(tree.edges))).values()) <= 8 and nx.diameter(tree) <= 16


def test_a_target_gap_is_the_whole_graphs_where_k_can_connect_it():
    graph = paths(40, 2, 2, 2, 2)
    whole = rewire(graph, 12, target_gap=0.005)
    assert whole.reached_target and whole.after.gap >= 0.005
    part = rewire(graph, 3, target_gap=0.005)
    assert part.reached_target and part.after.components == 5 and largest_gap(part) >= 0.005


def test_removals_columns_and_relations_survive_joining(monkeypatch):
    def run(job):
        graph = job.graph
        column = Column(graph.pairs.sum(1) + 0.5, np.array([-1.0]))
        return Edit(np.array([[0, 3]]), graph.pairs[:1], {"score": column}, np.array([2]))

    monkeypatch.setitem(METHODS, "probe", Method("probe", "Probe", member_by_member(run), relations=lambda _: 2))
    graphs = [paths(1, 5, 1, 4), paths(5, 4)]
    first, second = rewire_many(graphs, 2, "probe")
    assert (first.added, first.removed) == ([(2, 8), (1, 4)], [(1, 2)])
    assert (second.added, second.removed) == ([(1, 6), (0, 3)], [(0, 1)])
    edges = second.graph.edges
    assert [edges[pair] for pair in [(2, 3), (1, 6), (0, 3)]] == [
        {"score": 5.5, "relation": 0},
        {"score": 7.5, "relation": 1},
        {"score": -1.0, "relation": 2},
    ]


def test_components_are_joined_largest_first_at_their_hubs():
    graph = nx.disjoint_union_all([nx.empty_graph(1), nx.star_graph(4), nx.path_graph(9), nx.path_graph(3)])
    assert rewire(graph, 3, components="all").added == [(1, 7), (8, 16), (0, 9)]


def test_the_report_says_where_the_method_worked():
    graph = nx.disjoint_union(nx.path_graph(10), nx.empty_graph(4))
    scopes = [next(rewire(graph, 3, **options).report())["components"] for options in ({}, {"update": "power"})]
    assert scopes == ["largest", "all"]
