"""A (2, E) array or tensor of node numbers."""

import operator
import sys
from typing import Any

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.errors import DataError
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.table import Table


class EdgeIndexTable(Table):
    """Data loaders make one for each of millions of tiny graphs, so microseconds count here."""

    relation_name = "edge_type"
    _device = None
    edge_names: Any = ()  # Quicker than the property.

    def __init__(self, edge_index: Any, num_nodes: int | None) -> None:
        array = edge_index if type(edge_index) is np.ndarray else self._as_array(edge_index)
        if array.ndim != 2 or len(array) != 2 or (array.dtype.kind not in "iu" and array.size):
            found = f"{array.dtype} values of shape {array.shape}" if array.ndim else type(edge_index).__name__
            raise DataError(
                f"expected a NetworkX graph, a SciPy sparse matrix or a (2, E) integer edge_index, not {found}"
            )
        # A copy, because results are worked out later and the caller may reuse the array.
        array = array.astype(np.int64, "C")
        self._lowest, self._highest, self.directed = _survey.sized(array.size)(array)
        self._count = self._highest + 1 if num_nodes is None else operator.index(num_nodes)
        if abs(self._count) > limits.MAX_NODES:
            limits.check_size(abs(self._count), limits.MAX_NODES, "nodes")
        self.ends, self.ptr = array.T, np.array((0, self._count))

    def _as_array(self, edge_index: Any) -> Array:
        if "torch" in sys.modules and isinstance(edge_index, sys.modules["torch"].Tensor):
            self._device = edge_index.device
            return edge_index.numpy(force=True)
        try:
            return np.asarray(edge_index)
        except ValueError:
            raise DataError("the two rows of an edge_index must have the same length") from None

    @property
    def num_nodes(self) -> int:
        return self._count

    def check_nodes(self) -> None:
        if not (self._lowest >= 0 and max(self._highest, 0) < self._count):
            super().check_nodes()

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


@kernel
def _survey(edge_index: Array) -> tuple[int, int, bool]:
    """Return the least index or 0, the greatest, and whether the first edge, if any, is listed both ways."""
    lowest, highest, both_ways = 0, -1, edge_index.shape[1] == 0
    for column in range(edge_index.shape[1]):
        u, v = int(edge_index[0, column]), int(edge_index[1, column])
        lowest, highest = min(lowest, min(u, v)), max(highest, max(u, v))
        if u != v and u == edge_index[1, 0] and v == edge_index[0, 0]:
            both_ways = True
    return lowest, highest, both_ways
