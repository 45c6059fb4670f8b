"""Failures of the machine and hostile sizes, mostly in real processes."""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from oracles import ROOT, SAMPLES

resource = pytest.importorskip("resource")
COMMAND = [sys.executable, "-m", "fosr_cli"]
KARATE = str(SAMPLES / "karate.graphml")


def run(*arguments, limit=None, **options):
    restrict = limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1])))
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([*COMMAND, *arguments], preexec_fn=restrict, text=True, timeout=120, **options)


@pytest.fixture
def target(fosr):
    """An existing output, which must come through untouched and alone."""
    Path("out").mkdir()
    Path("out/old.graphml").write_text("old")
    yield "out/old.graphml"
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"old.graphml": "old"}


def test_bad_input_leaves_the_target(fosr, target):
    assert fosr("rewire", "-", "-o", target, input="<graphml><graph>", status=1).stderr.count("\n") == 1
    assert "nowhere.txt: cannot be read" in fosr("rewire", "nowhere.txt", "-o", target, status=1).messages


@pytest.mark.parametrize("flag", ["-o", "--report", "--trace"])
def test_a_missing_folder_is_found_before_the_work(fosr, target, flag, monkeypatch):
    monkeypatch.setattr("fosr_cli.rewiring.pipeline.plan_edit", None)
    assert "its folder does not exist" in fosr("rewire", KARATE, "-o", target, flag, "no/such.txt", status=1).messages


def test_a_full_disk_leaves_the_target(target):
    result = run("rewire", KARATE, "-o", target, limit=(resource.RLIMIT_FSIZE, 1000))
    assert (result.returncode, result.stderr) == (1, f"Error: {target}: cannot be written (File too large)\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["rewire", "gap"])
def test_a_full_standard_output(command):
    with open("/dev/full", "w") as full:
        result = run(command, KARATE, stdout=full)
    assert (result.returncode, result.stderr.count("\n"), "No space left" in result.stderr) == (1, 1, True)


@pytest.mark.parametrize(
    "arguments", [["rewire", KARATE], ["gap", KARATE], ["gap", KARATE, "--json"], ["generate", "tree"]]
)
def test_a_closed_pipe_is_silent(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    result = run(*arguments, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "")


@pytest.mark.parametrize(
    ("closed", "arguments", "status", "said"),
    [
        (0, ["gap", "-"], 1, "Error: <stdin>: cannot be read (Bad file descriptor)\n"),
        (1, ["gap", KARATE], 1, "Error: standard output: cannot be written (Bad file descriptor)\n"),
        (1, ["rewire", KARATE], 1, "Error: standard output: cannot be written (Bad file descriptor)\n"),
        (1, ["--help"], 1, "Error: standard output: cannot be written (Bad file descriptor)\n"),
        (1, ["rewire", KARATE, "-q", "-o", "out.graphml"], 0, ""),
        (2, ["rewire", KARATE, "-o", "out.graphml"], 0, ""),
        (2, ["gap", "nowhere.txt"], 1, ""),
    ],
)
def test_a_closed_stream_fails_only_where_data_needs_it(fosr, closed, arguments, status, said):
    result = subprocess.run([*COMMAND, *arguments], preexec_fn=lambda: os.close(closed), capture_output=True, text=True)
    assert (result.returncode, result.stderr, result.stdout) == (status, said, "")
    if status == 0:
        assert fosr("gap", "out.graphml", "--json").records[0]["edges"] == 88


def test_a_narrow_code_page_spells_out_what_it_lacks_and_leaves_data_alone(fosr):
    text = "source,target\n東,é\né,c\nc,d\n"
    Path("g.csv").write_text(text, "utf-8")
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    shown = run("curvature", "g.csv", env=narrow, encoding="cp1252")
    assert (shown.returncode, shown.stderr) == (0, "")
    assert "\\u6771–é" in shown.stdout and "###" in shown.stdout
    assert "東,é,0" in run("rewire", "g.csv", "-q", env=narrow, encoding="utf-8").stdout


def test_the_output_may_be_the_input_and_keeps_its_mode_and_link(fosr):
    Path(shutil.copy(KARATE, "real.graphml")).chmod(0o640)
    Path("link.graphml").symlink_to("real.graphml")
    fosr("rewire", "link.graphml", "-k", 2, "-o", "link.graphml")
    assert Path("link.graphml").is_symlink() and Path("real.graphml").stat().st_mode & 0o777 == 0o640
    assert fosr("gap", "real.graphml", "--json").records[0]["edges"] == 80


@pytest.mark.skipif(sys.platform != "linux", reason="needs a working cap on memory")
@pytest.mark.parametrize("kind", ["gzip", "npz", "nodes", "columns"])
def test_bombs_are_refused_under_a_memory_cap(fosr, kind):
    if kind == "npz":
        np.savez_compressed("bomb.npz", edge_index=np.broadcast_to(np.int8(0), (2, 150_000_000)))
    else:
        huge = b"%%MatrixMarket matrix coordinate pattern general\n1000000000000 1000000000000 1\n1 2\n"
        bombs = {
            "gzip": gzip.compress(b"0 1\n" * 2_500_000) * 1000,
            "nodes": huge,
            "columns": b"a,b\nb,c" + b"," * 10**6,
        }
        Path("bomb.npz").write_bytes(bombs[kind])
    result = run("gap", "bomb.npz", limit=(resource.RLIMIT_AS, 4 * 10**9))
    assert (result.returncode, "past the limit" in result.stderr) == (1, True)


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    # A file in place of each cache folder stops even root.
    shutil.copytree(ROOT / "fosr_cli", tmp_path / "fosr_cli", ignore=shutil.ignore_patterns("__pycache__"))
    for package in (tmp_path / "fosr_cli").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    np.savez(tmp_path / "path.npz", edge_index=[np.arange(99_999), np.arange(1, 100_000)])
    nowhere = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(tmp_path / "path.npz"))
    result = run("gap", "path.npz", "--json", cwd=tmp_path, env=os.environ | nowhere)
    assert result.returncode == 0
    assert (
        result.stderr == "Compiling for this machine; to keep the result, set NUMBA_CACHE_DIR to a writable folder.\n"
    )
