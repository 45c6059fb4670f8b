"""`smoothing` and `generate`, as commands and in Python."""

import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import SAMPLES

from fosr_cli import OptionError, generate, rewire, smoothing


@pytest.mark.parametrize("seed", range(8))
def test_smoothing_matches_its_definition(fosr, seed):
    graph, features = oracles.random_graph(seed), np.random.default_rng(seed).random((20, 3), np.float32)
    features = features[: len(graph)]
    np.savez("g.npz", edge_index=np.array(graph.edges).T, x=features)
    before = oracles.adjacency(graph)
    after = oracles.adjacency(rewire(graph, 2).graph)
    records = fosr("smoothing", "g.npz", "-k", 2, "--added-weight", 0.3, "--layers", 3, "--json").records
    for record, a in zip(records, (before, after, before + 0.3 * (after - before)), strict=True):
        laplacian = oracles.laplacian(a)
        layer = np.eye(len(a)) - laplacian / 2
        # The suprema are the largest eigenvalues of two quotients of quadratic forms.
        energy_ratio = np.linalg.eigvals(np.linalg.pinv(laplacian, 1e-10) @ layer @ laplacian @ layer).real.max()
        assert record["smoothing_rate"] == pytest.approx(1 - np.sqrt(energy_ratio) / np.linalg.norm(layer, 2), rel=1e-6)
        smoothed = [np.linalg.matrix_power(layer, count) @ features for count in range(4)]
        assert record["dirichlet_energy"] == pytest.approx(
            [np.trace(x.T @ laplacian @ x) / (x**2).sum() for x in smoothed]
        )


@pytest.mark.parametrize(
    ("arguments", "nodes", "edges", "degrees"),
    [
        (["dumbbell", 5], 10, 21, {4, 5}),
        (["ring-of-cliques", 4, 5], 20, 40, {4}),
        (["path-of-cliques", 3, 4], 12, 20, {3, 4}),
        (["tree", 3, 2], 13, 12, {1, 3, 4}),
        (["erdos-renyi", 6, 1], 6, 15, {5}),
    ],
)
def test_generated_families(fosr, arguments, nodes, edges, degrees):
    graph = nx.parse_graphml(fosr("generate", *arguments, "--to", "graphml").stdout)
    assert (len(graph), graph.number_of_edges(), {degree for _, degree in graph.degree}) == (nodes, edges, degrees)
    assert nx.is_connected(graph)


def test_generate_refuses_an_absurd_size(fosr):
    assert "past the limit" in fosr("generate", "tree", 10, 10**9, status=1).messages


def test_generate_gives_python_the_commands_graph(fosr):
    written = nx.parse_edgelist(fosr("generate", "erdos-renyi", 30, "--seed", 4).stdout.splitlines(), nodetype=int)
    assert nx.utils.edges_equal(written.edges, generate("erdos-renyi", 30, seed=4).edges)
    assert not nx.utils.edges_equal(written.edges, generate("erdos-renyi", 30).edges)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["star"], "one of dumbbell"),
        (["dumbbell"], "dumbbell takes size"),
        (["ring-of-cliques", 3, 2], "the size must be a whole number, 3 or more"),
        (["erdos-renyi", 5, float("nan")], "the probability must be from 0 to 1"),
    ],
)
def test_generate_refuses_bad_sizes(fosr, arguments, said):
    with pytest.raises(OptionError, match=said):
        generate(*arguments)
    assert fosr("generate", *arguments, status=2).stdout == ""


def test_smoothing_gives_python_the_commands_records(fosr):
    records = smoothing(SAMPLES / "rings", "10%", "sdrf", tau=1, layers=2)
    assert (
        records
        == fosr("smoothing", SAMPLES / "rings", "-k", "10%", "-m", "sdrf", "--tau", 1, "--layers", 2, "--json").records
    )
    assert records[0]["features"] == "own"
    assert smoothing(SAMPLES / "rings", 1, random_features=True)[0]["features"] == "random"


def test_smoothing_of_several_graphs_is_their_mean():
    graphs = [nx.path_graph(7), nx.barbell_graph(4, 1)]
    alone = [[row["smoothing_rate"] for row in smoothing(graph, 2)] for graph in graphs]
    assert [row["smoothing_rate"] for row in smoothing(graphs, 2)] == pytest.approx(np.mean(alone, 0))


@pytest.mark.parametrize(("weight", "same_as"), [(0, 0), (1, 1)])
def test_the_extreme_added_weights_give_the_input_and_the_rewired_graph(weight, same_as):
    rows = smoothing(nx.path_graph(9), 2, added_weight=weight)
    assert rows[2]["dirichlet_energy"] == rows[same_as]["dirichlet_energy"] != rows[1 - same_as]["dirichlet_energy"]


@pytest.mark.parametrize("options", [{"added_weight": 2}, {"layers": 0}, {"random_features": "no"}])
def test_smoothing_names_a_bad_keyword(options):
    with pytest.raises(OptionError, match=f"^{next(iter(options))} must be"):
        smoothing(nx.path_graph(4), **options)
