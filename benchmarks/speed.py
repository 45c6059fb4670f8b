"""Times inside one process, from an edge_index to the result."""

import multiprocessing
import warnings
from typing import Any

import approx_chol
import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh, lobpcg

from benchmarks.harness import Bench, clock, header, row, timed, times, versus, versus_header
from fosr_cli import curvature, rewire, rewire_many, spectral_gap
from fosr_cli.core.arrays import Array

GIVE_UP_SECONDS = 30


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
    work = bench.peer("preprocessing/fosr.py").edge_rewire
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
    versus_header("authors' code")
    for name in ("MUTAG", "ENZYMES", "REDDIT-BINARY"):
        graphs, sizes = bench.dataset(name)
        theirs = timed(each, peer, graphs, num_iterations=20)
        versus(f"{name}, k = 20, `power`", theirs, timed(all_rewired, graphs, 20, num_nodes=sizes, update="power"))
        versus(f"{name}, `power`, graph by graph", theirs, timed(each, rewired, graphs, 20, update="power"))
        ours = timed(all_rewired, graphs, 20, num_nodes=sizes)
        versus(f"{name}, default", theirs, ours)
    versus(
        "REDDIT-BINARY, default, two cores against one", timed(all_rewired, graphs, 20, num_nodes=sizes, jobs=1), ours
    )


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
    header("graph", "SciPy Lanczos", "SciPy shift-invert", "LOBPCG with approx-chol", "fosr", "speed-up over SciPy")
    for name in ("road-ny", "gowalla", "enron"):
        edges = bench.largest_component(name)
        recipes, ours = (
            [within_limit(work, edges) for work in (by_lanczos, by_shift_invert)],
            timed(spectral_gap, edges),
        )
        shown = (clock(seconds) if seconds < np.inf else f"over {GIVE_UP_SECONDS} s" for seconds in recipes)
        row(name, *shown, clock(timed(by_lobpcg, edges)), clock(ours), times(min(recipes) / ours))


def methods(bench: Bench) -> None:
    import torch
    from torch_geometric.data import Data
    from torch_geometric.transforms import GDC

    peer, cora = bench.peer("preprocessing/rewiring.py"), bench.largest_component("cora")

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
    for name in ("cora", "enron", "road-ny"):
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
    builder = bench.peer("src/gtr.py").GTREdgeBuilder
    versus(
        "GTR, cora, k = 50",
        timed(lambda: builder(data(cora), False).compute_edges(50)),
        timed(rewired, cora, 50, "gtr"),
    )
