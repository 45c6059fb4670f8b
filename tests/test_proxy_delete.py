import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import AWKWARD, random_graph, with_weights

from fosr_cli import OptionError, rewire, rewire_many
from fosr_cli.methods.fosr import proxy_delete


@pytest.mark.parametrize("solver", ["lanczos", "factor"])
@pytest.mark.parametrize("seed", range(8))
def test_with_a_tight_solve_every_removal_is_the_best_that_is_no_bridge(seed, solver, monkeypatch):
    monkeypatch.setattr(proxy_delete, "LANCZOS_TOLERANCE", 1e-8)
    monkeypatch.setattr(proxy_delete, "LANCZOS_STEPS", 400 if solver == "lanczos" else 1)
    monkeypatch.setattr(proxy_delete, "STEPS_PER_EDGE", 30)
    monkeypatch.setattr(proxy_delete, "EDGES_PER_FACTOR", 3)
    graph = with_weights(random_graph(seed, 40, connected=True), seed)
    removed = rewire(graph, 5, "proxy-delete", weight="weight").removed
    assert len(removed) == min(5, graph.size() - len(graph) + 1)
    for pair in removed:
        a = oracles.adjacency(graph, "weight")
        values, vectors = np.linalg.eigh(oracles.laplacian(a))
        f = vectors[:, 1] / np.sqrt(a.sum(1))
        scores = a * (values[1] * np.add.outer(f**2, f**2) - np.subtract.outer(f, f) ** 2)
        bridges = set(map(frozenset, nx.bridges(graph)))
        best = max(scores[edge] for edge in graph.edges if frozenset(edge) not in bridges)
        assert scores[pair] == pytest.approx(best, rel=1e-3)
        graph.remove_edge(*pair)


@pytest.mark.parametrize("name", AWKWARD)
def test_no_removal_disconnects_and_the_budget_is_not_capped_by_the_non_edges(name):
    graph = AWKWARD[name]
    result = rewire(graph, 100, "proxy-delete")
    largest = graph.subgraph(max(nx.connected_components(graph), key=len))
    assert not result.added and len(result.removed) == largest.size() - len(largest) + 1
    assert result.after.components == result.before.components


def test_it_raises_the_gap_of_a_dumbbell_alone_or_in_a_batch():
    graphs = [nx.barbell_graph(8, 2), nx.karate_club_graph()]
    results = rewire_many(graphs, "15%", "proxy-delete")
    assert [result.removed for result in results] == [rewire(graph, "15%", "proxy-delete").removed for graph in graphs]
    assert [len(result.removed) for result in results] == [9, 12]
    assert all(result.after.gap > 1.05 * result.before.gap for result in results)


def test_a_target_gap_is_refused():
    with pytest.raises(OptionError, match="only adds"):
        rewire(nx.cycle_graph(5), method="proxy-delete", target_gap=0.5)
