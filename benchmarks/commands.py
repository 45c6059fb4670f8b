"""Whole commands, with their peak memory."""

import os
import sys

import networkx as nx
import numpy as np

from benchmarks.harness import FOSR, SAMPLES, Bench, clock, command, header, row, timed, times, versus, versus_header
from benchmarks.speed import by_lobpcg
from fosr_cli import read, rewire
from fosr_cli.core.arrays import offsets
from fosr_cli.tables.analysed import graph_of


def shown(measured: tuple[float, float]) -> str:
    return f"{clock(measured[0])}, {measured[1]:,.0f} MB"


def large(bench: Bench) -> None:
    header("file, k = 50", "`fosr gap`", "one LOBPCG solve", "`fosr rewire`", "against `gap`", "`--method sdrf`")
    for name in ("gowalla", "road-ny", "road-fla", "countries"):
        path, solve = bench.path(name), timed(by_lobpcg, bench.largest_component(name))
        rewiring = FOSR, "rewire", path, "-k", 50, "-o", bench.scratch / "out.txt"
        gap, default, sdrf = (
            command(FOSR, "gap", path),
            command(*rewiring, runs=2),
            command(*rewiring, "-m", "sdrf", runs=2),
        )
        row(name, shown(gap), clock(solve), shown(default), times(default[0] / gap[0]), shown(sdrf))


def files(bench: Bench) -> None:
    random, out = np.random.default_rng(0), bench.scratch / "out"
    header("GraphML in and out, whole command", "NetworkX", "fosr", "speed-up", "share of memory")
    for edges in (250_000, 2_500_000):
        path, pairs = bench.scratch / "in.graphml", random.integers(edges // 5, size=(edges, 2)).tolist()
        with path.open("w") as stream:
            stream.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
            stream.write(
                '<key id="d0" for="edge" attr.name="weight" attr.type="double"/>\n<graph edgedefault="undirected">\n'
            )
            stream.writelines(f'<node id="n{node}"/>\n' for node in range(edges // 5))
            stream.writelines(
                f'<edge source="n{u}" target="n{v}">\n  <data key="d0">{u % 997 / 100 + 1:.2f}</data>\n</edge>\n'
                for u, v in pairs
            )
            stream.write("</graph>\n</graphml>\n")
        label, ours = (
            f"{edges:,} edges, {path.stat().st_size / 1e6:.0f} MB",
            command(FOSR, "rewire", path, "-k", 0, "-q", "-o", out),
        )
        if edges > 250_000:
            row(label, "", shown(ours), "", "")
            continue
        theirs = command(
            sys.executable,
            "-c",
            f"import networkx as nx; nx.write_graphml(nx.read_graphml({str(path)!r}), {str(out)!r})",
        )
        row(label, shown(theirs), shown(ours), times(theirs[0] / ours[0]), f"{ours[1] / theirs[1]:.2f}")
    header("edge list in and out", "NetworkX", "fosr", "speed-up", "whole command")
    for edges, prefix in ((1_000_000, ""), (1_000_000, "user_"), (10_000_000, "")):
        path, pairs = bench.scratch / "in.txt", random.integers(edges // 5, size=2 * edges).tolist()
        path.write_text(f"{prefix}%d {prefix}%d\n" * edges % tuple(pairs))
        ours = timed(lambda path: rewire(path, 0).save(out), path)
        compared = ["", clock(ours), ""]
        if edges == 1_000_000:
            theirs = timed(lambda path: nx.write_edgelist(nx.read_edgelist(path), out, data=False), path)
            compared = [clock(theirs), clock(ours), times(theirs / ours)]
        row(
            f"{edges:,} edges, {'text' if prefix else 'integer'} ids",
            *compared,
            shown(command(FOSR, "rewire", path, "-k", 0, "-q", "-o", out)),
        )


def startup(bench: Bench) -> None:
    baseline, out = (command(sys.executable, "-c", "import scipy.sparse.linalg", runs=10)[0], bench.scratch / "out")
    header("whole command", "time", "against importing `scipy.sparse.linalg`")
    karate, novel = SAMPLES / "karate.graphml", SAMPLES / "les_miserables.csv"
    for arguments in (
        ["--help"],
        ["rewire", "--help"],
        ["gap", karate],
        ["rewire", karate, "-k", 10],
        ["rewire", novel, "-k", 50],
    ):
        seconds = command(FOSR, *arguments, runs=10)[0]
        row(
            f"`fosr {' '.join(getattr(one, 'name', str(one)) for one in arguments)}`",
            clock(seconds),
            times(seconds / baseline),
        )
    cold = os.environ | {"NUMBA_CACHE_DIR": str(bench.scratch / "cache")}
    row(
        "The first `fosr rewire` that compiles",
        clock(command(FOSR, "rewire", bench.path("lastfm"), runs=1, env=cold)[0]),
        "",
    )
    script = (
        f"import runpy, numpy; runpy.run_path({str(bench.peer_folder('fosr') / 'preprocessing/fosr.py')!r})"
        "['edge_rewire'](numpy.array([[0, 1, 1, 2], [1, 0, 2, 1]]), num_iterations=1)"
    )
    theirs = command(sys.executable, "-c", script)[0]
    versus_header("importing and compiling the authors' code")
    for name in ("MUTAG", "ENZYMES"):
        versus(
            f"`fosr rewire {name}.zip -k 20`", theirs, command(FOSR, "rewire", bench.path(name), "-k", 20, "-o", out)[0]
        )


def molecules(bench: Bench) -> None:
    """MUTAG, repeated."""
    graph = graph_of([read(bench.path("MUTAG"))])
    header("graphs, k = 10", "TU folder in and out", ".npz in and out")
    for copies in (532, 5320):
        ptr = offsets(np.tile(graph.member_nodes, copies))
        edges = np.array((graph.rows, graph.indices))[:, None] + graph.num_nodes * np.arange(copies)[:, None]
        np.savez(bench.scratch / "in.npz", edge_index=edges.reshape(2, -1), ptr=ptr, y=np.arange(len(ptr) - 1) % 2)
        command(FOSR, "rewire", bench.scratch / "in.npz", "-k", 0, "-q", "-o", f"{bench.scratch}/in/", runs=1)
        routes = ("in", "out"), ("in.npz", "out.npz")
        measured = (
            command(FOSR, "rewire", bench.scratch / source, "-o", bench.scratch / target, runs=1)
            for source, target in routes
        )
        row(f"{len(ptr) - 1:,}", *map(shown, measured))
