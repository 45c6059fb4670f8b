"""Parse an edge list into a table."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError, OptionError, option
from fosr_cli.formats import foreign
from fosr_cli.formats.document import Document
from fosr_cli.formats.edgelist import lookalikes
from fosr_cli.formats.edgelist.cells import OPEN_BRACE, Cells, Spans
from fosr_cli.formats.edgelist.delimiter import delimiter_name, find_delimiter
from fosr_cli.formats.edgelist.layout import LayoutFinder
from fosr_cli.formats.edgelist.values import parse_dict, typed_column, unify_integers, whole_number
from fosr_cli.formats.source import Source
from fosr_cli.tables.end_names import plain
from fosr_cli.tables.patch import unique
from fosr_cli.tables.table import as_column, numbers

# Enough rows to tell a counter from anything else.
COUNTER_ROWS = 200


class ParsedEdgeList(Document):
    """What the checks and the writer work on. `EdgeList` adds both."""

    def __init__(self, source: Source) -> None:
        _refuse_other_files(source)
        options, self.text = source.options, source.text()
        if options.bipartite and options.num_nodes is not None:
            raise OptionError(f"{option('num_nodes')} counts one id space, and {option('bipartite')} declares two")
        self.comments, self.delimiter_settled = options.comments is not False, options.delimiter is not None
        if not self.delimiter_settled:
            foreign.refuse_known_text(source.head)
        self.delimiter = options.delimiter or find_delimiter(self.text.data, self.comments)
        self.cells = cells = self._split()
        self._columns: dict[str, tuple[Array, bool]] = {}
        try:
            self._find_layout(source)
            self._find_ends(bool(options.bipartite))
            if len(self.ends):
                self.check(source)
        except DataError:
            if options.columns is None and lookalikes.is_sif(cells):
                raise DataError(
                    "the rows are a node, a type and the nodes that it links to, as in SIF; with one edge in "
                    f"every row, so neither several targets nor a lone node, {option('columns', (1, 3))} reads it"
                ) from None
            raise
        if options.num_nodes is not None:
            self._read_ids_as_indices(options.num_nodes)
        self.directed = any(re.match(rb"%+ *asym\b", cells.line(start)) for start in cells.comment_starts[:1])
        self.description = ", ".join(self._describe())

    def check(self, source: Source) -> None:
        """Raise if the file could be read in another way."""

    def _split(self) -> Cells:
        cells = Cells(self.text.data, self.delimiter, self.comments)
        if cells.open_quote >= 0:
            raise DataError(f"line {self.text.line_at(cells.open_quote)}: a quote opens here and does not close")
        if not len(cells) and len(cells.comment_starts):
            hint = option("comments", False)
            raise DataError(f"the graph has no nodes; if its lines are edges, not comments, pass {hint}")
        if not len(cells):
            raise DataError("the graph has no nodes")
        return cells

    def _find_layout(self, source: Source) -> None:
        cells, options = self.cells, source.options
        if options.columns is None:
            lookalikes.refuse_multiline_adjacency(cells)
        if not self.delimiter_settled:
            lookalikes.refuse_brackets(cells)
        if options.columns is None:
            lookalikes.refuse_metis(cells)
        self.layout = layout = LayoutFinder(self.text, cells, self.delimiter, options).find()
        self.rows = slice(layout.first, None)
        self.width = max(int(cells.widths[self.rows].max(initial=2)), layout.header_width + layout.row_names)
        self.names = self._name_columns()
        self.dicts = self._find_dicts()
        if not layout.named_ends:
            lookalikes.refuse_matrix(cells, layout.first)
            lookalikes.refuse_faces(cells, layout.first)

    def _find_ends(self, bipartite: bool) -> None:
        cells = self.cells
        columns = [cells.column(end, self.rows) for end in self.layout.ends]
        for side, spans in zip(("source", "target"), columns):
            starts, stops = cells.unquoted(spans)
            if (starts == stops).any():
                raise DataError(
                    f"{self.line_of(int((starts == stops).argmax()))}: the {side} is missing. A row needs two ids, "
                    f"unlike in an adjacency list; for isolated nodes use {option('num_nodes')} "
                    f"or GraphML, and for other columns {option('columns')} or {option('delimiter')}"
                )
        self.ends, self.id_spans = unify_integers(cells, *cells.number(*columns))
        if bipartite:
            self._separate_sides()
        self.ptr = np.array((0, len(self.id_spans[0])))

    def _separate_sides(self) -> None:
        """Make an id two nodes if it stands in both columns. The sources come first."""
        count = len(self.id_spans[0])
        keys = self.ends + np.array((0, count), np.int32)
        used = np.bincount(keys.ravel(), minlength=2 * count) > 0
        self.ends = (np.cumsum(used, dtype=np.int32) - 1)[keys]
        sides, ids = np.divmod(np.flatnonzero(used), count)
        self.sides, self.id_spans = sides.astype(np.int8), (self.id_spans[0][ids], self.id_spans[1][ids])
        self.side_names = self.names[self.layout.ends[0]], self.names[self.layout.ends[1]]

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
        indices = list(map(whole_number, ids))
        for code, index in enumerate(indices):
            if index is None or not 0 <= index < num_nodes:
                row = int((self.ends == code).any(1).argmax())
                raise DataError(
                    f"{self.line_of(row)}: the id {ids[code]!r} is no index below {option('num_nodes', num_nodes)}"
                )
        self.ends = np.array(indices, np.int32)[self.ends]
        self.ptr, self.indexed = np.array((0, num_nodes)), True

    def _describe(self) -> list[str]:
        layout = self.layout
        header = "header in a comment" if layout.header_is_comment else "header" if layout.header else "no header"
        parts = ["edge list", f"{delimiter_name(self.delimiter)}-separated", header]
        if layout.titles:
            parts.append("1 title row" if layout.titles == 1 else f"{layout.titles} title rows")
        if layout.ends != (0, 1):
            parts.append(f"ends in columns {layout.ends[0] + 1} and {layout.ends[1] + 1}")
        if self.sides is not None:
            parts.append("two id spaces")
        if self.dicts is not None:
            parts.append("dict column")
        if self.text.encoding != "utf-8":
            parts.append(self.text.encoding)
        return parts

    def top_texts(self, column: int, count: int) -> list[str]:
        """Return a column's texts in the first rows of the data."""
        return self.cells.texts(self.cells.column(column, slice(self.layout.first, self.layout.first + count)))

    def counts_rows(self, column: int) -> bool:
        texts = self.top_texts(column, COUNTER_ROWS)
        base = whole_number(texts[0]) if len(texts) > 2 else None
        return base is not None and texts == list(map(str, range(base, base + len(texts))))

    def holds_row_ids(self, name: str) -> bool:
        """Whether a column names the rows, so that each new row needs a value of its own."""
        if self.dicts is not None:
            return False
        is_index = self.layout.row_names or (self.layout.header or ["-"])[0] == "" or self.counts_rows(0)
        return plain(name) in ("id", "edgeid") or (name == self.names[0] and is_index)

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
        counts = {"comment lines": comments, "title rows": self.layout.titles}
        return [what for what, count in counts.items() if count]


def _refuse_other_files(source: Source) -> None:
    """The edge list takes whatever no other format recognises, so this is where such a file is named."""
    if source.archive:
        foreign.refuse_known_archive(source.archive)
    if source.is_folder or source.archive:
        raise DataError(
            "it holds no dataset (NAME_A.txt or raw/edge.csv.gz) and no .npy arrays; name graph files themselves"
        )
    if not source.is_stdin:
        foreign.refuse_part_of_dataset(source.path)
