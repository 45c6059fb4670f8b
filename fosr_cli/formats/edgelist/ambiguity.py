"""Refuse the edge lists that could be read in two ways, naming the cause."""

import re
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from fosr_cli.errors import DataError
from fosr_cli.formats.edgelist.cells import Cells
from fosr_cli.tables.end_names import is_number

if TYPE_CHECKING:
    from fosr_cli.formats.edgelist.document import EdgeList

SAMPLE_ROWS = 2_000
SAMPLE_COLUMNS = 8


def refuse_ambiguity(document: "EdgeList") -> None:
    _check_comments(document)
    if document.layout.header is None and document.width > 2 and document.dicts is None:
        _check_targets(document)
    if not document.layout.named_ends and document.width > 2:
        _check_matrix(document)
        _check_columns(document)


def _check_comments(document: "EdgeList") -> None:
    cells, layout = document.cells, document.layout
    data_start = cells.row_start(min(layout.first, len(cells) - 1))
    widths = set(np.flatnonzero(np.bincount(cells.widths[layout.first :])).tolist())
    for start in cells.comment_starts.tolist():
        line = cells.line(start)
        if start < data_start and re.match(rb"%+\s*bip\b", line):
            raise DataError(
                f"line {document.text.line_at(start)}: `% bip` declares two id spaces, in which one number "
                "names two nodes; give each side ids of its own"
            )
        if document.comments_settled or start < layout.header_stop:
            continue
        own = Cells(line, document.delimiter, comments=False)
        names = own.row(0) if len(own) else []
        if len(names) < 2 or own.widths[0] not in widths or not names[0].strip("#%"):
            continue
        # Before the data it is a comment, unless it links to a node of the graph.
        if start > data_start or (line[1:2] != b" " and any(map(document.has_id, names[:2]))):
            raise DataError(
                f"line {document.text.line_at(start)}: cannot tell if this is a comment or an edge from "
                f"{names[0]!r}; pass --comments or --no-comments"
            )


def _check_targets(document: "EdgeList") -> None:
    """Rows of different lengths are fine if the rest is numbers, but not if it is more targets."""
    cells, first, last_end = document.cells, document.layout.first, max(document.layout.ends)
    widths = cells.widths[first:]
    if widths.min() == widths.max():
        return
    longer = first + np.flatnonzero(widths > widths.min())[:SAMPLE_ROWS]
    extras = [(row, text) for row in longer.tolist() for text in cells.row(row)[widths.min() :] if text]
    ids = set(document.labels(np.arange(document.num_nodes)))
    words = [(row, text) for row, text in extras if not is_number(text)]
    suspects = [row for row, text in words if text in ids]
    if widths.min() == last_end + 1 and not suspects:
        sources = document.ends[:, 0]
        one_row_each = np.bincount(sources).max() == 1
        if words and (last_end > 1 or (document.delimiter == " " and not document.layout.named_ends)):
            suspects = [words[0][0]]
        elif extras and not document.layout.named_ends and one_row_each:
            listed = all(text in ids for _, text in extras) or len(np.unique(widths)) > 2
            suspects = [extras[0][0]] * (listed and all(text.isdecimal() for _, text in extras))
    for row in suspects[:1]:
        raise DataError(
            f"{document.line_of(row - first)}: this row seems to hold several targets, or an id with the "
            "delimiter in it; write one edge a row, with quotes around such ids"
            + (", or pass --columns 1,2 if the rest are attributes" if not words else "")
        )


def _check_matrix(document: "EdgeList") -> None:
    rows, width = len(document.ends), document.width
    if rows == 2 and width > 4 or rows in (width, width - 1) and rows > 2:
        body = [document.cells.row(document.layout.first + row)[-rows:] for row in range(min(rows, 20))]
        if all(is_number(text) for row in body for text in row):
            whole = all(text.isdecimal() for text in document.cells.row(document.layout.first))
            diagonal = {row[index] for index, row in enumerate(body) if index < len(row)}
            if whole if rows == 2 else len(diagonal) == 1 and diagonal < {"0", "0.0", "0.000000000000000000e+00"}:
                raise DataError(
                    "this looks like a matrix, not one edge a row; save it as an edge list or .npz, "
                    "or pass --columns 1,2"
                )


def _check_columns(document: "EdgeList") -> None:
    in_first = np.zeros(document.num_nodes, bool)
    in_first[document.ends[:, 0]] = True
    if in_first[document.ends[:, 1]].any():
        return
    cells, rows = document.cells, slice(document.layout.first, document.layout.first + 100 * SAMPLE_ROWS)
    columns = [
        set(cells.texts(cells.column(index, rows))) - {""} for index in range(min(document.width, SAMPLE_COLUMNS))
    ]
    if document.layout.row_names:
        columns[0].clear()
    for index, name in enumerate(document.names[:SAMPLE_COLUMNS]):
        if document.is_named(name, "weight", document.relation_name):
            columns[index].clear()
    shared = {pair: len(columns[pair[0]] & columns[pair[1]]) for pair in combinations(range(len(columns)), 2)}
    left, right = max(shared, key=lambda pair: shared[pair])
    if shared[left, right]:
        own = ",".join(str(end + 1) for end in document.layout.ends)
        raise DataError(
            f"columns {own} share no id but columns {left + 1},{right + 1} do; say which hold the ends, "
            f"with --columns {left + 1},{right + 1} or --columns {own}"
        )
