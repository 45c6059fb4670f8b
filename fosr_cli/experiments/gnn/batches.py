"""Mini-batches cut from sparse operators over the whole dataset.

PyTorch Geometric collates graphs and normalises their edges anew for every batch and layer. Here that
is done once, and a layer's message passing is one sparse product for each relation.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse

from fosr_cli.core.arrays import Array, offsets, owners, spans
from fosr_cli.experiments.gnn.tasks import Task


class Operator(NamedTuple):
    """A CSR matrix with a symmetric pattern, and the values of its transpose."""

    indptr: torch.Tensor
    indices: torch.Tensor
    values: torch.Tensor
    transposed: torch.Tensor

    def __call__(self, hidden: torch.Tensor) -> torch.Tensor:
        return _Product.apply(hidden, self)

    def product(self, values: torch.Tensor, dense: torch.Tensor) -> torch.Tensor:
        # Three times as fast as torch's sparse product on a CPU.
        return torch.nn.functional.embedding_bag(
            self.indices, dense, self.indptr, mode="sum", per_sample_weights=values, include_last_offset=True
        )


class _Product(torch.autograd.Function):
    """A sparse product whose gradient uses a ready transpose; torch would sort one out at every step."""

    @staticmethod
    def forward(context: Any, dense: torch.Tensor, operator: Operator) -> torch.Tensor:
        context.operator = operator
        return operator.product(operator.values, dense.detach())

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.operator.product(context.operator.transposed, gradient.contiguous()), None


class Batch(NamedTuple):
    features: torch.Tensor
    labels: torch.Tensor
    operators: list[Operator]
    readout: torch.Tensor  # Each node's share in its graph's prediction.
    member: torch.Tensor


class Batcher:
    def __init__(self, task: Task, matrices: list[Any], device: str) -> None:
        self._task, self._device = task, device
        self._matrices = [
            [sparse.csr_array(own, dtype=np.float32).sorted_indices() for own in (matrix, matrix.T)]
            for matrix in matrices
        ]
        sizes = task.graph.member_nodes
        self._readout = np.repeat(1 / sizes, sizes).astype(np.float32)
        if task.read_last_node:
            self._readout = np.isin(np.arange(task.graph.num_nodes), task.graph.ptr[1:] - 1).astype(np.float32)

    def take(self, members: Array) -> Batch:
        task = self._task
        starts, sizes = task.graph.ptr[members], task.graph.member_nodes[members]
        nodes, packed = spans(starts, sizes), offsets(sizes)

        def diagonal_blocks(matrix: Any, transposed: Any) -> Operator:
            first = matrix.indptr[starts]
            counts = matrix.indptr[starts + sizes] - first
            entries = spans(first, counts)
            indptr = offsets(matrix.indptr[nodes + 1] - matrix.indptr[nodes])
            indices = matrix.indices[entries] + np.repeat(packed[:-1] - starts, counts)
            return Operator(*map(self._tensor, (indptr, indices, matrix.data[entries], transposed.data[entries])))

        return Batch(
            self._tensor(task.features[nodes]),
            self._tensor(task.labels[members]),
            [diagonal_blocks(*pair) for pair in self._matrices],
            self._tensor(self._readout[nodes, None]),
            self._tensor(owners(packed).astype(np.int64)),
        )

    def _tensor(self, values: Array) -> torch.Tensor:
        return torch.from_numpy(values).to(self._device)
