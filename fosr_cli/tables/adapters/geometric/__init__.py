"""PyTorch Geometric's `Data`, `Batch` and `HeteroData`."""

import copy
from collections.abc import Collection

import torch
from torch_geometric.data import Data, HeteroData

from fosr_cli.errors import DataError, OptionError
from fosr_cli.tables.adapters.geometric.data import DataTable
from fosr_cli.tables.adapters.geometric.hetero import HeteroTable


def table_of(
    data: Data | HeteroData, edge_keys: Collection[str] | None, num_nodes: int | None = None
) -> DataTable | HeteroTable:
    """Return a table that reads from `data` for as long as it is used, and never writes to it."""
    edge_keys = checked_edge_keys(edge_keys)
    if isinstance(data, Data):
        return DataTable(data, edge_keys, num_nodes)
    if isinstance(data, HeteroData):
        return HeteroTable(data, edge_keys)
    raise DataError(f"expected a Data, a Batch or a HeteroData, not {type(data).__name__}")


def checked_edge_keys(edge_keys: Collection[str] | None) -> tuple[str, ...] | None:
    if edge_keys is None:
        return None
    names = (edge_keys,) if isinstance(edge_keys, str) else edge_keys
    if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
        raise OptionError(f"edge_keys must be the names of attributes, not {edge_keys!r}")
    return tuple(sorted(set(names)))


def snapshot(data: Data | HeteroData) -> Data | HeteroData:
    """Unlike `clone`, this copies NumPy arrays too. Unlike `deepcopy`, it copies a view without its base."""
    data = copy.copy(data)
    for store in data.stores:
        for name, value in store.to_dict().items():
            store[name] = value.clone() if torch.is_tensor(value) else copy.deepcopy(value)
    return data
