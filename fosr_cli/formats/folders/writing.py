"""Write files with one row of numbers a line."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from xopen import xopen

from fosr_cli.core.arrays import Array
from fosr_cli.formats.document import spell
from fosr_cli.formats.folders.reading import NEWLINE, split_lines
from fosr_cli.formats.staging import Members
from fosr_cli.tables.learning import as_matrix

# The numbers spelled at once, which bounds the memory.
BLOCK_VALUES = 1 << 18


def write_member(members: Members, name: str, text: Iterable[bytes]) -> None:
    """Write a file of a dataset, in gzip if its name says so."""
    is_packed = name.endswith(".gz")
    with members.open(name, deflate=not is_packed) as stream:
        if is_packed:
            with xopen(stream, "wb", threads=0, format="gz") as packed:
                packed.writelines(text)
        else:
            stream.writelines(text)


def lines(values: Array, separator: str, newline: str = "\n") -> Iterator[bytes]:
    rows = as_matrix(values)
    step = max(1, BLOCK_VALUES // max(1, rows.shape[1]))
    for start in range(0, len(rows), step):
        yield _spelled(rows[start : start + step], separator, newline)


def _spelled(rows: Array, separator: str, newline: str) -> bytes:
    if rows.dtype.kind in "biu" and rows.size and rows.min() >= 0:
        return _spelled_digits(rows, separator, newline)
    template = separator.join(["%s"] * rows.shape[1]) + newline
    return (template * len(rows) % tuple(spell(rows.ravel()))).encode()


def _spelled_digits(rows: Array, separator: str, newline: str) -> bytes:
    """Spell each number into a cell of fixed width, and then squeeze out the padding. Python's `%` is slower."""
    largest = int(rows.max())
    width, rest = len(str(largest)), rows.astype(np.min_scalar_type(largest))
    cells = np.zeros((*rows.shape, width + max(len(separator), len(newline))), np.uint8)
    cells[:, :-1, width : width + len(separator)] = list(separator.encode())
    cells[:, -1, width : width + len(newline)] = list(newline.encode())
    cells[..., width - 1] = rest % 10 + ord("0")
    for place in range(width - 2, -1, -1):
        rest = rest // 10
        cells[..., place] = np.where(rest > 0, rest % 10 + ord("0"), 0)
    return cells[cells != 0].tobytes()


def spliced(old: Iterator[bytes], keep: Array | None, new: Array, places: Array, separator: str) -> Iterator[bytes]:
    """Yield a file's rows as they are spelled, less those not kept, and new rows with the same line end.

    `old` gives the text in whole lines. `places` rises, and tells how many old rows come before each new one.
    """
    first = next(old, b"")
    newline = "\r\n" if first[: first.find(b"\n") + 1].endswith(b"\r\n") else "\n"
    rows_done = new_done = 0
    for block in filter(None, chain([first], old)):
        whole = block if block.endswith(b"\n") else block + newline.encode()
        starts, is_row = split_lines(whole)
        count = int(np.count_nonzero(is_row))
        due = slice(new_done, int(np.searchsorted(places, rows_done + count)))
        stays = is_row.copy()
        if keep is not None:
            stays[is_row] = keep[rows_done : rows_done + count]
        if due.stop > due.start or not stays.all():
            before = np.flatnonzero(is_row)[places[due] - rows_done]
            whole = _merged(whole, starts, stays, b"".join(lines(new[due], separator, newline)), before)
        yield whole
        rows_done, new_done = rows_done + count, due.stop
    yield from lines(new[new_done:], separator, newline)


def _merged(block: bytes, starts: Array, stays: Array, new_lines: bytes, before: Array) -> bytes:
    """Keep some lines of a block, and put each new line before the one that `before` names."""
    letters, added = np.frombuffer(block, np.uint8), np.frombuffer(new_lines, np.uint8)
    if not stays.all():
        lengths = np.diff(starts, append=len(block))
        letters, kept_lengths = letters[np.repeat(stays, lengths)], lengths * stays
        starts = np.cumsum(kept_lengths) - kept_lengths
    added_lengths = np.diff(np.flatnonzero(added == NEWLINE), prepend=-1)
    targets = np.repeat(starts[before], added_lengths) + np.arange(len(added))
    merged, is_old = np.empty(len(letters) + len(added), np.uint8), np.ones(len(letters) + len(added), bool)
    merged[targets], is_old[targets] = added, False
    merged[is_old] = letters
    return merged.tobytes()
