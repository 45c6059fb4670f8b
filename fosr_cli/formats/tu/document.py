"""Read a TU dataset, and write it back with every per-edge file aligned."""

import io
import re
import warnings
from collections.abc import Sequence

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.formats.document import Document
from fosr_cli.formats.source import Source, reading
from fosr_cli.formats.staging import Sink
from fosr_cli.formats.tu.files import adjacency_files, extended, folder_in, lines, list_files
from fosr_cli.tables.patch import Patch


class TuDataset(Document):
    """Columns are named by their files: `labels` is NAME_edge_labels.txt or NAME_node_labels.txt."""

    dataset = True
    holds_arrays = True
    counted = True
    relation_name = "relations"

    def __init__(self, source: Source) -> None:
        everything = list_files(source)
        found = adjacency_files(everything)
        if len(found) != 1:
            raise DataError(f"expected one NAME_A.txt, and found {', '.join(map(str, found)) or 'none'}")
        self.prefix = found[0].name.removesuffix("_A.txt")
        self._files = {path.name: opener for path, opener in everything.items() if path.parent == found[0].parent}
        self._elsewhere = [str(path) for path in everything if path.parent != found[0].parent]
        self.description = f"TU dataset {self.prefix}"
        self._columns: dict[str, Array] = {}
        self.ends = self._load("A", np.int32).reshape(-1, 2) if self._has_edges() else np.empty((0, 2), np.int32)
        self.ends -= 1
        indicator = self._load("graph_indicator", np.int32)
        steps = np.diff(indicator, axis=0)
        if indicator.ndim != 1 or (steps < 0).any():
            raise DataError(f"{self._file('graph_indicator')} must list one graph number a line, in rising order")
        for line in np.flatnonzero(steps > 1)[:1]:
            raise DataError(f"graph {indicator[line] + 1} has no nodes in {self._file('graph_indicator')}")
        self.ptr = np.concatenate(([0], np.flatnonzero(steps) + 1, [len(indicator)]))
        for line in np.flatnonzero((self.ends < 0) | (self.ends >= len(indicator)))[:1] // 2:
            raise DataError(f"{self._file('A')}: line {line + 1}: nodes are numbered from 1 to {len(indicator):,}")
        self.directed = not len(self.ends)

    def _file(self, part: str) -> str:
        return f"{self.prefix}_{part}.txt"

    def _has_edges(self) -> bool:
        with self._files[self._file("A")]() as stream:
            return bool(stream.read(4096).strip())

    def _load(self, part: str, kind: type | None = None) -> Array:
        name = self._file(part)
        if name not in self._files:
            raise DataError(f"{name} is missing")
        kind = kind or (np.int64 if part.endswith(("labels", "relations")) else float)
        try:
            with io.TextIOWrapper(self._files[name](), "utf-8-sig") as stream, warnings.catch_warnings(action="ignore"):
                values: Array = np.loadtxt(stream, kind, comments=None, delimiter=",", ndmin=2)
        except ValueError as error:
            if kind is np.int64:
                return self._load(part, float)
            raise DataError(f"{name}: {str(error).split(';')[0]}") from None
        if part == "A" and values.shape[1] != 2:
            raise DataError(f"{name} must have two node numbers a line")
        return values[:, 0] if values.shape[1] == 1 else values

    def _names(self, domain: str) -> list[str]:
        matches = (re.fullmatch(rf"{re.escape(self.prefix)}_{domain}_(.+)\.txt", name) for name in self._files)
        return [match[1] for match in matches if match and match[1] != "indicator"]

    def _column(self, domain: str, name: str, count: int) -> Array:
        part = f"{domain}_{name}"
        if part not in self._columns:
            with reading(self.name):
                values = self._load(part)
                if len(values) != count:
                    raise DataError(f"{self._file(part)} has {len(values):,} lines for {count:,} {domain}s")
            self._columns[part] = values
        return self._columns[part]

    def member_name(self, index: int) -> str:
        return f"{self.prefix}[{index + 1}]"

    def labels(self, nodes: Array) -> list[str]:
        return super().labels(nodes + 1)

    def place(self, row: int) -> str:
        return f"{self.name}: line {row + 1} of the per-edge files"

    @property
    def edge_names(self) -> Sequence[str]:
        return self._names("edge")

    def edge_column(self, name: str) -> Array:
        return self._column("edge", name, len(self.ends))

    @property
    def node_names(self) -> Sequence[str]:
        return self._names("node")

    def node_column(self, name: str) -> Array:
        return self._column("node", name, self.num_nodes)

    def graph_columns(self) -> dict[str, Array]:
        return {name: self._column("graph", name, len(self.ptr) - 1) for name in self._names("graph")}

    def features(self) -> Array | None:
        """Attributes, then labels one-hot, as PyTorch Geometric reads them."""
        parts = [self.node_column(name).reshape(self.num_nodes, -1) for name in self.node_names if name == "attributes"]
        if "labels" in self.node_names:
            for labels in self.node_column("labels").reshape(self.num_nodes, -1).T:
                width = float(labels.max()) - float(labels.min()) + 1
                one_hot = labels.dtype.kind == "i" and width * len(labels) <= limits.MAX_FEATURE_VALUES
                parts.append(labels[:, None] - labels.min() == np.arange(width) if one_hot else labels[:, None])
        return np.concatenate(parts, axis=1, dtype=np.float32) if parts else None

    def targets(self) -> Array | None:
        classes = super().targets()
        return self.graph_columns().get("attributes") if classes is None else classes

    def extras(self) -> list[str]:
        own = re.compile(rf"{re.escape(self.prefix)}_(A|(edge|node|graph)_.+)\.txt")
        others = [name for name in self._files if not own.fullmatch(name)] + self._elsewhere
        return [f"files ({', '.join(others)})"] * bool(others)

    def notes_for(self, sink: Sink) -> list[str]:
        return [f"Not copied, as they lie outside the dataset's folder: {', '.join(self._elsewhere)}."] * bool(
            self._elsewhere
        )

    def check_writable(self) -> None:
        for name in self.edge_names:
            self.edge_column(name)

    def write(self, patch: Patch, sink: Sink) -> None:
        tails = {self._file("A"): patch.new + 1}
        for name in self.edge_names:
            blank = np.zeros((len(patch.new), *self.edge_column(name).shape[1:]), int)
            tails[self._file(f"edge_{name}")] = patch.filled.get(name, blank)
        created = {self._file(f"edge_{name}"): values for name, values in patch.created.items()}
        folder = folder_in(sink, self.prefix, {*self._files, *created})
        with sink.members() as members:
            for name, opener in self._files.items():
                if name not in tails:
                    members.copy(folder + name, opener())
                    continue
                with opener() as old, members.open(folder + name) as stream:
                    stream.writelines(extended(old, patch.keep, tails[name]))
            for name, values in created.items():
                with members.open(folder + name) as stream:
                    stream.writelines(lines(patch.surviving(values)))
