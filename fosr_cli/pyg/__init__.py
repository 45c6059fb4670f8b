"""PyTorch Geometric: a transform that rewires, the same for a whole dataset, and a loader for graph files."""

from fosr_cli.errors import missing_extra

try:
    import torch_geometric  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(missing_extra("gnn", "fosr_cli.pyg"), name=error.name) from error

from fosr_cli.pyg.loading import load
from fosr_cli.pyg.rewiring import Rewire, rewire_dataset

__all__ = ["Rewire", "load", "rewire_dataset"]
