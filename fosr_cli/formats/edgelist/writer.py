"""Write an edge list back with a patch spliced in."""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.formats.document import spell, unused_ids
from fosr_cli.formats.edgelist.create import quote
from fosr_cli.formats.edgelist.parsed import ParsedEdgeList
from fosr_cli.formats.edgelist.values import is_number
from fosr_cli.formats.splice import Splicer, per_row
from fosr_cli.tables.patch import Patch


def rewrite(document: ParsedEdgeList, patch: Patch) -> Iterator[bytes]:
    writer = _DictWriter(document, patch) if document.dicts is not None else _ColumnWriter(document, patch)
    if patch.created:
        writer.extend_rows()
    writer.remove_rows()
    writer.append_rows()
    return writer.splicer.chunks()


def needs_value(document: ParsedEdgeList, name: str) -> bool:
    """Whether an empty cell in this column would shift the others, or stop `numpy.loadtxt`."""
    layout, cells = document.layout, document.cells
    if document.dicts is not None:
        return False
    if document.delimiter == " ":
        return True
    if not len(document.ends) or (layout.header is not None and not layout.header_is_comment):
        return False
    widest, index = cells.row(layout.first + int(cells.widths[document.rows].argmax())), document.names.index(name)
    return index < len(widest) and is_number(widest[index])


class _ColumnWriter:
    def __init__(self, document: ParsedEdgeList, patch: Patch) -> None:
        self.document, self.patch, self.cells, self.layout = document, patch, document.cells, document.layout
        self.splicer, self.newline = Splicer(self.cells.data), document.text.newline
        self.count = len(document.ends)
        self.kept: Array | slice = slice(None) if patch.keep is None else patch.keep
        self.loose = document.delimiter == " "
        last = slice(len(self.cells) - 1, None)
        between = self.cells.data[self.cells.column(0, last)[1][0] : self.cells.column(1, last)[0][0]].decode()
        is_padded = between == document.delimiter + " " and not self.loose
        self.separator = between if is_padded else document.delimiter

    def extend_rows(self) -> None:
        document, separator = self.document, self.separator
        self._name_new_columns()
        blanks = [separator + ("0" if needs_value(document, name) else "") for name in document.names]
        stops, widths = (self.cells.row_stops[document.rows][self.kept], self.cells.widths[document.rows][self.kept])
        short = widths < document.width
        padding = per_row(widths[short], lambda width: "".join(blanks[int(width) :]))
        self.splicer.replace(stops[short], stops[short], padding)
        for name, values in self.patch.created.items():
            texts = per_row(values[: self.count][self.kept], partial(self._appended, name))
            self.splicer.replace(stops, stops, texts)

    def _appended(self, name: str, text: str) -> str:
        return self.separator + self._number(name, text)

    def _comment_mark(self) -> str:
        """Return what opens a comment in this file, or nothing if it has no comments to the user."""
        if not self.document.comments:
            return ""
        starts = self.cells.comment_starts
        return f"{chr(self.cells.data[starts[0]])} " if len(starts) else "# "

    def _name_new_columns(self) -> None:
        document, layout = self.document, self.layout
        named = 0 if layout.header is None else layout.header_width + layout.row_names
        names = [quote(name, document.delimiter) for name in (*document.names[named:], *self.patch.created)]
        if layout.header is None:
            start = self.cells.line_start(self.cells.row_start(layout.first))
            self.splicer.insert(start, (self._comment_mark() + self.separator.join(names)).encode() + self.newline)
            return
        if self.cells.data[layout.header_stop - 1] == ord('"'):
            names = [name if name.startswith('"') else f'"{name}"' for name in names]
        header = self.cells.data[self.cells.line_start(layout.header_stop) : layout.header_stop]
        separator = self.separator if document.delimiter.encode() in header or b"\t" in header else " "
        self.splicer.insert(layout.header_stop, "".join(separator + name for name in names).encode())

    def _blank(self, name: str) -> str:
        """Return an added edge's cell in a column without a value. An integer is one that no other edge has."""
        if not needs_value(self.document, name):
            return ""
        unused = self.patch.unused_integer(name) if self.patch.unused_integer else None
        return "0" if unused is None else str(unused)

    def _spelled(self, name: str, values: Array) -> list[str]:
        if values.dtype.kind in "biuf" and values.ndim == 1:
            return [self._number(name, text or "") for text in spell(values)]
        return [self._blank(name) if text is None else self._text(text) for text in spell(values)]

    def _text(self, text: str) -> str:
        return quote(text, self.document.delimiter) if text or self.loose else ""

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
                columns.append(self._spelled(name, patch.filled[name]))
            elif document.holds_row_ids(name):
                existing = self.cells.texts(self.cells.column(index, document.rows))
                columns.append([quote(one, document.delimiter) for one in unused_ids(existing, len(patch.new))])
            else:
                columns.append([self._blank(name)] * len(patch.new))
        for name, values in patch.created.items():
            columns.append(self._spelled(name, values[self.count :]))
        return columns

    def _ids(self, nodes: Array) -> list[str]:
        """Spell ids as the file does, quoting only one that would now start a comment."""
        document = self.document
        if document.indexed:
            return document.labels(nodes)
        spans = zip(*(bounds[nodes].tolist() for bounds in document.id_spans))
        raw = (self.cells.data[start:stop].decode() for start, stop in spans)
        return [quote(one, document.delimiter) if document.comments and one[0] in "#%" else one for one in raw]


class _DictWriter(_ColumnWriter):
    def __init__(self, document: ParsedEdgeList, patch: Patch) -> None:
        super().__init__(document, patch)
        assert document.dicts is not None
        self.starts, self.stops = document.dicts
        is_json = (self.cells.bytes.take(self.starts + 1, mode="clip") == ord('"')).any()
        self.literal = partial(json.dumps, ensure_ascii=False) if is_json else repr

    def extend_rows(self) -> None:
        starts, stops = self.starts[self.kept], self.stops[self.kept]
        items = np.full(len(starts), b"", object)
        for index, (name, values) in enumerate(self.patch.created.items()):
            lead = f"{', ' if index else ''}{self.literal(name)}: "
            items += per_row(values[: self.count][self.kept], partial(str.__add__, lead))
        missing = stops == starts
        data = self.cells.data
        bare = np.array([data[start : stop - 1].rstrip()[-1:] in b"{," for start, stop in zip(starts, stops)], bool)
        items[~missing & ~bare] = np.array(b", ", object) + items[~missing & ~bare]
        is_short = self.cells.widths[self.document.rows][self.kept] < 3
        for row in missing.nonzero()[0]:
            items[row] = (self.separator.encode() if is_short[row] else b"") + b"{" + items[row] + b"}"
        self.splicer.replace(stops - ~missing, stops - ~missing, items)

    def _new_columns(self) -> list[list[str]]:
        patch = self.patch
        values = patch.filled | {name: column[self.count :] for name, column in patch.created.items()}
        items: list[list[str]] = [[] for _ in patch.new]
        for name, column in values.items():
            for own, value in zip(items, column.tolist()):
                if value is not None:
                    own.append(f"{self.literal(name)}: {self.literal(value)}")
        ids = [self._ids(patch.new[:, self.layout.ends.index(index)]) for index in (0, 1)]
        return [*ids, ["{" + ", ".join(own) + "}" for own in items]]
