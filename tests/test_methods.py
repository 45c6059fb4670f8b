"""The contract that every registered method keeps."""

import networkx as nx
import numpy as np
import oracles
import pytest
from oracles import AWKWARD, random_graph, with_weights

from fosr_cli import DataError, OptionError, rewire, rewire_many
from fosr_cli.methods import METHODS

VARIANTS = {name: {"method": name} for name, method in METHODS.items() if method.budget == "add"} | {
    "power": {"update": "power"}
}
every_variant = pytest.mark.parametrize("options", VARIANTS.values(), ids=VARIANTS)


def method_of(options):
    return METHODS[options.get("method", "fosr")]


@every_variant
@pytest.mark.parametrize("name", AWKWARD)
def test_only_distinct_non_edges_are_added(name, options):
    graph = AWKWARD[name]
    result = rewire(graph, 12, components="all", **options)
    assert len({frozenset(pair) for pair in result.added}) == len(result.added)
    assert all(u != v and not graph.has_edge(u, v) for u, v in result.added)
    assert not result.removed
    if not method_of(options).local:
        assert len(result.added) == min(12, len(list(nx.non_edges(graph))))
    else:
        assert result.after.components == result.before.components
    assert result.after.gap == pytest.approx(oracles.gap(result.graph))


@every_variant
def test_a_graph_can_be_filled(options):
    if options.get("method") == "borf":
        pytest.skip("an edge gives BORF at most one pair a batch, and an edge of a path none")
    assert nx.density(rewire(nx.path_graph(9), 1000, **options).graph) == 1


@every_variant
def test_plain_python_and_compiled_kernels_agree(options, interpreted):
    graphs = [nx.cycle_graph(9), nx.karate_club_graph(), AWKWARD["isolated nodes"], AWKWARD["hypercube"]]
    compiled = [rewire(graph, 6, **options).added for graph in graphs]
    interpreted()
    assert [rewire(graph, 6, **options).added for graph in graphs] == compiled


@every_variant
def test_a_result_depends_on_neither_its_batch_nor_the_jobs(options, monkeypatch):
    monkeypatch.setattr("fosr_cli.core.parallel.CHUNK_SIZE", 300)
    graphs = [*AWKWARD.values(), *map(random_graph, range(25))]
    alone = [rewire(graph, 4, seed=3, **options).added for graph in graphs]
    for jobs in (1, 2):
        assert [result.added for result in rewire_many(graphs, 4, seed=3, jobs=jobs, **options)] == alone


@every_variant
def test_the_largest_component_can_be_rewired_alone(options):
    graph = nx.disjoint_union_all([nx.path_graph(3), nx.path_graph(12), nx.empty_graph(1)])
    inside = rewire(nx.path_graph(12), 5, **options).added
    assert rewire(graph, 5, components="largest", **options).added == [(u + 3, v + 3) for u, v in inside]


@every_variant
def test_scaling_all_weights_changes_nothing(options):
    graph = with_weights(random_graph(5, 30, connected=True), 5)
    if not method_of(options).weighted:
        with pytest.raises(OptionError, match="weight does not apply"):
            rewire(graph, weight="weight", **options)
        return
    scaled = graph.copy()
    nx.set_edge_attributes(scaled, {(u, v): 1024 * w for u, v, w in graph.edges(data="weight")}, "weight")
    result = rewire(graph, 6, weight="weight", **options)
    assert result.added == rewire(scaled, 6, weight="weight", **options).added
    assert result.after.gap == pytest.approx(oracles.gap(result.graph, "weight"))


@every_variant
@pytest.mark.parametrize("graph", [nx.barbell_graph(6, 4), nx.balanced_tree(2, 7)], ids=["small", "sparse solver"])
def test_a_target_gap_stops_at_the_first_edge_that_reaches_it(options, graph):
    if not method_of(options).incremental:
        with pytest.raises(OptionError, match="target_gap"):
            rewire(graph, target_gap=0.1, **options)
        return
    full = rewire(graph, 15, **options)
    gaps = [full.before.gap, *(step["gap"] for step in full.trace())]
    target = max(gaps) * 0.97
    result = rewire(graph, target_gap=target, **options)
    assert result.reached_target
    assert result.added == full.added[: int(np.argmax(np.array(gaps) >= target))]


def test_a_missed_target_adds_at_most_k_or_n():
    assert len(rewire(nx.path_graph(30), target_gap=1.5).added) == 30
    missed = rewire(nx.path_graph(30), 3, target_gap=1.5)
    assert (len(missed.added), missed.reached_target) == (3, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": -1}, "k must be"),
        ({"k": 1.5}, "k must be"),
        ({"seed": -1}, "seed must be"),
        ({"method": "magic"}, "method must be one of"),
        ({"tau": 3}, "goes with method='sdrf'"),
        ({"colour": 3}, "or to any other"),
        ({"power_iterations": 3}, "only with update='power'"),
        ({"update": "fast"}, "converged or power"),
        ({"merge": "sum"}, "only with weight"),
        ({"target_gap": float("nan")}, "target_gap"),
        ({"method": "sdrf", "tau": float("nan")}, "tau must be"),
        ({"method": "sdrf", "remove_above": 0.0, "target_gap": 0.5}, "only adds"),
        ({"method": "digl", "eps": 0.1, "k": 3}, "exclude each other"),
        ({"method": "digl", "eps": 0.1, "top_k": 3}, "exclude each other"),
        ({"method": "digl", "replace": True}, "replace.* needs"),
        ({"k": False}, "k must be"),
        ({"k": "5"}, "k must be"),
        ({"k": "-5%"}, "k must be"),
        ({"seed": False}, "seed must be"),
        ({"weight": False}, "weight must be"),
        ({"relation_value": 0}, "relation_value must be"),
        ({"no_relation": "yes"}, "no_relation must be"),
        ({"no_relation": True, "relation_name": "new"}, "exclude each other"),
        ({"method": "sdrf", "remove_above": False}, "remove_above must be"),
        ({"method": "sdrf", "max_hops": 3}, "max_hops does not apply"),
        ({"max_hops": 1}, "max_hops must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(OptionError, match=message):
        rewire(nx.path_graph(4), **options)


def test_an_absurd_number_of_edges_is_refused():
    with pytest.raises(DataError, match="past the limit"):
        rewire([[0], [1]], 10**12, num_nodes=10**6)
