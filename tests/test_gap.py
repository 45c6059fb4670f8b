import math

import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import AWKWARD, numbered, random_graph, with_weights

from fosr_cli import ConvergenceError, diagnose, spectral_gap
from fosr_cli.api.inputs import as_table
from fosr_cli.measures.diagnosis import member_gaps
from fosr_cli.spectral import eigensolver, lanczos
from fosr_cli.spectral.davidson import Davidson
from fosr_cli.tables.analysed import graph_of

MEDIUM = {
    "cycle": nx.cycle_graph(400),
    "star": nx.star_graph(500),
    "clique": nx.complete_graph(260),
    "bipartite": nx.complete_bipartite_graph(150, 220),
    "grid": numbered(nx.grid_graph((8, 8, 8))),
    "expander": nx.random_regular_graph(4, 600, seed=1),
    "tree": nx.balanced_tree(3, 5),
    "barbell": nx.barbell_graph(60, 150),
    "ring of cliques": nx.ring_of_cliques(40, 6),
    "preferential": nx.barabasi_albert_graph(700, 2, seed=2),
}
CONNECTED = {name: graph for name, graph in AWKWARD.items() if oracles.gap(graph)} | MEDIUM


def analysed(*graphs, weight=None):
    return graph_of([as_table(graph) for graph in graphs], weight)


@pytest.mark.parametrize("name", [*AWKWARD, *(f"medium {name}" for name in MEDIUM)])
def test_gap_matches_a_dense_solver(name):
    graph = MEDIUM[name[7:]] if name.startswith("medium") else AWKWARD[name]
    assert spectral_gap(graph) == pytest.approx(oracles.gap(graph), rel=1e-7, abs=0)
    assert diagnose(graph).gap == spectral_gap(graph)


@pytest.mark.parametrize("name", CONNECTED)
@pytest.mark.parametrize("weight", [None, "weight"])
def test_each_sparse_solver_handles_every_graph(name, weight):
    graph = with_weights(CONNECTED[name], 0)
    expected, own = oracles.gap(graph, weight), analysed(graph, weight=weight)
    solver = Davidson(own)
    assert solver.solve(eigensolver.TOLERANCE, 2000)
    assert solver.gap == pytest.approx(expected, rel=5e-7)
    found = eigensolver.lanczos_gaps(own, 0.0)[0][0]
    assert found == pytest.approx(expected, rel=5e-7) or (found == -1 and expected < 1e-3)


def test_lanczos_recomputes_a_basis_that_does_not_fit(monkeypatch):
    graph = analysed(MEDIUM["expander"])
    stored = eigensolver.lanczos_gaps(graph, 0.0)
    monkeypatch.setattr(lanczos, "MAX_BASIS_VALUES", 0)
    replayed = eigensolver.lanczos_gaps(graph, 0.0)
    assert stored[0] == replayed[0] > 0
    np.testing.assert_allclose(stored[1], replayed[1], atol=1e-14)


def test_a_long_path_has_its_closed_form():
    n = 200_000
    edges = np.array([np.arange(n - 1), np.arange(1, n)])
    assert spectral_gap(edges) == pytest.approx(2 * math.sin(math.pi / (n - 1) / 2) ** 2, rel=1e-7, abs=0)


@pytest.mark.parametrize("size", [5, 90])
@pytest.mark.parametrize("link", [1e-6, 1e-11, 1e-15])
def test_cliques_on_feeble_links(size, link):
    graph = nx.caveman_graph(3, size)
    nx.set_edge_attributes(graph, 1.0, "weight")
    graph.add_weighted_edges_from([(0, size, link), (size + 1, 2 * size, 2 * link)])
    # To first order each clique is one node, of its volume.
    expected = (3 - math.sqrt(3)) * link / (size * (size - 1))
    assert spectral_gap(graph, weight="weight") == pytest.approx(expected, rel=3e-6, abs=0)


@pytest.mark.parametrize("name", ["grid", "tree", "preferential"])
def test_weights_over_six_orders_of_magnitude(name):
    graph = with_weights(MEDIUM[name], 1, decades=6)
    assert spectral_gap(graph, weight="weight") == pytest.approx(oracles.gap(graph, "weight"), rel=1e-6, abs=0)


def test_a_solver_out_of_steps_reports_no_figure(monkeypatch):
    monkeypatch.setattr("fosr_cli.spectral.davidson.MAX_STEPS", 2)
    with pytest.raises(ConvergenceError, match="did not settle"):
        spectral_gap(MEDIUM["grid"])


def test_davidson_follows_added_edges_through_a_new_factor():
    graph, random = MEDIUM["tree"].copy(), np.random.default_rng(0)
    solver, free = Davidson(analysed(graph)), list(nx.non_edges(graph))
    for step, index in enumerate(random.choice(len(free), 30, replace=False)):
        graph.add_edge(*free[index])
        solver.add_edge(*free[index])
        assert solver.solve(eigensolver.TOLERANCE, 500)
        assert step % 4 or solver.gap == pytest.approx(oracles.gap(graph), rel=1e-7)


def test_a_batch_gives_each_members_gap():
    graphs = [*AWKWARD.values(), nx.path_graph(900), *map(random_graph, range(60))]
    gaps = member_gaps(analysed(*graphs))
    np.testing.assert_allclose(gaps.of_whole, list(map(oracles.gap, graphs)), rtol=1e-6)
    assert gaps.components.tolist() == list(map(nx.number_connected_components, graphs))


@pytest.mark.parametrize("seed", range(24))
def test_cheeger_bounds_hold_and_exact_values_are_exact(seed):
    graph, weight = with_weights(random_graph(seed, 9, connected=True), seed), (None, "weight")[seed % 2]
    found, a = diagnose(graph, weight=weight), oracles.adjacency(graph, weight)
    for bounds, exact in zip((found.conductance, found.edge_expansion), oracles.cuts(a)):
        assert bounds.exact == pytest.approx(exact)
        assert bounds.lower - 1e-12 <= bounds.exact <= bounds.best_cut + 1e-12 <= bounds.upper
    side = np.flatnonzero(found.side)
    assert nx.conductance(graph, side, weight=weight) == pytest.approx(found.conductance.best_cut)


def test_the_karate_club():
    record = diagnose(nx.karate_club_graph()).to_dict()
    assert record["conductance"] == pytest.approx(
        {"lower": 0.066, "upper": 0.514, "best_cut": 0.132, "exact": None}, abs=1e-3
    )
    assert record["edge_expansion"] == pytest.approx(
        {"lower": 0.066, "upper": 8.744, "best_cut": 0.625, "exact": None}, abs=1e-3
    )


def test_exact_values_stop_at_twenty_nodes():
    assert diagnose(nx.cycle_graph(20)).edge_expansion.exact == pytest.approx(0.2)
    assert diagnose(nx.cycle_graph(21)).edge_expansion.exact is None


def test_a_disconnected_graph_has_a_record_for_its_largest_component():
    found = diagnose(AWKWARD["two cliques"])
    assert (found.gap, found.components, found.conductance.best_cut) == (0, 2, 0)
    assert (found.largest_component.nodes, found.largest_component.gap) == (5, pytest.approx(1.25))
