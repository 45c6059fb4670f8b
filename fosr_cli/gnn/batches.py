"""Mini-batches cut from one sparse operator over the whole dataset.

PyTorch Geometric collates graphs and normalises their edges anew for every batch and layer. Here that
is done once, and a layer's message passing is one sparse product.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse

from fosr_cli.arrays import Array, offsets, owners
from fosr_cli.gnn.tasks import Task


class Batch(NamedTuple):
    features: torch.Tensor
    labels: torch.Tensor
    operator: torch.Tensor  # Row `channels * v + c` gathers channel c of node v.
    transposed: torch.Tensor
    readout: torch.Tensor  # Each node's share in its graph's prediction.
    member: torch.Tensor

    def gather(self, hidden: torch.Tensor) -> torch.Tensor:
        """Return the messages as (nodes, channels, width)."""
        return _Product.apply(hidden, self.operator, self.transposed).view(len(hidden), -1, hidden.shape[1])


class _Product(torch.autograd.Function):
    """A sparse product whose gradient uses a ready transpose; torch would sort one out at every step."""

    @staticmethod
    def forward(context: Any, dense: torch.Tensor, matrix: torch.Tensor, transposed: torch.Tensor) -> torch.Tensor:
        context.transposed = transposed
        return matrix @ dense

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return context.transposed @ gradient.contiguous(), None, None


def _spans(starts: Array, sizes: Array) -> Array:
    """Return the ranges that begin at `starts`, end to end."""
    packed = offsets(sizes)
    return np.arange(packed[-1]) + np.repeat(starts - packed[:-1], sizes)


class Batcher:
    def __init__(self, task: Task, channels: list[Any], device: str) -> None:
        self._task, self._device, self._channels = task, device, len(channels)
        n, sizes = task.graph.num_nodes, task.graph.member_nodes
        interleaved = np.arange(n * len(channels)).reshape(-1, n).T.ravel()
        self._operator = sparse.vstack(channels, "csr", np.float32)[interleaved]
        self._transposed = self._operator.T.tocsr()
        self._readout = np.repeat(1 / sizes, sizes).astype(np.float32)
        if task.read_last_node:
            self._readout = np.isin(np.arange(n), task.graph.ptr[1:] - 1).astype(np.float32)

    def take(self, members: Array) -> Batch:
        task, channels = self._task, self._channels
        starts, sizes = task.graph.ptr[members], task.graph.member_nodes[members]
        nodes = _spans(starts, sizes)
        return Batch(
            self._tensor(task.features[nodes]),
            self._tensor(task.labels[members]),
            self._blocks(self._operator, starts, sizes, channels, 1),
            self._blocks(self._transposed, starts, sizes, 1, channels),
            self._tensor(self._readout[nodes, None]),
            self._tensor(owners(offsets(sizes)).astype(np.int64)),
        )

    def _blocks(self, matrix: Any, starts: Array, sizes: Array, tall: int, wide: int) -> torch.Tensor:
        """Cut out the members' diagonal blocks, which have `tall` rows and `wide` columns for each node."""
        first, packed = matrix.indptr[tall * starts], offsets(sizes)
        counts = matrix.indptr[tall * (starts + sizes)] - first
        rows, entries = _spans(tall * starts, tall * sizes), _spans(first, counts)
        indptr = offsets(matrix.indptr[rows + 1] - matrix.indptr[rows]).astype(np.int32)
        indices = (matrix.indices[entries] + np.repeat(wide * (packed[:-1] - starts), counts)).astype(np.int32)
        with warnings.catch_warnings(action="ignore"):  # Torch calls sparse CSR a beta.
            parts = map(self._tensor, (indptr, indices, matrix.data[entries]))
            return torch.sparse_csr_tensor(*parts, (tall * packed[-1], wide * packed[-1]), check_invariants=False)

    def _tensor(self, values: Array) -> torch.Tensor:
        return torch.from_numpy(values).to(self._device)
