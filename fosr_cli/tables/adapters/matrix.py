"""A SciPy sparse adjacency matrix or array."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.table import Table


class MatrixTable(Table):
    """Its values are the column `weight`. A stored zero is no edge."""

    relation_name = "edge_type"

    def __init__(self, matrix: Any) -> None:
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise DataError(f"an adjacency matrix must be square, not of shape {matrix.shape}")
        self._kind, entries = type(matrix), matrix.tocoo(copy=True)
        if not getattr(matrix, "has_canonical_format", True):
            entries.sum_duplicates()
        if not entries.data.all():
            entries.eliminate_zeros()
        self._values = entries.data
        self.ends = np.array((entries.row, entries.col)).T
        self.ptr = np.array((0, matrix.shape[0]))
        self.directed = not len(self.ends)

    @property
    def edge_names(self) -> Sequence[str]:
        return ("weight",)

    def edge_column(self, name: str) -> Array:
        return self._values

    def label_pairs(self, pairs: Array) -> Array:
        return pairs.copy()

    def patched(self, patch: Patch) -> Any:
        from scipy.sparse import coo_array

        values = patch.extend("weight", self._values)
        values[values == 0] = 1  # A new edge stored as 0 would be no edge.
        return self._kind(coo_array((values, patch.ends(self.ends).T), shape=(self.num_nodes,) * 2))
