"""Matrix Market coordinate files. They are read only; a node's id is its row, counted from 1."""

import io
import re
from collections.abc import Sequence

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError, option
from fosr_cli.formats.document import Document
from fosr_cli.formats.format import Format
from fosr_cli.formats.source import Source

_PREAMBLE = re.compile(
    rb"\s*%+ *MatrixMarket\s+matrix\s+coordinate\s+([\w-]+)\s+([\w-]+)[ \t]*((?:\s*%[^\n]*)*+)"
    rb"\s+(\d{1,30})[ \t]+(\d{1,30})[ \t]+(\d{1,30})[ \t]*$",
    re.I | re.M,
)


class MatrixMarket(Document):
    description = "Matrix Market"
    side_names = ("row", "column")

    def __init__(self, source: Source) -> None:
        data = source.text().data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        preamble = _PREAMBLE.match(data)
        if preamble is None:
            raise DataError("expected `%%MatrixMarket matrix coordinate`, then a line of rows, columns and entries")
        field, symmetry, self._comments = preamble[1].lower(), preamble[2].lower(), bool(preamble[3])
        rows, columns, count = map(int, preamble.groups()[3:])
        bipartite = bool(source.options.bipartite)
        limits.check_size(rows + columns if bipartite else rows, limits.MAX_NODES, "nodes")
        if field == b"complex":
            raise DataError("an adjacency matrix must be real, not complex")
        if rows != columns and not bipartite:
            hint = option("bipartite", True)
            raise DataError(f"a matrix of {rows} by {columns} is not square; if it links two id spaces, pass {hint}")
        entries = _entries(data[preamble.end() :], field, count)
        if symmetry == b"skew-symmetric" or (bipartite and symmetry != b"general"):
            entries = _with_mirrors(entries, -1 if symmetry == b"skew-symmetric" else 1)
        self._entries, self._rows = entries, rows
        self.ends, self.ptr = entries["ends"] - 1, np.array((0, rows))
        if ((self.ends < 0) | (self.ends >= (rows, columns))).any():
            raise DataError(f"an entry is out of range for a matrix of {rows} by {columns}")
        self.directed = symmetry in (b"general", b"skew-symmetric") and not bipartite
        if bipartite:
            self.ends[:, 1] += rows
            self.ptr, self.sides = np.array((0, rows + columns)), np.repeat(np.array((0, 1), np.int8), (rows, columns))
        if self.edge_names and not entries["weight"].all():
            self.absent = entries["weight"] == 0

    @property
    def edge_names(self) -> Sequence[str]:
        return (self._entries.dtype.names or ())[1:]

    def edge_column(self, name: str) -> Array:
        return self._entries[name]

    def labels(self, nodes: Array) -> list[str]:
        return super().labels(np.where(nodes < self._rows, nodes, nodes - self._rows) + 1)

    def extras(self) -> list[str]:
        return ["comment lines"] if self._comments else []


def _entries(body: bytes, field: bytes, count: int) -> Array:
    values = [] if field == b"pattern" else [("weight", np.int64 if field.endswith(b"integer") else float)]
    kinds = np.dtype([("ends", np.int64, 2), *values])
    try:
        filled = re.search(rb"(?m)^\s*+[^%\s]", body)
        entries = np.loadtxt(io.BytesIO(body), kinds, comments="%", ndmin=1) if filled else np.empty(0, kinds)
    except ValueError as error:
        raise DataError(f"an entry is malformed ({str(error).split(';')[0]})") from None
    if len(entries) != count:
        raise DataError(f"it declares {count:,} entries and has {len(entries):,}; is it truncated?")
    return entries


def _with_mirrors(entries: Array, sign: int) -> Array:
    """Spell out the triangle that the file leaves out, where no other format could imply it."""
    mirrors = entries[entries["ends"][:, 0] != entries["ends"][:, 1]]
    mirrors["ends"] = mirrors["ends"][:, ::-1]
    if "weight" in (entries.dtype.names or ()):
        mirrors["weight"] *= sign
    return np.concatenate((entries, mirrors))


def _recognises(source: Source) -> bool:
    return not source.is_folder and bool(re.match("%+ *MatrixMarket", source.head, re.I))


FORMAT = Format("mtx", (".mtx",), _recognises, MatrixMarket, options=("encoding", "bipartite"))
