"""Reading edge lists of the shapes that take different checks."""

import numpy as np
import pandas as pd

from benchmarks.harness import Bench, timed, versus, versus_header
from fosr_cli import read


def reading(bench: Bench, rows: int = 2_000_000) -> None:
    """The peer parses the table and numbers its ids, and checks nothing."""
    rng = np.random.default_rng(0)
    sources, targets = rng.integers(0, rows // 4, (2, rows))
    weights, children = rng.integers(1, 9_000, rows), np.arange(1, rows + 1)
    tables = {
        "pairs": (sources, targets),
        "integer weights": (sources, targets, weights),
        "fractional weights": (sources, targets, (weights / 7).round(3)),
        "a tree as child, parent and length": (children, children // 3, weights),
    }
    versus_header("pandas")
    path = bench.scratch / "edges.txt"
    for name, columns in tables.items():
        pd.DataFrame(dict(enumerate(columns))).to_csv(path, sep=" ", header=False, index=False)
        peer = timed(lambda: pd.factorize(pd.read_csv(path, sep=" ", header=None)[[0, 1]].to_numpy().ravel()))
        versus(f"{name}, {rows:,} rows", peer, timed(read, path))
