"""Write a GraphML file back with a patch spliced in."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.formats.document import spell, unused_ids
from fosr_cli.formats.graphml.create import as_xml, declared_type, escape, key_element
from fosr_cli.formats.graphml.parsed import ParsedGraphML
from fosr_cli.formats.graphml.scan import Key
from fosr_cli.formats.splice import Splicer, per_row
from fosr_cli.tables.patch import Patch, unique
from fosr_cli.tables.table import numbers

_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_HINT = re.compile(rb"""\s+parse\.(edges|order|(?:max)?(?:in|out)degree)\s*=\s*["']([^"']*)["']""")


def rewrite(document: ParsedGraphML, patch: Patch) -> Iterator[bytes]:
    writer = _Writer(document, patch)
    writer.declare_keys()
    writer.extend_edges()
    writer.append_edges()
    if patch.keep is not None:
        writer.remove_edges()
    if (len(patch.new) or patch.keep is not None) and b"parse." in document.data:
        writer.update_hints()
    return writer.splicer.chunks()


class _Writer:
    def __init__(self, document: ParsedGraphML, patch: Patch) -> None:
        self.document, self.patch, self.scan, self.data = document, patch, document.scan, document.data
        self.splicer, self.prefix = Splicer(self.data), document.scan.prefix
        self.starts = np.frombuffer(self.scan.edge_starts, np.int32)
        self.stops = np.frombuffer(self.scan.edge_stops, np.int32)
        self.keep = np.ones(len(self.starts), bool) if patch.keep is None else patch.keep
        # Of several keys for one name, a floating-point one can hold any number.
        self.keys = {
            name: max(keys, key=lambda key: key.type in ("float", "double"))
            for name, keys in document.keys["edge"].items()
        }
        letters = np.frombuffer(self.data, np.uint8)
        self.self_closing = (letters[self.stops - 1] == ord(">")) & (letters[self.stops - 2] == ord("/"))
        # `<edge><data/></edge>` ends the same way, so look again wherever an end tag follows.
        for row in np.flatnonzero(self.self_closing & (letters.take(self.stops + 1, mode="clip") == ord("/"))):
            self.self_closing[row] = self._tag_stop(self.starts[row]) == self.stops[row]
        # The schema wants an edge's data before any graph inside it.
        self.data_places = self.stops.copy()
        self.data_places[list(self.scan.edge_graphs)] = list(self.scan.edge_graphs.values())
        self.indented = letters[self.data_places - 1] <= ord(" ")

    def _tag_stop(self, start: int) -> int:
        return _TAG.match(self.data, start).end()  # type: ignore[union-attr]

    def _break_before(self, offset: int) -> str:
        """Return the line break and indent before an offset, or nothing if it does not start a line."""
        found = re.search(rb"(\r\n|\r|\n)[ \t]*\Z", self.data[max(0, offset - 200) : offset])
        return found[0].decode() if found else ""

    def _datum(self, name: str, text: str | None, template: str = "{}") -> str:
        if text is None:
            return ""
        key, tag = self.keys[name], f"{self.prefix}data"
        return template.format(f'<{tag} key="{escape(key.id)}">{as_xml(text, key.type)}</{tag}>')

    def declare_keys(self) -> None:
        taken = {key.id for key in self.scan.keys} | set(self.scan.values["edge"])
        for name, values in self.patch.created.items():
            key_id = unique(re.sub(r"[^\w.-]", "_", name, flags=re.A), taken)
            taken.add(key_id)
            self.keys[name] = Key(key_id, "edge", name, declared_type(values))
            element = key_element(key_id, "edge", name, values, self.prefix)
            self.splicer.insert(self.scan.keys_stop, (element + self._break_before(self.scan.keys_stop)).encode())

    def _columns_for_old_edges(self) -> Iterator[tuple[str, Array, Array]]:
        count, relation = len(self.starts), self.patch.relation
        for name, values in self.patch.created.items():
            yield name, values[:count], self.keep
        if relation and relation.name in self.patch.filled:  # NetworkX ignores defaults, so spell them out.
            lacking = self.keep.copy()
            for key in self.document.keys["edge"][relation.name]:
                lacking[np.frombuffer(self.scan.values["edge"][key.id].owners, np.int32)] = False
            if lacking.any():
                yield (relation.name, numbers(self.document.edge_column(relation.name)).astype(np.int64), lacking)

    def extend_edges(self) -> None:
        columns = list(self._columns_for_old_edges())
        if not columns:
            return
        opened = self.stops[self.self_closing & np.any([rows for *_, rows in columns], axis=0)]
        self.splicer.replace(opened - 2, opened, b">")
        line_break = self._break_before(self.data_places[self.indented.argmax()]) if self.indented.any() else ""
        for name, values, rows in columns:
            for style, template in ((self.indented, "  {}" + line_break), (~self.indented, "{}")):
                texts = per_row(values[rows & style], partial(self._datum, name, template=template))
                self.splicer.replace(self.data_places[rows & style], self.data_places[rows & style], texts)
        self.splicer.replace(opened, opened, f"</{self.prefix}edge>".encode())

    def append_edges(self) -> None:
        document, patch, members = self.document, self.patch, self.scan.members
        if not len(patch.new):
            return
        values = patch.filled | {name: column[len(self.starts) :] for name, column in patch.created.items()}
        columns = ([self._datum(name, text) for text in spell(column)] for name, column in values.items())
        data = zip([""] * len(patch.new), *columns)
        ids = [""] * len(patch.new)
        if self.scan.edge_ids:
            ids = [f' id="{escape(one)}"' for one in unused_ids(self.scan.edge_ids.values(), len(ids))]
        line_break = self._break_before(members[0].stop)
        template = "  {}" + line_break if line_break else "{}"
        tag = f"{self.prefix}edge"
        texts = [
            template.format(f'<{tag}{one} source="{escape(u)}" target="{escape(v)}">{"".join(own)}</{tag}>').encode()
            for one, (u, v), own in zip(ids, document.label_pairs(patch.new), data)
        ]
        places = np.array([member.stop for member in members])[document.member_of(patch.new[:, 0])]
        self.splicer.replace(places, places, texts)

    def remove_edges(self) -> None:
        rows = np.flatnonzero(~self.keep)
        for row in self.scan.edge_graphs:
            if not self.keep[row]:
                raise DataError(f"{self.document.place(row)}: this edge holds a graph, so it cannot be removed")
        stops = [self.stops[row] if self.self_closing[row] else self._tag_stop(self.stops[row]) for row in rows]
        starts = [self.starts[row] - len(self._break_before(self.starts[row])) for row in rows]
        self.splicer.replace(starts, stops, b"")

    def update_hints(self) -> None:
        """Keep GraphML's parse.* hints true, since parsers size their arrays by them."""
        document, members = self.document, self.scan.members
        changed = np.concatenate((self.patch.new, document.ends[~self.keep]))
        signs = np.repeat((1, -1), (len(self.patch.new), len(changed) - len(self.patch.new)))
        growth = np.bincount(document.member_of(changed[:, 0]), signs, len(members))
        nodes = re.finditer(rb"<%snode\s[^<>]*parse\." % re.escape(self.prefix.encode()), self.data)
        tags = [(member.start, int(more)) for member, more in zip(members, growth)]
        for start, more in tags + [(node.start(), 0) for node in nodes]:
            for hint in _HINT.finditer(self.data, start, self._tag_stop(start)):
                if hint[1] == b"edges" and hint[2].isdigit():
                    self.splicer.replace([hint.start(2)], [hint.end(2)], b"%d" % (int(hint[2]) + more))
                elif hint[2] == b"adjacencylist":
                    self.splicer.replace([hint.start(2)], [hint.end(2)], b"free")
                elif hint[1] != b"order":
                    self.splicer.replace([hint.start()], [hint.end()], b"")
