"""Dense solves with a sparse positive definite matrix, by whichever factor is cheaper."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel

if TYPE_CHECKING:
    from scipy.sparse import sparray

# Columns solved together.
WIDTH = 32
# A sparse factor with more than this share of n² entries loses to LAPACK.
MAX_FILL = 0.02
# With more entries a row than this, the factor is sure to fill in, and is not tried.
MAX_ROW_ENTRIES = 40


def solver(matrix: "sparray") -> Callable[[Array | None], Array]:
    """Return a function that multiplies a symmetric dense matrix by the inverse, or for None gives the inverse."""
    from scipy import linalg, sparse
    from scipy.sparse.linalg import splu

    n = matrix.shape[0]
    if matrix.nnz < min(MAX_ROW_ENTRIES * n, MAX_FILL * n * n):
        factor = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        lower = sparse.tril(factor.L, -1, "csc")
        if lower.nnz < MAX_FILL * n * n and np.array_equal(factor.perm_r, factor.perm_c):
            parts = lower.indptr, lower.indices, lower.data, factor.U.diagonal(), factor.perm_c

            def solve_sparse(columns: Array | None) -> Array:
                out = np.empty((n, n))
                _solve_blocks.sized(n * n * 10)(*parts, np.empty((0, 0)) if columns is None else columns, out)
                return out

            return solve_sparse
    inverse = linalg.inv(matrix.toarray(), overwrite_a=True, check_finite=False)
    inverse = np.ascontiguousarray(inverse if inverse.flags.c_contiguous else inverse.T)
    return lambda columns: inverse if columns is None else inverse @ columns


@kernel
def _solve_blocks(
    indptr: Array, indices: Array, values: Array, pivots: Array, position: Array, columns: Array, out: Array
) -> None:
    """Solve L D Lᵀ for a few columns at a time, which keeps them in cache and in vector registers."""
    n = len(pivots)
    block, row = np.empty((n, WIDTH)), np.empty(WIDTH)
    for first in range(0, n, WIDTH):
        width = min(WIDTH, n - first)
        for u in range(n):
            target = block[position[u]]
            for c in range(WIDTH):
                target[c] = 1.0 if u == first + c else 0.0
            if len(columns):
                for c in range(width):
                    target[c] = columns[u, first + c]
        for u in range(n):
            for c in range(WIDTH):
                row[c] = block[u, c]
            for entry in range(indptr[u], indptr[u + 1]):
                target, value = block[indices[entry]], values[entry]
                for c in range(len(row)):
                    target[c] -= value * row[c]
        for u in range(n - 1, -1, -1):
            for c in range(WIDTH):
                row[c] = block[u, c] / pivots[u]
            for entry in range(indptr[u], indptr[u + 1]):
                source, value = block[indices[entry]], values[entry]
                for c in range(len(row)):
                    row[c] -= value * source[c]
            for c in range(WIDTH):
                block[u, c] = row[c]
        for u in range(n):
            for c in range(width):
                out[u, first + c] = block[position[u], c]
