"""What the tables of `Data` and `HeteroData` share."""

import copy
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data, HeteroData
from torch_geometric.data.storage import BaseStorage

from fosr_cli.core.arrays import Array, offsets
from fosr_cli.errors import DataError
from fosr_cli.tables.adapters.geometric.attributes import Told, told_by
from fosr_cli.tables.adapters.tensors import as_array, on_device
from fosr_cli.tables.table import Table, as_column


class GeometricTable(Table):
    directed = True  # Messages pass one way along a row, so an added edge always takes two.
    holds_arrays = True
    takes_fill_functions = True
    _data: Data | HeteroData
    _device: torch.device

    def call_fill(self, function: Callable[..., Any], new: Array) -> Any:
        values = function(copy.copy(self._data), on_device(new.T.copy(), self._device))
        return as_array(values) if torch.is_tensor(values) else values


def check_edge_keys(edge_keys: Collection[str] | None, per_edge: Iterable[str]) -> None:
    if edge_keys and (unknown := set(edge_keys).difference(per_edge)):
        raise DataError(f"edge_keys lists {min(unknown)!r}, but the data has no such attribute")


def member_starts(data: Data | HeteroData, batch: Array) -> Array:
    """Return where each graph's nodes start, from each node's graph."""
    if batch.dtype.kind not in "iu" or batch.ndim != 1 or (np.diff(batch, prepend=0) < 0).any():
        raise DataError("batch must give the number of each node's graph, in rising order")
    return offsets(np.bincount(batch, minlength=getattr(data, "_num_graphs", 1)))


def names_with_length(store: BaseStorage, length: int) -> list[str]:
    """Name the attributes that are so long, but for edges, their attributes and a batch's bookkeeping."""
    values = store.to_dict()
    return [
        name
        for name, told in told_by(tuple(values)).items()
        if told is not Told.EDGES and name not in ("ptr", "batch", "face", "adj", "adj_t")
        if "edge_index" not in name and length_of(values[name]) == length
    ]


def length_of(values: object) -> int | None:
    if isinstance(values, (torch.Tensor, np.ndarray)):
        return values.shape[0] if values.ndim else None
    return len(values) if isinstance(values, (list, tuple)) else None


def column_of(values: Any) -> Array:
    return as_column(values) if isinstance(values, (list, tuple)) else as_array(values)
