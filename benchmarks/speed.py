"""Times inside one process, from an edge_index to the result."""

import io
import multiprocessing
import sys
import time
import warnings
from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib import import_module
from typing import Any

import approx_chol
import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh, lobpcg

from benchmarks.harness import Bench, clock, header, row, timed, times, versus, versus_header
from fosr_cli import curvature, rewire, rewire_many, spectral_gap
from fosr_cli.core.arrays import Array

GIVE_UP_SECONDS = 10


def rewired(edges: Array, *arguments: Any, **options: Any) -> tuple[Array, Array]:
    result = rewire(edges, *arguments, **options)
    return result.edge_index, result.edge_type


def all_rewired(graphs: list[Array], *arguments: Any, **options: Any) -> list[tuple[Array, Array]]:
    return [(result.edge_index, result.edge_type) for result in rewire_many(graphs, *arguments, **options)]


def each(work: Any, graphs: list[Any], *arguments: Any, **options: Any) -> list[Any]:
    return [work(graph, *arguments, **options) for graph in graphs]


def adjacency(edges: Array) -> Any:
    return sparse.csr_array((np.ones(edges.shape[1]), edges.astype(np.int32)))


def authors_fosr(bench: Bench) -> Any:
    work = bench.peer("fosr", "preprocessing/fosr.py").edge_rewire
    work(np.array([[0, 1, 1, 2], [1, 0, 2, 1]]), num_iterations=1)
    return work


def fosr(bench: Bench) -> None:
    peer = authors_fosr(bench)
    versus_header("authors' code")
    for name in ("cora", "lastfm"):
        edges = bench.largest_component(name)
        theirs = timed(peer, edges, num_iterations=50)
        versus(f"{name}, k = 50, `power`", theirs, timed(rewired, edges, 50, update="power"))
        versus(f"{name}, k = 50, default", theirs, timed(rewired, edges, 50))
    edges = bench.largest_component("road-fla")
    matrix = adjacency(edges)
    products = 55 * timed(matrix.dot, np.ones(matrix.shape[0]))
    versus("road-fla, k = 50, `power`, against 55 SciPy products", products, timed(rewired, edges, 50, update="power"))


def datasets(bench: Bench) -> None:
    peer = authors_fosr(bench)
    header("work", "authors' code", "fosr, as a batch", "fosr, graph by graph")
    for name, k, every in (("MUTAG", 20, 1), ("ENZYMES", 20, 1), ("peptides-func", 40, 5), ("REDDIT-BINARY", 20, 1)):
        graphs, sizes = (own[::every] for own in bench.dataset(name))
        theirs = timed(each, peer, graphs, num_iterations=k)
        for label, options in (("`power`", {"update": "power"}), ("default", {})):
            ours = timed(all_rewired, graphs, k, num_nodes=sizes, **options)
            one_by_one = timed(each, rewired, graphs, k, **options)
            row(
                f"{name}, k = {k}, {label}",
                clock(theirs),
                *(f"{clock(own)} ({times(theirs / own)})" for own in (ours, one_by_one)),
            )
    one_core = timed(all_rewired, graphs, k, num_nodes=sizes, jobs=1)
    header("REDDIT-BINARY, default", "one core", "two cores", "speed-up")
    versus("k = 20", one_core, ours)


def normalised(edges: Array) -> tuple[Any, Any, Array]:
    matrix = adjacency(edges)
    roots = np.sqrt(matrix.sum(1))
    scale = sparse.diags_array(1 / roots)
    return matrix, (sparse.eye_array(len(roots)) - scale @ matrix @ scale).tocsr(), roots


def by_lanczos(edges: Array) -> float:
    laplacian = normalised(edges)[1]
    return (
        2 - eigsh(2 * sparse.eye_array(laplacian.shape[0], format="csr") - laplacian, 2, which="LA", tol=1e-6)[0].min()
    )


def by_shift_invert(edges: Array) -> float:
    return eigsh(normalised(edges)[1].tocsc(), 2, sigma=-1e-8, tol=1e-6)[0].max()


def by_lobpcg(edges: Array) -> float:
    matrix, laplacian, roots = normalised(edges)
    factor = approx_chol.factorize((sparse.diags_array(matrix.sum(1)) - matrix).tocsr())
    inverse = LinearOperator(laplacian.shape, lambda x: roots * factor.solve(roots * x.ravel()), dtype=float)
    start = np.random.default_rng(0).normal(size=(len(roots), 1))
    with warnings.catch_warnings(action="ignore"):
        return lobpcg(laplacian, start, M=inverse, Y=roots[:, None], largest=False, tol=1e-8, maxiter=500)[0][0]


