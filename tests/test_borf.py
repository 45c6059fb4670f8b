"""Ollivier curvature and BORF, against a linear programme."""

import networkx as nx
import numpy as np
import pytest
from oracles import AWKWARD, SAMPLES, random_graph
from scipy.optimize import linprog

from fosr_cli import OptionError, curvature, rewire, rewire_many
from fosr_cli.api.inputs import as_table
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Edit
from fosr_cli.measures import ollivier
from fosr_cli.methods.borf import batch
from fosr_cli.methods.borf.bounds import Bounds, greedy_bound
from fosr_cli.methods.borf.transport import empty_slots, plan_costs, transport
from fosr_cli.tables.analysed import graph_of


def by_linear_programme(graph, u, v, idleness=0.0):
    here, there = ([end, *graph[end]] for end in (u, v))
    masses = [[idleness] + [(1 - idleness) / graph.degree[end]] * graph.degree[end] for end in (u, v)]
    costs = [nx.shortest_path_length(graph, p, q) for p in here for q in there]
    sums = np.vstack((np.kron(np.eye(len(here)), np.ones(len(there))), np.tile(np.eye(len(there)), len(here))))
    return 1 - linprog(costs, A_eq=sums, b_eq=masses[0] + masses[1]).fun


@kernel
def solved(indptr, indices, u, v, slots):
    value, network, ends = transport(indptr, indices, u, v, slots)
    return value, [(key >> 32, key & 0xFFFFFFFF, cost) for key, cost in plan_costs(network, ends).items()]


def plan_of(graph, u, v):
    own = graph_of([as_table(graph)])
    return solved(own.indptr, own.indices, u, v, empty_slots(own.num_nodes))


def mixed_graph(seed):
    """Sparse enough for all three distances, and every third with a hub whose row is searched."""
    graph = nx.gnm_random_graph(60, 70 + 12 * (seed % 10), seed=seed)
    if seed % 3 == 0:
        graph.add_edges_from((0, node) for node in range(45, 260))
    return graph


