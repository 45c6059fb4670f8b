"""How many nodes an .npz has, and which of them make up each graph."""

import re

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array, offsets
from fosr_cli.errors import DataError, option
from fosr_cli.formats.npz.arrays import Arrays
from fosr_cli.formats.npz.layouts import Layout
from fosr_cli.tables.names import is_per_node

_LIKELY_PER_NODE = re.compile("y|labels?|.*_mask")


def dividing_array(arrays: Arrays) -> str | None:
    """Return the name of the array that divides the nodes into graphs, if the file is a dataset."""
    if "ptr" in arrays:
        return "ptr"
    batch = arrays.headers.get("batch")
    return "batch" if batch is not None and len(batch.shape) == 1 and batch.dtype.kind in "iuf" else None


def find_ptr(arrays: Arrays, layout: Layout, lengths: dict[str, int], given: int | None) -> Array:
    """Return the node offsets. `lengths` are those of the side arrays, and `given` is the user's node count."""
    stated = {option("num_nodes"): given, "the matrix": layout.num_nodes}
    divider, ptr = dividing_array(arrays), None
    if "num_nodes" in arrays:
        counts = arrays.integers("num_nodes", None).ravel()
        if len(counts) != 1 and divider is None:
            raise DataError("num_nodes has several values; a dataset needs the node offsets in an array named ptr")
        stated["the array num_nodes"] = sum(counts.tolist())
    if divider is not None:
        ptr = _checked_ptr(arrays) if divider == "ptr" else _ptr_of_batch(arrays)
        stated[divider] = int(ptr[-1])
    count = _agreed_count({name: size for name, size in stated.items() if size is not None}, lengths, layout.ends)
    limits.check_size(count, limits.MAX_NODES, "nodes")
    if lengths.get("x", count) != count:
        raise DataError(f"x has {lengths['x']:,} rows for {count:,} nodes")
    return np.array((0, max(count, 0))) if ptr is None else ptr


def _agreed_count(stated: dict[str, int], lengths: dict[str, int], ends: Array) -> int:
    """Go by the stated counts, else by the per-node arrays, else by the likely ones and the largest index."""
    counts = stated or {name: size for name, size in lengths.items() if is_per_node(name) and "names" not in name}
    if len(set(counts.values())) > 1:
        raise DataError("the node counts disagree: " + ", ".join(f"{name} {size:,}" for name, size in counts.items()))
    if counts:
        return next(iter(counts.values()))
    likely = (size for name, size in lengths.items() if _LIKELY_PER_NODE.fullmatch(name) and size != len(ends))
    return max([int(ends.max(initial=-1)) + 1, *likely])


def _checked_ptr(arrays: Arrays) -> Array:
    ptr = arrays.integers("ptr").astype(np.int64)
    if len(ptr) < 2 or ptr[0] != 0 or (ptr[1:] < ptr[:-1]).any():
        raise DataError("ptr must hold node offsets that rise from 0")
    return ptr


def _ptr_of_batch(arrays: Arrays) -> Array:
    batch = arrays.integers("batch").astype(np.int64)
    steps = np.diff(batch)
    if (steps < 0).any():
        raise DataError("batch must give each node's graph, in rising order; if it is an attribute, name it node_batch")
    if (steps > 1).any():
        raise DataError(f"graph {batch[(steps > 1).argmax()] + 1} has no nodes in batch")
    return offsets(np.bincount(batch - batch[:1], minlength=1))
