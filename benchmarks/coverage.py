"""Every command and method through every door, and graphs that nothing was tuned on. Needs no data."""

import itertools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.commands import shown
from benchmarks.harness import FOSR, Bench, clock, command, header, row, timed, times
from benchmarks.speed import rewired
from fosr_cli import FosrError, curvature, diagnose, rewire
from fosr_cli.core.arrays import Array
from fosr_cli.methods import METHODS


def path(n: int) -> Array:
    return np.array((np.arange(n - 1), np.arange(1, n)))


def star(n: int) -> Array:
    return np.array((np.zeros(n - 1, int), np.arange(1, n)))


def grid(n: int) -> Array:
    side = round(n ** (1 / 3))
    cube = np.arange(side**3).reshape(side, side, side)
    return np.hstack([(cube.swapaxes(0, axis)[:-1].ravel(), cube.swapaxes(0, axis)[1:].ravel()) for axis in range(3)])


def expander(n: int, cycles: int = 3) -> Array:
    tours = [np.random.default_rng(seed).permutation(n) for seed in range(cycles)]
    return np.hstack([(tour, np.roll(tour, 1)) for tour in tours])


def dense(n: int) -> Array:
    return np.array(np.nonzero(np.triu(np.random.default_rng(0).random((n, n)) < 0.5, 1)))


def islands(n: int) -> Array:
    """Paths of 10 nodes, beside one of a tenth of all nodes."""
    edges = path(n)
    return edges[:, (edges[1] % 10 > 0) | (edges[1] < n // 10)]


def communities(n: int) -> Array:
    """Groups of 16 nodes, with one edge in 20 leading anywhere, and a path to keep them connected."""
    random, sources = np.random.default_rng(0), np.repeat(np.arange(n), 3)
    targets = np.minimum(sources // 16 * 16 + random.integers(16, size=3 * n), n - 1)
    return np.hstack(
        (path(n), (sources, np.where(random.random(3 * n) < 0.05, random.integers(n, size=3 * n), targets)))
    )


def weighted_grid(n: int) -> Any:
    from scipy import sparse

    edges = grid(n)
    return sparse.coo_array(
        (10 ** np.random.default_rng(0).uniform(0, 6, edges.shape[1]), edges), shape=(edges.max() + 1,) * 2
    )


def doors(bench: Bench) -> None:
    import torch
    from torch_geometric.data import Data

    from fosr_cli.pyg import Rewire

    header("work, k = 10", "nodes", "command", "Python", "transform")
    for n in (32, 3_200, 100_000):
        edges, file = communities(n), bench.scratch / "in.txt"
        np.savetxt(file, edges.T, "%d")
        data = Data(edge_index=torch.from_numpy(edges), num_nodes=n)
        for method in METHODS:
            k = None if METHODS[method].budget == "none" else 10
            inside = timed(rewired, edges, k, method), timed(Rewire(k, method), data)
            whole = command(FOSR, "rewire", file, "-m", method, runs=1 if n > 10_000 else 2)
            row(f"`rewire -m {method}`", f"{n:,}", shown(whole), *map(clock, inside))
        for name, work in (("gap", diagnose), ("curvature", curvature), ("smoothing", None), ("compare", None)):
            row(
                f"`{name}`",
                f"{n:,}",
                shown(command(FOSR, name, file, runs=2)),
                clock(timed(work, edges)) if work else "",
                "",
            )
        row(
            "`generate erdos-renyi`",
            f"{n:,}",
            shown(command(FOSR, "generate", "erdos-renyi", n, min(1, 8 / n), runs=1)),
            "",
            "",
        )


# Each family's maker, its smaller size, and its gap where there is a closed form.
FAMILIES: dict[str, tuple[Callable[[int], Any], int, Callable[[int], float] | None]] = {
    "star": (star, 100_000, lambda n: 1.0),
    "path": (path, 100_000, lambda n: 2 * np.sin(np.pi / (n - 1) / 2) ** 2),
    "3-D grid": (grid, 27_000, None),
    "3-D grid, weights 1 to 10^6": (weighted_grid, 27_000, None),
    "expander": (expander, 30_000, None),
    "communities": (communities, 30_000, None),
    "dense": (dense, 300, None),
    "many components": (islands, 30_000, lambda n: 0.0),
}


def once(work: Callable[..., Any], *arguments: Any, **options: Any) -> str:
    started = time.perf_counter()
    try:
        work(*arguments, **options)
    except FosrError:
        return "refused"
    return clock(time.perf_counter() - started)


def unfamiliar(bench: Bench) -> None:
    for options in ({}, {"update": "power"}, {"method": "sdrf"}, {"method": "digl"}):
        diagnose(rewire(expander(12_000), 1, **options).graph)  # Loads the kernels.
    header("graph", "edges", "gap", "FoSR, k = 1", "k = 50", "`power`", "SDRF", "DIGL", "gap after k = 50")
    for (name, (make, size, known)), scale in itertools.product(FAMILIES.items(), (1, 10)):
        n = round(size * scale ** (0.5 if make is dense else 1))
        graph, weight = make(n), "weight" if make is weighted_grid else None
        started, before = time.perf_counter(), diagnose(graph, weight=weight)
        seconds, result = time.perf_counter() - started, rewire(graph, 50, weight=weight)
        assert known is None or abs(before.gap - known(n)) <= 1e-6 * known(n), name
        assert before.conductance.lower <= before.conductance.best_cut * (1 + 1e-9) <= before.conductance.upper + 1e-8
        assert result.after.edges == before.edges + 50
        old, new = (one.largest_component or one for one in (before, result.after))
        others = (
            once(rewire, graph, 50, **options)
            for options in (
                {"update": "power", "weight": weight},
                {"method": "sdrf"},
                {"method": "digl", "weight": weight},
            )
        )
        row(
            name,
            f"{before.edges:,}",
            clock(seconds),
            once(rewire, graph, 1, weight=weight),
            clock(result.seconds),
            *others,
            times(new.gap / old.gap),
        )
    header("communities, 10,000 nodes", "FoSR", "`power`", "SDRF")
    for k in (500, 5_000):
        row(
            f"k = {k:,}",
            *(
                once(rewire, communities(10_000), k, **options)
                for options in ({}, {"update": "power"}, {"method": "sdrf"})
            ),
        )
    np.savez(file := bench.scratch / "in.npz", edge_index=communities(3_000_000))
    header("communities, 3 million nodes and 10 million edges", "whole command")
    for arguments in (
        ["gap"],
        ["curvature"],
        ["rewire", "-q"],
        ["rewire", "-q", "--update", "power"],
        ["rewire", "-q", "-m", "sdrf"],
    ):
        row(f"`{' '.join(arguments)}`", shown(command(FOSR, *arguments, file, runs=1)))
