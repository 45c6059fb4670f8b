"""A sparse adjacency matrix of SciPy or torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.tables.adapters.tensors import as_array, entries_of, matrix_like, on_device
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.table import Table


class MatrixTable(Table):
    """Its values are the column `weight`. A stored zero is no edge.

    With `bipartite`, its rows and columns are separate id spaces, and the columns are numbered after the rows.
    """

    relation_name = "edge_type"
    edge_names: Sequence[str] = ("weight",)

    def __init__(self, matrix: Any, bipartite: bool) -> None:
        self._take_shape(tuple(matrix.shape), bipartite)
        self._kind, entries = type(matrix), matrix.tocoo(copy=True)
        if not getattr(matrix, "has_canonical_format", True):
            entries.sum_duplicates()
        self._take_entries(np.array((entries.row, entries.col)), entries.data)

    def _take_shape(self, shape: tuple[int, ...], bipartite: bool) -> None:
        if len(shape) != 2 or not (bipartite or shape[0] == shape[1]):
            hint = "; pass bipartite=True if its rows and columns are different nodes" if len(shape) == 2 else ""
            raise DataError(f"an adjacency matrix must be square, not of shape {shape}{hint}")
        self._shape = shape
        self.ptr = np.array((0, sum(shape) if bipartite else shape[0]))
        if bipartite:
            self.sides = np.repeat((0, 1), shape)

    def _take_entries(self, positions: Array, values: Array) -> None:
        if not values.all():
            positions, values = positions[:, values != 0], values[values != 0]
        self._values, self.ends = values, positions.T
        if self.sides is not None:
            self.ends = self.ends + (0, self._shape[0])
        self.directed = not len(self.ends)

    def edge_column(self, name: str) -> Array:
        return self._values

    def labels(self, nodes: Array) -> Array:
        return nodes if self.sides is None else nodes - self._shape[0] * self.sides[nodes]

    def label_pairs(self, pairs: Array) -> Array:
        return pairs.copy() if self.sides is None else self.labels(np.sort(pairs))

    def edge_index(self, patch: Patch) -> Any:
        return self.labels(super().edge_index(patch))

    def patched(self, patch: Patch) -> Any:
        from scipy.sparse import coo_array

        return self._kind(coo_array((self._patched_values(patch), self.edge_index(patch)), shape=self._shape))

    def _patched_values(self, patch: Patch) -> Array:
        values = patch.extend("weight", self._values)
        values[values == 0] = 1  # A new edge stored as 0 would be no edge.
        return values


class SparseTensorTable(MatrixTable):
    def __init__(self, matrix: Any, bipartite: bool) -> None:
        self._take_shape(tuple(matrix.shape), bipartite)
        self._matrix = matrix.detach().clone()
        positions, values = entries_of(self._matrix)
        if len(positions) != 2:
            raise DataError("an adjacency matrix must be sparse in both of its dimensions")
        self._take_entries(as_array(positions), as_array(values))

    def patched(self, patch: Patch) -> Any:
        values = on_device(self._patched_values(patch), self._matrix.device).to(self._matrix.dtype)
        return matrix_like(self._matrix, self.edge_index(patch), values)

    def edge_index(self, patch: Patch) -> Any:
        return on_device(super().edge_index(patch), self._matrix.device)

    def edge_type(self, patch: Patch, relation: str) -> Any:
        return on_device(super().edge_type(patch, relation), self._matrix.device)
