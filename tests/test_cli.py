import csv
import json
from pathlib import Path

import networkx as nx
import numpy as np
import oracles
import pytest
from click.shell_completion import ShellComplete
from oracles import SAMPLES

from fosr_cli import __version__, rewire
from fosr_cli.cli.main import fosr as group
from fosr_cli.experiments.contenders import CONTENDERS

KARATE, DUMBBELL = SAMPLES / "karate.graphml", SAMPLES / "dumbbell.txt"
STAR, APART = "0 1\n0 2\n0 3\n0 4\n", "0 1\n1 2\n2 3\n4 5\n6 7\n"


def test_rewire_then_gap_through_a_pipe(fosr):
    rewired = fosr("rewire", "-", "-k", 5, "--report", "r.json", input=KARATE.read_bytes())
    (record,), report = (
        fosr("gap", "-", "--json", input=rewired.stdout).records,
        json.loads(Path("r.json").read_text()),
    )
    assert list(record) == [
        "name",
        "nodes",
        "edges",
        "components",
        "gap",
        "conductance",
        "edge_expansion",
        "largest_component",
    ]
    assert report["after"] == record
    assert [report[key] for key in ("method", "update", "seed", "added", "removed")] == ["fosr", "converged", 0, 5, 0]
    assert f"Spectral gap 0.132272 {record['gap']:.6f}" in rewired.messages


@pytest.mark.parametrize(
    ("text", "arguments", "said"),
    [
        (STAR, ["-k", 1], "The gap fell"),
        (STAR, ["-k", 50], "Only 6 of 50 edges fit"),
        (APART, ["-k", 1], "--components all -k 2 joins all 3"),
        (APART, ["-k", 8], "joined the graph's 3 components"),
        (APART, ["-k", 1, "--components", "all"], "2 components remain"),
        (APART, ["-m", "sdrf"], "SDRF cannot join components"),
        (APART, ["-m", "digl"], "DIGL cannot join components"),
        ("a b 1\nb c 2\n", [], "pass --weight column3"),
        ("from;to\na;b\n", [], "semicolon-separated, header"),
    ],
)
def test_the_summary_explains_itself(fosr, text, arguments, said):
    assert said in fosr("rewire", "-", *arguments, input=text).messages


def test_quiet_computes_no_diagnostics(fosr, monkeypatch):
    monkeypatch.setattr("fosr_cli.rewiring.run.diagnose_graph", None)
    assert fosr("rewire", KARATE, "-q").stderr == ""


def test_a_gap_that_cannot_be_found_does_not_cost_the_output(fosr, monkeypatch):
    monkeypatch.setattr("fosr_cli.spectral.davidson.MAX_STEPS", 1)
    fosr("generate", "tree", 2, 8, "-o", "tree.txt")
    assert "There is no summary: the gap did not settle" in fosr("rewire", "tree.txt", "-o", "out.txt").messages
    assert len(Path("out.txt").read_text().splitlines()) == 521
    assert fosr("gap", "out.txt", status=1).stdout == ""


def test_a_missed_target_writes_the_output_and_fails(fosr):
    assert "was missed" in fosr("rewire", DUMBBELL, "--target-gap", 0.9, "-k", 2, "-o", "out.txt", status=1).messages
    assert fosr("gap", "out.txt", "--json").records[0]["edges"] == 93


def test_the_cut_and_the_trace_are_csv(fosr):
    fosr("gap", DUMBBELL, "--cut", "cut.csv")
    assert Path("cut.csv").read_text().split() == ["node,side", *(f"{node},{node // 10}" for node in range(20))]
    fosr("rewire", DUMBBELL, "-k", 3, "--trace", "t.csv")
    header, *steps = csv.reader(Path("t.csv").read_text().splitlines())
    assert (header, len(steps)) == (["source", "target", "gap", "dominant_term", "first_order", "true_change"], 3)


