"""Budgets by size, and limits on the pairs that are added."""

import itertools
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import SAMPLES, random_graph

from fosr_cli import DataError, OptionError, rewire, rewire_many
from fosr_cli.core.allowed import AllowedPairs
from fosr_cli.core.graph import Graph
from fosr_cli.methods import METHODS
from fosr_cli.methods.fosr.best_pair import best_pair

VARIANTS = {name: {"method": name} for name in METHODS if METHODS[name].obeys_allowed} | {"power": {"update": "power"}}


def labelled(seed, **shape):
    graph, random = random_graph(seed, **shape), np.random.default_rng(seed)
    for node in graph:
        graph.nodes[node].update(side=int(random.integers(3)), group="ab"[random.integers(2)])
    return graph


def random_limits(graph, seed):
    random = np.random.default_rng([seed, 1])
    limits = {
        "allow": [pair for pair in itertools.combinations(graph, 2) if random.random() < 0.4],
        "max_hops": int(random.integers(2, 4)),
        "max_per_node": int(random.integers(1, 3)),
        "across": "side",
        "within": "group",
    }
    return {str(name): limits[name] for name in random.permutation(list(limits))[: 1 + seed % 3]}


def open_pairs(graph, added, allow=None, max_hops=None, max_per_node=None, across=None, within=None):
    """Return every pair that may be added next."""
    used, nodes = Counter(np.ravel(added).tolist()), graph.nodes
    hops = dict(nx.all_pairs_shortest_path_length(graph))
    return [
        (u, v)
        for u, v in itertools.combinations(graph, 2)
        if not graph.has_edge(u, v) and (u, v) not in added
        if allow is None or (u, v) in allow
        if max_hops is None or hops[u].get(v, np.inf) <= max_hops
        if max_per_node is None or max(used[u], used[v]) < max_per_node
        if across is None or nodes[u][across] != nodes[v][across]
        if within is None or nodes[u][within] == nodes[v][within]
    ]


@pytest.mark.parametrize("options", VARIANTS.values(), ids=VARIANTS)
def test_only_allowed_pairs_are_added_and_none_is_left_unused(options):
    for seed in range(45):
        graph, k = labelled(seed, most=16), 3 if seed % 2 else 200
        limits = random_limits(graph, seed)
        added = rewire(graph, k, **limits, **options).added
        for count, pair in enumerate(added):
            assert pair in open_pairs(graph, added[:count], **limits), (seed, limits)
        assert len(added) == k or not open_pairs(graph, added, **limits), (seed, limits)


@pytest.mark.parametrize("options", VARIANTS.values(), ids=VARIANTS)
def test_limits_give_the_same_edges_alone_in_a_batch_and_in_plain_python(options, monkeypatch, interpreted):
    monkeypatch.setattr("fosr_cli.core.parallel.CHUNK_SIZE", 300)
    graphs = [labelled(seed) for seed in range(12)]
    for limits in ({"max_hops": 3, "max_per_node": 2}, {"across": "side", "within": "group"}):
        alone = [rewire(graph, 4, **limits, **options).added for graph in graphs]
        assert [result.added for result in rewire_many(graphs, 4, **limits, **options)] == alone
    interpreted()
    assert [rewire(graph, 4, **limits, **options).added for graph in graphs[:4]] == alone[:4]


@pytest.mark.parametrize("seed", range(40))
def test_the_search_finds_the_allowed_pair_of_least_cost(seed):
    graph = labelled(seed, most=25)
    limits, n = random_limits(graph, seed), len(graph)

    def as_graph(pairs):
        return Graph.from_pairs(np.array([0, n]), np.array(pairs, int).reshape(-1, 2))

    analysed, nodes = as_graph(list(graph.edges)), graph.nodes
    allowed = AllowedPairs(
        analysed,
        as_graph(limits["allow"]) if "allow" in limits else None,
        limits.get("max_hops"),
        np.array([ord(nodes[u]["group"]) for u in graph]) if "within" in limits else None,
        np.array([[nodes[u]["side"]] for u in graph]) if "across" in limits else None,
        np.full(n, limits["max_per_node"]) if "max_per_node" in limits else None,
    )
    y, penalty, expected = np.random.default_rng(seed).normal(size=n), seed % 2 * 0.45, open_pairs(graph, [], **limits)
    arguments = analysed.indptr, analysed.indices, np.empty((0, 2), int), y.copy(), penalty, np.empty(n, np.int32)
    costs = {(u, v): y[u] * y[v] - penalty * (y[u] ** 2 + y[v] ** 2) for u, v in expected}
    assert best_pair(*arguments, allowed.rules(), 0) == min(costs, key=costs.get, default=(-1, -1))
    free = np.array(sorted(map(sorted, nx.non_edges(graph)))).reshape(-1, 2)
    assert list(map(tuple, free[allowed.permits(free)].tolist())) == expected
    assert sorted(set(allowed.partners(0).tolist()) - set(graph[0])) == [v for u, v in expected if u == 0]


