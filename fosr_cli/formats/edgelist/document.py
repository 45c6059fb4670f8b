"""Read an edge list."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.formats.document import Document
from fosr_cli.formats.edgelist.ambiguity import refuse_ambiguity
from fosr_cli.formats.edgelist.cells import OPEN_BRACE, Cells, Spans
from fosr_cli.formats.edgelist.create import SUFFIX_DELIMITERS
from fosr_cli.formats.edgelist.delimiter import delimiter_name, find_delimiter, refuse_other_formats
from fosr_cli.formats.edgelist.layout import LayoutFinder
from fosr_cli.formats.edgelist.values import parse_dict, typed_column
from fosr_cli.formats.edgelist.writer import rewrite
from fosr_cli.formats.source import Source, format_suffix
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.patch import Patch, unique
from fosr_cli.tables.table import as_column, numbers


class EdgeList(Document):
    def __init__(self, source: Source) -> None:
        if source.is_folder or source.archive:
            raise DataError(
                "it holds no NAME_A.txt and no .npy arrays; name graph files themselves, and save sheets as CSV"
            )
        options, self.text = source.options, source.text()
        if options.delimiter is None:
            refuse_other_formats(source.head)
        self.comments, self.comments_settled = options.comments is not False, options.comments is not None
        self.delimiter = options.delimiter or find_delimiter(self.text.data, self.comments)
        self.cells = cells = Cells(self.text.data, self.delimiter, self.comments)
        if cells.open_quote >= 0:
            raise DataError(f"line {self.text.line_at(cells.open_quote)}: a quote opens here and does not close")
        if not len(cells):
            hint = "; if its lines are edges, not comments, pass --no-comments" * bool(len(cells.comment_starts))
            raise DataError(f"the graph has no nodes{hint}")
        self.layout = layout = LayoutFinder(self.text, cells, self.delimiter, options).find()
        self.rows = slice(layout.first, None)
        self.width = max(int(cells.widths[self.rows].max(initial=2)), layout.header_width + layout.row_names)
        self.names = self._name_columns()
        self.dicts = self._find_dicts()
        self._columns: dict[str, tuple[Array, bool]] = {}
        self._end_spans = [cells.column(end, self.rows) for end in layout.ends]
        for side, spans in zip(("source", "target"), self._end_spans):
            starts, stops = cells.unquoted(spans)
            for row in (starts == stops).nonzero()[0][:1]:
                raise DataError(
                    f"{self.line_of(row)}: the {side} is missing. A row needs two ids; for isolated nodes "
                    "use --num-nodes or GraphML, and for other columns --columns or --delimiter"
                )
        self.ends, self.id_spans = cells.number(*self._end_spans)
        self.ptr = np.array((0, len(self.id_spans[0])))
        if len(self.ends):
            refuse_ambiguity(self)
        if options.num_nodes is not None:
            self._read_ids_as_indices(options.num_nodes)
        self.directed = any(re.match(rb"%+ *asym\b", cells.line(start)) for start in cells.comment_starts[:1])
        self.description = ", ".join(self._describe())

    def _name_columns(self) -> list[str]:
        given = ["row"] * self.layout.row_names + (self.layout.header or [])
        names: dict[str, None] = {}
        for index in range(self.width):
            name = given[index].strip() if index < len(given) else ""
            if self.layout.header is None and index in self.layout.ends:
                name = ("source", "target")[self.layout.ends.index(index)]
            names[unique(name or f"column{index + 1}", names)] = None
        return list(names)

    def _find_dicts(self) -> Spans | None:
        if self.width != 3 or 2 in self.layout.ends:
            return None
        starts, stops = spans = self.cells.column(2, self.rows)
        filled = stops > starts
        if not filled.any() or (self.cells.bytes[starts[filled]] != OPEN_BRACE).any():
            return None
        row = slice(filled.argmax(), filled.argmax() + 1)
        return spans if parse_dict(self.cells.texts((starts[row], stops[row]))[0]) is not None else None

    def _read_ids_as_indices(self, num_nodes: int) -> None:
        ids = self.cells.texts(self.id_spans)
        for code, text in enumerate(ids):
            if not (text.isascii() and text.isdecimal() and len(text) < 19 and int(text) < num_nodes):
                row = int((self.ends == code).any(1).argmax())
                raise DataError(f"{self.line_of(row)}: the id {text!r} is no index below --num-nodes {num_nodes}")
        self.ends = np.array(ids, np.int32)[self.ends]
        self.ptr, self.indexed = np.array((0, num_nodes)), True

    def _describe(self) -> list[str]:
        layout = self.layout
        header = "header in a comment" if layout.header_is_comment else "header" if layout.header else "no header"
        parts = ["edge list", f"{delimiter_name(self.delimiter)}-separated", header]
        if titles := layout.first - (header == "header"):
            parts.append(f"{titles} title row{'s' * (titles > 1)}")
        if layout.ends != (0, 1):
            parts.append(f"ends in columns {layout.ends[0] + 1} and {layout.ends[1] + 1}")
        return (
            parts + ["dict column"] * (self.dicts is not None) + [self.text.encoding] * (self.text.encoding != "utf-8")
        )

    def line_of(self, row: int) -> str:
        return f"line {self.text.line_at(self.cells.row_start(self.layout.first + row))}"

    def place(self, row: int) -> str:
        return f"{self.name}: {self.line_of(row)}"

    def has_id(self, text: str) -> bool:
        return len(self.cells.find(text, self.id_spans)) > 0

    def labels(self, nodes: Array) -> list[str]:
        if self.indexed:
            return super().labels(nodes)
        return self.cells.texts((self.id_spans[0][nodes], self.id_spans[1][nodes]))

    @cached_property
    def _parsed_dicts(self) -> list[dict[str, Any]]:
        assert self.dicts is not None
        parsed = [parse_dict(text or "{}") for text in self.cells.texts(self.dicts)]
        if None in parsed:
            raise DataError(f"{self.place(parsed.index(None))}: the attributes are no valid dict")
        return parsed  # type: ignore[return-value]

    @cached_property
    def edge_names(self) -> Sequence[str]:
        if self.dicts is not None:
            return list(dict.fromkeys(chain.from_iterable(self._parsed_dicts)))
        return [name for index, name in enumerate(self.names) if index not in self.layout.ends]

    def edge_column(self, name: str) -> Array:
        if name not in self._columns and self.dicts is not None:
            self._columns[name] = as_column([own.get(name) for own in self._parsed_dicts]), False
        elif name not in self._columns:
            spans = self.cells.column(self.names.index(name), self.rows)
            self._columns[name] = typed_column(self.cells, spans, self.delimiter)
        return self._columns[name][0]

    def has_decimal_commas(self, name: str) -> bool:
        return name in self._columns and self._columns[name][1]

    def holds_only_integers(self, name: str) -> bool:
        return False

    @cached_property
    def weight_name(self) -> str | None:
        named = super().weight_name
        if named is None and "column3" in self.edge_names:
            column = self.edge_column("column3")
            filled = len(column) - (column.tolist().count(None) if column.dtype == object else 0)
            return "column3" if 2 * np.isfinite(numbers(column)).sum() > filled else None
        return named

    def extras(self) -> list[str]:
        comments = len(self.cells.comment_starts) - self.layout.header_is_comment
        titles = self.layout.first - (self.layout.header is not None and not self.layout.header_is_comment)
        return ["comment lines"] * (comments > 0) + ["title rows"] * (titles > 0)

    def notes_for(self, sink: Sink) -> list[str]:
        suffix = format_suffix(Path(sink.name))
        if suffix == format_suffix(Path(self.name)) or SUFFIX_DELIMITERS.get(suffix, self.delimiter) == self.delimiter:
            return []
        return [f"An edge list keeps its dialect, so {sink.name} is {delimiter_name(self.delimiter)}-separated."]

    def write(self, patch: Patch, sink: Sink) -> None:
        sink.write(self.text.encode(rewrite(self, patch)))
