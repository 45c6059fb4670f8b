"""Write another format's graphs as a new GraphML file."""

import re
from collections.abc import Iterator

import numpy as np

from fosr_cli.core.arrays import Array, offsets
from fosr_cli.errors import DataError
from fosr_cli.formats.conversion import Conversion
from fosr_cli.formats.document import Document, spell
from fosr_cli.formats.staging import Sink

BLOCK = 16_384
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# White space is escaped too, because XML parsers would otherwise normalise it.
_ESCAPES = {ord(one): f"&#{ord(one)};" for one in "\t\n\r"} | str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
)
_JAVA_FLOATS = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}


def escape(text: str) -> str:
    return text if text.isalnum() else _NOT_IN_XML.sub("\ufffd", text).translate(_ESCAPES)


def as_xml(text: str, kind: str) -> str:
    """Respell a value of this `attr.type` from Python's way to one that Java's readers take too."""
    if kind in ("float", "double"):
        return _JAVA_FLOATS.get(text) or escape(text)
    return escape(text.lower() if kind == "boolean" else text)


def key_element(key: str, domain: str, name: str, values: Array, prefix: str = "") -> str:
    return f'<{prefix}key id="{key}" for="{domain}" attr.name="{escape(name)}" attr.type="{declared_type(values)}"/>'


def declared_type(values: Array) -> str:
    if values.ndim > 1:
        return "string"
    if values.dtype == object:
        present = [value for value in values.tolist() if value is not None]
        kinds = set(map(type, present))
        numeric = kinds == {bool} or (kinds and kinds <= {int, float})
        return declared_type(np.array(present)) if numeric and np.array(present).dtype != object else "string"
    if values.dtype.kind in "iu" and values.max(initial=0) < 2**63:
        return "int" if values.min(initial=0) >= -(2**31) and values.max(initial=0) < 2**31 else "long"
    return {"b": "boolean", "f": "double"}.get(values.dtype.kind, "string")


def check(document: Document) -> None:
    ids = [] if document.indexed else document.labels(np.arange(document.num_nodes))
    if name := next(filter(_NOT_IN_XML.search, ids), None):
        raise DataError(f"XML cannot hold the control character in the id {name!r}; write an edge list or .npz")


def create(conversion: Conversion, sink: Sink) -> None:
    columns = {
        "graph": conversion.graph_columns(),
        "node": conversion.node_columns(),
        "edge": conversion.edge_columns("relation", "weight"),
    }
    spoiled = [
        name
        for own in columns.values()
        for name, values in own.items()
        if values.dtype.kind not in "biuf" and any(map(_NOT_IN_XML.search, filter(None, spell(values))))
    ]
    conversion.leave("control characters in attributes", spoiled)
    sink.write(text.encode() for text in _elements(conversion, columns))


def _elements(conversion: Conversion, columns: dict[str, dict[str, Array]]) -> Iterator[str]:
    document, ends = conversion.document, conversion.ends
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    keyed: dict[str, dict[str, tuple[Array, str]]] = {domain: {} for domain in columns}
    for domain, own in columns.items():
        for index, (name, values) in enumerate(own.items()):
            keyed[domain][f"{domain[0]}{index}"] = values, declared_type(values)
            yield f"  {key_element(f'{domain[0]}{index}', domain, name, values)}\n"
    ids = np.array([escape(one) for one in conversion.ids()], object)
    members = document.member_of(ends[:, 0])
    order = np.argsort(members, kind="stable")
    edge_ptr = offsets(np.bincount(members, minlength=len(document.ptr) - 1))
    direction = "directed" if document.lists_both_ways() else "undirected"
    for index, (first, last) in enumerate(zip(document.ptr, document.ptr[1:])):
        own_data = _data(keyed["graph"], np.array([index]))[0]
        yield f'  <graph id="G{index if document.dataset else ""}" edgedefault="{direction}">{own_data}\n'
        for start in range(first, last, BLOCK):
            nodes = np.arange(start, min(start + BLOCK, last))
            rows = zip(ids[nodes].tolist(), _data(keyed["node"], nodes))
            yield "".join(f'    <node id="{one}"' + (f">{own}</node>\n" if own else "/>\n") for one, own in rows)
        for start in range(edge_ptr[index], edge_ptr[index + 1], BLOCK):
            block = order[start : min(start + BLOCK, edge_ptr[index + 1])]
            edges = zip(*ids[ends[block].T].tolist(), _data(keyed["edge"], block))
            yield "".join(f'    <edge source="{u}" target="{v}">{own}</edge>\n' for u, v, own in edges)
        yield "  </graph>\n"
    yield "</graphml>\n"


def _data(columns: dict[str, tuple[Array, str]], rows: Array) -> list[str]:
    """Return the <data> elements of each row."""
    parts = [[""] * len(rows)]
    for key, (values, kind) in columns.items():
        texts, is_ready = spell(values[rows]), values.dtype.kind in "iuf" and values.ndim == 1
        if not (is_ready and np.isfinite(values[rows]).all()):
            texts = [None if text is None else as_xml(text, kind) for text in texts]
        parts.append(["" if text is None else f'<data key="{key}">{text}</data>' for text in texts])
    return list(map("".join, zip(*parts)))
