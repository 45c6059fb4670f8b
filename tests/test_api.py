import copy
import doctest
import importlib
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from joblib import parallel_config
from oracles import SAMPLES, random_graph
from scipy import sparse

import fosr_cli
from fosr_cli import DataError, OptionError, read, rewire, rewire_many, spectral_gap
from fosr_cli.core.graph import Edit, Graph


@pytest.mark.parametrize("name", fosr_cli._PUBLIC)
def test_the_docstring_examples(name):
    if name == "evaluation":
        pytest.importorskip("torch_geometric")
    outcome = doctest.testmod(importlib.import_module(f"fosr_cli.api.{name}"))
    assert not outcome.failed


@pytest.mark.parametrize("seed", range(20))
def test_a_graph_is_sorted_simple_and_symmetric(seed, interpreted):
    if seed % 2:
        interpreted()
    random = np.random.default_rng(seed)
    pairs, weights, expected = random.integers(9, size=(30, 2)), random.random(30), np.zeros((10, 10))
    for (u, v), weight in zip(pairs[::-1], weights[::-1]):
        expected[u, v] = expected[v, u] = weight * (u != v)
    graph = Graph.from_pairs(np.array([0, 10]), pairs, weights)
    assert np.array_equal(graph.dense_adjacency(), expected)
    edited = graph.edited(Edit(np.array([[2, 9], [0, 9]]), graph.pairs[:1]))
    assert graph.adjacency().has_canonical_format and edited.adjacency().has_canonical_format
    assert edited.pairs.tolist() == sorted([*graph.pairs[1:].tolist(), [0, 9], [2, 9]])


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_graphs_keep_their_class_labels_and_attributes(kind):
    labels = ["a", 7, (1, 2), frozenset("x"), 2.5, "7"]
    graph = kind(name="mine")
    graph.add_nodes_from(labels, colour="red")
    graph.add_edges_from(
        (u, v, {"weight": index + 1, "note": [index]}) for index, (u, v) in enumerate(zip(labels, labels[1:]))
    )
    graph.add_edges_from([("a", "a", {"weight": 3}), ("a", 7, {"weight": 1})])
    original, result = copy.deepcopy(graph), rewire(graph, 2)
    assert nx.utils.graphs_equal(graph, original)
    assert type(result.graph) is kind
    assert (result.graph.graph, list(result.graph.nodes(data=True))) == (graph.graph, list(graph.nodes(data=True)))
    edges = list(result.graph.edges(data=True))
    assert [(u, v, own | {"relation": 0}) for u, v, own in graph.edges(data=True)] == [
        edge for edge in edges if not edge[2]["relation"]
    ]
    assert [own for *_, own in edges if own["relation"]] == [{"weight": 3, "relation": 1}] * (
        4 if graph.is_directed() else 2
    )
    assert all(result.graph.has_edge(u, v) and result.graph.has_edge(v, u) for u, v in result.added)
    assert result.edge_index.shape == (2, len(result.edge_type))
    assert result.edge_type.sum() == 4


@pytest.mark.parametrize(
    "kind",
    [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.lil_array, sparse.dok_matrix, sparse.dia_array],
)
@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32])
def test_a_matrix_keeps_its_class_and_type(kind, dtype):
    dense = (3 * nx.to_numpy_array(nx.path_graph(6))).astype(dtype)
    matrix = kind(dense)
    result = rewire(matrix, 2)
    assert (type(result.graph), result.graph.dtype) == (kind, dtype)
    assert np.array_equal(matrix.toarray(), dense)
    for u, v in result.added:
        dense[u, v] = dense[v, u] = dense.max()
    assert np.array_equal(result.graph.toarray(), dense)
    assert result.edge_type.tolist() == [0] * 10 + [1] * 4


def test_a_stored_zero_is_no_edge():
    assert spectral_gap(sparse.coo_array(([1, 0], ([0, 1], [1, 2])), shape=(3, 3))) == 0


