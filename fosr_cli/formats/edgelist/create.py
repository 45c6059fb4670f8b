"""Write another format's graph as a new edge list."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError, option
from fosr_cli.formats.conversion import Conversion
from fosr_cli.formats.document import Document, spell
from fosr_cli.formats.source import format_suffix
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.end_names import plain
from fosr_cli.tables.patch import unique

BLOCK = 65_536
SUFFIX_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^[#%{<*\[\s\ufeff]|\s$|^$')
# What a spreadsheet would run instead of showing.
FORMULA = re.compile(r"\s*(=|[-+@].*[(|!])", re.S)


def quote(text: str, delimiter: str) -> str:
    if delimiter in text or _NEEDS_QUOTES.search(text) and not _is_decimal(text):
        return '"' + text.replace('"', '""') + '"'
    return text


def _is_decimal(text: str) -> bool:
    return text.lstrip("-").replace(",", "", 1).isdecimal() and text[0] != ","


def check(document: Document) -> None:
    if len(document.ptr) > 2:
        raise DataError("an edge list cannot hold several graphs; write a folder, .zip, .npz or .graphml")
    if not document.indexed and "" in document.labels(np.arange(document.num_nodes)):
        raise DataError("an edge list cannot hold an empty id; write .graphml or .npz")


def create(conversion: Conversion, sink: Sink) -> None:
    document, suffix = conversion.document, format_suffix(Path(sink.name))
    delimiter = SUFFIX_DELIMITERS.get(suffix, " ")
    columns = _flat_columns(conversion)
    conversion.leave("node attributes", document.node_names)
    conversion.leave("graph attributes", document.graph_columns())
    if isolated := int((np.bincount(conversion.ends.ravel(), minlength=document.num_nodes) == 0).sum()):
        hint = f"; read it with {option('num_nodes', document.num_nodes)}" if document.indexed else ""
        conversion.leave("isolated nodes", [f"{isolated:,}{hint}"])
    ids = conversion.ids()
    if delimiter != " " and not document.indexed and any(map(FORMULA.match, ids)):
        conversion.notes.append("Some ids look like formulas. In a spreadsheet, import their columns as text.")
    header = delimiter.join(quote(name, delimiter) for name in ("source", "target", *columns)) + "\n"
    if delimiter == " " and conversion.is_bare and document.format:
        header = ""
        conversion.leave("the names of the columns", [] if list(columns) == ["weight"] else columns)
    elif delimiter == " ":
        header = f"# {header}"
    conversion.notes += notes_on_ncol(sink, bool(header))
    spelled = np.array(ids if document.indexed else [quote(one, delimiter) for one in ids], object)
    sink.write(_lines(header, spelled, conversion.ends, columns, delimiter))


def notes_on_ncol(sink: Sink, has_additions: bool) -> list[str]:
    if has_additions and format_suffix(Path(sink.name)) == ".ncol":
        return [f"NCOL readers take no relation and no comment; for them, pass {option('no_relation', True)}."]
    return []


def _flat_columns(conversion: Conversion) -> dict[str, Array]:
    """Return the edge columns with a vector's items side by side, under names that a header can hold."""
    columns: dict[str, Array] = {}
    for name, values in conversion.edge_columns("relation", "weight").items():
        flat = values.reshape(len(values), int(np.prod(values.shape[1:])))
        for index in range(flat.shape[1]):
            own = " ".join((name if values.ndim == 1 else f"{name}_{index}").split())
            own = f"edge_{own}" if plain(own) in ("source", "target") else own
            columns[unique(own, columns)] = flat[:, index]
    return columns


def _lines(header: str, ids: Array, ends: Array, columns: dict[str, Array], delimiter: str) -> Iterator[bytes]:
    yield header.encode()
    blanks = {name: _blank(values) if delimiter == " " else "" for name, values in columns.items()}
    for start in range(0, len(ends), BLOCK):
        block = slice(start, start + BLOCK)
        cells = ids[ends[block].T].tolist()
        cells += [_cells(values[block], delimiter, blanks[name]) for name, values in columns.items()]
        yield "\n".join(map(delimiter.join, zip(*cells))).encode() + b"\n"


def _cells(values: Array, delimiter: str, blank: str) -> list[str | None]:
    if values.dtype.kind in "biuf":
        return spell(values)
    return [quote(text, delimiter) if text else blank for text in spell(values)]


def _blank(values: Array) -> str:
    """Return what stands for a gap between spaces. Among integers, a 0 would pass for a real kind of edge."""
    if values.dtype != object:
        return '""'
    present = [value for value in values.tolist() if value is not None]
    if any(isinstance(value, str) for value in present):
        return '""'
    return str(max(present) + 1) if set(map(type, present)) == {int} else "0"
