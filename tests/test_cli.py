import csv
import json
from pathlib import Path

import click
import pytest
from click.shell_completion import ShellComplete
from oracles import SAMPLES

from fosr_cli import __version__
from fosr_cli.cli import options
from fosr_cli.cli.main import fosr as group
from fosr_cli.core.parameter import Parameter
from fosr_cli.formats import FORMATS
from fosr_cli.methods import METHODS
from fosr_cli.methods.base import Method
from fosr_cli.rewiring.settings import Settings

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
        ["-k", 1.5],
        ["-k", "x%"],
        ["--fill", "weight"],
        ["--fill", "weight=1", "--fill", "weight=2"],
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


@pytest.mark.parametrize(
    ("typed", "hint"), [("rewier", "mean 'rewire'?"), ("GAPS", "mean 'gap'?"), ("xyz", "are rewire, ")]
)
def test_a_mistyped_command_gets_a_suggestion(fosr, typed, hint):
    assert hint in fosr(typed, status=2).messages


def test_help_lists_the_registered_formats(fosr):
    shown = " ".join(fosr("rewire", "-h").stdout.split())
    assert f"--from FORMAT One of {', '.join(sorted(FORMATS))}." in shown
    assert "mtx" not in shown.partition("--to FORMAT")[2].partition("--from")[0]


def test_two_methods_may_share_a_flag(monkeypatch):
    rival = Method("rival", "Rival", None, (Parameter("tau", int, 3, "Its own."),))
    monkeypatch.setitem(METHODS, "rival", rival)
    command = click.command()(options.method_flags(lambda **flags: flags))
    (flag,) = (parameter for parameter in command.params if parameter.name == "tau")
    assert flag.help.startswith("SDRF: ") and flag.help.endswith("Rival: Its own.  [default: 3]")
    for method, text, value in (("rival", "1", 1), ("sdrf", "0.5", 0.5)):
        flags = command(["-m", method, "--tau", text], standalone_mode=False)
        assert Settings.of(flags.pop("method"), flags).parameters["tau"] == value


@pytest.mark.parametrize(
    ("arguments", "extra"), [(["gap", KARATE, "--plot", "p.png"], "plot"), (["evaluate", KARATE], "gnn")]
)
def test_a_missing_extra_names_the_install_command(fosr, monkeypatch, arguments, extra):
    for module in ("cli.options", "api.evaluation"):
        monkeypatch.setattr(f"fosr_cli.{module}.find_spec", lambda name: None)
    assert f'pip install ".[{extra}]"' in fosr(*arguments, status=1).messages
