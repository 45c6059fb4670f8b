"""From a table's features to the matrix that a network's first linear map reads.

An embedding is a linear map of one-hot columns, so categories need no layer of their own: they become a sparse matrix.
"""

import numpy as np
from scipy import sparse

from fosr_cli.core.arrays import Array

Features = Array | sparse.csr_array

# An integer column with more values is an id or a quantity: most of its embeddings would be trained on next to nothing.
MAX_CATEGORIES = 512
# Below this share of non-zeros, as in a bag of words, a sparse product beats a dense one.
SPARSE_DENSITY = 0.1


def encoded(values: Array) -> Features:
    """Return integers as categories, and anything else as it is. Columns of 0 and 1 are one-hot already."""
    if values.dtype.kind in "iu" and values.size and (values.min() < 0 or values.max() > 1):
        return sparse.hstack([_one_hot(column) for column in values.T], format="csr", dtype=np.float32)
    return values.astype(np.float32, copy=False)


def _one_hot(column: Array) -> sparse.csr_array:
    values, categories = np.unique(column, return_inverse=True)
    if len(values) > MAX_CATEGORIES:
        return sparse.csr_array(_standardised(column[:, None]))
    count = len(column)
    return sparse.csr_array((np.ones(count, np.float32), categories, np.arange(count + 1)))


def conditioned(features: Features) -> Features:
    """Keep sparse features sparse, and bring dense columns to one scale."""
    if sparse.issparse(features):
        return features
    is_sparse = np.count_nonzero(features) < SPARSE_DENSITY * features.size
    return sparse.csr_array(features) if is_sparse else _standardised(features)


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
