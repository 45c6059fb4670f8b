import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import REFERENCE, random_graph, with_weights

from fosr_cli import rewire
from fosr_cli.core.graph import Graph
from fosr_cli.methods.fosr import one_by_one, power
from fosr_cli.methods.fosr.best_pair import best_pair
from fosr_cli.spectral import near_tree
from fosr_cli.spectral.davidson import Davidson
from fosr_cli.spectral.lanczos import kernel_arrays


@pytest.mark.parametrize("name", REFERENCE)
def test_power_gives_the_authors_edges(name):
    case = REFERENCE[name]
    assert rewire(np.array(case["edges"]).T, 20, update="power").added.tolist() == case["fosr_power_seed0"]


@pytest.mark.parametrize("seed", range(40))
def test_power_is_algorithm_1(seed):
    graph, weight = with_weights(random_graph(seed, 25), seed), (None, "weight")[seed % 2]
    result = rewire(graph, 5, update="power", seed=seed, power_iterations=seed % 4, weight=weight, new_weight=2.5)
    a = oracles.adjacency(graph, weight)
    assert len(result.added) == min(5, len(oracles.non_edges(a)))
    for chosen, least in oracles.algorithm_1(a, result.added, seed, seed % 4, 2.5 if weight else 1.0):
        assert chosen == pytest.approx(least, rel=1e-9)


