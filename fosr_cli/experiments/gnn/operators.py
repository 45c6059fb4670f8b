"""Sparse matrices as torch sees them: products with a dense matrix, whose gradients use a ready transpose."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fosr_cli.core.arrays import Array

# With more of its rows in use, picking them out costs what the smaller dense product saves.
MOSTLY_EMPTY = 0.4


class Csr(NamedTuple):
    indptr: Tensor
    indices: Tensor
    values: Tensor

    @classmethod
    def of(cls, indptr: Array, indices: Array, values: Array, device: str) -> "Csr":
        parts = (indptr, np.int64), (indices, np.int64), (values, np.float32)
        return cls(*(torch.from_numpy(part.astype(kind, copy=False)).to(device) for part, kind in parts))

    def times(self, dense: Tensor) -> Tensor:
        # Three times as fast as torch's sparse product on a CPU.
        return torch.nn.functional.embedding_bag(
            self.indices, dense, self.indptr, mode="sum", per_sample_weights=self.values, include_last_offset=True
        )


class Spread(NamedTuple):
    """Links between all nodes of each graph, a node and itself included. They cost one sum a graph."""

    weights: Tensor  # A column: what each node takes of its graph's sum.
    member: Tensor
    members: int

    def times(self, dense: Tensor) -> Tensor:
        sums = dense.new_zeros(self.members, dense.shape[1]).index_add_(0, self.member, dense)
        return sums.index_select(0, self.member) * self.weights


@dataclass(eq=False)
class Operator:
    matrix: Csr
    transposed: Csr
    spread: Spread | None = None  # Added to the matrix.
    edge_features: "Tensor | Operator | None" = None  # A row for each entry of the matrix.

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: str) -> "Operator":
        forth, back = (Csr.of(own.indptr, own.indices, own.data, device) for own in (matrix, matrix.T.tocsr()))
        return cls(forth, back)

    def __matmul__(self, dense: Tensor) -> Tensor:
        product = _ThroughTranspose.apply(self.matrix.times(dense.detach().contiguous()), dense, self.transposed)
        return product if self.spread is None else product + self.spread.times(dense)

    @property
    def is_zero(self) -> bool:
        return self.spread is None and not len(self.matrix.indices)

    @cached_property
    def rows(self) -> Tensor:
        """The row of each entry."""
        return torch.repeat_interleave(self.matrix.indptr.diff())

    @cached_property
    def without_empty_rows(self) -> "tuple[Tensor, Operator] | None":
        """The rows that have entries, and the matrix of those alone; None unless that is much the smaller."""
        indptr = self.matrix.indptr
        occupied = indptr.diff() > 0
        if self.spread is not None or occupied.count_nonzero() > MOSTLY_EMPTY * len(occupied):
            return None
        rows, ranks = occupied.nonzero()[:, 0], occupied.cumsum(0) - 1
        matrix = self.matrix._replace(indptr=torch.cat((indptr[rows], indptr[-1:])))
        return rows, Operator(matrix, self.transposed._replace(indices=ranks[self.transposed.indices]))

    def weighted(self, values: Tensor) -> "Operator":
        """Return the same symmetric pattern with other values, which may need a gradient."""
        transposed = values.detach().index_select(0, self._mirrored)
        return Operator(self.matrix._replace(values=values), self.matrix._replace(values=transposed))

    @cached_property
    def _mirrored(self) -> Tensor:
        return torch.argsort(self.matrix.indices, stable=True)


class _ThroughTranspose(torch.autograd.Function):
    """Gives a finished product its gradient for the dense factor. Torch would sort out a transpose at every step."""

    @staticmethod
    def forward(context: Any, product: Tensor, dense: Tensor, transposed: Csr) -> Tensor:
        context.transposed = transposed
        context.mark_dirty(product)  # It is then this function's own output, and not a view that must stay as it is.
        return product

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, None]:
        gradient = gradient.contiguous()
        return gradient, context.transposed.times(gradient) if context.needs_input_grad[1] else None, None
