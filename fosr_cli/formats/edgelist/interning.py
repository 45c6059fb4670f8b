"""Number the distinct ids of an edge list without making a Python string of each."""

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel

# An id of up to this many bytes is its own key, so looking it up costs one cache miss.
PACKED_BYTES = 7
LOW = 2**31 - 1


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
            key = key * 256 + data[at] if length <= PACKED_BYTES else (key * 251 + data[at]) & LOW
        keys[cell] = key if length <= PACKED_BYTES else -(key << 31 | length)
    # Open addressing. A row is a key, then where its id first stands and its code. A long id's key holds its length.
    table, count = np.zeros((1024, 2), np.int64), 0
    for cell in range(len(starts)):
        key = keys[cell]
        slot = _slot(key, len(table))
        while table[slot, 0]:
            if table[slot, 0] == key and (key > 0 or _same(data, starts[cell], table[slot, 1] >> 31, -key & LOW)):
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot, 0]:
            codes[cell] = table[slot, 1] & LOW
            continue
        table[slot, 0], table[slot, 1] = key, np.int64(starts[cell]) << 31 | count
        codes[cell], firsts[count] = count, cell
        count += 1
        if 3 * count > len(table):
            old, table = table, np.zeros((2 * len(table), 2), np.int64)
            for row in range(len(old)):
                if old[row, 0]:
                    slot = _slot(old[row, 0], len(table))
                    while table[slot, 0]:
                        slot = (slot + 1) & (len(table) - 1)
                    table[slot, 0], table[slot, 1] = old[row, 0], old[row, 1]
    return count


@kernel
def _same(data: bytes, here: int, there: int, length: int) -> bool:
    differences = 0
    for place in range(length):
        differences |= data[here + place] ^ data[there + place]
    return differences == 0
