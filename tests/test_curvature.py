import collections

import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import REFERENCE, random_graph

from fosr_cli import curvature, rewire
from fosr_cli.api.inputs import as_table
from fosr_cli.measures import forman
from fosr_cli.methods.sdrf.candidates import draw_support
from fosr_cli.methods.sdrf.flow import Flow
from fosr_cli.tables.analysed import graph_of


def hubby(seed):
    """A sparse graph with one hub far larger than the rest, so that rows are searched and not read."""
    graph = nx.gnm_random_graph(120, 130, seed=seed)
    graph.add_edges_from((0, node) for node in range(10, 120))
    return graph


@pytest.mark.parametrize("name", REFERENCE)
def test_the_reference_values(name):
    found = curvature(np.array(REFERENCE[name]["edges"]).T)
    assert found.edges.tolist() == REFERENCE[name]["edges"]
    np.testing.assert_allclose(found.values, REFERENCE[name]["balanced_forman"], atol=1e-11)


@pytest.mark.parametrize(
    ("graph", "edge", "value"),
    [
        (nx.cycle_graph(3), (0, 1), 1.5),
        (nx.cycle_graph(4), (0, 1), 1),
        (nx.cycle_graph(7), (0, 1), 0),
        (nx.complete_graph(7), (0, 1), 7 / 6),
        (nx.grid_2d_graph(6, 6), ((2, 2), (2, 3)), 0),
        (nx.balanced_tree(4, 3), (1, 5), 4 / 5 - 2),
        (nx.star_graph(5), (0, 1), 0),
    ],
)
def test_closed_forms(graph, edge, value):
    assert curvature(graph).to_dict()[edge] == pytest.approx(value)


@pytest.mark.parametrize("seed", range(40))
def test_curvature_matches_brute_force(seed, monkeypatch, interpreted):
    monkeypatch.setattr(forman, "BLOCK", 25)
    if seed % 4 < 2:
        monkeypatch.setattr(forman, "STEPS_PER_CALL", 200)
    if seed % 2:
        interpreted()
    graph = hubby(seed) if seed < 4 else random_graph(seed, 25)
    expected = {(u, v): oracles.ricci(graph, u, v) for u, v in map(sorted, graph.edges)}
    assert curvature(graph, jobs=1 + seed % 3).to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(6))
def test_dense_graphs_match_brute_force(seed, interpreted):
    """Common neighbours are kept as masks here, and as lists around the sparse fringe."""
    if seed == 0:
        interpreted()
    graph = nx.gnm_random_graph(90, 120, seed=seed)
    graph.add_edges_from(nx.gnp_random_graph(30 + 6 * seed, 0.55, seed=seed).edges)
    expected = {(u, v): oracles.ricci(graph, u, v) for u, v in map(sorted, graph.edges)}
    assert curvature(graph).to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_graphs_with_few_squares_match_brute_force(seed):
    """Most nodes two steps from an edge are screened out here."""
    graph = nx.gnm_random_graph(250, 1200, seed=seed)
    expected = {(u, v): oracles.ricci(graph, u, v) for u, v in map(sorted, graph.edges)}
    assert curvature(graph).to_dict() == pytest.approx(expected)


