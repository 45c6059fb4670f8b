"""Read a TU dataset, and write it back with every per-edge file aligned."""

import os
from pathlib import Path

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.formats.folders.document import FolderDataset, checked_stem
from fosr_cli.formats.folders.files import keep_files, list_files
from fosr_cli.formats.folders.reading import load_integers
from fosr_cli.formats.folders.writing import lines
from fosr_cli.formats.source import Source
from fosr_cli.formats.staging import Sink
from fosr_cli.formats.tu.files import SEPARATOR, adjacency_files, column_of, folder_in
from fosr_cli.tables.patch import Patch


class TuDataset(FolderDataset):
    """Columns are named by their files: `labels` is NAME_edge_labels.txt or NAME_node_labels.txt."""

    dataset = True
    counted = True
    relation_name = "relations"
    separator = SEPARATOR

    def __init__(self, source: Source) -> None:
        super().__init__()
        everything = list_files(source)
        found = adjacency_files(everything)
        if len(found) != 1:
            raise DataError(f"expected one NAME_A.txt, and found {', '.join(map(str, found)) or 'none'}")
        self.prefix, folder = found[0].name.removesuffix("_A.txt"), found[0].parent
        self.description = f"TU dataset {self.prefix}"
        self.files = keep_files(source, {path.name: name for path, name in everything.items() if path.parent == folder})
        self.elsewhere = [str(path) for path in everything if path.parent != folder]
        self.column_files = {"edge": {}, "node": {}, "graph": {}}
        for name in self.files:
            if column := column_of(self.prefix, name):
                self.column_files[column[0]][column[1]] = name
        self.ptr = self._read_offsets()
        self.ends = self._read_ends()
        self.directed = not len(self.ends)

    def _file_name(self, part: str) -> str:
        return f"{self.prefix}_{part}.txt"

    def _read_offsets(self) -> Array:
        name = self._file_name("graph_indicator")
        indicator = load_integers(name, self.file(name), np.int32)
        steps = np.diff(indicator[:, 0])
        if indicator.shape[1] != 1 or (steps < 0).any():
            raise DataError(f"{name} must list one graph number a line, in rising order")
        if (steps > 1).any():
            raise DataError(f"graph {indicator[(steps > 1).argmax(), 0] + 1} has no nodes in {name}")
        return np.concatenate(([0], np.flatnonzero(steps) + 1, [len(indicator)]))

    def _read_ends(self) -> Array:
        ends = self.load_pairs(self._file_name("A"))
        outside = (ends < 1) | (ends > self.num_nodes)
        if outside.any():
            line = outside.argmax() // 2 + 1
            raise DataError(f"{self._file_name('A')}: line {line}: nodes are numbered from 1 to {self.num_nodes:,}")
        ends -= 1
        return ends

    def member_name(self, index: int) -> str:
        return f"{self.prefix}[{index + 1}]"

    def labels(self, nodes: Array) -> list[str]:
        return super().labels(nodes + 1)

    def holds_only_integers(self, name: str) -> bool:
        return name.endswith(("labels", "relations")) and super().holds_only_integers(name)

    def targets(self) -> Array | None:
        """Classes are numbered from 0, as PyTorch Geometric does. Without classes, the graphs' attributes count."""
        labels = super().targets()
        if labels is None:
            return self.graph_columns().get("attributes")
        return np.unique(labels, return_inverse=True)[1] if labels.ndim == 1 and labels.dtype.kind == "i" else labels

    def extras(self) -> list[str]:
        return self.other_files([self._file_name("A"), self._file_name("graph_indicator")])

    def notes_for(self, sink: Sink) -> list[str]:
        notes, folder = super().notes_for(sink), Path(os.path.abspath(sink.name))
        if sink.is_folder and folder.name == "raw" and folder.with_name("processed").is_dir():
            notes.append(
                f"Delete {folder.with_name('processed')}, or PyTorch Geometric will load the old edges from it."
            )
        return notes

    def write(self, patch: Patch, sink: Sink) -> None:
        at_the_end = np.broadcast_to(len(self.ends), len(patch.new))
        new = {self._file_name("A"): patch.new + 1}
        new |= {name: self.new_rows(column, patch) for column, name in self.column_files["edge"].items()}
        texts = {name: self.rewritten(name, patch, rows, at_the_end) for name, rows in new.items()}
        created = {checked_stem(name): patch.surviving(values) for name, values in patch.created.items()}
        if patch.relation is not None and "labels" not in (*self.edge_names, *created):
            # PyTorch Geometric reads edge labels, and no file of relations.
            name = patch.relation.name
            created["labels"] = created[name] if name in created else self.edge_type(patch, name)
        texts |= {self._file_name(f"edge_{name}"): lines(values, SEPARATOR) for name, values in created.items()}
        self.write_files(sink, folder_in(sink, self.prefix, self.files | texts), texts)
