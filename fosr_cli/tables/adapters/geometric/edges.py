"""One `edge_index` with all that must stay in step with it: attributes, adjacency matrices and a batch's slices."""

from collections.abc import Callable, Collection
from itertools import chain, pairwise
from typing import Any

import numpy as np
import torch
from torch_geometric import EdgeIndex
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.data.storage import BaseStorage

from fosr_cli.core.arrays import Array, arc_keys, group_by, owners
from fosr_cli.errors import DataError
from fosr_cli.tables.adapters.geometric.attributes import sort_attributes
from fosr_cli.tables.adapters.tensors import as_array, entries_of, matrix_like, on_device
from fosr_cli.tables.patch import Patch

ADJACENCY_NAMES = ("adj_t", "adj")


class Edges:
    """The edges of a `Data`, or those of one type in a `HeteroData`."""

    def __init__(
        self, data: Data | HeteroData, store: BaseStorage, sizes: Collection[int], edge_keys: Collection[str] | None
    ) -> None:
        """`sizes` are the numbers of nodes at the two ends."""
        self._data, self._store, self._values = data, store, store.to_dict()
        self._collated = isinstance(data, Batch) and hasattr(data, "_slice_dict")
        self._matrices = [name for name in ADJACENCY_NAMES if name in self._values]
        self._unpacked = self._unpack_matrix() if self._matrices else ()
        self._index = index = self._values.get("edge_index")
        if not torch.is_tensor(index) or index.layout != torch.strided:
            raise DataError("expected a tensor as edge_index")
        array = as_array(index.as_tensor() if isinstance(index, EdgeIndex) else index)
        if array.ndim != 2 or len(array) != 2 or (array.dtype.kind not in "iu" and array.size):
            raise DataError(f"edge_index must hold (2, E) integers, not {array.dtype} values of shape {array.shape}")
        self.ends, self.device = array.astype(np.int64, copy=False).T, index.device
        lengths = {name: self._length(name) for name in self._values}
        self.per_edge, self.unclear = sort_attributes(lengths, len(self.ends), sizes, edge_keys)

    def _unpack_matrix(self) -> tuple[str, ...]:
        """Stand in for the edge_index and the values that `ToSparseTensor` removes. Return their names."""
        for name in self._matrices:
            if not torch.is_tensor(self._values[name]) or isinstance(self._data, HeteroData):
                raise DataError(f"this {name} cannot be kept in step with the edges; rewire before ToSparseTensor")
        if "edge_index" in self._values:
            return ()
        positions, values = entries_of(self._values[self._matrices[0]])
        name = "edge_weight" if values.is_floating_point() and "edge_weight" not in self._values else "edge_value"
        self._values |= {"edge_index": _as_stored(self._matrices[0], positions), name: values}
        return "edge_index", name

    def _axis(self, name: str) -> int:
        axis = self._data.__cat_dim__(name, self._values[name], self._store)
        return axis if isinstance(axis, int) else 0

    def _length(self, name: str) -> int | None:
        values = self._values[name]
        if isinstance(values, (torch.Tensor, np.ndarray)):
            lists_pairs = "index" in name and values.ndim > 1  # As edge_label_index does.
            return values.shape[self._axis(name)] if values.ndim and not lists_pairs else None
        if not isinstance(values, (list, tuple)):
            return None
        if not self._collated:
            return len(values)
        # A batch keeps what is no tensor in a list, with one item a graph.
        nested = all(isinstance(own, (list, tuple)) or np.ndim(own) for own in values)
        return sum(map(len, values)) if nested else None

    def rows(self, name: str) -> torch.Tensor | Array:
        """Return a per-edge attribute with its edges along the first axis. A list becomes an array of objects."""
        values = self._values[name]
        if torch.is_tensor(values):
            if values.layout != torch.strided:
                raise DataError(f"{name} is sparse, so it cannot be kept in step with the edges")
            return values.movedim(self._axis(name), 0)
        if isinstance(values, np.ndarray):
            return np.moveaxis(values, self._axis(name), 0)
        if self._collated and isinstance(values[0], np.ndarray):
            return np.concatenate(values)
        return np.fromiter(chain.from_iterable(values) if self._collated else values, object)

    def without_rows(self, name: str) -> Any:
        """Return a per-edge attribute as it would be with no edges."""
        starts = np.zeros(self._data.num_graphs + 1, int) if self._collated else None
        return self._as_attribute(name, self.rows(name)[:0], starts)

    def order(self, ends: Array, member_of: Callable[[Array], Array] | None) -> Array | slice:
        """Return the order in which the patched rows are as sorted as their container promises."""
        sparse = [name for name in self._matrices if self._values[name].layout != torch.strided]
        if sparse:  # Layers take the other attributes in the order of the matrix's entries.
            rows, columns = ends.T[::-1] if sparse[0] == "adj_t" else ends.T
            return np.argsort(arc_keys(rows, columns), kind="stable")
        if isinstance(self._index, EdgeIndex) and self._index.is_sorted:
            return np.argsort(ends[:, 0 if self._index.is_sorted_by_row else 1], kind="stable")
        return slice(None) if member_of is None else np.argsort(member_of(ends[:, 0]), kind="stable")

    def edge_index(self, ends: Array) -> torch.Tensor:
        """Return ordered ends in the type of the input's."""
        model = self._index
        index = on_device(np.ascontiguousarray(ends.T), self.device)
        index = index.int() if model.dtype == torch.int32 else index
        if not isinstance(model, EdgeIndex):
            return index
        was_in_order = model.is_sorted and bool((index[0 if model.is_sorted_by_row else 1].diff() >= 0).all())
        sized = EdgeIndex(
            index,
            sparse_size=model.sparse_size(),
            sort_order=model.sort_order if was_in_order else None,
            is_undirected=model.is_undirected,
        )
        sized._cat_metadata = model._cat_metadata  # What a batch takes each graph's size from.
        return sized

    def write(
        self,
        output: Data | HeteroData,
        store: BaseStorage,
        patch: Patch,
        member_of: Callable[[Array], Array] | None = None,
    ) -> None:
        """Put the patched edges in a store of a shallow copy. `member_of` gives the graph of a source node."""
        ends = patch.ends(self.ends)
        order = self.order(ends, member_of)
        ends = ends[order]
        taken = order if patch.keep is None else patch.surviving(np.arange(len(self.ends) + len(patch.new)))[order]
        rows = {name: _extended(self.rows(name), name, patch)[taken] for name in (*self.per_edge, *self.unclear)}
        for name, column in patch.created.items():
            column = column.astype(np.float32) if column.dtype.kind == "f" else column
            rows[name] = on_device(column[taken], self.device)
        starts = None
        if self._collated and member_of is not None:
            starts = group_by(member_of(ends[:, 0]), self._data.num_graphs)[1]
        written = {"edge_index": self.edge_index(ends)}
        written |= {name: self._as_attribute(name, values, starts) for name, values in rows.items()}
        for name in self._matrices:
            store[name] = self._rebuilt(name, on_device(ends.T, self.device), rows)
        written = {name: values for name, values in written.items() if name not in self._unpacked}
        for name, values in written.items():
            store[name] = values
        if starts is not None:
            _slice_anew(output, store, written, starts)

    def _as_attribute(self, name: str, rows: torch.Tensor | Array, starts: Array | None) -> Any:
        """The inverse of `rows`."""
        model = self._values.get(name)
        if model is None:
            return rows
        if not isinstance(rows, np.ndarray):
            return rows.movedim(0, self._axis(name)).contiguous()
        if isinstance(model, np.ndarray):
            return np.moveaxis(rows, 0, self._axis(name))
        if starts is None:
            return type(model)(rows.tolist())
        parts = [rows[start:stop] for start, stop in pairwise(starts)]
        return parts if isinstance(model[0], np.ndarray) else [type(model[0])(part.tolist()) for part in parts]

    def _rebuilt(self, name: str, index: torch.Tensor, rows: dict[str, Any]) -> torch.Tensor:
        """Make a matrix anew from the attribute that gives the input's, or from ones if they do."""
        matrix, old_index = self._values[name], on_device(self.ends.T, self.device)
        entries = entries_of(matrix)

        def gives_matrix(values: Any) -> bool:
            if not torch.is_tensor(values) or values.shape[1:] != matrix.shape[2:]:
                return False
            made = matrix_like(matrix, _as_stored(name, old_index), values.to(matrix.dtype))
            return all(map(torch.equal, entries_of(made), entries))

        # Weights come first, since they may happen to be ones. No other attribute counts by such a chance.
        weights = [own for own in (*self._unpacked[1:], "edge_weight") if own in self.per_edge]
        for source in (*weights, None, *self.per_edge):
            old = torch.ones(len(self.ends), device=self.device) if source is None else self.rows(source)
            if gives_matrix(old):
                values = torch.ones(index.shape[1], device=self.device) if source is None else rows[source]
                return matrix_like(matrix, _as_stored(name, index), values.to(matrix.dtype))
        raise DataError(f"{name} does not follow from edge_index and an edge attribute; rewire before making it")


