"""A `HeteroData` as one graph, or a `Batch` of them as a dataset."""

import copy
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch_geometric.data import HeteroData

from fosr_cli.core.arrays import NO_PAIRS, Array, offsets, owners
from fosr_cli.errors import DataError, OptionError
from fosr_cli.tables.adapters.geometric.attributes import unclear_error
from fosr_cli.tables.adapters.geometric.base import (
    GeometricTable,
    check_edge_keys,
    column_of,
    member_starts,
    names_with_length,
)
from fosr_cli.tables.adapters.geometric.edges import Edges
from fosr_cli.tables.adapters.tensors import as_array, on_device
from fosr_cli.tables.patch import Patch

EdgeType = tuple[str, str, str]


class HeteroTable(GeometricTable):
    """Nodes count type by type, as in `to_homogeneous`, and in a batch graph by graph first.

    A column is an attribute that every type has in one shape. The relation is the middle of an edge type.
    """

    relation_name = "rewired"
    edge_names: Sequence[str] = ()

    def __init__(self, data: HeteroData, edge_keys: Collection[str] | None) -> None:
        self._data, self._edge_keys, self.node_types = data, edge_keys, data.node_types
        self._sizes = {name: _size(data, name) for name in self.node_types}
        self._number_nodes()
        self._edges = {key: self._edges_of(data, key) for key in data.edge_types}
        check_edge_keys(edge_keys, (name for edges in self._edges.values() for name in edges.per_edge))
        self.ends = np.concatenate([NO_PAIRS, *map(self._numbered_ends, self._edges)])
        self._device = next((edges.device for edges in self._edges.values()), torch.device("cpu"))
        self.edge_names = _alike([{name: own.rows(name) for name in own.per_edge} for own in self._edges.values()])

    def _number_nodes(self) -> None:
        firsts = offsets(list(self._sizes.values()))
        self._first = dict(zip(self.node_types, firsts.tolist()))
        self._order, self.ptr = np.arange(firsts[-1]), firsts[[0, -1]]  # Each node's place when counted by type.
        self.dataset = bool(self.node_types) and all("batch" in store for store in self._data.node_stores)
        if self.dataset:
            batch = np.concatenate([as_array(store.batch) for store in self._data.node_stores])
            self._order = np.argsort(batch, kind="stable")
            self.ptr = member_starts(self._data, batch[self._order])
        self._number, self._type = np.argsort(self._order), owners(firsts)[self._order]
        self._index = self._order - firsts[self._type]

    def _edges_of(self, data: HeteroData, key: EdgeType) -> Edges:
        try:
            if key[0] not in self._sizes or key[2] not in self._sizes:
                raise DataError("one of its node types is missing; give it x or num_nodes")
            return Edges(data, data[key], (self._sizes[key[0]], self._sizes[key[2]]), self._edge_keys)
        except DataError as error:
            raise DataError(f"edge type {key}: {error}") from None

    def _numbered_ends(self, key: EdgeType) -> Array:
        ends = self._edges[key].ends
        for indices, name in zip(ends.T, key[::2]):
            outside = (indices < 0) | (indices >= self._sizes[name])
            if outside.any():
                raise DataError(
                    f"edge type {key}: {name} {indices[outside][0]} is out of range for {self._sizes[name]}"
                )
        return self._number[ends + (self._first[key[0]], self._first[key[2]])]

    def edge_column(self, name: str) -> Array:
        return np.concatenate([as_array(edges.rows(name)) for edges in self._edges.values()])

    @cached_property
    def node_names(self) -> Sequence[str]:
        stores = zip(self._data.node_stores, self._sizes.values())
        columns = [{name: store[name] for name in names_with_length(store, size)} for store, size in stores]
        return list(dict.fromkeys(("node_type", *_alike(columns))))

    def node_column(self, name: str) -> Array:
        if name == "node_type":
            return np.array(self.node_types, object)[self._type]
        return np.concatenate([column_of(store[name]) for store in self._data.node_stores])[self._order]

    def labels(self, nodes: Array) -> list[tuple[str, int]]:
        return list(zip(map(self.node_types.__getitem__, self._type[nodes].tolist()), self._index[nodes].tolist()))

    def edge_index(self, patch: Patch) -> torch.Tensor:
        return on_device(self._order[super().edge_index(patch)], self._device)

    def edge_type(self, patch: Patch, relation: str) -> torch.Tensor:
        return on_device(super().edge_type(patch, relation), self._device)

    def call_fill(self, function: Any, new: Array) -> Any:
        return super().call_fill(function, self._order[new])

    def patched(self, patch: Patch, always: Iterable[EdgeType] = ()) -> HeteroData:
        """The edge types in `always` are made even if they get no edge, since graphs must agree to be batched."""
        added = dict.fromkeys(always, np.empty(0, int)) | dict(self.added_rows(patch))
        output, starts = copy.copy(self._data), offsets([len(edges.ends) for edges in self._edges.values()])
        old = {key: np.arange(start, stop) for key, start, stop in zip(self._edges, starts, starts[1:])}
        for key in old | added:
            own = self._part(patch, old.get(key, np.empty(0, int)), added.get(key, np.empty(0, int)))
            changes_rows = len(own.new) or own.keep is not None
            if key in old and not changes_rows and not own.created:
                continue
            edges = self._edges[key] if key in old else self._start_edge_type(output, key)
            if changes_rows and edges.unclear:
                raise unclear_error(self.name, edges.unclear)
            edges.write(output, output[key], own, partial(self._member_of_index, key[0]) if self.dataset else None)
        return output

    def added_rows(self, patch: Patch) -> Iterator[tuple[EdgeType, Array]]:
        """Yield each edge type that gets edges, and which of the new rows they are."""
        relation = patch.relation
        if relation is None:
            raise OptionError("no_relation does not apply to a HeteroData, whose added edges need a type")
        values = patch.filled[relation.name] if relation.name in patch.filled else patch.created[relation.name]
        kinds = np.column_stack((self._type[patch.new], values[len(values) - len(patch.new) :]))
        distinct, kind_of_row = np.unique(kinds, axis=0, return_inverse=True)
        for index, (source, target, value) in enumerate(distinct.tolist()):
            key = self.node_types[source], relation_type(relation.name, value), self.node_types[target]
            yield key, np.flatnonzero(kind_of_row.ravel() == index)

    def _part(self, patch: Patch, old: Array, new: Array) -> Patch:
        """Return the patch for some old and some new rows, which are those of one edge type."""
        keep = None if patch.keep is None or patch.keep[old].all() else patch.keep[old]
        rows = np.concatenate((old, new + len(self.ends)))
        created = {name: values[rows] for name, values in patch.created.items()}
        if patch.relation is not None:
            created.pop(patch.relation.name, None)
        filled = {name: values[new] for name, values in patch.filled.items()}
        return Patch(self._index[patch.new[new]], keep=keep, filled=filled, created=created)

    def _start_edge_type(self, output: HeteroData, key: EdgeType) -> Edges:
        output[key].edge_index = torch.empty((2, 0), dtype=torch.int64, device=self._device)
        for name in self.edge_names:
            output[key][name] = next(iter(self._edges.values())).without_rows(name)
        return Edges(output, output[key], (), self.edge_names)

    def _member_of_index(self, node_type: str, indices: Array) -> Array:
        return self.member_of(self._number[indices + self._first[node_type]])


def relation_type(name: str, value: int) -> str:
    """Return the middle of an added edge type: `rewired`, and for further relations `rewired_2` and so on."""
    return name if value == 1 else f"{name}_{value}"


def _size(data: HeteroData, node_type: str) -> int:
    if not data[node_type].can_infer_num_nodes:
        raise DataError(f"the node type {node_type!r} has no size; give it x or num_nodes")
    return int(data[node_type].num_nodes)


def _alike(columns_by_type: list[dict[str, Any]]) -> list[str]:
    """Name the columns that every type has, with rows of one shape."""
    return [
        name
        for name in next(iter(columns_by_type), ())
        if all(name in columns for columns in columns_by_type)
        and len({tuple(getattr(columns[name], "shape", ())[1:]) for columns in columns_by_type}) == 1
    ]
