"""Matrix Market coordinate files. They are read only; a node's id is its row, counted from 1."""

import io
import re
from collections.abc import Sequence

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.formats.document import Document
from fosr_cli.formats.format import Format
from fosr_cli.formats.source import Source

_PREAMBLE = re.compile(
    rb"\s*%+ *MatrixMarket\s+matrix\s+coordinate\s+(\w+)\s+([\w-]+)[ \t]*((?:\s*%[^\n]*)*+)"
    rb"\s+(\d{1,30})[ \t]+(\d{1,30})[ \t]+(\d{1,30})[ \t]*$",
    re.I | re.M,
)


class MatrixMarket(Document):
    description = "Matrix Market"

    def __init__(self, source: Source) -> None:
        data = source.text().data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        preamble = _PREAMBLE.match(data)
        if preamble is None:
            raise DataError("expected `%%MatrixMarket matrix coordinate`, then a line of rows, columns and entries")
        field, self._comments = preamble[1].lower(), bool(preamble[3])
        rows, columns, entries = map(int, preamble.groups()[3:])
        limits.check_size(rows, limits.MAX_NODES, "nodes")
        if rows != columns or field == b"complex":
            raise DataError(f"an adjacency matrix must be square and real, not {rows} by {columns} {field.decode()}")
        values = [] if field == b"pattern" else [("weight", np.int64 if field == b"integer" else float)]
        kinds = np.dtype([("ends", np.int64, 2), *values])
        body = data[preamble.end() :]
        try:
            filled = re.search(rb"(?m)^\s*+[^%\s]", body)
            self._entries = np.loadtxt(io.BytesIO(body), kinds, comments="%", ndmin=1) if filled else np.empty(0, kinds)
        except ValueError as error:
            raise DataError(f"an entry is malformed ({str(error).split(';')[0]})") from None
        if len(self._entries) != entries:
            raise DataError(f"it declares {entries:,} entries and has {len(self._entries):,}; is it truncated?")
        self.ends, self.ptr = self._entries["ends"] - 1, np.array((0, rows))
        self.directed = preamble[2].lower() == b"general"
        if values and not self._entries["weight"].all():
            self.absent = self._entries["weight"] == 0

    @property
    def edge_names(self) -> Sequence[str]:
        return (self._entries.dtype.names or ())[1:]

    def edge_column(self, name: str) -> Array:
        return self._entries[name]

    def labels(self, nodes: Array) -> list[str]:
        return super().labels(nodes + 1)

    def extras(self) -> list[str]:
        return ["comment lines"] * self._comments


def _recognises(source: Source) -> bool:
    return not source.is_folder and bool(re.match("%+ *MatrixMarket", source.head, re.I))


FORMAT = Format("mtx", (".mtx",), _recognises, MatrixMarket, options=("encoding",))
