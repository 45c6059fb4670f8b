"""Rewire graphs so that graph neural networks stop oversquashing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fosr_cli.errors import ConvergenceError, DataError, FosrError, OptionError

if TYPE_CHECKING:
    from fosr_cli.api import Curvature, Diagnosis, Result, curvature, diagnose, read, rewire, rewire_many, spectral_gap

__version__ = "0.1.0"
__all__ = [
    "ConvergenceError",
    "Curvature",
    "DataError",
    "Diagnosis",
    "FosrError",
    "OptionError",
    "Result",
    "curvature",
    "diagnose",
    "read",
    "rewire",
    "rewire_many",
    "spectral_gap",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `fosr --help` does not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module("fosr_cli.api"), name))
