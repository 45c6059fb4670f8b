"""Rewire graphs so that graph neural networks stop oversquashing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fosr_cli.errors import ConvergenceError, DataError, FosrError, OptionError

if TYPE_CHECKING:
    from fosr_cli.api.curvatures import Curvature as Curvature
    from fosr_cli.api.curvatures import curvature as curvature
    from fosr_cli.api.diagnostics import Diagnosis as Diagnosis
    from fosr_cli.api.diagnostics import diagnose as diagnose
    from fosr_cli.api.diagnostics import spectral_gap as spectral_gap
    from fosr_cli.api.evaluation import Evaluation as Evaluation
    from fosr_cli.api.evaluation import evaluate as evaluate
    from fosr_cli.api.experiments import compare as compare
    from fosr_cli.api.experiments import generate as generate
    from fosr_cli.api.experiments import smoothing as smoothing
    from fosr_cli.api.inputs import read as read
    from fosr_cli.api.measurements import measure as measure
    from fosr_cli.api.rewiring import Result as Result
    from fosr_cli.api.rewiring import rewire as rewire
    from fosr_cli.api.rewiring import rewire_many as rewire_many

__version__ = "0.2.1"
# The modules of `api` are imported on first use, so that `fosr --help` does not wait for NumPy.
_PUBLIC = {
    "curvatures": ("Curvature", "curvature"),
    "diagnostics": ("Diagnosis", "diagnose", "spectral_gap"),
    "experiments": ("compare", "generate", "smoothing"),
    "evaluation": ("Evaluation", "evaluate"),
    "inputs": ("read",),
    "measurements": ("measure",),
    "rewiring": ("Result", "rewire", "rewire_many"),
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = ["ConvergenceError", "DataError", "FosrError", "OptionError"]
__all__ += _MODULE_OF


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(f"fosr_cli.api.{_MODULE_OF[name]}"), name))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
