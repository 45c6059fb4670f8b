"""TU datasets: a folder or zip of NAME_A.txt, NAME_graph_indicator.txt and more, one item a line."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from fosr_cli import limits
from fosr_cli.arrays import Array, owners
from fosr_cli.errors import DataError
from fosr_cli.formats.conversion import Conversion, both_directions, in_index_order
from fosr_cli.formats.document import Document, Format, spell
from fosr_cli.formats.source import Source, reading
from fosr_cli.formats.staging import Sink
from fosr_cli.patch import Patch, unique

BLOCK = 262_144


class TuDataset(Document):
    """Columns are named by their files: `labels` is NAME_edge_labels.txt or NAME_node_labels.txt."""

    dataset = True
    relation_name = "relations"

    def __init__(self, source: Source) -> None:
        everything = _files(source)
        found = _adjacency_files(everything)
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

    def own_values(self) -> dict[str, Array]:
        has_labels = "labels" in self.edge_names and len(self.ends) > 0
        return {"labels": np.asarray(self.edge_column("labels").max(0) + 1)} if has_labels else {}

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
        folder = _folder_in(sink, self.prefix, {*self._files, *created})
        with sink.members() as members:
            for name, opener in self._files.items():
                if name not in tails:
                    members.copy(folder + name, opener())
                    continue
                with opener() as old, members.open(folder + name) as stream:
                    stream.writelines(_extended(old, patch.keep, tails[name]))
            for name, values in created.items():
                with members.open(folder + name) as stream:
                    stream.writelines(_lines(patch.surviving(values)))


def _extended(old: IO[bytes], keep: Array | None, tail: Array) -> Iterator[bytes]:
    """Yield a file's lines, less the removed ones, and then the new ones with the same line end."""
    newline = b"\r\n" if old.readline().endswith(b"\r\n") else b"\n"
    old.seek(0)
    chunks = iter(partial(old.read, 1 << 22), b"") if keep is None else compress(filter(bytes.strip, old), keep)
    held = None  # The white space at the end, held back in case it is the file's last.
    for chunk in chunks:
        if body := chunk.rstrip():
            yield (held or b"") + body
            held = b""
        held = None if held is None else held + chunk[len(body) :]
    yield newline * (held is not None)
    yield from (block.replace(b"\n", newline) for block in _lines(tail))


def _lines(values: Array) -> Iterator[bytes]:
    table = values[:, None] if values.ndim == 1 else values.reshape(len(values), int(np.prod(values.shape[1:])))
    template = ", ".join(["%s"] * table.shape[1]) + "\n"
    for start in range(0, len(table), BLOCK):
        block = table[start : start + BLOCK]
        repeats = len(block) if (block == block[0]).all() else 1
        block = block[: len(block) // repeats].ravel()
        items = block.tolist() if block.dtype.kind in "iu" else spell(block * 1)
        yield (template * (len(items) // table.shape[1]) % tuple(items)).encode() * repeats


def _folder_in(sink: Sink, prefix: str, names: set[str]) -> str:
    """Return the path of the files within the destination, unless stale ones there would be misread."""
    if not sink.is_folder:
        return f"{prefix}/"
    for path in sorted(Path(sink.name).iterdir()):
        if re.fullmatch(rf"{re.escape(prefix)}_(edge|node|graph)_.+\.txt", path.name) and path.name not in names:
            raise DataError(f"{path} would no longer fit the dataset beside it; delete it or choose another folder")
    return ""


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _files(source: Source) -> dict[PurePosixPath, Callable[[], IO[bytes]]]:
    if source.is_folder:
        paths = [path for pattern in ("*", "*/*", "*/*/*") for path in sorted(source.path.glob(pattern))]
        return {
            PurePosixPath(path.relative_to(source.path).as_posix()): partial(_open, path)
            for path in paths
            if path.is_file() and not path.name.startswith(".")
        }
    archive = source.archive
    if archive is None:
        return {}
    files: dict[PurePosixPath, Callable[[], IO[bytes]]] = {}
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if not member.is_dir() and path.name and not path.name.startswith("."):
            if path.name.endswith(("_A.txt", "_graph_indicator.txt")):
                limits.check_expansion(member.file_size, member.compress_size)
            files[path] = partial(archive.open, member)
    return files


def _adjacency_files(files: dict[PurePosixPath, Callable[[], IO[bytes]]]) -> list[PurePosixPath]:
    """Return the NAME_A.txt files nearest the top."""
    found = [path for path in files if path.name.endswith("_A.txt")]
    top = min((len(path.parts) for path in found), default=0)
    return [path for path in found if len(path.parts) == top]


def create(conversion: Conversion, sink: Sink) -> None:
    document = conversion.document
    prefix = re.sub(r"[^\w-]", "", Path(document.name).name.split(".")[0]) or "graphs"
    order, ids = in_index_order(conversion)
    rows, ends = both_directions(conversion)
    edge_columns = conversion.edge_columns("edge_relations", "edge_weight", "edge_")
    columns = {
        "edge": {name: values[rows] for name, values in edge_columns.items()},
        "node": {name: document.node_column(name)[order] for name in document.node_names},
        "graph": document.graph_columns(),
    }
    tables = {"A": ends + 1, "graph_indicator": owners(document.ptr) + 1}
    usual = {"node_x": "node_attributes", "graph_y": "graph_labels", "edge_attr": "edge_attributes"}
    for domain, own in columns.items():
        named = {f"{domain}_" + re.sub(r"[^\w-]", "_", name.removeprefix(f"{domain}_")): name for name in own}
        conversion.leave(
            f"{domain} attributes that are text or have gaps",
            (name for name in own if own[name].dtype.kind not in "biuf"),
        )
        for part, name in named.items():
            alias = "graph_attributes" if part == "graph_y" and own[name].dtype.kind == "f" else usual.get(part, part)
            if own[name].dtype.kind in "biuf":
                taken = alias in named or (part == "node_x" and "node_labels" in named)
                tables[unique(part if taken else alias, tables)] = own[name]
    if ids is not None:
        conversion.leave("node ids")
    folder = _folder_in(sink, prefix, {f"{prefix}_{part}.txt" for part in tables})
    with sink.members() as members:
        for part, values in tables.items():
            with members.open(f"{folder}{prefix}_{part}.txt") as stream:
                stream.writelines(_lines(values))


FORMAT = Format("tu", (".zip",), lambda source: bool(_adjacency_files(_files(source))), TuDataset, create, binary=True)
