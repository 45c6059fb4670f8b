"""A (2, E) array or tensor of node numbers."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.errors import DataError
from fosr_cli.tables.adapters.tensors import as_array, device_of, on_device
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.table import Table


class EdgeIndexTable(Table):
    """Data loaders make one for each of millions of tiny graphs, so microseconds count here."""

    relation_name = "edge_type"
    _device = None
    edge_names: Sequence[str] = ()  # Quicker than the property.

    def __init__(self, edge_index: Any, num_nodes: int | None) -> None:
        array = edge_index
        if type(array) is not np.ndarray:
            array, self._device = as_array(edge_index), device_of(edge_index)
        if array.dtype.kind not in "iu" and array.size:
            raise DataError(f"expected a (2, E) integer edge_index, not {array.dtype} values")
        array = array.astype(np.int64, "C")  # Always a copy.
        self._lowest, self._highest, self.directed = _survey.sized(array.size)(array)
        self._count = self._highest + 1 if num_nodes is None else operator.index(num_nodes)
        if abs(self._count) > limits.MAX_NODES:
            limits.check_size(abs(self._count), limits.MAX_NODES, "nodes")
        self.ends, self.ptr = array.T, np.array((0, self._count))

    @property
    def num_nodes(self) -> int:
        return self._count

    def check_nodes(self) -> None:
        if not (self._lowest >= 0 and max(self._highest, 0) < self._count <= limits.MAX_ISOLATED_NODES):
            super().check_nodes()

    def label_pairs(self, pairs: Array) -> Array:
        return pairs.copy()

    def patched(self, patch: Patch) -> Any:
        return self.edge_index(patch)

    def edge_index(self, patch: Patch) -> Any:
        return on_device(super().edge_index(patch), self._device)

    def edge_type(self, patch: Patch, relation: str) -> Any:
        return on_device(super().edge_type(patch, relation), self._device)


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
