"""Two of the FoSR paper's own checks, repeated."""

import numpy as np

from benchmarks.harness import Bench, clock, header, row, timed
from benchmarks.speed import rewired
from fosr_cli import rewire
from fosr_cli.experiments.generators import erdos_renyi


def estimates(bench: Bench) -> None:
    """How well the two estimates predict each edge's true change in the gap, on ENZYMES with k = 10."""
    steps = [step for step in rewire(bench.path("ENZYMES"), 10).trace() if step["first_order"] is not None]
    header("estimate", "edges", "correlation with the true change", "median error", "median true change")
    for label, own in (
        ("first edge", list({step["graph"]: step for step in reversed(steps)}.values())),
        ("all 10", steps),
    ):
        true = np.array([step["true_change"] for step in own])
        for name in ("dominant_term", "first_order"):
            guess = np.array([step[name] for step in own])
            figures = (
                f"{np.corrcoef(guess, true)[0, 1]:.2f}",
                f"{np.median(guess - true):+.4f}",
                f"{np.median(true):.4f}",
            )
            row(f"`{name}`, {label}", f"{len(own):,}", *figures)


def growth(bench: Bench) -> None:
    """Time against n on Erdős–Rényi graphs with p = 5 ln(n) / n."""
    header("nodes, k = 10", "edges", "FoSR", "Algorithm 1", "SDRF")
    for n in (100, 1_000, 10_000, 100_000):
        edges = np.array(erdos_renyi(n, None, 0).edges).T
        seconds = (timed(rewired, edges, 10, **options) for options in ({}, {"update": "power"}, {"method": "sdrf"}))
        row(f"{n:,}", f"{edges.shape[1]:,}", *map(clock, seconds))
