"""Number the distinct ids of an edge list without making a Python string of each."""

import numpy as np

from fosr_cli.arrays import Array
from fosr_cli.compiled import kernel

# An id of up to this many bytes is its own key, so looking it up costs one cache miss.
PACKED_BYTES = 7


def intern(data: bytes, starts: Array, stops: Array) -> tuple[Array, Array]:
    """Return a code for each span, equal for equal bytes, and the first span with each code."""
    keys, codes, firsts = np.empty(len(starts), np.int64), *np.empty((2, len(starts)), np.int32)
    count = _intern.sized(20 * len(starts))(data, starts, stops, keys, codes, firsts)
    return codes, firsts[:count]


@kernel
def _slot(key: int, slots: int) -> int:
    return (abs(int(key)) % 1_999_999_973 * 1_540_483_477 >> 24) & (slots - 1)


@kernel
def _intern(data: bytes, starts: Array, stops: Array, keys: Array, codes: Array, firsts: Array) -> int:
    for cell in range(len(starts)):
        start, length, key = int(starts[cell]), int(stops[cell] - starts[cell]), 1
        for at in range(start, start + length):
            key = key * 256 + data[at] if length <= PACKED_BYTES else (key * 251 + data[at]) & (2**54 - 1)
        keys[cell] = key if length <= PACKED_BYTES else -1 - key
    # Open addressing. A row is a key and its code.
    table, count = np.zeros((1024, 2), np.int64), 0
    for cell in range(len(starts)):
        key = keys[cell]
        slot = _slot(key, len(table))
        while table[slot, 0]:
            if table[slot, 0] == key and (key > 0 or _same(data, starts, stops, cell, firsts[table[slot, 1]])):
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot, 0]:
            codes[cell] = table[slot, 1]
            continue
        table[slot, 0], table[slot, 1], codes[cell], firsts[count] = key, count, count, cell
        count += 1
        if 3 * count > len(table):
            table = np.zeros((2 * len(table), 2), np.int64)
            for code in range(count):
                slot = _slot(keys[firsts[code]], len(table))
                while table[slot, 0]:
                    slot = (slot + 1) & (len(table) - 1)
                table[slot, 0], table[slot, 1] = keys[firsts[code]], code
    return count


@kernel
def _same(data: bytes, starts: Array, stops: Array, one: int, other: int) -> bool:
    here, there, length = int(starts[one]), int(starts[other]), int(stops[one] - starts[one])
    differences = 0 if stops[other] - there == length else 1
    for place in range(0 if differences else length):
        differences |= data[here + place] ^ data[there + place]
    return differences == 0