def test_names_stay_text_in_the_terminal_and_in_csv(fosr):
    Path("g[train]:x:.csv").write_text("source,target\n[bold]:smile:\x1b[2J,b\nb,=SUM(A1)\n")
    result = fosr("rewire", "g[train]:x:.csv", "--trace", "t.csv")
    assert "g[train]:x:.csv" in result.messages
    assert "[bold]:smile:\\x1b[2J" in result.messages
    assert ",'=SUM(A1)," in Path("t.csv").read_text()
    assert (
        "\x1b"
        not in result.stderr + fosr("curvature", "g[train]:x:.csv").stdout + fosr("gap", "\x1b[2J", status=1).stderr
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["--tau", 3],
        ["-m", "sdrf", "--weight", "weight"],
        ["-m", "sdrf", "--remove-above", 0, "--trace", "t.csv"],
        ["-k", -1],
        ["--delimiter", ","],
        ["--to", "pdf"],
        ["--encoding", "klingon"],
        ["--plot", "picture.bmp"],
        ["--report", "-"],
        ["--report", KARATE],
    ],
)
def test_bad_usage_exits_2(fosr, arguments):
    assert fosr("rewire", KARATE, *arguments, status=2).stdout == ""


def test_version_help_and_completion(fosr):
    assert __version__ in fosr("--version").stdout
    assert "--remove-above" in fosr("rewire", "-h").stdout
    completions = ShellComplete(group, {}, "fosr", "_FOSR_COMPLETE").get_completions(["rewire", "--method"], "s")
    assert [item.value for item in completions] == ["sdrf"]


def test_an_infinite_parameter_is_valid_json(fosr):
    report = fosr("rewire", KARATE, "-m", "sdrf", "--tau", "inf", "-o", "out.txt", "--report", "-").stdout
    assert json.loads(report, parse_constant=pytest.fail)["tau"] == "inf"


def test_compare_runs_every_method_at_one_budget(fosr):
    records = {record["method"]: record for record in fosr("compare", KARATE, "-k", 6, "--json").records}
    assert list(records) == list(CONTENDERS)
    assert all(record["added"] == 6 and record["smoothing_rate"] == record["gap"] / 2 for record in records.values())
    assert max(records.values(), key=lambda record: record["gap"])["method"] == "exchange"
    alone = fosr("gap", "-", "--json", input=fosr("rewire", KARATE, "-k", 6, "-m", "gtr").stdout).records[0]
    assert (records["gtr"]["gap"], records["gtr"]["conductance"]) == pytest.approx(
        (alone["gap"], alone["conductance"]["best_cut"])
    )


def test_compare_says_why_a_method_cannot_run(fosr, monkeypatch):
    monkeypatch.setattr("fosr_cli.methods.gtr.MAX_NODES", 10)
    shown = " ".join(fosr("compare", KARATE, "--weight", "weight").stdout.split())
    assert "gtr: GTR is exact and takes at most 10 nodes" in shown
    assert "sdrf: --weight does not apply" in shown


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


@pytest.mark.parametrize("command", ["rewire", "gap", "curvature", "compare", "smoothing"])
@pytest.mark.parametrize("source", ["drawn", "too large", "dataset", "one node"])
def test_every_command_draws_every_kind_of_input(fosr, command, source, monkeypatch):
    np.savez("$one$.npz", edge_index=np.empty((2, 0), int), num_nodes=1)
    path = {"dataset": SAMPLES / "rings", "one node": "$one$.npz"}.get(source, DUMBBELL)
    monkeypatch.setattr("fosr_cli.cli.plots.graphs.MAX_NODES", 5 if source == "too large" else 400)
    kind = {"drawn": "png", "dataset": "pdf"}.get(source, "svg")
    fosr(command, path, "--plot", f"picture.{kind}")
    assert Path(f"picture.{kind}").read_bytes().startswith({"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}[kind])


@pytest.mark.parametrize(
    ("arguments", "extra"), [(["gap", KARATE, "--plot", "p.png"], "plot"), (["evaluate", KARATE], "gnn")]
)
def test_a_missing_extra_names_the_install_command(fosr, monkeypatch, arguments, extra):
    for module in ("options", "evaluate"):
        monkeypatch.setattr(f"fosr_cli.cli.{module}.find_spec", lambda name: None)
    assert f'pip install ".[{extra}]"' in fosr(*arguments, status=1).messages