def test_a_data_frame_is_read_by_its_columns_and_sides():
    frame = pytest.importorskip("pandas").DataFrame({"when": [7, 8, 9, 9], "a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    assert curvature(frame, columns=("a", "b"), bipartite=True).values.tolist() == [1, 1, 1, 1]


def test_per_row_follows_an_edge_index():
    assert curvature([[0, 1, 2, 1, 1], [1, 2, 0, 0, 1]]).per_row.tolist() == [1.5, 1.5, 1.5, 1.5, 0]


@pytest.mark.parametrize("seed", range(40))
def test_curvatures_stay_equal_to_a_full_recomputation(seed, interpreted):
    if seed % 4 == 3:
        interpreted()
    graph = graph_of([as_table(hubby(seed) if seed < 3 else random_graph(seed, 18)), as_table(random_graph(seed + 99))])
    flow, draws = Flow(graph, np.minimum(graph.member_non_edges, 10)), np.random.default_rng(seed).random(20)
    for turn in range(10):
        flow.advance(turn, turn + 1, draws, 2.0, (np.inf, -0.5, 0.3)[seed % 3])
        present = np.flatnonzero(~np.isnan(flow._all.curvatures))
        pairs, values = flow._pairs(present), flow._all.curvatures[present]
        current = nx.Graph(pairs.tolist())
        assert current.number_of_edges() == len(pairs)
        assert values == pytest.approx([oracles.ricci(current, u, v) for u, v in pairs.tolist()])


@pytest.mark.parametrize("seed", range(30))
def test_the_draw_is_the_exact_softmax(seed):
    graph, tau = random_graph(seed, 13, connected=True), (0.0, 3.0, 10.0, np.inf)[seed % 4]
    own, random = graph_of([as_table(graph)]), np.random.default_rng(seed)
    i, j = own.pairs[random.integers(own.num_edges)].tolist()
    changes = oracles.sdrf_changes(graph, i, j)
    if not changes:
        pytest.skip("this edge lies in a complete graph")
    shortfalls = max(changes.values()) - np.array(list(changes.values()))
    weights = shortfalls < 1e-12 if tau == np.inf else np.exp(-tau * shortfalls)
    # An even lattice of draws measures each probability far better than random ones.
    count, draw, places = 10946, draw_support.sized(1), np.zeros((2, len(graph)), np.int32)
    lattice = (((step + 0.5) / count, (step * 6765 % count + 0.5) / count) for step in range(count))
    drawn = collections.Counter(
        tuple(sorted(draw(own.indptr, own.indices, i, j, tau, *point, places))) for point in lattice
    )
    assert drawn.keys() <= changes.keys()
    assert [drawn[pair] / count for pair in changes] == pytest.approx(weights / weights.sum(), abs=1e-3)


@pytest.mark.parametrize("seed", range(25))
def test_each_round_supports_an_edge_of_least_curvature(seed):
    graph = nx.disjoint_union(nx.path_graph(2), random_graph(seed, 12, connected=True))
    for pair in rewire(graph, 8, "sdrf", tau=float("inf"), seed=seed).added:
        open_edges = {edge: changes for edge in list(graph.edges) if (changes := oracles.sdrf_changes(graph, *edge))}
        least = min(oracles.ricci(graph, *edge) for edge in open_edges)
        assert any(
            changes.get(pair, -9) > max(changes.values()) - 1e-9
            for edge, changes in open_edges.items()
            if oracles.ricci(graph, *edge) < least + 1e-9
        )
        graph.add_edge(*pair)


@pytest.mark.parametrize("seed", range(15))
def test_removal_never_cuts_a_bridge(seed):
    graph = random_graph(seed, 20)
    result = rewire(graph, 10, "sdrf", remove_above=-2.0)
    assert result.after.components == result.before.components
    assert all(graph.has_edge(*pair) and not result.graph.has_edge(*pair) for pair in result.removed)
    assert result.after.edges == result.before.edges + len(result.added) - len(result.removed)


def test_removal_takes_the_most_curved_edge_only_above_the_threshold():
    graph = nx.barbell_graph(5, 0)
    assert not rewire(graph, 1, "sdrf", remove_above=1.3).removed
    result = rewire(graph, 1, "sdrf", remove_above=1.0)
    graph.add_edges_from(result.added)
    assert oracles.ricci(graph, *result.removed[0]) == max(oracles.ricci(graph, *edge) for edge in graph.edges)


def test_two_huge_hubs_do_not_cost_their_product():
    leaves = np.arange(2, 400_002)
    result = rewire(np.array([[0, *leaves % 2], [1, *leaves]]), 5, "sdrf")
    assert len(np.unique(result.added, axis=0)) == 5
