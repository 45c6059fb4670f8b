"""Time work without the loading that only its first run in a process would do."""

from collections.abc import Callable
from importlib import import_module
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")

# What methods import on first use that takes longer than a small run.
SLOW_IMPORTS = ("fosr_cli.spectral.davidson", "joblib", "numba", "scipy.linalg", "scipy.sparse.linalg")


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """Return what the work gives, and its seconds less those in which Numba compiled or loaded a kernel."""
    for name in SLOW_IMPORTS:
        import_module(name)
    from numba.core.event import install_timer

    compiling: list[float] = []
    started = perf_counter()
    with install_timer("numba:compiler_lock", compiling.append):
        result = work()
    return result, max(perf_counter() - started - sum(compiling), 0.0)