def _as_stored(matrix_name: str, positions: torch.Tensor) -> torch.Tensor:
    return positions.flip(0) if matrix_name == "adj_t" else positions


def _extended(rows: torch.Tensor | Array, name: str, patch: Patch) -> torch.Tensor | Array:
    if isinstance(rows, np.ndarray):
        return np.concatenate((rows, patch.tail(name, rows)))
    if name not in patch.filled:
        return torch.cat((rows, rows.new_zeros((len(patch.new), *rows.shape[1:]))))
    tail = on_device(patch.tail(name, as_array(rows[:0])), rows.device)
    return torch.cat((rows, tail.to(rows.dtype) if rows.is_floating_point() else tail))


def _slice_anew(batch: Data | HeteroData, store: BaseStorage, written: dict[str, Any], starts: Array) -> None:
    """Bring up to date what `to_data_list` and `follow_batch` rest on. PyTorch Geometric has no public way."""
    # The input shares these dicts, so they are replaced and not edited.
    batch._slice_dict, batch._inc_dict = slices, increments = dict(batch._slice_dict), dict(batch._inc_dict)
    if store._key is not None:
        slices[store._key] = slices = dict(slices.get(store._key, {}))
        increments[store._key] = increments = dict(increments.get(store._key, {}))
    for name, values in written.items():
        if torch.is_tensor(values):
            slices[name] = torch.from_numpy(starts)
        slices.setdefault(name, torch.arange(len(starts)))
        increments.setdefault(name, None)
        if f"{name}_batch" in store and torch.is_tensor(values):
            store[f"{name}_batch"] = on_device(owners(starts).astype(np.int64), values.device)
            store[f"{name}_ptr"] = on_device(starts, values.device)
    if store._key is not None:
        source, _, target = store._key
        firsts = torch.stack((batch[source].ptr[:-1], batch[target].ptr[:-1]), dim=1)
        increments["edge_index"] = firsts.unsqueeze(-1).cpu()
