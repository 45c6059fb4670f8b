"""Write an edge list back with a patch spliced in."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.formats.document import spell, unused_ids
from fosr_cli.formats.edgelist.create import quote
from fosr_cli.formats.splice import Splicer, per_row
from fosr_cli.tables.end_names import is_number, plain
from fosr_cli.tables.patch import Patch

if TYPE_CHECKING:
    from fosr_cli.formats.edgelist.document import EdgeList


def rewrite(document: "EdgeList", patch: Patch) -> Iterator[bytes]:
    writer = _DictWriter(document, patch) if document.dicts is not None else _ColumnWriter(document, patch)
    if patch.created:
        writer.extend_rows()
    writer.remove_rows()
    writer.append_rows()
    return writer.splicer.chunks()


class _ColumnWriter:
    def __init__(self, document: "EdgeList", patch: Patch) -> None:
        self.document, self.patch, self.cells, self.layout = document, patch, document.cells, document.layout
        self.splicer, self.newline = Splicer(self.cells.data), document.text.newline
        self.count = len(document.ends)
        self.kept: Array | slice = slice(None) if patch.keep is None else patch.keep
        self.loose = document.delimiter == " "
        last = slice(len(self.cells) - 1, None)
        between = self.cells.data[self.cells.column(0, last)[1][0] : self.cells.column(1, last)[0][0]].decode()
        self.separator = between if between == document.delimiter + " " and not self.loose else document.delimiter

    def extend_rows(self) -> None:
        document, separator = self.document, self.separator
        self._name_new_columns()
        blanks = [separator + self._blank(index) for index in range(document.width)]
        stops, widths = (self.cells.row_stops[document.rows][self.kept], self.cells.widths[document.rows][self.kept])
        short = widths < document.width
        padding = per_row(widths[short], lambda width: "".join(blanks[int(width) :]))
        self.splicer.replace(stops[short], stops[short], padding)
        for name, values in self.patch.created.items():
            texts = per_row(
                values[: self.count][self.kept], lambda text, name=name: separator + self._number(name, text)
            )
            self.splicer.replace(stops, stops, texts)

    def _name_new_columns(self) -> None:
        document, layout = self.document, self.layout
        named = 0 if layout.header is None else layout.header_width + layout.row_names
        names = [quote(name, document.delimiter) for name in (*document.names[named:], *self.patch.created)]
        if layout.header is None:
            start = self.cells.line_start(self.cells.row_start(layout.first))
            self.splicer.insert(start, f"# {self.separator.join(names)}".encode() + self.newline)
            return
        if self.cells.data[layout.header_stop - 1] == ord('"'):
            names = [name if name.startswith('"') else f'"{name}"' for name in names]
        header = self.cells.data[self.cells.line_start(layout.header_stop) : layout.header_stop]
        separator = self.separator if document.delimiter.encode() in header or b"\t" in header else " "
        self.splicer.insert(layout.header_stop, "".join(separator + name for name in names).encode())

    def _blank(self, index: int) -> str:
        """An empty cell, or 0 where that would shift the columns or stop `numpy.loadtxt`."""
        if self.loose or not self.count:
            return "0" * self.loose
        if self.layout.header is not None and not self.layout.header_is_comment:
            return ""
        widest = self.cells.row(self.layout.first + int(self.cells.widths[self.document.rows].argmax()))
        return "0" * (index < len(widest) and is_number(widest[index]))

    def _number(self, name: str, text: str) -> str:
        document = self.document
        commas = document.has_decimal_commas(name if name in document.edge_names else document.weight_name or "")
        return quote(text.replace(".", ","), document.delimiter) if commas else text

    def remove_rows(self) -> None:
        if self.patch.keep is not None:
            cells, rows = self.cells, (self.layout.first + np.flatnonzero(~self.patch.keep)).tolist()
            starts = [cells.line_start(cells.row_start(row)) for row in rows]
            self.splicer.replace(starts, [cells.next_line(int(cells.row_stops[row])) for row in rows], b"")

    def append_rows(self) -> None:
        if len(self.patch.new):
            place = self.cells.next_line(int(self.cells.row_stops[-1]))
            opening = b"" if self.cells.data[place - 1] in b"\r\n" else self.newline
            rows = (self.separator.join(row).encode() + self.newline for row in zip(*self._new_columns()))
            self.splicer.insert(place, opening + b"".join(rows))

    def _new_columns(self) -> list[list[str]]:
        document, patch, columns = self.document, self.patch, []
        for index, name in enumerate(document.names):
            if index in self.layout.ends:
                columns.append(self._ids(patch.new[:, self.layout.ends.index(index)]))
            elif name in patch.filled:
                columns.append([self._number(name, text or "") for text in spell(patch.filled[name])])
            elif plain(name) in ("id", "edgeid") or (index == 0 and self._has_row_names()):
                existing = self.cells.texts(self.cells.column(index, document.rows))
                columns.append([quote(one, document.delimiter) for one in unused_ids(existing, len(patch.new))])
            else:
                columns.append([self._blank(index)] * len(patch.new))
        for name, values in patch.created.items():
            columns.append([self._number(name, text or "") for text in spell(values[self.count :])])
        return columns

    def _has_row_names(self) -> bool:
        return self.layout.row_names or (self.layout.header or ["-"])[0] == ""

    def _ids(self, nodes: Array) -> list[str]:
        """Spell ids as the file does, quoting only one that would now start a comment."""
        document = self.document
        if document.indexed:
            return document.labels(nodes)
        spans = zip(*(bounds[nodes].tolist() for bounds in document.id_spans))
        raw = (self.cells.data[start:stop].decode() for start, stop in spans)
        return [quote(one, document.delimiter) if document.comments and one[0] in "#%" else one for one in raw]


class _DictWriter(_ColumnWriter):
    def __init__(self, document: "EdgeList", patch: Patch) -> None:
        super().__init__(document, patch)
        assert document.dicts is not None
        self.starts, self.stops = document.dicts
        is_json = (self.cells.bytes.take(self.starts + 1, mode="clip") == ord('"')).any()
        self.key = json.dumps if is_json else repr

    def extend_rows(self) -> None:
        starts, stops = self.starts[self.kept], self.stops[self.kept]
        items = np.full(len(starts), b"", object)
        for index, (name, values) in enumerate(self.patch.created.items()):
            lead = f"{', ' * (index > 0)}{self.key(name)}: "
            items += per_row(values[: self.count][self.kept], lambda text, lead=lead: lead + text)
        missing = stops == starts
        data = self.cells.data
        bare = np.array([data[start : stop - 1].rstrip()[-1:] in b"{," for start, stop in zip(starts, stops)], bool)
        items[~missing & ~bare] = np.array(b", ", object) + items[~missing & ~bare]
        for row in missing.nonzero()[0]:
            short = self.cells.widths[self.document.rows][self.kept][row] < 3
            items[row] = self.separator.encode() * int(short) + b"{" + items[row] + b"}"
        self.splicer.replace(stops - ~missing, stops - ~missing, items)

    def _new_columns(self) -> list[list[str]]:
        patch = self.patch
        values = patch.filled | {name: column[self.count :] for name, column in patch.created.items()}
        items = [[f"{self.key(name)}: {text}" for text in spell(column)] for name, column in values.items()]
        ids = [self._ids(patch.new[:, self.layout.ends.index(index)]) for index in (0, 1)]
        return [*ids, ["{" + ", ".join(row) + "}" for row in zip(*items)]]
