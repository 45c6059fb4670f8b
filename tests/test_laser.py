import collections

import networkx as nx
import numpy as np
import pytest
from oracles import AWKWARD, random_graph

from fosr_cli import DataError, OptionError, rewire, rewire_many
from fosr_cli.methods import laser


def sure_and_possible(graph, hops, share):
    """Return, by exact integers, the pairs that any tie-break links, and each orbit's ties and how many it takes."""
    step = nx.to_numpy_array(graph, sorted(graph), dtype=int, weight=None) + np.eye(len(graph), dtype=int)
    walks, sure, ties = np.linalg.matrix_power(step.astype(object if step.sum(1).max() > 200 else int), 8), set(), []
    for v in graph:
        distances = nx.single_source_shortest_path_length(graph, v, hops)
        for distance in range(2, max(distances.values()) + 1):
            orbit = [u for u in distances if distances[u] == distance]
            quota = max(1, round(share * len(orbit)))
            last = sorted(walks[v, orbit])[quota - 1]
            below = {(min(u, v), max(u, v)) for u in orbit if walks[v, u] < last}
            sure |= below
            ties.append((quota - len(below), {(min(u, v), max(u, v)) for u in orbit if walks[v, u] == last}))
    return sure, ties


@pytest.mark.parametrize("seed", range(30))
def test_laser_follows_its_definition(seed, monkeypatch, interpreted):
    if seed % 10 == 1:
        interpreted()
    if seed % 2:
        monkeypatch.setattr(laser, "STEPS_PER_CALL", 500)
        monkeypatch.setattr(laser, "LINKS_PER_CALL", 10)
    graph = (
        random_graph(seed, 50) if seed % 3 else nx.connected_watts_strogatz_graph(90, 2 + seed % 2 * 2, 0.1, seed=seed)
    )
    hops, share = (2, 3, 4, 5, 7, 9, 12)[seed % 7], (0.1, 0.5, 0.0, 0.3, 1.0)[seed % 5]
    result = rewire(graph, method="laser", hops=hops, share=share, seed=seed, jobs=2)
    added, (sure, ties) = set(result.added), sure_and_possible(graph, hops, share)
    assert len(added) == len(result.added)
    assert sure <= added <= sure.union(*(tied for _, tied in ties))
    assert all(len(added & tied) >= wanted for wanted, tied in ties)
    assert len(added - sure) <= sum(wanted for wanted, _ in ties)
    for u, v, relation in result.graph.edges(data="relation"):
        assert relation == nx.shortest_path_length(graph, u, v) - 1


def test_walk_counts_past_64_bits_still_rank():
    """Nodes 0 to 9 each reach a clique of 700 by another number of edges, so the walks between them differ."""
    graph = nx.empty_graph(10)
    graph.add_edges_from(nx.complete_graph(range(10, 710)).edges)
    graph.add_edges_from((node, 10 + other) for node in range(10) for other in range(690 + node))
    among_ten = [pair for pair in rewire(graph, method="laser", share=0.0).added if pair[1] < 10]
    assert among_ten == [(0, node) for node in range(1, 10)]


def test_the_seed_settles_ties_evenly():
    star = nx.star_graph(6)
    runs = [rewire(star, method="laser", seed=seed).added for seed in range(400)]
    assert runs[3] == rewire(star, method="laser", seed=3).added
    counts = collections.Counter(pair for added in runs for pair in added)
    assert len(counts) == 15
    assert np.array(list(counts.values())) / 400 == pytest.approx(1 - 0.8**2, abs=0.08)


def test_a_graph_gets_the_same_edges_alone_and_in_a_dataset():
    graphs, options = [*AWKWARD.values(), *map(random_graph, range(10))], {"method": "laser", "hops": 3, "share": 0.4}
    for graph, together in zip(graphs, rewire_many(graphs, **options)):
        assert nx.utils.graphs_equal(together.graph, rewire(graph, **options).graph)


def test_an_exploding_output_is_refused_before_any_link_is_made(monkeypatch):
    monkeypatch.setattr(laser, "link_nodes", None)
    with pytest.raises(DataError, match="too many links, past its limit"):
        rewire(np.array([np.zeros(100_000, int), np.arange(1, 100_001)]), method="laser")


def test_exploding_work_is_refused_before_any_link_is_made(monkeypatch):
    monkeypatch.setattr(laser, "link_nodes", None)
    with pytest.raises(DataError, match="too long"):
        rewire(np.random.default_rng(0).integers(150_000, size=(2, 900_000)), method="laser")


def test_a_hub_that_the_sample_missed_is_refused_too(monkeypatch):
    monkeypatch.setattr(laser, "MAX_LINKS", 1_000)
    with pytest.raises(DataError, match="past its limit"):
        rewire(nx.star_graph(200), method="laser")


@pytest.mark.parametrize("options", [{"k": 3}, {"hops": 1}, {"share": 1.5}])
def test_a_budget_or_a_value_out_of_range_is_refused(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        rewire(nx.path_graph(5), method="laser", **options)
