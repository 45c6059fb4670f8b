import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pytest
from oracles import SAMPLES

from fosr_cli import ConvergenceError, OptionError, compare, diagnose, rewire
from fosr_cli.experiments import stopwatch
from fosr_cli.experiments.contenders import CONTENDERS, Contender
from fosr_cli.methods import METHODS

KARATE = SAMPLES / "karate.graphml"
LOLLIPOP = nx.lollipop_graph(7, 9)


def untimed(records):
    return [
        {key: value for key, value in record.items() if key not in ("seconds", "from_longer_run")} for record in records
    ]


@pytest.fixture
def runs(monkeypatch):
    """The name and budgets of every run of a method."""
    calls = []
    for name, method in METHODS.items():

        def run(job, method=method, **parameters):
            calls.append((method.name, job.budgets.tolist()))
            return method.run(job, **parameters)

        monkeypatch.setitem(METHODS, name, replace(method, run=run))
    monkeypatch.setattr("fosr_cli.rewiring.settings._remembered", sys.modules["fosr_cli.rewiring.settings"]._checked)
    return calls


@pytest.mark.parametrize(
    ("spec", "method", "options", "takes_k"),
    [
        ("sdrf:tau=1,remove-above=0.5", "sdrf", {"tau": 1.0, "remove_above": 0.5}, True),
        ("fosr-power:power_iterations=3", "fosr", {"update": "power", "power_iterations": 3}, True),
        ("random:max-hops=3,k=5%", "random", {"max_hops": 3, "k": "5%"}, False),
        ("digl:eps=1e-2,replace", "digl", {"eps": 0.01, "replace": True}, False),
        ("digl:replace=false", "digl", {"replace": False}, True),
    ],
)
def test_a_method_is_named_with_its_options(spec, method, options, takes_k):
    contender = Contender.parse(spec)
    assert (contender.method.name, contender.options, contender.takes_k) == (method, options, takes_k)
    assert (contender.settings({"k": 7}).k == 7) == takes_k


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("sdfr", "must be one of fosr"),
        ("sdrf:alpha=1", "has no option 'alpha' (its own: tau, remove-above)"),
        ("sdrf:tau", "needs a value"),
        ("sdrf:tau=hot", "--tau must be 0 or more"),
        ("sdrf:tau=1,tau=2", "sets tau twice"),
        ("fosr:weight=w", "cannot be set for one method"),
    ],
)
def test_a_mistake_in_a_method_is_bad_usage_and_found_before_reading(fosr, spec, said):
    assert said in fosr("compare", "nowhere.txt", "-m", spec, status=2).messages


def test_every_row_is_what_rewire_and_gap_give(fosr):
    records = fosr("compare", KARATE, "-k", 6, "--json").records
    assert [record["method"] for record in records] == ["none", *CONTENDERS]
    assert untimed(records) == untimed(compare(KARATE, 6))
    assert (records[0]["added"], records[0]["gap"]) == (0, pytest.approx(0.132272, rel=1e-5))
    for record in records[1:]:
        contender = Contender.parse(record["method"])
        alone = rewire(KARATE, record["k"], contender.method.name, **contender.options)
        assert record["k"] == (6 if contender.takes_k else None)
        assert (record["added"], record["removed"]) == (len(alone.added), len(alone.removed))
        figures = alone.after.gap, alone.after.conductance.best_cut, alone.after.gap / 2
        assert (record["gap"], record["conductance"], record["smoothing_rate"]) == pytest.approx(figures)


@pytest.mark.parametrize("spec", [*CONTENDERS, "sdrf:remove-above=0.2", "digl:top-k=3,replace", "random:max-hops=2"])
def test_several_k_give_the_rows_of_each_alone(spec):
    graphs, budgets = [nx.karate_club_graph(), LOLLIPOP], [0, 5, "10%"]  # The share is 8 in one and 3 in the other.
    together = compare(graphs, budgets, spec)[1:]
    assert untimed(together) == untimed(compare(graphs, k, spec)[1] for k in budgets[: len(together)])
    assert not any(record["reason"] for record in together)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_the_other_measures_are_those_of_networkx(weight):
    graph = nx.karate_club_graph()
    for record in compare(graph, 4, ["fosr", "gtr"], labels="club", weight=weight):
        rewired = graph if record["method"] == "none" else rewire(graph, 4, record["method"], weight=weight).graph
        total = nx.effective_graph_resistance(rewired, weight, invert_weight=False)
        alike = [graph.nodes[u]["club"] == graph.nodes[v]["club"] for u, v in rewired.edges]
        assert (record["mean_resistance"], record["homophily"]) == pytest.approx((total / 561, sum(alike) / len(alike)))
        assert (record["diameter"], record["estimated"]) == (nx.diameter(rewired), [])


def test_the_inputs_diameter_bounds_only_the_rows_that_remove_nothing():
    graph = nx.connected_watts_strogatz_graph(260, 4, 0.05, seed=1)
    none, *rows = compare(graph, 5, ["random", "borf:remove=150"])
    alone = rewire(graph, 5, "random"), rewire(graph, 5, "borf", remove=150)
    assert [row["diameter"] for row in rows] == [nx.diameter(result.graph) for result in alone]
    assert rows[0]["diameter"] <= none["diameter"] < rows[1]["diameter"]


