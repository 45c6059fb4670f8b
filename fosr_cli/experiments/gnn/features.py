"""From a table's features to the matrix that a network's first linear map reads.

An embedding is a linear map of one-hot columns, so categories need no layer of their own: they become a sparse matrix.
"""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from fosr_cli.core.arrays import Array, offsets

Features: TypeAlias = Array | sparse.csr_array

# An integer column with more values is an id or a quantity: most of its embeddings would be trained on next to nothing.
MAX_CATEGORIES = 512
# Below this share of non-zeros, as in a bag of words, a sparse product beats a dense one.
SPARSE_DENSITY = 0.1


def fits_a_network(values: Array) -> bool:
    """Whether every value is finite as a 32-bit float."""
    largest = float(np.finfo(np.float32).max)
    return -largest <= float(values.min(initial=0)) and float(values.max(initial=0)) <= largest


def encoded(values: Array) -> Features:
    """Return integers as categories, and anything else as it is. Columns of 0 and 1 are one-hot already."""
    if values.dtype.kind not in "iu" or not values.size or (values.min() >= 0 and values.max() <= 1):
        with np.errstate(over="ignore"):  # Edge features that overflow are refused only if a layer reads them.
            return values.astype(np.float32, copy=False)
    mostly_zero = _is_sparse(values)
    return sparse.hstack([_one_hot(column, mostly_zero) for column in values.T], format="csr", dtype=np.float32)


def _one_hot(column: Array, without_zero: bool) -> sparse.csr_array:
    """In a table of counts, 0 gets no embedding: the bias stands for it, and the matrix stays as sparse as it was."""
    embedded = column != 0 if without_zero else np.ones(len(column), bool)
    values, categories = np.unique(column[embedded], return_inverse=True)
    if len(values) > MAX_CATEGORIES:
        return sparse.csr_array(_standardised(column[:, None]))
    entries = np.ones(len(categories), np.float32), categories, offsets(embedded)
    return sparse.csr_array(entries, (len(column), len(values)))


def _is_sparse(values: Array) -> bool:
    return bool(np.count_nonzero(values) < SPARSE_DENSITY * values.size)


def conditioned(features: Features) -> Features:
    """Keep sparse features sparse, and bring dense columns to one scale."""
    if sparse.issparse(features):
        return features
    return sparse.csr_array(features) if _is_sparse(features) else _standardised(features)


def _standardised(values: Array) -> Array:
    mean, deviation = values.mean(0, dtype=float), values.std(0, dtype=float)
    varies = deviation > 0
    return np.where(varies, (values - mean) / np.where(varies, deviation, 1), 1).astype(np.float32)


def with_virtual_nodes(features: Features, real: Array, count: int) -> Features:
    """Move the rows to the places `real` among `count`. The other rows get a column of their own."""
    placed = sparse.csr_array((np.ones(len(real), np.float32), (real, np.arange(len(real)))), (count, len(real)))
    virtual = np.ones((count, 1), np.float32)
    virtual[real] = 0
    if sparse.issparse(features):
        return sparse.hstack([placed @ features, sparse.csr_array(virtual)], format="csr")
    return np.hstack([placed @ features, virtual])
