"""Rows that name their ends by id, as an edge list does."""

from itertools import count
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array, offsets
from fosr_cli.errors import DataError
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.table import Table

# Up to this many possible ids for each one listed, a table of them all is quicker than sorting.
DENSE_IDS = 4


class IdTable(Table):
    """Only the ids that appear are nodes, unless `num_nodes` says that they are indices."""

    def __init__(self, ids: Array, num_nodes: int | None, bipartite: bool) -> None:
        """`ids` has the shape (rows, 2)."""
        self._ids: Array | None = None  # Of each node; None where they are the indices.
        if num_nodes is not None:
            if ids.dtype.kind not in "iu" and ids.size:
                raise DataError("with num_nodes, the ids must be integers")
            self.ends, size = ids.astype(np.int64), int(num_nodes)
        elif bipartite:
            (sources, source_ids), (targets, target_ids) = self._number(ids[:, 0]), self._number(ids[:, 1])
            self.ends = np.array((sources, targets + len(source_ids))).T
            self._ids, size = np.concatenate((source_ids, target_ids)), len(source_ids) + len(target_ids)
            self.sides = np.repeat((0, 1), (len(source_ids), len(target_ids)))
        else:
            nodes, self._ids = self._number(ids.ravel())
            self.ends, size = nodes.reshape(-1, 2), len(self._ids)
        self.ptr = offsets([size])

    def _number(self, ids: Array) -> tuple[Array, Array]:
        """Return the node that each id names, and each node's id. Integers count upwards, others as they appear."""
        if ids.dtype.kind in "iu":
            return _number_integers(ids)
        listed = ids.tolist()
        try:
            node_of = dict(zip(dict.fromkeys(listed), count()))
        except TypeError as error:
            raise DataError(f"an id must be hashable ({error})") from None
        nodes = np.fromiter(map(node_of.__getitem__, listed), np.int64, len(listed))
        distinct = np.fromiter(node_of, object, len(node_of))
        if None in node_of or any(name != name for name in node_of if isinstance(name, float)):
            raise DataError("an edge lacks one of its ends")
        return nodes, distinct.astype(ids.dtype)

    def ids_of(self, nodes: Array) -> Array:
        return nodes.copy() if self._ids is None else self._ids[nodes]

    def labels(self, nodes: Array) -> list[Any]:
        return self.ids_of(nodes).tolist()

    def label_pairs(self, pairs: Array) -> Any:
        return super().label_pairs(self.in_column_order(pairs))

    def in_column_order(self, pairs: Array) -> Array:
        return pairs if self.sides is None else np.sort(pairs)  # The sources are numbered first.

    def edge_index(self, patch: Patch) -> Any:
        """Ids that could index a feature matrix are given as they are."""
        numbers, ids = super().edge_index(patch), self._ids
        return ids[numbers].astype(np.int64) if ids is not None and _are_indices(ids) else numbers


def _are_indices(ids: Array) -> bool:
    return ids.dtype.kind in "iu" and len(ids) > 0 and ids.min() >= 0 and ids.max() <= np.iinfo(np.int64).max


def _number_integers(ids: Array) -> tuple[Array, Array]:
    if not (_are_indices(ids) and ids.max() < DENSE_IDS * len(ids)):
        distinct, nodes = np.unique(ids, return_inverse=True)
        return nodes, distinct
    present = np.zeros(int(ids.max()) + 1, bool)
    present[ids] = True
    return (present.cumsum() - 1)[ids], present.nonzero()[0].astype(ids.dtype)
