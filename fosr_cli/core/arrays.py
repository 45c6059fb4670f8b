"""Index arithmetic on arrays of pairs and on groups stored end to end."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

NO_PAIRS: Array = np.empty((0, 2), np.int64)
NO_PAIRS.flags.writeable = False
_THERE_AND_BACK = np.array((0, 1, 1, 0))


def offsets(sizes: Any) -> Array:
    """Return where each group starts, and then where the last one ends."""
    if len(sizes) == 1:
        return np.array((0, sizes[0]), np.int64)
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=starts[1:])
    return starts


def owners(starts: Array) -> Array:
    """Return the group of each item: the inverse of `offsets`."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), starts[1:] - starts[:-1])


def owner_of(starts: Array, items: Array) -> Array:
    """Return the group that each of some items lies in."""
    return np.searchsorted(starts, items, "right") - 1


def group_by(groups: Array, count: int) -> tuple[Array, Array]:
    """Return the order that brings items together by group, and where each of `count` groups then starts."""
    return np.argsort(groups, kind="stable"), offsets(np.bincount(groups, minlength=count))


def spans(starts: Array, sizes: Array) -> Array:
    """Return the ranges that begin at `starts`, end to end."""
    packed = offsets(sizes)
    return np.arange(packed[-1]) + np.repeat(starts - packed[:-1], sizes)


def both_ways(pairs: Array) -> Array:
    """Follow each pair by its reverse."""
    return pairs.take(_THERE_AND_BACK, axis=1).reshape(-1, 2)


def arc_keys(sources: Array, targets: Array) -> Array:
    """Pack ordered pairs into integers that sort as the pairs do."""
    return (sources.astype(np.int64, copy=False) << 32) | targets


def pair_keys(pairs: Array) -> Array:
    """Pack unordered pairs into integers."""
    return arc_keys(np.minimum(pairs[:, 0], pairs[:, 1]), np.maximum(pairs[:, 0], pairs[:, 1]))


def unpack(keys: Array) -> Array:
    """Return the pairs behind `arc_keys` or `pair_keys`."""
    return np.column_stack((keys >> 32, keys & 0xFFFFFFFF))


def run_starts(ordered: Array) -> Array:
    """Mark the first item of each run of equal values."""
    first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first


def locate(ordered: Array, wanted: Array) -> Array:
    """Return the position of each wanted value in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    positions = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return np.where(ordered[positions] == wanted, positions, -1)