def test_an_edge_index_is_extended_in_its_own_habit():
    once, both = np.array([[0, 1, 2], [1, 2, 3]]), np.array([[0, 1, 2, 1, 2, 3], [1, 2, 3, 0, 1, 2]])
    assert rewire(once, 1).edge_index.tolist() == [[0, 1, 2, 0], [1, 2, 3, 3]]
    result = rewire(both, 1, relation_value=5)
    both[:] = 0
    assert result.graph[:, 5:].tolist() == [[3, 0, 3], [2, 3, 0]]
    assert result.edge_type.tolist() == [0] * 6 + [5, 5]
    assert rewire(once, 1, num_nodes=5).after.components == 1


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (np.zeros((2, 3)), {}, "float64"),
        ([[0, 1], [2]], {}, "same length"),
        ([[0, -1], [1, 2]], {}, "-1 is out of range"),
        ([[0, 7], [1, 2]], {"num_nodes": 3}, "7 is out of range"),
        ([[0], [10**12]], {}, "past the limit"),
        (nx.Graph(), {}, "no nodes"),
        (None, {}, "not NoneType"),
        (sparse.csr_array((2, 3)), {}, "square"),
        (nx.Graph([(0, 1, {"w": -1})]), {"weight": "w"}, "0 - 1: the weight is -1"),
        (nx.Graph([(0, 1, {"w": 1}), (1, 2)]), {"weight": "w"}, "missing"),
        (nx.Graph([(0, 1, {"w": 1})]), {"weight": "cost"}, "no edge column is named 'cost'"),
        (nx.DiGraph([(0, 1, {"w": 1}), (1, 0, {"w": 2})]), {"weight": "w"}, "merge='sum'"),
        (nx.Graph([(0, 1, {"relation": "father"})]), {}, "relation_name"),
        (nx.path_graph(3), {"new_weight": 2}, "needs a weight column"),
    ],
)
def test_bad_graphs_get_a_clear_error(graph, options, message):
    with pytest.raises(DataError, match=message):
        rewire(graph, **options)


@pytest.mark.parametrize(("merge", "merged"), [("sum", 7), ("max", 5)])
def test_merged_weights(merge, merged):
    listed = nx.DiGraph([(0, 1, {"w": 2}), (1, 0, {"w": 5}), (1, 2, {"w": 1}), (2, 3, {"w": 1})])
    simple = nx.Graph([(0, 1, {"w": merged}), (1, 2, {"w": 1}), (2, 3, {"w": 1})])
    result = rewire(listed, 1, weight="w", merge=merge)
    assert result.before.gap == pytest.approx(spectral_gap(simple, weight="w"))
    assert result.after.gap == pytest.approx(spectral_gap(result.graph, weight="w", merge=merge))


def test_an_existing_relation_gets_one_new_value_for_all_graphs():
    graphs = [nx.path_graph(4), nx.path_graph(4)]
    for value, graph in zip((0, 4), graphs):
        nx.set_edge_attributes(graph, value, "relation")
    assert [sorted(set(result.edge_type)) for result in rewire_many(graphs, 1)] == [[0, 5], [4, 5]]


def test_rewire_many_takes_any_mix_and_names_a_bad_graph():
    graphs = [nx.path_graph("abcd"), np.array([[0, 1, 2], [1, 2, 3]]), sparse.eye_array(4, k=1), SAMPLES / "tree.npz"]
    results = rewire_many(iter(graphs), 1)
    assert [len(result.added) for result in results] == [1] * 4
    assert [result.before.nodes for result in results] == [4, 4, 4, 63]
    assert rewire_many([]) == []
    with pytest.raises(DataError, match="graph 1: .*no nodes"):
        rewire_many([graphs[0], nx.Graph()])


def test_a_joblib_back_end_of_processes_gives_the_same_edges(monkeypatch):
    monkeypatch.setattr("fosr_cli.core.parallel.CHUNK_SIZE", 300)
    graphs = list(map(random_graph, range(20)))
    threads = [result.added for result in rewire_many(graphs, 2)]
    with parallel_config("loky"):
        assert [result.added for result in rewire_many(graphs, 2, jobs=2)] == threads


def test_files_go_in_and_out_through_the_api(tmp_path):
    result = rewire(read(SAMPLES / "les_miserables.csv", columns=("source", "target")), 3)
    assert result.save(tmp_path / "out.graphml") == []
    assert spectral_gap(tmp_path / "out.graphml") == pytest.approx(result.after.gap)
    with pytest.raises(OptionError, match="read from a file"):
        rewire(nx.path_graph(3)).save(tmp_path / "no.txt")
    assert len(fosr_cli.diagnose(SAMPLES / "rings")) == 24


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "numpy rich"),
        (["gap", str(SAMPLES / "karate.graphml")], "numba scipy networkx joblib torch"),
        (["rewire", str(SAMPLES / "dumbbell.txt")], "numba scipy networkx joblib torch matplotlib"),
    ],
)
def test_small_jobs_import_nothing_heavy(arguments, unwanted):
    script = (
        f"import sys; from fosr_cli.cli.main import fosr; fosr({arguments}, standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not set(unwanted.split()) & set(loaded)
