"""Every example in the README, the manual and `--help` runs."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import click
import pytest
from oracles import ROOT, SAMPLES

from fosr_cli.cli.main import fosr as main_command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_A_SHELL = set("|<>*$&;")
HIDDEN_FROM_USERS = (DeprecationWarning, PendingDeprecationWarning, ResourceWarning, ImportWarning)


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


def helps(command):
    yield command.help
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from helps(command.get_command(None, name))


LINES = sorted(
    {line for text in (*blocks("sh"), *helps(main_command)) for line in re.findall(r"(?m)^ *(fosr .*)", text)}
)


@pytest.fixture(autouse=True)
def in_a_checkout(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path / "sample_graphs")
    for name in ("in", "out"):
        shutil.copy(SAMPLES / "karate.graphml", tmp_path / f"{name}.graphml")
        shutil.copy(SAMPLES / "tree.npz", tmp_path / f"{name}.npz")
    monkeypatch.chdir(tmp_path)


def shell(line):
    script = f'set -o pipefail; fosr() {{ "{sys.executable}" -m fosr_cli "$@"; }}; {line}'
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=os.environ | {"COLUMNS": "80"})


@pytest.mark.parametrize("line", LINES)
def test_a_command_line(line, fosr, recwarn):
    if "evaluate" in line:
        pytest.importorskip("torch_geometric")
        recwarn.clear()
    if NEEDS_A_SHELL.isdisjoint(line):
        fosr(*shlex.split(line, comments=True)[1:])
        assert [str(one.message) for one in recwarn if not issubclass(one.category, HIDDEN_FROM_USERS)] == []
    else:
        result = shell(line)
        assert result.returncode == 0, result.stderr
        assert "Warning" not in result.stderr


@pytest.mark.parametrize("block", blocks("python"), ids=lambda block: block.splitlines()[-1][:40])
def test_a_python_block(block):
    if "pyg" in block:
        pytest.importorskip("torch_geometric")
    exec(block, {})  # The examples hold their own assertions.


def test_the_readme_shows_the_real_summary():
    readme = PAGES[0].read_text()
    summary = shell(re.search(r"bin/(fosr rewire .*)", readme)[1]).stderr
    table = [
        line.strip() for line in summary.splitlines() if re.match(" (Nodes|Edge|Spectral gap  |Conductance:)", line)
    ]
    assert len(table) == 6 and all(line in readme for line in table)


def test_ci_runs_the_readmes_test_command():
    assert re.search(r"(?m)^python3 .* pytest.*", PAGES[0].read_text())[0] in (ROOT / ".ci" / "run").read_text()
