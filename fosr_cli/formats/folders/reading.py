"""Read a file with one row of comma-separated numbers a line. Blank lines do not count."""

import warnings
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.formats.folders.files import File, unpacked

# The text handled at once, which bounds the memory and fits the processor's cache.
BLOCK_BYTES = 1 << 18
NEWLINE = ord("\n")


def blocks(name: str, file: File) -> Iterator[bytes]:
    """Yield a file's text in runs of whole lines. The last may lack its line end."""
    size = 0
    with unpacked(name, file) as stream:
        while True:
            try:
                block = stream.read(BLOCK_BYTES)
                block += stream.readline(limits.FREE_EXPANSION_BYTES)
            except MemoryError:
                raise
            except Exception as error:  # Each decompressor has errors of its own.
                raise DataError(f"{name} is truncated or corrupt ({error})") from None
            if not block:
                return
            size += len(block)
            limits.check_expansion(size, file.stored_bytes)
            yield block if b"\n" in block else block.replace(b"\r", b"\n")  # Classic Mac OS ended lines so.


def split_lines(block: bytes) -> tuple[Array, Array]:
    """Return where each line of a block starts, and whether it is a row."""
    letters = np.frombuffer(block, np.uint8)
    starts = np.append(0, np.flatnonzero(letters[:-1] == NEWLINE) + 1)
    is_row = letters[starts] > ord(" ")
    return starts, is_row if is_row.all() else np.maximum.reduceat(letters, starts) > ord(" ")


def count_rows(name: str, file: File) -> int:
    return sum(int(np.count_nonzero(split_lines(block)[1])) for block in blocks(name, file))


def load_integers(name: str, file: File, kind: type) -> Array:
    """Return the rows as a matrix."""
    return _load(name, file, [(kind, None)])


def load_numbers(name: str, file: File) -> Array:
    """Return the rows as a matrix of integers if they all are, else of floats, with NaN for an empty cell."""
    return _load(name, file, [(np.int64, None), (np.float64, None), (np.float64, _number_or_gap)])


def _number_or_gap(cell: str) -> float:
    return float(cell.strip(' \t"') or "nan")


def _load(name: str, file: File, attempts: list[tuple[type, Callable[[str], float] | None]]) -> Array:
    """Read the file with the first type, and converter of cells, that takes all of it."""
    for kind, convert in attempts:
        lines = chain.from_iterable(block.decode("utf-8-sig").split("\n") for block in blocks(name, file))
        try:
            with warnings.catch_warnings(action="ignore"):  # An empty file is no cause for a warning.
                warnings.simplefilter("error", DeprecationWarning)  # Older NumPy would cut 0.5 to an integer.
                return np.loadtxt(filter(str.strip, lines), kind, None, ",", convert, ndmin=2)
        except DataError:
            raise
        except ValueError as error:
            problem = str(error).split(";")[0]
    raise DataError(f"{name}: {problem}")
