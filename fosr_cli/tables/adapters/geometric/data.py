"""A `Data`, or a `Batch` of them as a dataset."""

import copy
from collections.abc import Collection, Sequence
from functools import cached_property
from numbers import Real

import numpy as np
import torch
from torch_geometric import EdgeIndex
from torch_geometric.data import Data

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.tables.adapters.geometric.attributes import unclear_error
from fosr_cli.tables.adapters.geometric.base import (
    GeometricTable,
    check_edge_keys,
    column_of,
    length_of,
    member_starts,
    names_with_length,
)
from fosr_cli.tables.adapters.geometric.edges import Edges
from fosr_cli.tables.adapters.tensors import as_array, on_device
from fosr_cli.tables.learning import TARGET_NAMES, Columns, is_split
from fosr_cli.tables.patch import Patch

# Without one of these, PyTorch Geometric takes the largest index for the last node.
_SIZE_GIVERS = ("num_nodes", "x", "pos", "batch", "adj", "adj_t")


class DataTable(GeometricTable):
    relation_name = "edge_type"
    edge_names: Sequence[str] = ()

    def __init__(self, data: Data, edge_keys: Collection[str] | None, num_nodes: int | None = None) -> None:
        self._data, self._store = data, data.stores[0]
        values = self._store.to_dict()
        _check_one_id_space(values)
        self._knows_size = not values.keys().isdisjoint(_SIZE_GIVERS)
        size = int(data.num_nodes or 0) if self._knows_size or num_nodes is None else int(num_nodes)
        self._edges = edges = Edges(data, self._store, [size], edge_keys)
        check_edge_keys(edge_keys, edges.per_edge)
        self.ends, self.edge_names, self._device = edges.ends, edges.per_edge + edges.unclear, edges.device
        self.dataset = torch.is_tensor(values.get("batch"))
        self.ptr = member_starts(data, as_array(values["batch"])) if self.dataset else np.array((0, size))
        if self.num_nodes != size:
            raise DataError(f"batch has {self.num_nodes} items for {size} nodes")

    def check_attributes(self, named: Sequence[str]) -> None:
        if self._edges.unclear:
            meant = set(map(self.find_edge_name, named))
            if unclear := [name for name in self._edges.unclear if name not in meant]:
                raise unclear_error(self.name, unclear)

    def edge_column(self, name: str) -> Array:
        return as_array(self._edges.rows(name))

    @cached_property
    def node_names(self) -> Sequence[str]:
        """They are only ever read by name, so a length may decide."""
        return [name for name in names_with_length(self._store, self.num_nodes) if name not in self._edges.per_edge]

    def node_column(self, name: str) -> Array:
        return column_of(self._store[name])

    def graph_columns(self) -> dict[str, Array]:
        """Return the labels and the split. One graph's vector of labels counts as its row."""
        members, columns = len(self.ptr) - 1, {}
        for name, values in self._store.to_dict().items():
            if not (name in TARGET_NAMES or name == "split" or is_split(name)) or name in self._edges.per_edge:
                continue
            length = length_of(values)
            if length == members:
                columns[name] = column_of(values)
            elif name in self.node_names:
                continue
            elif members == 1 and (length or isinstance(values, (Real, str, torch.Tensor))):
                columns[name] = column_of(values)[None]
            elif length and name in TARGET_NAMES and _is_evenly_sliced(self._data, name):
                columns[name] = column_of(values).reshape(members, -1)
        return columns

    def splits_members(self) -> bool:
        """One labelled graph is a member of a list, and its masks say which part it is in."""
        return ("y" not in self.node_names and self.targets() is not None) or super().splits_members()

    def _split_arrays(self, on_members: bool) -> Columns:
        """A split may be lists of indices, which are no column."""
        if on_members:
            return super()._split_arrays(on_members)
        names = [name for name in self._store if name == "split" or is_split(name)]
        on_nodes = (name for name in names if name in self.node_names or not (self.dataset or "mask" in name))
        return Columns(on_nodes, self.node_column)

    def label_pairs(self, pairs: Array) -> Array:
        return pairs.copy()

    def patched(self, patch: Patch) -> Data:
        output = copy.copy(self._data)
        store = output.stores[0]
        if not self._knows_size and not self.dataset:
            store["num_nodes"] = self.num_nodes  # The last node may have no edge to show it.
        self._edges.write(output, store, patch, self.member_of if self.dataset else None)
        return output

    def edge_index(self, patch: Patch) -> torch.Tensor:
        return self._edges.edge_index(patch.ends(self.ends)[self._order(patch)])

    def edge_type(self, patch: Patch, relation: str) -> torch.Tensor:
        return on_device(super().edge_type(patch, relation)[self._order(patch)], self._device)

    def _order(self, patch: Patch) -> Array | slice:
        return self._edges.order(patch.ends(self.ends), self.member_of if self.dataset else None)


def agree_on_node_names(tables: Sequence[DataTable]) -> None:
    """What is as long as the nodes in only some graphs of a dataset belongs to the graphs."""
    by_chance = {name for table in tables for name in table._store if name not in table.node_names}
    for table in tables:
        table.node_names = [name for name in table.node_names if name not in by_chance]


def _check_one_id_space(values: dict[str, object]) -> None:
    index = values.get("edge_index")
    sizes = set(index.sparse_size()) - {None} if isinstance(index, EdgeIndex) else ()
    if len(sizes) > 1 or ("x_s" in values and "x_t" in values and index is not None):
        raise DataError("its sources and targets are numbered apart; pass it as a HeteroData, with across='node_type'")


def _is_evenly_sliced(batch: Data, name: str) -> bool:
    starts = getattr(batch, "_slice_dict", {}).get(name)
    return isinstance(starts, torch.Tensor) and len(starts.diff().unique()) == 1
