"""An (E, 2) array or tensor, or a list of pairs."""

import operator
from collections.abc import Sequence, Sized
from itertools import chain, compress
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.tables.adapters.ids import IdTable
from fosr_cli.tables.adapters.tensors import as_array, device_of, on_device
from fosr_cli.tables.patch import Patch


class PairArrayTable(IdTable):
    """With `transposed`, it is a (2, E) array whose rows are separate id spaces."""

    relation_name = "edge_type"

    def __init__(self, pairs: Any, num_nodes: int | None, bipartite: bool, transposed: bool = False) -> None:
        ids = as_array(pairs).T if transposed else as_array(pairs)
        self._device, self._dtype, self._transposed = device_of(pairs), ids.dtype, transposed
        if ids.dtype.kind not in "iuOSTU":
            ids = _whole_numbers(ids)
        super().__init__(ids, num_nodes, bipartite)
        if self._dtype.kind in "iu" and num_nodes is not None and num_nodes - 1 > np.iinfo(self._dtype).max:
            self._dtype = np.dtype(np.int64)

    def label_pairs(self, pairs: Array) -> Array:
        return self.ids_of(self.in_column_order(pairs))

    def patched(self, patch: Patch) -> Any:
        ids = self.ids_of(patch.ends(self.ends))
        return on_device(np.ascontiguousarray(ids.T if self._transposed else ids, self._dtype), self._device)

    def edge_index(self, patch: Patch) -> Any:
        return on_device(super().edge_index(patch), self._device)

    def edge_type(self, patch: Patch, relation: str) -> Any:
        return on_device(super().edge_type(patch, relation), self._device)


def _whole_numbers(ids: Array) -> Array:
    """`numpy.loadtxt` gives floats. Past the type's exact range, two ids may already have become one."""
    if ids.dtype.kind == "f" and (np.abs(ids) <= 2.0 ** (np.finfo(ids.dtype).nmant + 1)).all() and not (ids % 1).any():
        return ids.astype(np.int64)
    raise DataError(f"the ids of pairs must be text or exact whole numbers, and these {ids.dtype} values are not")


class PairListTable(IdTable):
    """Any iterable of pairs, with ids of any hashable kind."""

    def __init__(self, pairs: list[Any], container: type, num_nodes: int | None, bipartite: bool) -> None:
        kinds = set(map(type, pairs))
        if not all(map(_is_row, kinds)) or set(map(len, pairs)) - {2}:
            raise DataError(_why_not_pairs(pairs))
        self._container = container if container in (tuple, set, frozenset) else list
        self._pair = list if kinds == {list} else tuple
        # Tuples cannot be edited, and may be named ones, so they stay.
        self._pairs = pairs if all(issubclass(kind, tuple) for kind in kinds) else list(map(self._pair, pairs))
        super().__init__(_as_ids(list(chain.from_iterable(pairs))).reshape(-1, 2), num_nodes, bipartite)

    def patched(self, patch: Patch) -> Any:
        kept = self._pairs if patch.keep is None else compress(self._pairs, patch.keep.tolist())
        return self._container(chain(kept, map(self._pair, self.ids_of(patch.new).tolist())))


def are_one_graph(items: Sequence[Any]) -> bool:
    """Whether a list holds pairs or the rows of an edge_index, and not several graphs."""
    if not items or not _is_row(type(items[0])) or getattr(items[0], "ndim", 1) != 1:
        return False
    first_id = next(iter(items[0]), None)
    if isinstance(first_id, tuple):  # An id such as a grid's (row, column), or the first pair of a graph.
        return all(_is_row(type(item)) and len(item) == 2 for item in items)
    return not isinstance(first_id, (list, range)) and not getattr(first_id, "ndim", 0)


def are_two_rows(items: Sequence[Any]) -> bool:
    """Whether a list is an edge_index. Of two items with two integers each, only tuples are pairs."""
    if len(items) != 2 or not all(_is_row(type(item)) for item in items):
        return False
    if len(items[0]) != len(items[1]):
        raise DataError("the two rows of an edge_index must have the same length, and a pair has two ids")
    if len(items[0]) != 2:
        return all(np.ndim(value) == 0 for item in items for value in item[:1])
    return not isinstance(items[0], tuple) and _as_ids([*items[0], *items[1]]).dtype != object


def _is_row(kind: type) -> bool:
    return (issubclass(kind, Sequence) and not issubclass(kind, (str, bytes))) or (
        hasattr(kind, "__array__") and issubclass(kind, Sized) and not issubclass(kind, np.generic)
    )


def _as_ids(values: list[Any]) -> Array:
    """Return integers of any library as an integer array, and other ids as objects."""
    if all(hasattr(kind, "__index__") and kind is not bool for kind in set(map(type, values))):
        try:
            return np.fromiter(map(operator.index, values), np.int64, len(values))
        except (OverflowError, TypeError):
            pass
    return np.fromiter(values, object, len(values))


def _why_not_pairs(items: list[Any]) -> str:
    index, item = next((index, item) for index, item in enumerate(items) if not _is_row(type(item)) or len(item) != 2)
    if _is_row(type(item)):
        return f"item {index} has {len(item)} values, so it is no pair; pass edges with attributes as a DataFrame"
    return f"item {index} is a {type(item).__name__}, not a pair; for several graphs, use rewire_many"
