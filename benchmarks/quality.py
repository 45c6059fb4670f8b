"""The gap that the methods reach."""

from statistics import geometric_mean, mean

import numpy as np

from benchmarks.harness import Bench, header, row, times
from fosr_cli import rewire, rewire_many
from fosr_cli.api.inputs import as_table
from fosr_cli.core.arrays import Array
from fosr_cli.core.components import Components
from fosr_cli.methods import fosr
from fosr_cli.methods.fosr.rule import choose
from fosr_cli.rewiring.joining import EDGES_PER_JOIN
from fosr_cli.spectral.eigensolver import fiedler
from fosr_cli.spectral.lanczos import kernel_arrays
from fosr_cli.tables.analysed import graph_of

GRAPHS = (
    *("texas", "cora", "citeseer", "chameleon", "squirrel", "power", "lastfm", "minesweeper", "4elt"),
    *("enron", "gowalla", "road-ny", "road-fla"),
)


def exact_gap(edges: Array, k: int) -> float:
    """Return the gap that FoSR's rule reaches when the eigenvector is solved to six digits before each edge."""
    graph, nothing = graph_of([as_table(edges)]), np.empty((0, 2), np.int64)
    for _ in range(k):
        pair, rows = fiedler(graph), kernel_arrays(graph)[:2]
        edge = choose.sized(graph.num_nodes)(*rows, nothing, graph.degrees, pair.vector, pair.gap, fosr.RULE, None, 0)
        graph = graph.with_edges(np.array([edge]))
    return fiedler(graph).gap


def quality(bench: Bench) -> None:
    header("graph", "nodes", "before", "Algorithm 1", "default", "against Algorithm 1", "share of exact")
    ratios = []
    for name in GRAPHS:
        edges = bench.largest_component(name)
        power = mean(rewire(edges, 50, update="power", seed=seed).after.gap for seed in range(5))
        result = rewire(edges, 50)
        ratios.append(result.after.gap / power)
        gaps = (f"{gap:.4g}" for gap in (result.before.gap, power, result.after.gap))
        share = result.after.gap / exact_gap(edges, 50)
        row(name, f"{result.before.nodes:,}", *gaps, times(ratios[-1]), f"{share:.2f}")
    row("geometric mean", "", "", "", "", times(geometric_mean(ratios)), "")
    header("dataset, k = 10", "before", "Algorithm 1", "default")
    for name in ("MUTAG", "ENZYMES", "PROTEINS", "IMDB-BINARY"):
        graphs, sizes = bench.dataset(name)
        runs = [rewire_many(graphs, 10, num_nodes=sizes, update=update)[0].run for update in ("power", "converged")]
        connected = runs[0].gaps_before.components == 1
        gaps = (runs[0].gaps_before, *(run.gaps_after for run in runs))
        row(name, *(f"{own.of_whole[connected].mean():.3f}" for own in gaps))
    header("graph, k = 50", "proxy add", "GTR")
    for name in ("cora", "citeseer"):
        edges = bench.largest_component(name)
        row(name, *(f"{rewire(edges, 50, method).after.gap:.4g}" for method in ("proxy-add", "gtr")))


def components(bench: Bench) -> None:
    """The largest component's gap as k grows, on whole disconnected graphs."""
    header("graph", "components", "values of k", "least share of the best gap so far", "most joins at a node")
    for name in ("cora", "citeseer", "enron"):
        table = as_table(bench.path(name))
        labels = Components.of(graph_of([table])).labels
        needed = len(np.unique(labels)) - 1
        steps = (at + step for at in (needed, EDGES_PER_JOIN * needed) for step in (-1, 0, 1))
        budgets = sorted({*steps, *np.geomspace(1, 6 * needed, 24).astype(int).tolist()})
        gaps, joins = [], 0
        for k in budgets:
            result = rewire(table, k)
            gaps.append((result.after.largest_component or result.after).gap)
            made = result.edit.added[: result.before.components - result.after.components]
            joins = max(joins, np.bincount(made.ravel()).max(initial=0))
        row(name, f"{needed + 1:,}", len(budgets), f"{(gaps / np.maximum.accumulate(gaps)).min():.2f}", joins)
