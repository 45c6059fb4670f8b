"""Read an OGB dataset, and write it back with each graph's new edges after its old ones."""

import os
from pathlib import PurePosixPath

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array, group_by, offsets, owner_of
from fosr_cli.errors import DataError
from fosr_cli.formats.conversion import SPLITS
from fosr_cli.formats.folders.document import FolderDataset, checked_stem
from fosr_cli.formats.folders.files import keep_files, list_files
from fosr_cli.formats.folders.reading import blocks, count_rows, load_integers
from fosr_cli.formats.folders.writing import lines, spliced
from fosr_cli.formats.ogb import files
from fosr_cli.formats.ogb.files import EDGE_COUNTS, EDGES, NODE_COUNTS, SEPARATOR
from fosr_cli.formats.source import Source, reading
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.learning import as_matrix, checked_indices
from fosr_cli.tables.names import bare_name
from fosr_cli.tables.patch import Patch, unique
from fosr_cli.tables.table import Split


class OgbDataset(FolderDataset):
    """The files list each edge once, graph by graph, with the nodes numbered within their graph."""

    indexed = True
    relation_name = "edge_type"
    separator = SEPARATOR

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._find_files(source)
        self.column_files = {"edge": {}, "node": {}, "graph": {}}
        for name in sorted(self.files):
            if column := files.column_of(name):
                own = self.column_files[column[0]]
                own[unique(column[1], own)] = name
        node_counts, edge_counts = self._read_counts(NODE_COUNTS), self._read_counts(EDGE_COUNTS)
        if len(node_counts) != len(edge_counts):
            raise DataError(f"{NODE_COUNTS} lists {len(node_counts):,} graphs, but {EDGE_COUNTS} {len(edge_counts):,}")
        self.ptr, self._edge_ptr = offsets(node_counts), offsets(edge_counts)
        limits.check_size(self.num_nodes, limits.MAX_NODES, "nodes")
        self.ends = self._read_ends(node_counts, edge_counts)
        for domain, own in self.column_files.items():
            for name in own.values():
                self.check_length(name, count_rows(name, self.files[name]), domain)
        self.dataset = len(node_counts) > 1 or "y" in self.column_files["graph"]
        self.description = "OGB dataset" if self.dataset else "OGB graph"

    def _find_files(self, source: Source) -> None:
        found = files.raw_folders(list_files(source))
        if len(found) != 1:
            raise DataError(f"expected one raw/edge.csv.gz, and found {', '.join(map(str, found)) or 'none'}")
        if found[0].name != "raw":
            raise DataError("these are the files in an OGB dataset's raw/; name the folder that holds raw/ and split/")
        root = found[0].parent
        self._title = root.name or PurePosixPath(os.path.basename(os.path.abspath(source.path))).stem
        everything = list_files(source, below=root)
        within = {str(path.relative_to(root)): name for path, name in everything.items() if path.is_relative_to(root)}
        for name, variant in files.VARIANTS.items():
            if name in within:
                raise DataError(f"an OGB dataset with {variant} is not read; load it with ogb, and use fosr_cli.pyg")
        self.files = keep_files(
            source, {path: name for path, name in within.items() if not path.startswith("processed/")}
        )
        self.elsewhere = [str(path) for path in everything if not path.is_relative_to(root)]

    def _read_counts(self, name: str) -> Array:
        counts = load_integers(name, self.file(name), np.int32)
        if counts.shape[1] != 1 or (counts < 0).any():
            raise DataError(f"{name} must list one count a line")
        return counts[:, 0]

    def _read_ends(self, node_counts: Array, edge_counts: Array) -> Array:
        ends = self.load_pairs(EDGES)
        if len(ends) != self._edge_ptr[-1]:
            raise DataError(f"{EDGES} has {len(ends):,} lines, but {EDGE_COUNTS} adds up to {self._edge_ptr[-1]:,}")
        outside = (ends < 0) | (ends >= np.repeat(node_counts, edge_counts)[:, None])
        if outside.any():
            row = outside.argmax() // 2
            graph = owner_of(self._edge_ptr, np.array(row))
            raise DataError(
                f"{EDGES}: line {row + 1}: graph {graph} has {node_counts[graph]:,} nodes by {NODE_COUNTS}, "
                f"numbered from 0, so it has no edge {ends[row, 0]} - {ends[row, 1]}"
            )
        ends += np.repeat(self.ptr[:-1].astype(np.int32), edge_counts)[:, None]
        return ends

    def load_column(self, name: str) -> Array:
        try:
            return super().load_column(name)
        except DataError:
            if name != self.column_files["graph"].get("y"):
                raise
        # The labels of ogbg-code2 are words.
        text = b"".join(blocks(name, self.files[name])).decode()
        return np.array([line.strip() for line in text.split("\n") if line.strip()], object)

    @staticmethod
    def is_named(name: str, *wanted: str) -> bool:
        return bare_name(name) in map(bare_name, wanted)

    def find_edge_name(self, asked: str) -> str | None:
        return super().find_edge_name("edge_attr" if asked in ("edge-feat", "edge_feat") else asked)

    def targets(self) -> Array | None:
        """One column for each task, as OGB's evaluators take them."""
        labels = super().targets()
        return None if labels is None else as_matrix(labels)

    def _split_names(self) -> list[str]:
        folders = {name.split("/")[1] for name in self.files if name.startswith("split/")}
        return sorted(split for split in folders if files.split_files(split)[0] in self.files)

    def splits(self) -> list[Split]:
        count = len(self.ptr) - 1 if self.splits_members() else self.num_nodes
        with reading(self.name):
            return [
                Split(*(self._read_indices(name, count) for name in files.split_files(split)))
                for split in self._split_names()
            ]

    def _read_indices(self, name: str, count: int) -> Array:
        if name not in self.files:
            return np.empty(0, np.int64)
        return checked_indices(name, self.load_column(name), count)

    def extras(self) -> list[str]:
        splits = self._split_names()
        structure = [EDGES, NODE_COUNTS, EDGE_COUNTS, *(name for split in splits for name in files.split_files(split))]
        others = self.other_files([*structure, *(name for name in self.files if name.startswith("RELEASE_v"))])
        return [*others, f"{SPLITS} ({', '.join(splits)})"] if splits else others

    def write(self, patch: Patch, sink: Sink) -> None:
        members = self.member_of(patch.new[:, 0])
        order, new_ptr = group_by(members, len(self.ptr) - 1)
        places = self._edge_ptr[members[order] + 1]
        kept_ptr = self._edge_ptr if patch.keep is None else offsets(patch.keep)[self._edge_ptr]
        new = {EDGES: patch.new - self.ptr[members, None]}
        new |= {name: self.new_rows(column, patch) for column, name in self.column_files["edge"].items()}
        texts = {name: self.rewritten(name, patch, rows[order], places) for name, rows in new.items()}
        texts[EDGE_COUNTS] = lines(np.diff(kept_ptr + new_ptr), SEPARATOR)
        for column, values in patch.created.items():
            on_old, on_new = np.split(values, [len(self.ends)])
            text = spliced(lines(on_old, SEPARATOR), patch.keep, on_new[order], places, SEPARATOR)
            texts[files.further_file("edge", checked_stem(column))] = text
        self.write_files(sink, files.folder_in(sink, self._title, self.files | texts), texts)