def slow_borf(graph, k, batches, remove):
    """The definition, with every curvature taken afresh. Plans are not unique, so it is given ours."""
    graph, added, removed = graph.copy(), 0, 0
    for turn in range(1, batches + 1):
        start, values = graph.copy(), curvature(graph, kind="ollivier").to_dict()
        for edge in sorted(values, key=lambda edge: (round(values[edge], 12), edge)):
            if added == sum((k + batches - 1 - earlier) // batches for earlier in range(turn)):
                break
            plan = [(-cost, *sorted((p, q))) for p, q, cost in plan_of(start, *edge)[1] if not graph.has_edge(p, q)]
            if plan:
                graph.add_edge(*min(plan)[1:])
                added += 1
        for edge in sorted(values, key=lambda edge: (-round(values[edge], 12), edge)):
            if removed == sum((remove + batches - 1 - earlier) // batches for earlier in range(turn)):
                break
            if nx.has_path(nx.restricted_view(graph, [], [edge]), *edge):
                graph.remove_edge(*edge)
                removed += 1
    return graph


@pytest.mark.parametrize("idleness", [0, 0.5, 0.123456789, 1e-6, 1 - 1e-16])
@pytest.mark.parametrize("seed", range(3))
def test_ollivier_curvature_matches_the_linear_programme(seed, idleness, monkeypatch):
    monkeypatch.setattr(ollivier, "STEPS_PER_CALL", 1_000)
    graph = nx.gnm_random_graph(14, 14 + 5 * seed, seed=seed)
    expected = {(u, v): by_linear_programme(graph, u, v, idleness) for u, v in map(sorted, graph.edges)}
    found = curvature(graph, kind="ollivier", idleness=idleness, jobs=1 + seed % 2)
    assert found.to_dict() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "options",
    [{"kind": "ricci"}, {"idleness": 0.5}, *({"kind": "ollivier", "idleness": bad} for bad in (-1, 1, np.nan, "0"))],
)
def test_a_wrong_kind_or_idleness_is_refused(options):
    with pytest.raises(OptionError, match="kind|idleness"):
        curvature(nx.path_graph(3), **options)


def test_the_command_shows_writes_and_reports_ollivier_curvature(fosr):
    path, flags = SAMPLES / "karate.graphml", ("--kind", "ollivier", "--idleness", 0.25)
    (record,) = fosr("curvature", path, *flags, "--json", "-o", "out.graphml").records
    graph = nx.read_graphml("out.graphml")
    expected = [by_linear_programme(graph, u, v, 0.25) for u, v in graph.edges]
    assert [value for *_, value in graph.edges(data="curvature")] == pytest.approx(expected)
    assert (record["kind"], record["idleness"], record["mean"]) == ("ollivier", 0.25, pytest.approx(np.mean(expected)))
    assert "Ollivier" in fosr("curvature", path, *flags).stdout
    assert "--kind ollivier" in fosr("curvature", path, "--idleness", 0.5, status=2).messages


@pytest.mark.parametrize("seed", range(6))
def test_each_plan_is_feasible_and_optimal(seed):
    graph = mixed_graph(seed)
    for u, v in list(graph.edges)[:: graph.number_of_edges() // 12]:
        value, plan = plan_of(graph, u, v)
        left = {node: graph.degree[v] * (node in graph[u]) - graph.degree[u] * (node in graph[v]) for node in graph}
        for p, q, cost in plan:
            left[p] -= cost / nx.shortest_path_length(graph, p, q)
            left[q] += cost / nx.shortest_path_length(graph, p, q)
        assert not any(left.values())
        assert value == pytest.approx(1 - sum(cost for *_, cost in plan) / (graph.degree[u] * graph.degree[v]))
        assert value == pytest.approx(by_linear_programme(graph, u, v))


@pytest.mark.parametrize("seed", range(20))
def test_bounds_hold_before_and_after_an_edit(seed):
    graph, random = graph_of([as_table(mixed_graph(seed))]), np.random.default_rng(seed)
    values, bounds = ollivier.ollivier_curvatures(graph, 0), Bounds.of(graph)
    assert (bounds.lower <= values + 1e-12).all() and (values <= bounds.upper + 1e-12).all()
    greedy, slots = greedy_bound.sized(0), empty_slots(graph.num_nodes)
    closer = np.array([greedy(graph.indptr, graph.indices, u, v, slots)[0] for u, v in graph.pairs.tolist()])
    assert (bounds.lower <= closer).all() and (closer <= values + 1e-12).all() and (closer > bounds.lower).any()
    free = np.argwhere(np.triu(graph.dense_adjacency()[:60, :60] == 0, 1))
    edit = Edit(random.choice(free, 2, replace=False), random.choice(graph.pairs, seed % 3, replace=False))
    after = graph.edited(edit)
    bounds, values = Bounds(values, values).carried(graph, edit, after), ollivier.ollivier_curvatures(after, 0)
    assert (bounds.lower <= values + 1e-12).all() and (values <= bounds.upper + 1e-12).all()
    assert (bounds.lower > Bounds.of(after).lower).any()


@pytest.mark.parametrize("seed", range(24))
def test_borf_follows_its_definition(seed, monkeypatch, interpreted):
    if seed % 4 == 1:
        interpreted()
    if seed % 2:
        monkeypatch.setattr(batch, "STEPS_PER_CALL", 1_000)
    graph = mixed_graph(seed) if seed < 12 else random_graph(seed, 20)
    k, batches, remove = (
        min(5 + seed, len(list(nx.non_edges(graph)))),
        1 + seed % 5,
        (0, 7, 40)[seed % 3 - seed // 6 % 2],
    )
    result = rewire(graph, k, "borf", batches=batches, remove=remove)
    assert nx.utils.edges_equal(result.graph.edges, slow_borf(graph, k, batches, remove).edges)
    assert nx.number_connected_components(result.graph) == nx.number_connected_components(graph)


def test_a_graph_gets_the_same_edit_alone_and_in_a_dataset():
    graphs, options = [*AWKWARD.values(), *map(random_graph, range(10))], {"method": "borf", "remove": 4}
    for graph, together in zip(graphs, rewire_many(graphs, 5, **options)):
        alone = rewire(graph, 5, **options)
        assert (together.added, together.removed) == (alone.added, alone.removed)


def test_one_batch_never_cuts_a_cycle_twice():
    result = rewire(nx.cycle_graph(50_000), 1, "borf", batches=1, remove=1_000)
    assert (len(result.added), len(result.removed)) == (0, 1)
    assert nx.is_connected(result.graph)


def test_two_huge_hubs_do_not_cost_their_product():
    leaves = np.arange(2, 200_002)
    result = rewire(np.array([[0, *leaves % 2], [1, *leaves]]), 3, "borf")
    assert len(np.unique(result.added, axis=0)) == 3