@pytest.mark.parametrize("seed", range(150))
def test_the_pair_search_is_exact(seed):
    random = np.random.default_rng(seed)
    n, penalty = int(random.integers(3, 16)), (0.0, 0.0, 0.45)[seed % 3]
    pairs = random.permutation(np.transpose(np.triu_indices(n, 1)))
    stored, added, free = np.split(pairs, np.sort(random.integers(len(pairs) // 2, len(pairs), 2)))
    y = (random.normal(size=n) + (0, 3, -3, 0)[seed % 4]).round(seed % 5)
    indptr, indices, _ = kernel_arrays(Graph.from_pairs(np.array([0, n]), stored))
    u, v = best_pair.sized(1)(indptr, indices, added, y.copy(), penalty, np.empty(n, np.int32), None, 0)

    def cost(u, v):
        return y[u] * y[v] - penalty * (y[u] ** 2 + y[v] ** 2)

    assert [u, v] in free.tolist()
    assert cost(u, v) == pytest.approx(min(cost(*pair) for pair in free))


def scores(a, method):
    values, vectors = np.linalg.eigh(oracles.laplacian(a))
    if method == "fosr":
        y = vectors[:, 1] / np.sqrt(1 + a.sum(1))
        return -np.outer(y, y)
    f = vectors[:, 1] / np.sqrt(a.sum(1))
    return np.subtract.outer(f, f) ** 2 - values[1] * np.add.outer(f**2, f**2)


@pytest.mark.parametrize("method", ["fosr", "proxy-add"])
@pytest.mark.parametrize("solver", ["lanczos", "davidson"])
@pytest.mark.parametrize("seed", range(8))
def test_with_a_tight_solve_every_edge_is_the_best(method, solver, seed, monkeypatch, interpreted):
    interpreted()
    monkeypatch.setattr(one_by_one, "LANCZOS_TOLERANCE", 1e-8)
    monkeypatch.setattr(one_by_one, "DAVIDSON_TOLERANCE", 1e-7)
    monkeypatch.setattr(one_by_one, "LANCZOS_STEPS", 400 if solver == "lanczos" else 1)
    graph = with_weights(random_graph(seed, 40, connected=True), seed)
    a = oracles.adjacency(graph, "weight")
    for u, v in rewire(graph, 4, method, weight="weight", new_weight=1.0).added:
        table = scores(a, method)
        assert table[u, v] == pytest.approx(max(table[pair] for pair in oracles.non_edges(a)), rel=1e-4)
        a = oracles.plus_edge(a, u, v)


def test_the_default_comes_close_to_exact_vectors_and_beats_algorithm_1():
    ratios = []
    for seed in range(6):
        graph = nx.connected_watts_strogatz_graph(120, 4, 0.03, seed=seed)
        a = oracles.adjacency(graph)
        for _ in range(15):
            table = np.where(a + np.eye(len(a)), -np.inf, scores(a, "fosr"))
            a = oracles.plus_edge(a, *np.unravel_index(table.argmax(), a.shape))
        ours = rewire(graph, 15).after.gap
        ratios.append((ours / oracles.gap(nx.Graph(a)), ours / rewire(graph, 15, update="power").after.gap))
    against_exact, against_power = np.mean(ratios, axis=0)
    assert against_exact > 0.97
    assert against_power > 1.3


def test_a_large_thin_graph_takes_the_preconditioned_path(monkeypatch):
    followed, add_edge = [], Davidson.add_edge
    monkeypatch.setattr(Davidson, "add_edge", lambda *arguments: followed.append(add_edge(*arguments)))
    result = rewire(nx.path_graph(20_000), 30)
    assert (len(set(result.added)), len(followed)) == (30, 29)
    assert result.after.gap > 150 * result.before.gap


def nearly_a_tree(seed):
    graph, random = nx.random_labeled_tree(40 + 10 * seed, seed=seed), np.random.default_rng(seed)
    graph.add_edges_from(random.choice(len(graph), 2, replace=False).tolist() for _ in range(seed))
    return graph


@pytest.mark.parametrize("seed", range(6))
def test_exact_solves_on_a_near_tree_give_its_eigenvector(seed):
    graph = nearly_a_tree(seed)
    analysed = Graph.from_pairs(np.array([0, len(graph)]), np.array(graph.edges))
    inverse, a = near_tree.invert(*kernel_arrays(analysed)[:2], 3), oracles.adjacency(graph)
    for u, v in oracles.non_edges(a)[::101][:3]:
        near_tree.add_edge(inverse, u, v)
        a = oracles.plus_edge(a, u, v)
    vector, d = np.random.default_rng(seed).normal(size=len(a)), a.sum(1)
    gap = near_tree.lowest_mode(inverse, d, vector, 1e-6)
    assert gap == pytest.approx(np.linalg.eigvalsh(oracles.laplacian(a))[1])
    assert d * vector - a @ vector == pytest.approx(gap * d * vector, abs=1e-6)


def test_near_trees_need_no_lanczos_and_lose_little_by_it(monkeypatch):
    graphs = [nearly_a_tree(seed) for seed in range(10)]
    with monkeypatch.context() as patch:
        patch.setattr(one_by_one, "_add_by_lanczos", None)
        by_solves = np.mean([rewire(graph, 20).after.gap for graph in graphs])
    monkeypatch.setattr(one_by_one, "TREE_NODES", (0, 0))
    assert by_solves > 0.97 * np.mean([rewire(graph, 20).after.gap for graph in graphs])


@pytest.mark.parametrize("update", ["converged", "power"])
def test_work_split_over_many_calls_gives_the_same_edges(update, monkeypatch):
    whole = rewire(nx.les_miserables_graph(), 12, update=update).added
    monkeypatch.setattr(one_by_one, "STEPS_PER_CALL", 1)
    monkeypatch.setattr(power, "STEPS_PER_CALL", 1)
    assert rewire(nx.les_miserables_graph(), 12, update=update).added == whole


@pytest.mark.parametrize("size", [30, 250])
def test_the_trace_holds_the_true_gap_and_both_estimates(size):
    graph = with_weights(nx.connected_watts_strogatz_graph(size, 4, 0.1, seed=1), 1)
    a, w = oracles.adjacency(graph, "weight"), 3.0
    for step in rewire(graph, 4, weight="weight", new_weight=w).trace():
        (values, vectors), d, ends = (np.linalg.eigh(oracles.laplacian(a)), a.sum(1), [step["source"], step["target"]])
        x, d = vectors[ends, 1], d[ends]
        dominant = 2 * w * x.prod() / np.sqrt((w + d).prod())
        first_order = dominant + (2 * (1 - values[1]) * x**2 * (np.sqrt(d / (w + d)) - 1)).sum()
        a = oracles.plus_edge(a, *ends, w)
        after = np.linalg.eigvalsh(oracles.laplacian(a))[1]
        found = [step[name] for name in ("gap", "dominant_term", "first_order", "true_change")]
        assert found == pytest.approx([after, -dominant, -first_order, after - values[1]], rel=1e-4)


def test_the_trace_has_no_estimates_while_the_graph_is_disconnected():
    steps = list(rewire(oracles.AWKWARD["matching"], 3).trace())
    assert [(step["gap"] > 0, step["first_order"] is None) for step in steps] == [
        (False, True),
        (True, True),
        (True, False),
    ]
