"""A dataset whose columns are files."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError, OptionError, option
from fosr_cli.formats.document import Document
from fosr_cli.formats.folders.files import File
from fosr_cli.formats.folders.reading import blocks, load_integers, load_numbers
from fosr_cli.formats.folders.writing import spliced, write_member
from fosr_cli.formats.source import reading
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.patch import Patch


class FolderDataset(Document):
    """A subclass sets `files`, `elsewhere` and `column_files`, and then `ends` and `ptr`."""

    holds_arrays = True
    separator: str
    files: dict[str, File]  # All that are copied, by their paths within the dataset.
    elsewhere: list[str]  # Those that lie outside it.
    column_files: dict[str, dict[str, str]]  # For "edge", "node" and "graph", the file behind each column.

    def __init__(self) -> None:
        self._loaded: dict[str, Array] = {}

    def file(self, name: str) -> File:
        if name not in self.files:
            raise DataError(f"{name} is missing")
        return self.files[name]

    def load_pairs(self, name: str) -> Array:
        pairs = load_integers(name, self.file(name), np.int32)
        if len(pairs) and pairs.shape[1] != 2:
            raise DataError(f"{name} must have two node numbers a line")
        return pairs.reshape(-1, 2)

    def load_column(self, name: str) -> Array:
        values = load_numbers(name, self.file(name))
        return values[:, 0] if values.shape[1] == 1 else values

    def check_length(self, name: str, length: int, domain: str) -> None:
        count = {"edge": len(self.ends), "node": self.num_nodes, "graph": len(self.ptr) - 1}[domain]
        if length != count:
            raise DataError(f"{name} has {length:,} lines for {count:,} {domain}s")

    def _column(self, domain: str, column: str) -> Array:
        name = self.column_files[domain][column]
        if name not in self._loaded:
            with reading(self.name):
                values = self.load_column(name)
                self.check_length(name, len(values), domain)
            self._loaded[name] = values
        return self._loaded[name]

    @property
    def edge_names(self) -> Sequence[str]:
        return list(self.column_files["edge"])

    def edge_column(self, name: str) -> Array:
        return self._column("edge", name)

    @property
    def node_names(self) -> Sequence[str]:
        return list(self.column_files["node"])

    def node_column(self, name: str) -> Array:
        return self._column("node", name)

    def graph_columns(self) -> dict[str, Array]:
        return {name: self._column("graph", name) for name in self.column_files["graph"]}

    def place(self, row: int) -> str:
        return f"{self.name}: line {row + 1} of the per-edge files"

    def other_files(self, structure: Sequence[str]) -> list[str]:
        """Describe, for `extras`, the files that are neither a column nor among these."""
        known = {*structure, *(name for own in self.column_files.values() for name in own.values())}
        others = [name for name in self.files if name not in known] + self.elsewhere
        return [f"files ({', '.join(others)})"] if others else []

    def notes_for(self, sink: Sink) -> list[str]:
        if not self.elsewhere:
            return []
        return [f"Not copied, as they lie outside the dataset's folder: {', '.join(self.elsewhere)}."]

    def check_writable(self) -> None:
        for name in self.edge_names:
            self.edge_column(name)

    def rewritten(self, name: str, patch: Patch, new: Array, places: Array) -> Iterator[bytes]:
        """Return the text of a per-edge file, with the new rows at the places that `spliced` takes."""
        return spliced(blocks(name, self.files[name]), patch.keep, new, places, self.separator)

    def new_rows(self, name: str, patch: Patch) -> Array:
        column = self.edge_column(name)
        if name in patch.filled:
            return patch.tail(name, column)
        return np.zeros((len(patch.new), *column.shape[1:]), np.uint8)

    def write_files(self, sink: Sink, folder: str, texts: dict[str, Iterator[bytes]]) -> None:
        """Write these texts, and a copy of every other file."""
        with sink.members() as members:
            for name in self.files | texts:
                if name in texts:
                    write_member(members, folder + name, texts[name])
                else:
                    members.copy(folder + name, self.files[name].open(), deflate=not name.endswith(".gz"))


def file_stem(column: str) -> str:
    """Return the name of a converted column as part of a file's."""
    return re.sub(r"[^\w-]", "_", column)


def checked_stem(column: str) -> str:
    """Return the name of a column that this run creates, which must be found again under it."""
    if re.search(r'[/\\:*?"<>|]', column):
        raise OptionError(f"{column!r} cannot be part of a file's name; pass another {option('relation_name')}")
    return column


def dataset_name(document: Document) -> str:
    """Return a name for the dataset that is made of a document."""
    return re.sub(r"[^\w-]", "", re.split(r"[/\\]", document.name.rstrip("/\\"))[-1].split(".")[0]) or "graphs"
