"""Parse a GraphML file into a table."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array, offsets
from fosr_cli.errors import DataError
from fosr_cli.formats.document import Document, unused_ids
from fosr_cli.formats.graphml.scan import Key, Scan
from fosr_cli.formats.source import Source
from fosr_cli.tables.patch import Patch, unique
from fosr_cli.tables.table import as_column


class ParsedGraphML(Document):
    """What the writer works on. `GraphML` adds it."""

    description = "GraphML"

    def __init__(self, source: Source) -> None:
        declared = re.match(r"""<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf-?16))([\w.-]+)""", source.head)
        self.text = source.text(declared[1] if declared else "utf-8")
        # XML allows nothing before its declaration, but files pasted together often have blank lines there.
        self.lead = self.text.data[: re.match(rb"\s*", self.text.data).end()]  # type: ignore[union-attr]
        self.data = self.text.data[len(self.lead) :]
        self.scan = scan = Scan(self.data)
        ends = np.frombuffer(scan.ends, np.int32).reshape(-1, 2)
        is_vertex = np.ones(len(scan.ids), bool)
        is_vertex[np.frombuffer(scan.groups, np.int32)] = False
        is_vertex[ends] = True
        numbers, self._vertices = offsets(is_vertex), is_vertex.nonzero()[0]
        self.ends = numbers[ends]
        self.ptr = numbers[[*(member.first_node for member in scan.members), len(scan.ids)]]
        self.dataset = len(scan.members) > 1
        self.directed = any(member.attributes.get("edgedefault") == "directed" for member in scan.members)
        self._columns: dict[str, Array] = {}
        self.notes = self._check_declarations()

    def _check_declarations(self) -> list[str]:
        scan, notes = self.scan, []
        counts = np.bincount(np.frombuffer(scan.declared, np.int32), minlength=len(scan.ids))
        undeclared = [scan.ids[node] for node in np.flatnonzero(counts == 0)]
        if self.dataset and undeclared and (elsewhere := set(undeclared) & {scan.ids[node] for node in scan.declared}):
            raise DataError(f"an edge leads to {min(elsewhere)!r}, a node of another top-level graph")
        if undeclared:
            notes.append(f"Edges name {len(undeclared):,} undeclared nodes, such as {undeclared[0]!r}. They count.")
        if (counts > 1).any():
            notes.append(f"The node {scan.ids[(counts > 1).argmax()]!r} is declared more than once. It counts once.")
        if "hyperedges" in scan.others:
            notes.append(f"Hyperedges ({scan.others['hyperedges']:,}) stay in the file but are not analysed.")
        return notes

    def labels(self, nodes: Array) -> list[str]:
        return [self.scan.ids[node] for node in self._vertices[nodes].tolist()]

    def member_name(self, index: int) -> str:
        own = self.scan.members[index].attributes.get("id") if self.dataset else None
        return f"{self.name}[{own}]" if own else super().member_name(index)

    def place(self, row: int) -> str:
        return f"{self.name}: line {self.text.line_at(len(self.lead) + self.scan.edge_starts[row])}"

    @cached_property
    def keys(self) -> dict[str, dict[str, list[Key]]]:
        """For nodes, edges and graphs, the keys behind each attribute name. NetworkX writes one for each type."""
        found: dict[str, dict[str, list[Key]]] = {}
        for domain, values in self.scan.values.items():
            own = {key.id: key for key in self.scan.keys if key.domain in (domain, "all")}
            own |= {name: Key(name, domain, name, "") for name in values if name not in own}
            found[domain] = {}
            for key in own.values():
                in_use = key.id in values and len(values[key.id].owners) > 0
                if in_use or (key.type and (key.domain == domain == "edge" or key.default is not None)):
                    found[domain].setdefault(key.name, []).append(key)
        return found

    def _column(self, domain: str, name: str, size: int) -> Array:
        keys = self.keys[domain][name]
        default = next((_parse([key.default], key.type)[0] for key in keys if key.default is not None), None)
        column = np.full(size, default, object)
        for key in keys:
            values = self.scan.values[domain][key.id]
            column[np.frombuffer(values.owners, np.int32)] = np.array(_parse(values.texts, key.type), object)
        return column

    @property
    def edge_names(self) -> Sequence[str]:
        return list(self.keys["edge"])

    def edge_column(self, name: str) -> Array:
        if name not in self._columns:
            self._columns[name] = as_column(self._column("edge", name, len(self.ends)).tolist())
        return self._columns[name]

    def holds_only_integers(self, name: str) -> bool:
        return all(_PARSERS.get(key.type) is int for key in self.keys["edge"][name])

    @property
    def node_names(self) -> Sequence[str]:
        return list(self.keys["node"])

    def node_column(self, name: str) -> Array:
        return as_column(self._column("node", name, len(self.scan.ids))[self._vertices].tolist())

    def graph_columns(self) -> dict[str, Array]:
        size = len(self.scan.members)
        return {name: as_column(self._column("graph", name, size).tolist()) for name in self.keys["graph"]}

    def id_column(self, patch: Patch) -> dict[str, Array]:
        ids = self.scan.edge_ids
        if not ids:
            return {}
        old = [ids.get(row) for row in range(len(self.ends))]
        return {unique("id", self.edge_names): as_column(old + unused_ids(ids.values(), len(patch.new)))}

    def extras(self) -> list[str]:
        names = {"nesting": "groups", "markup": "drawing or other markup"}
        signs = {"XML comments": b"<!--", "directions of single edges": b" directed="}
        return [names.get(kind, kind) for kind in self.scan.others] + [
            what for what in signs if signs[what] in self.data
        ]


def _boolean(text: str) -> bool:
    return bool(("false", "true", "0", "1").index(text.strip().lower()) % 2)


def _float(text: str) -> float:
    return float.fromhex(text) if "x" in text else float(text)  # graph-tool writes hexadecimal.


_PARSERS: dict[str, Callable[[str], Any]] = {
    "boolean": _boolean,
    "int": int,
    "integer": int,
    "long": int,
    "float": _float,
    "double": _float,
}


def _parse(texts: list[str], declared_type: str) -> list[Any]:
    """Return values of the declared type. One that is not of it stays text."""
    parse = _PARSERS.get(declared_type, str)

    def leniently(text: str) -> Any:
        try:
            return parse(text)
        except (ValueError, OverflowError):
            return text if text.strip() else None

    return list(map(leniently, texts))
