"""Inputs, clocks and tables for the benchmarks."""

import importlib.util
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fosr_cli import read
from fosr_cli.core import compiled
from fosr_cli.core.arrays import Array
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Graph
from fosr_cli.tables.analysed import graph_of

FOSR = str(Path(sys.executable).with_name("fosr"))
SAMPLES = Path(__file__).parent.parent / "sample_graphs"
# A child's peak memory starts from its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

compiled.interpreted_steps_left = 0  # In-process times are of compiled kernels.


class Missing(Exception):
    pass


@dataclass
class Bench:
    data: Path | None
    peers: dict[str, Path | None]
    scratch: Path

    def path(self, name: str) -> Path:
        found = sorted(self.data.glob(f"*/{name}.*"), key=lambda path: path.suffix != ".npz") if self.data else []
        if not found:
            raise Missing(f"needs --data with {name}")
        return found[0]

    def largest_component(self, name: str) -> Array:
        path = self.path(name)
        document = read(path)
        if not document.indexed:  # Keep the file's own numbering, on which seeded results depend.
            document = read(path, num_nodes=document.num_nodes)
        graph = graph_of([document])
        return edge_index(graph.subgraph(Components.of(graph).in_largest()))

    def dataset(self, name: str) -> tuple[list[Array], list[int]]:
        graph = graph_of([read(self.path(name))])
        return [edge_index(graph.member(index)) for index in range(graph.num_members)], graph.member_nodes.tolist()

    def peer_folder(self, peer: str) -> Path:
        if (folder := self.peers.get(peer)) is None:
            raise Missing(f"needs --{peer}-peer")
        return folder

    def peer(self, peer: str, name: str) -> Any:
        """Import one file of a peer's checkout."""
        path = self.peer_folder(peer) / name
        specification: Any = importlib.util.spec_from_file_location(name.replace("/", "_")[:-3], path)
        module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        return module


def edge_index(graph: Graph) -> Array:
    return np.array((graph.rows, graph.indices), np.int64)


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    """Return the best of up to 7 runs within about 2 seconds, leaving out any that loaded or compiled fosr."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < 2:
        loaded, started = compiled.loaded(), time.perf_counter()
        work(*arguments, **options)
        if compiled.loaded() == loaded:
            times.append(time.perf_counter() - started)
    return min(times)


def command(*arguments: Any, runs: int = 3, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Return the seconds and peak megabytes of a whole command: the best of `runs`, or one run if it is long."""
    results: list[tuple[float, float]] = []
    compiled_once = False  # A run that had to compile does not count, unless `env` asks for that.
    while len(results) < runs and sum(seconds for seconds, _ in results) < 8:
        call = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)]
        finished = subprocess.run(call, capture_output=True, text=True, env=env)
        if finished.returncode:
            raise RuntimeError(finished.stderr)
        if "Compiling" in finished.stderr and env is None and not compiled_once:
            compiled_once = True
            continue
        seconds, peak = map(float, finished.stdout.split())
        results.append((seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)))
    return min(results)


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---|" + "--:|" * (len(names) - 1))


def row(*cells: Any) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def clock(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.1f}×" if ratio >= 3 else f"{ratio:.2f}×"


def versus_header(peer: str = "peer") -> None:
    header("work", peer, "fosr", "speed-up")


def versus(work: str, peer: float, ours: float) -> None:
    row(work, clock(peer), clock(ours), times(peer / ours))