def test_distances_are_means_over_the_same_graphs_in_every_row():
    apart = nx.disjoint_union(nx.path_graph(10), nx.path_graph(10))
    none, fosr, sdrf = compare(apart, 2, ["fosr", "sdrf"])
    assert (none["diameter"], sdrf["mean_resistance"], none["gap"]) == (None, None, 0) and fosr["diameter"] > 0
    assert none["smoothing_rate"] == pytest.approx(diagnose(nx.path_graph(10)).gap / 2)
    mixed, alone = (compare(graphs, 2, "fosr") for graphs in ([apart, LOLLIPOP], LOLLIPOP))
    assert [row["mean_resistance"] for row in mixed] == [row["mean_resistance"] for row in alone]


def test_a_gap_that_cannot_be_found_costs_only_its_own_columns(monkeypatch):
    def fail(*arguments, **options):
        raise ConvergenceError("the gap did not settle")

    monkeypatch.setattr("fosr_cli.experiments.scoring.diagnose_graph", fail)
    none, _ = compare(LOLLIPOP, 2, "random")
    assert (none["gap"], none["diameter"], none["reason"]) == (None, 10, "the gap did not settle")


def test_nothing_runs_twice(runs, monkeypatch):
    solved = []
    diagnose_graph = sys.modules["fosr_cli.measures.diagnosis"].diagnose_graph
    monkeypatch.setattr(
        "fosr_cli.experiments.scoring.diagnose_graph",
        lambda graph, *rest, **options: solved.append(graph.num_edges) or diagnose_graph(graph, *rest, **options),
    )
    records = compare(LOLLIPOP, [0, 2, 4, 2], ["gtr", "gtr", "digl:top-k=9"])
    assert [call for call in runs if call[0] == "gtr"] == [("gtr", [4])] and len(runs) == 2
    assert [record["from_longer_run"] for record in records] == [False, True, True, False, False]
    assert solved == [30, 32, 34, 30 + records[-1]["added"]]


def test_a_share_counts_the_edges_that_are_left_out_too():
    graph = nx.disjoint_union(nx.path_graph(81), nx.disjoint_union_all([nx.path_graph(2)] * 20))
    none, row = compare(graph, "5%", "fosr")
    assert none["gap"] == pytest.approx(diagnose(nx.path_graph(81)).gap)
    assert (row["added"], row["gap"]) == (5, pytest.approx(rewire(graph, "5%").after.largest_component.gap))


@pytest.mark.parametrize(
    ("error", "reason"), [(MemoryError(), "out of memory"), (IndexError("oops"), "failed with IndexError: oops")]
)
def test_one_method_cannot_take_the_others_down(fosr, runs, monkeypatch, error, reason):
    def fail(job):
        raise error

    monkeypatch.setitem(METHODS, "gtr", replace(METHODS["gtr"], run=fail))
    _, failed, other = compare(LOLLIPOP, 2, ["gtr", "random"])
    assert (failed["reason"], failed["added"], failed["gap"], other["added"]) == (reason, None, None, 2)
    assert f"gtr: {reason}." in fosr("compare", KARATE, "-m", "gtr", "--plot", "p.svg").stdout


def test_a_method_that_cannot_take_a_shared_option_says_so():
    _, sdrf, random = compare(LOLLIPOP, 100, ["sdrf", "random"], max_per_node=1)
    assert "max_per_node does not apply" in sdrf["reason"] and 0 < random["added"] <= 8
    assert "weight does not apply" in compare(KARATE, 2, "sdrf", weight="weight")[1]["reason"]
    with pytest.raises(OptionError, match="tau does not apply to compare"):
        compare(LOLLIPOP, tau=1)


def test_the_pairs_of_a_two_sided_file_and_of_a_list_bind_every_method(fosr):
    Path("g.csv").write_text("user,item\n1,1\n2,1\n2,2\n3,2\n3,3\n")
    Path("allow.csv").write_text("user,item\n1,3\n1,2\n")
    for flags, fitting in (([], 4), (["--allow", "allow.csv"], 2)):
        _, gtr, sdrf = fosr("compare", "g.csv", "--bipartite", *flags, "-m", "gtr", "-m", "sdrf", "--json").records
        assert (gtr["added"], sdrf["added"]) == (fitting, None) and "does not apply" in sdrf["reason"]


def test_the_table_fits_80_columns_and_warns_against_one_measure(fosr, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shown = fosr("compare", KARATE, "-k", 3, "-k", "10%").stdout
    table = shown.partition("─\n")[2].partition("\n  ")[0].splitlines()
    assert {line.split()[0] for line in table} == {"none", *CONTENDERS}
    assert len({len(line.split()) for line in table if line.split()[0] in ("fosr", "exchange", "fosr-power")}) == 1
    for text in (shown, fosr("compare", "-h").stdout):
        assert "No single measure predicts" in " ".join(text.split())


def test_the_stopwatch_leaves_out_compiling(monkeypatch):
    import numba
    from numba.core import event

    clock, compiled = [0.0], numba.njit(lambda: 7)
    monkeypatch.setattr(stopwatch, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(event, "timer", lambda: clock[0])

    class SlowToCompile(event.Listener):
        def on_start(self, started):
            clock[0] += 1000

        def on_end(self, ended):
            pass

    def work():
        clock[0] += 2
        return compiled()

    with event.install_listener("numba:compile", SlowToCompile()):
        assert stopwatch.timed(work) == (7, 2)
    assert clock[0] >= 1002
