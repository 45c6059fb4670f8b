import networkx as nx
import numpy as np
import pytest
from hard_graphs import HARD, analysed, clustered, gaussian_neighbours, spread_weights, true_total_resistance, weighted
from oracles import AWKWARD, SAMPLES, random_graph, with_weights

from fosr_cli import DataError, OptionError, diagnose, measure, spectral_gap
from fosr_cli.measures import distances, resistance

SHAPES = {
    "mesh": lambda: weighted(nx.grid_2d_graph(20, 30)),
    "torus": lambda: weighted(nx.grid_2d_graph(24, 24, periodic=True)),
    "tree": lambda: weighted(nx.random_labeled_tree(600, seed=1)),
    "social": lambda: weighted(nx.powerlaw_cluster_graph(600, 2, 0.3, seed=1)),
    "expander": lambda: weighted(nx.random_regular_graph(3, 600, seed=1)),
    "tail": lambda: weighted(nx.compose(nx.barabasi_albert_graph(570, 3, seed=1), nx.path_graph(range(569, 600)))),
    "weak limbs": lambda: clustered(1, 600, nx.complete_graph(15), 1e-4),
    "weighted": lambda: spread_weights(nx.grid_2d_graph(24, 24), 1, 5),
    "wide weights": lambda: spread_weights(nx.grid_2d_graph(24, 24), 1, 12),
    "neighbours": lambda: gaussian_neighbours(1, 500),
}


def test_the_karate_club(fosr):
    (record,) = fosr("measure", SAMPLES / "karate.graphml", "--labels", "club", "--json").records
    assert record == measure(SAMPLES / "karate.graphml", labels="club")
    assert record == {
        "name": str(SAMPLES / "karate.graphml"),
        "nodes": 34,
        "edges": 78,
        "components": 1,
        "gap": pytest.approx(0.132272, rel=1e-5),
        "mean_resistance": pytest.approx(0.838268),
        "commute_time": pytest.approx(130.7698),
        "diameter": 5,
        "mean_distance": pytest.approx(2.4082),
        "max_degree": 17,
        "homophily": pytest.approx(67 / 78),
        "estimated": [],
        "largest_component": None,
    }


@pytest.mark.parametrize("weight", [None, "weight"])
def test_small_graphs_match_networkx(weight):
    graphs = [with_weights(graph, 0) for graph in (*AWKWARD.values(), *map(random_graph, range(25)))]
    for graph, record in zip(graphs, measure(graphs, weight=weight), strict=True):
        assert (record["nodes"], record["components"]) == (len(graph), nx.number_connected_components(graph))
        assert record["max_degree"] == max(len(set(graph[node]) - {node}) for node in graph)
        if record["components"] > 1:
            assert [record[key] for key in ("gap", "mean_resistance", "diameter")] == [0, None, None]
            graph, record = graph.subgraph(max(nx.connected_components(graph), key=len)), record["largest_component"]
        assert record["diameter"] == nx.diameter(graph)
        if (n := len(graph)) > 1:
            mean = nx.effective_graph_resistance(graph, weight, invert_weight=False) / (n * (n - 1) / 2)
            assert record["mean_resistance"] == pytest.approx(mean)
            assert record["commute_time"] == pytest.approx(mean * 2 * graph.size(weight))
            assert record["mean_distance"] == pytest.approx(nx.average_shortest_path_length(graph))
            assert record["gap"] == pytest.approx(spectral_gap(graph, weight=weight))


@pytest.mark.parametrize("name", SHAPES)
def test_exact_values_and_estimates_within_two_percent(name, monkeypatch):
    from scipy.sparse.csgraph import shortest_path

    graph = SHAPES[name]()
    own, pairs = analysed(graph), len(graph) * (len(graph) - 1)
    hops = shortest_path(own.adjacency(), unweighted=True)
    expected = {
        "mean_resistance": 2 * true_total_resistance(own.dense_adjacency()) / pairs,
        "mean_distance": hops.sum() / pairs,
        "diameter": hops.max(),
    }
    exact = measure(graph, weight="weight")
    assert {key: exact[key] for key in expected} == pytest.approx(expected) and not exact["estimated"]
    for module in (distances, resistance):
        monkeypatch.setattr(module, "EXACT_NODES", 100)
    rough = measure(graph, weight="weight")
    assert {key: rough[key] for key in expected} == pytest.approx(expected, rel=0.02)
    assert {"mean_resistance", "commute_time", "mean_distance"} <= set(rough["estimated"])
    assert "diameter" in rough["estimated"] or rough["diameter"] == expected["diameter"]


def test_resistance_across_a_weak_cut():
    assert measure(HARD / "path_1e-40.csv", weight="weight")["mean_resistance"] == pytest.approx(4e40 / 6)


def test_plain_python_gives_the_same_record(interpreted):
    graph = nx.lollipop_graph(10, 260)
    compiled = measure(graph)
    interpreted()
    assert measure(graph) == compiled


@pytest.mark.parametrize(
    "values, expected",
    [
        (["a", "a", "b", "b", "a"], 0.5),
        (["a", "a", None, "b", "b"], 1.0),
        ([0, 0, -1, -1, 1], 1.0),
        ([0, 0, -100, 1, 1], 1.0),
        ([1, 1, -1, -1, 1], 0.5),
        ([0.5, 0.5, 0.25, 1.0, 2.0], None),
    ],
)
def test_homophily_counts_edges_with_two_classes(values, expected):
    graph = nx.path_graph(5)
    nx.set_node_attributes(graph, {node: value for node, value in enumerate(values) if value is not None}, "label")
    assert measure(graph)["homophily"] == expected


def test_bad_labels_are_refused(fosr):
    assert "it has club" in fosr("measure", SAMPLES / "karate.graphml", "--labels", "team", status=1).messages
    with pytest.raises(DataError, match="no node attribute"):
        measure(nx.path_graph(3), labels="team")
    with pytest.raises(OptionError, match="labels must be"):
        measure(nx.path_graph(3), labels=[0, 1, 0])


def test_files_and_datasets_stand_side_by_side(fosr):
    np.savetxt("path.txt", [[0, 1], [1, 2], [2, 3]], "%d")
    np.savetxt("apart.txt", [[0, 1], [1, 2], [3, 4]], "%d")
    rows = [line.split() for line in fosr("measure", "path.txt", "apart.txt", SAMPLES / "rings").stdout.splitlines()]
    assert ["Components", "1", "2", "1"] in rows and ["Largest", "component"] in rows
    assert ["Diameter", "3", "2", "7.25"] in rows


def test_a_dataset_gives_a_result_for_each_graph(fosr):
    rings = SAMPLES / "rings"
    gaps = [record["gap"] for record in fosr("gap", rings, "--json").records]
    assert len(gaps) == 24
    assert [found.gap for found in diagnose(rings)] == gaps
    assert spectral_gap(rings) == pytest.approx(gaps)
    assert [record["gap"] for record in measure(rings)] == pytest.approx(gaps)


def test_a_known_ceiling_ends_the_search_for_the_diameter(monkeypatch):
    monkeypatch.setattr(distances, "_reach", None)
    assert distances.diameter(analysed(SHAPES["torus"]()), at_most=24) == (24, False)
