"""One pass of expat over a GraphML file, noting what it says and at which bytes."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from fosr_cli.core import limits
from fosr_cli.errors import DataError


@dataclass
class Key:
    id: str
    domain: str
    name: str
    type: str
    default: str | None = None


@dataclass
class Member:
    """A top-level <graph>. Its nested graphs are flattened into it."""

    attributes: dict[str, str]
    start: int
    first_node: int
    stop: int = 0  # Where its end tag begins.


@dataclass
class Values:
    """The <data> of one key, and the number of the node, edge or graph that owns each."""

    owners: array = field(default_factory=lambda: array("i"))
    texts: list[str] = field(default_factory=list)


class _Numbers(dict[str, int]):
    """Gives an unseen id the next number, and lists it in `ids`."""

    def __init__(self, ids: list[str]) -> None:
        self._ids = ids

    def __missing__(self, name: str) -> int:
        self[name] = number = len(self._ids)
        self._ids.append(name)
        return number


class Scan:
    def __init__(self, data: bytes) -> None:
        self.prefix = ""  # The namespace prefix of GraphML's own elements.
        self.keys: list[Key] = []
        self.keys_stop = -1  # Where one more <key> would go.
        self.members: list[Member] = []
        self.ids: list[str] = []
        self.declared, self.groups = array("i"), array("i")
        self.ends, self.edge_ids = array("i"), dict[int, str]()
        # For each edge, where its start tag begins and where expat reports its end.
        self.edge_starts, self.edge_stops = array("i"), array("i")
        self.edge_graphs: dict[int, int] = {}  # For each edge that holds a graph, where that begins.
        self.values: dict[str, dict[str, Values]] = {kind: defaultdict(Values) for kind in ("node", "edge", "graph")}
        self.others: dict[str, int] = defaultdict(int)  # Counts of what is kept but not understood.
        self.parser = parser = expat.ParserCreate("utf-8", intern=None)
        parser.buffer_text = True
        parser.StartElementHandler = self._start_root
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        try:
            parser.Parse(data, True)
        except expat.ExpatError as error:
            reason = expat.errors.messages[error.code]
            raise DataError(f"line {error.lineno}: the XML is malformed or truncated ({reason})") from None
        finally:
            parser.StartElementHandler = parser.EndElementHandler = None
            del self.parser  # It cannot be pickled.

    def _fail(self, message: str) -> DataError:
        return DataError(f"line {self.parser.CurrentLineNumber}: {message}")

    def _refuse_entity(self, name: str, *details: Any) -> None:
        raise self._fail(f"the XML entity {name!r} is not expanded; write out its text instead")

    def _start_root(self, tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] != "graphml":
            raise self._fail(f"the root element is <{tag}>, so this is no GraphML")
        self.prefix = tag.removesuffix("graphml")
        self._install_handlers()

    def _install_handlers(self) -> None:
        # Closures over locals: these run for every element, and attribute look-ups would double their cost.
        parser, ends, values = self.parser, self.ends, self.values
        edge_starts, edge_stops = self.edge_starts, self.edge_stops
        data_tag, edge_tag, node_tag, graph_tag = (self.prefix + name for name in ("data", "edge", "node", "graph"))
        numbers = _Numbers(self.ids)
        stack: list[tuple[str, Any]] = [("root", None)] * 2
        pieces: list[str] = []
        collect = pieces.append  # Only inside values: most other text is indentation, which costs a call.

        def start(tag: str, attributes: dict[str, str]) -> None:
            kind, owner = stack[-1]
            try:
                if tag == data_tag and kind in values:
                    column = values[kind][attributes["key"]]
                    column.owners.append(owner)
                    stack.append(("data", column))
                    parser.CharacterDataHandler = collect
                elif tag == edge_tag and kind in ("graph", "nested"):
                    ends.append(numbers[attributes["source"]])
                    ends.append(numbers[attributes["target"]])
                    if "id" in attributes:
                        self.edge_ids[len(edge_starts)] = attributes["id"]
                    stack.append(("edge", len(edge_starts)))
                    edge_starts.append(parser.CurrentByteIndex)
                    edge_stops.append(0)
                elif tag == node_tag and kind in ("graph", "nested"):
                    stack.append(("node", numbers[attributes["id"]]))
                    self.declared.append(stack[-1][1])
                else:
                    if len(stack) > limits.MAX_XML_DEPTH:
                        raise self._fail(f"elements nest past the limit of {limits.MAX_XML_DEPTH:,} levels")
                    if kind == "root" and tag == graph_tag:
                        numbers.clear()  # Each graph of a dataset may use the same ids.
                    elif kind == "data":
                        owner.owners.pop()
                        stack[-1] = "markup", None
                    stack.append(self._start_rare(tag.removeprefix(self.prefix), attributes, kind, owner))
                    parser.CharacterDataHandler = collect if stack[-1][0] == "default" else None
                    pieces.clear()
            except KeyError as error:
                raise self._fail(f"<{tag}> has no {error.args[0]} attribute") from None

        def end(tag: str) -> None:
            kind, owner = stack.pop()
            if kind == "data":
                parser.CharacterDataHandler = None
                owner.texts.append("".join(pieces))
                pieces.clear()
            elif kind == "edge":
                edge_stops[owner] = parser.CurrentByteIndex
            elif kind == "graph":
                self.members[owner].stop = parser.CurrentByteIndex
            elif kind == "default":
                parser.CharacterDataHandler = None
                owner.default = "".join(pieces)
                pieces.clear()

        parser.StartElementHandler, parser.EndElementHandler = start, end

    def _start_rare(self, tag: str, attributes: dict[str, str], kind: str, owner: Any) -> tuple[str, Any]:
        """Handle an element that is not a plain node, edge or datum, and return its stack entry."""
        offset = self.parser.CurrentByteIndex
        if kind == "root" and tag in ("graph", "data") and self.keys_stop < 0:
            self.keys_stop = offset
        if kind == "root" and tag == "key":
            name = attributes.get("attr.name", attributes["id"])
            self.keys.append(Key(attributes["id"], attributes.get("for", "all"), name, attributes.get("attr.type", "")))
            return "key", self.keys[-1]
        if kind == "key" and tag == "default":
            return "default", owner
        if kind == "root" and tag == "graph":
            self.members.append(Member(attributes, offset, len(self.ids)))
            return "graph", len(self.members) - 1
        if tag == "graph" and kind in ("node", "edge", "graph", "nested"):
            if kind == "node":
                self.groups.append(owner)
            elif kind == "edge":
                self.edge_graphs.setdefault(owner, offset)
            self.others["nesting"] += 1
            return "nested", None
        if tag in ("node", "edge") and kind in ("root", "node", "edge"):
            raise self._fail(f"<{tag}> stands outside a <graph>")
        if kind not in ("markup", "key"):
            known = {"hyperedge": "hyperedges", "port": "ports", "desc": "descriptions"}
            self.others[known.get(tag, "markup") if kind != "data" else "markup"] += 1
        return "markup", None