@pytest.mark.parametrize(
    "graph",
    [nx.path_graph(60), nx.random_labeled_tree(80, seed=1), nx.barbell_graph(8, 20)],
    ids=["path", "tree", "bell"],
)
def test_near_pairs_reach_the_gap_of_the_rule_by_brute_force(graph):
    a, added = oracles.adjacency(graph), []
    for _ in range(20):
        values, vectors = np.linalg.eigh(oracles.laplacian(a))
        f, pairs = vectors[:, 1] / np.sqrt(a.sum(1)), open_pairs(graph, added, max_hops=3)
        added.append(max(pairs, key=lambda p: (f[p[0]] - f[p[1]]) ** 2 - values[1] * (f[p[0]] ** 2 + f[p[1]] ** 2)))
        a = oracles.plus_edge(a, *added[-1])
    assert rewire(graph, 20, max_hops=3).after.gap >= 0.9 * np.linalg.eigvalsh(oracles.laplacian(a))[1]


def test_a_share_is_of_each_graphs_own_edges_rounded_up():
    graphs = [nx.path_graph(n) for n in (5, 101, 102, 1001)]
    assert [len(result.added) for result in rewire_many(graphs, "7%")] == [1, 7, 8, 70]
    assert [record["k"] for record in rewire(graphs[-1], "0.25%").report()] == [3]
    assert rewire(graphs[-1], "0%").added == []


@pytest.mark.parametrize("listing", ["ant cat\ndog fox\n", "source,target\ncat,ant\nfox,dog\nbee,ant\n"])
def test_a_file_lists_the_allowed_pairs_by_id(fosr, listing):
    Path("in.txt").write_text("ant bee\nbee cat\ncat dog\ndog eel\neel fox\n")
    Path("allow.txt").write_text(listing)
    result = fosr("rewire", "in.txt", "--allow", "allow.txt", "-k", 5)
    assert sorted(result.stdout.splitlines()[-2:]) == ["ant cat 1", "dog fox 1"]
    assert "Only 2 of 5 edges fit: the allowed pairs ran out" in result.messages


def test_bad_limits_write_nothing(fosr):
    Path("allow.txt").write_text("0 9\n0 99\n")
    karate = SAMPLES / "karate.graphml"
    assert "line 2" in fosr("rewire", karate, "--allow", "allow.txt", "-o", "out.graphml", status=1).messages
    assert "it has club" in fosr("rewire", karate, "--across", "team", "-o", "out.graphml", status=1).messages
    fosr("rewire", SAMPLES / "rings", "--allow", "allow.txt", "-o", "out.npz", status=2)
    fosr("rewire", karate, "-m", "sdrf", "--max-hops", 3, "-o", "out.graphml", status=2)
    assert not list(Path().glob("out.*"))


def test_a_node_without_the_attribute_is_named():
    graph = labelled(0)
    del graph.nodes[2]["side"]
    with pytest.raises(DataError, match="node 2 has no value"):
        rewire(graph, across="side")
    with pytest.raises(OptionError, match="same attribute"):
        rewire(graph, across="group", within="group")


def test_allowed_pairs_may_be_an_edge_index():
    path = np.array([range(9), range(1, 10)])
    assert sorted(rewire(path, allow=np.array([[0, 9, 3], [5, 2, 4]])).added.tolist()) == [[0, 5], [2, 9]]