def within_limit(work: Any, edges: Array) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            pool.apply_async(work, (edges,)).get(GIVE_UP_SECONDS)
        except multiprocessing.TimeoutError:
            return np.inf
        return pool.apply(timed, (work, edges))


def gap(bench: Bench) -> None:
    header("graph", "SciPy Lanczos", "SciPy shift-invert", "LOBPCG with approx-chol", "fosr", "against the fastest")
    for name in ("road-ny", "gowalla", "enron"):
        edges = bench.largest_component(name)
        recipes = [*(within_limit(work, edges) for work in (by_lanczos, by_shift_invert)), timed(by_lobpcg, edges)]
        ours = timed(spectral_gap, edges)
        shown = (clock(seconds) if seconds < np.inf else f"over {GIVE_UP_SECONDS} s" for seconds in recipes)
        row(name, *shown, clock(ours), times(min(recipes) / ours))


def proxy_delete(bench: Bench) -> None:
    sys.path.append(str(bench.peer_folder("braess") / "NodeClassification"))
    peer, edges = import_module("rewiring.fastrewiringKupdates"), bench.largest_component("cora")
    graph = nx.empty_graph(edges.max() + 1)
    graph.add_edges_from(edges.T.tolist())
    with chdir(bench.scratch), redirect_stdout(None), redirect_stderr(io.StringIO()):
        started = time.perf_counter()
        graph = peer.process_and_update_edges(graph, peer.rank_by_proxy_delete, "proxy", max_iter=50)
        theirs = time.perf_counter() - started
    ours, gap = timed(rewire, edges, 50, "proxy-delete"), rewire(edges, 50, "proxy-delete").after.gap
    header("work", "authors' code", "fosr", "speed-up", "their gap", "our gap")
    row("cora, k = 50", clock(theirs), clock(ours), times(theirs / ours), f"{spectral_gap(graph):.4g}", f"{gap:.4g}")


def methods(bench: Bench) -> None:
    import torch
    from torch_geometric.data import Data
    from torch_geometric.transforms import GDC

    peer, cora = bench.peer("fosr", "preprocessing/rewiring.py"), bench.largest_component("cora")

    def data(edges: Array) -> Any:
        return Data(edge_index=torch.from_numpy(edges), num_nodes=int(edges.max()) + 1)

    def their_sdrf(graph: Any, k: int) -> None:
        peer.sdrf(graph.copy(), max_iterations=k, temperature=20)

    versus_header()
    for name in ("chameleon", "lastfm"):
        edges = bench.largest_component(name)
        versus(f"Curvature, {name}", timed(peer.compute_curvature, nx.Graph(edges.T.tolist())), timed(curvature, edges))
    versus("SDRF, cora, k = 50", timed(their_sdrf, nx.Graph(cora.T.tolist()), 50), timed(rewired, cora, 50, "sdrf"))
    graphs, sizes = bench.dataset("ENZYMES")
    theirs = timed(each, their_sdrf, [nx.Graph(edges.T.tolist()) for edges in graphs], 10)
    versus("SDRF, ENZYMES, k = 10", theirs, timed(all_rewired, graphs, 10, "sdrf", num_nodes=sizes))
    for name in ("cora", "enron"):
        edges, exact = bench.largest_component(name), name == "cora"
        diffusion = {"method": "ppr", "alpha": 0.1} | ({} if exact else {"eps": 1e-4})
        gdc = GDC(1, "sym", None, diffusion, {"method": "threshold", "eps": 0.01}, exact)
        gdc(data(cora[:, :50]))
        ours = timed(rewired, edges, method="digl", eps=0.01)
        versus(
            f"DIGL, {name}, eps = 0.01, against {'exact' if exact else 'approximate'} `GDC`",
            timed(gdc, data(edges)),
            ours,
        )
    builder = bench.peer("gtr", "src/gtr.py").GTREdgeBuilder
    versus(
        "GTR, cora, k = 50",
        timed(lambda: builder(data(cora), False).compute_edges(50)),
        timed(rewired, cora, 50, "gtr"),
    )
