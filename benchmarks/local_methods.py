"""Ollivier curvature, BORF and LASER, beside the library and the authors' code."""

import multiprocessing
import sys
import time
import tracemalloc
import types
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Bench, clock, header, row, timed, times, versus, versus_header
from fosr_cli import curvature, rewire, rewire_many
from fosr_cli.core.arrays import Array

EVERY = 5  # BORF's authors' code takes a minute on all of ENZYMES.


def ollivier(bench: Bench) -> None:
    import orcut

    def library(edges: Array) -> Array:
        return orcut.curvature(orcut.Graph.from_edge_index(edges), "nonlazy")

    header("graph", "mean", "faster-or-curvature", "its solver alone", "fosr", "against the solver")
    for name in ("cora", "lastfm", "chameleon", "road-ny"):
        edges = bench.largest_component(name)
        solver = timed(orcut.curvature, orcut.Graph.from_edge_index(edges), "nonlazy")
        ours, mean = timed(curvature, edges, kind="ollivier"), curvature(edges, kind="ollivier").values.mean()
        row(name, f"{mean:.6f}", clock(timed(library, edges)), clock(solver), clock(ours), times(solver / ours))


def borf(bench: Bench) -> None:
    header("graph, k = 50", "edges", "the default", "BORF", "BORF's share of that time", "peak memory")
    for name, edges in [
        *_cora_and_copies(bench),
        *((name, bench.largest_component(name)) for name in ("enron", "road-ny")),
    ]:
        run = partial(rewire, edges, 50, "borf")
        default, ours = timed(rewire, edges, 50), timed(run)
        row(name, f"{edges.shape[1] // 2:,}", clock(default), clock(ours), times(ours / default), _peak(run))

    import torch
    from torch_geometric.data import Data
    from torch_geometric.utils import to_networkx

    multiprocessing.set_start_method(None, force=True)  # The peer sets it on import, which works only once.
    peer = _from_checkout(bench.peer_folder("borf"), "preprocessing.borf")
    peer._preprocess_data = lambda data: (to_networkx(data), data.num_nodes, None)  # Theirs needs an older PyG.

    def theirs(name: str, graphs: list[Array], sizes: list[int], batches: int, add: int, remove: int) -> float:
        options = {"loops": batches, "batch_add": add, "batch_remove": remove, "save_dir": bench.scratch}
        started = time.perf_counter()  # Once only: it keeps its results on disk.
        for index, (edges, size) in enumerate(zip(graphs, sizes)):
            data = Data(edge_index=torch.from_numpy(edges), num_nodes=size)
            peer.borf3(data, dataset_name=name, graph_index=index, **options)
        return time.perf_counter() - started

    cora = bench.largest_component("cora")
    graphs, sizes = (part[::EVERY] for part in bench.dataset("ENZYMES"))
    versus_header("authors' code")
    ours = timed(rewire, cora, 60, "borf", batches=3, remove=30)
    versus("Cora (3, 20, 10)", theirs("cora", [cora], [int(cora.max()) + 1], 3, 20, 10), ours)
    seconds, options = theirs("enzymes", graphs, sizes, 1, 3, 2), {"k": 3, "method": "borf", "batches": 1, "remove": 2}
    versus("A fifth of ENZYMES (1, 3, 2)", seconds, timed(rewire_many, graphs, **options))
    versus("The same, graph by graph", seconds, timed(lambda: [rewire(edges, **options) for edges in graphs]))


def laser(bench: Bench) -> None:
    options = {"method": "laser", "hops": 3, "share": 0.5}
    header("graph, L = 3, P = 0.5", "added edges", "time", "peak memory")
    for name, edges in [*_cora_and_copies(bench), ("road-ny", bench.largest_component("road-ny"))]:
        run = partial(rewire, edges, **options)
        row(name, f"{len(run().added):,}", clock(timed(run)), _peak(run))

    import networkx as nx

    module = _from_checkout(bench.peer_folder("laser"), "laser.rewiring.dynamic.laser_global")
    peer = module.LaserGlobalTransform(num_snapshots=3, additions_factor=0.5)

    def theirs(graphs: list[Array], sizes: list[int]) -> float:
        built = [nx.empty_graph(size) for size in sizes]
        for graph, edges in zip(built, graphs):
            graph.add_edges_from(edges.T.tolist())
        return timed(lambda: [peer._create_rewirings(graph) for graph in built])

    cora, (graphs, sizes) = bench.largest_component("cora"), bench.dataset("ENZYMES")
    versus_header("authors' code")
    versus("Cora", theirs([cora], [int(cora.max()) + 1]), timed(rewire, cora, **options))
    seconds = theirs(graphs, sizes)
    versus("ENZYMES", seconds, timed(rewire_many, graphs, **options))
    versus("ENZYMES, graph by graph", seconds, timed(lambda: [rewire(edges, **options) for edges in graphs]))


def _cora_and_copies(bench: Bench) -> list[tuple[str, Array]]:
    """Return Cora, and a job ten times its size: ten copies, each linked to the next by one edge."""
    cora = bench.largest_component("cora")
    firsts = np.arange(10) * (int(cora.max()) + 1)
    chain = np.array((firsts[:-1], firsts[1:]))
    return [("cora", cora), ("ten linked copies", np.hstack([*(cora + first for first in firsts), chain, chain[::-1]]))]


def _peak(run: partial[Any]) -> str:
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:,.0f} MB"


def _from_checkout(folder: Path, name: str) -> Any:
    """Import one module of a peer, without the rest of its training code that its package would load."""
    sys.path.append(str(folder))
    parts = name.split(".")
    for depth in range(1, len(parts)):
        package = sys.modules[".".join(parts[:depth])] = types.ModuleType(parts[depth - 1])
        package.__path__ = [str(folder.joinpath(*parts[:depth]))]
    return import_module(name)
