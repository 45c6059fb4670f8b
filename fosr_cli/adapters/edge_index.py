"""A (2, E) array or tensor of node numbers."""

import operator
import sys
from typing import Any

import numpy as np

from fosr_cli import limits
from fosr_cli.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.patch import Patch
from fosr_cli.table import Table


class EdgeIndexTable(Table):
    relation_name = "edge_type"

    def __init__(self, edge_index: Any, num_nodes: int | None) -> None:
        self._device = None
        if "torch" in sys.modules and isinstance(edge_index, sys.modules["torch"].Tensor):
            self._device = edge_index.device
            edge_index = edge_index.numpy(force=True)
        try:
            array = np.asarray(edge_index)
        except ValueError:
            raise DataError("the two rows of an edge_index must have the same length") from None
        if array.ndim != 2 or len(array) != 2 or (array.size and array.dtype.kind not in "iu"):
            found = (
                f"{array.dtype} values of shape {array.shape}" if array.ndim else type(edge_index).__name__
            )
            raise DataError(
                f"expected a NetworkX graph, a SciPy sparse matrix or a (2, E) integer edge_index, not {found}"
            )
        # A copy, because results are worked out later and the caller may reuse the array.
        self.ends = array.astype(np.int64).T
        self.directed = not array.size
        count = (
            (int(array.max()) + 1 if array.size else 0) if num_nodes is None else operator.index(num_nodes)
        )
        limits.check_size(count, limits.MAX_NODES, "nodes")
        self.ptr = np.array((0, count))

    def label_pairs(self, pairs: Array) -> Array:
        return pairs.copy()

    def patched(self, patch: Patch) -> Any:
        return self.edge_index(patch)

    def edge_index(self, patch: Patch) -> Any:
        return self._like_input(super().edge_index(patch))

    def edge_type(self, patch: Patch, relation: str) -> Any:
        return self._like_input(super().edge_type(patch, relation))

    def _like_input(self, array: Array) -> Any:
        return array if self._device is None else sys.modules["torch"].from_numpy(array).to(self._device)
