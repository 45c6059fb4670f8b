"""The default as k grows, and under limits on the pairs."""

from typing import Any
from unittest.mock import patch

import networkx as nx
import numpy as np

from benchmarks.commands import shown
from benchmarks.coverage import communities, expander, grid, islands, weighted_grid
from benchmarks.harness import FOSR, Bench, clock, command, header, row, timed, times
from fosr_cli import Result, rewire, spectral_gap
from fosr_cli.core.arrays import Array

BUDGETS = (50, 500, 2_000, 20_000)


def one_by_one(graph: Any, k: int, **options: Any) -> Result:
    with patch("fosr_cli.methods.fosr.greedy.EXACT_EDGES", k):
        return rewire(graph, k, **options)


def gap_of(result: Result) -> float:
    return (result.after.largest_component or result.after).gap


def budgets(bench: Bench) -> None:
    header("whole command with `-q`", "k", "time", "against k = 50", "gap")
    out = bench.scratch / "out.txt"
    command(FOSR, "rewire", bench.path("4elt"), "-k", 1_000, "-q", "-o", out, runs=1)  # Compiles.
    for name, wanted in (("road-ny", BUDGETS), ("gowalla", BUDGETS), ("road-fla", (50, "1%"))):
        measured = []
        for k in wanted:
            measured.append(command(FOSR, "rewire", bench.path(name), "-k", k, "-q", "-o", out, runs=1 + (k == 50)))
            row(name, k, shown(measured[-1]), times(measured[-1][0] / measured[0][0]), f"{spectral_gap(out):.4g}")


def mesh(n: int) -> Array:
    from scipy.spatial import Delaunay

    triangles = Delaunay(np.random.default_rng(0).random((n, 2))).simplices
    return np.hstack([triangles[:, pair].T for pair in ((0, 1), (1, 2), (0, 2))])


def streets(n: int) -> Array:
    """A grid that has lost a third of its edges, as its largest component."""
    graph, random = nx.grid_2d_graph(*[round(n**0.5)] * 2), np.random.default_rng(0)
    graph.remove_edges_from([edge for edge in graph.edges if random.random() < 1 / 3])
    largest = graph.subgraph(max(nx.connected_components(graph), key=len))
    return np.array(nx.convert_node_labels_to_integers(largest).edges).T


def rounds(bench: Bench) -> None:
    """Rounds against one solve for each edge."""
    header("graph", "k", "gap", "share of the gap edge by edge", "time", "speed-up")
    rewire(expander(12_000), 100), rewire(streets(20_000), 100), rewire(weighted_grid(8_000), 100, weight="weight")
    kinds = {
        "streets": streets,
        "mesh": mesh,
        "3-D grid": grid,
        "3-D grid, weights 1 to 10^6": weighted_grid,
        "communities": communities,
        "expander": expander,
        "many components": lambda n: islands(10 * n),
    }
    for name, make in kinds.items():
        _against_one_by_one(name, make(20_000), 1_000, weight="weight" if make is weighted_grid else None)
    for name in ("lastfm", "power"):
        _against_one_by_one(name, bench.largest_component(name), 2_000)


def _against_one_by_one(name: str, graph: Any, k: int, **options: Any) -> None:
    ours, slow = rewire(graph, k, **options), one_by_one(graph, k, **options)
    share = gap_of(ours) / gap_of(slow)
    row(name, f"{k:,}", f"{gap_of(ours):.4g}", f"{share:.2f}", clock(ours.seconds), times(slow.seconds / ours.seconds))


def allowed(bench: Bench) -> None:
    import torch
    from torch_geometric.data import Data

    header("k = 50", "graph", "time", "against no limit", "gap against the input's")
    for name in ("road-ny", "enron"):
        edges, random = bench.largest_component(name), np.random.default_rng(0)
        n = int(edges.max()) + 1
        sides, groups = (torch.from_numpy(random.integers(count, size=n)) for count in (2, 20))
        data = Data(edge_index=torch.from_numpy(edges), node_side=sides, node_group=groups, num_nodes=n)
        limits: dict[str, dict[str, Any]] = {
            "no limit": {},
            "`--max-hops 3`": {"max_hops": 3},
            "`--max-per-node 1`": {"max_per_node": 1},
            "`--across`, 2 sides": {"across": "node_side"},
            "`--within`, 20 groups": {"within": "node_group"},
            "`--allow`, n random pairs": {"allow": random.integers(n, size=(2, n))},
            "hops, per node and across": {"max_hops": 3, "max_per_node": 1, "across": "node_side"},
        }
        unlimited = timed(rewire, data, 50)
        for label, options in limits.items():
            result = rewire(data, 50, **options)
            seconds = timed(rewire, data, 50, **options) if options else unlimited
            row(label, name, clock(seconds), times(seconds / unlimited), times(result.after.gap / result.before.gap))
