"""The gap that the methods reach."""

from statistics import geometric_mean, mean

from benchmarks.harness import Bench, clock, header, row, timed, times
from fosr_cli import Result, rewire, rewire_many

# The gap after 50 edges when the eigenvector is solved exactly before each, with whatever ties that run met.
EXACT = {
    "texas": 0.2517,
    "cora": 0.02929,
    "citeseer": 0.01219,
    "chameleon": 0.009772,
    "squirrel": 0.05102,
    "power": 0.00366,
    "lastfm": 0.01896,
    "minesweeper": 0.001962,
    "4elt": 0.001109,
    "enron": 0.01853,
    "gowalla": 0.01223,
    "road-ny": 2.257e-05,
    "road-fla": 2.491e-06,
}


def quality(bench: Bench) -> None:
    header("graph", "nodes", "before", "Algorithm 1", "default", "against Algorithm 1", "share of exact")
    ratios = []
    for name, exact in EXACT.items():
        edges = bench.largest_component(name)
        power = mean(rewire(edges, 50, update="power", seed=seed).after.gap for seed in range(5))
        result = rewire(edges, 50)
        ratios.append(result.after.gap / power)
        gaps = (f"{gap:.4g}" for gap in (result.before.gap, power, result.after.gap))
        row(name, f"{result.before.nodes:,}", *gaps, times(ratios[-1]), f"{result.after.gap / exact:.2f}")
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


def exchange(bench: Bench) -> None:
    header("graph", "gap", "against exact FoSR", "time", "against the default's time")
    ratios = []
    for name, exact in list(EXACT.items())[:9]:
        edges = bench.largest_component(name)
        result: Result = rewire(edges, 50, "exchange")
        ratios.append(result.after.gap / exact)
        seconds = timed(rewire, edges, 50, "exchange")
        row(
            name,
            f"{result.after.gap:.4g}",
            times(ratios[-1]),
            clock(seconds),
            times(seconds / timed(rewire, edges, 50)),
        )
    row("geometric mean", "", f"{geometric_mean(ratios):.3f}×", "", "")
