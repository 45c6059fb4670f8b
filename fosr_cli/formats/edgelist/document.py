"""An edge list as a document: parsed, checked for ambiguity, and written back."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fosr_cli.errors import option
from fosr_cli.formats.edgelist.ambiguity import refuse_ambiguity
from fosr_cli.formats.edgelist.create import SUFFIX_DELIMITERS, notes_on_ncol
from fosr_cli.formats.edgelist.parsed import ParsedEdgeList
from fosr_cli.formats.edgelist.writer import needs_value, rewrite
from fosr_cli.formats.source import Source, format_suffix
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.fill import UnusedIntegers
from fosr_cli.tables.patch import Patch


class EdgeList(ParsedEdgeList):
    def check(self, source: Source) -> None:
        refuse_ambiguity(self, source.options)

    def describe_blank(self, name: str) -> str:
        if self.holds_row_ids(name):
            return "unused ids"
        if not needs_value(self, name):
            return "empty"
        return "0" if UnusedIntegers([self]).for_column(self, name) is None else "the largest plus one"

    def suits(self, suffix: str) -> bool:
        if suffix == format_suffix(Path(self.name)) or (suffix, self.delimiter) == (".csv", ";"):
            return True
        return SUFFIX_DELIMITERS.get(suffix, self.delimiter) == self.delimiter

    def notes_on(self, patch: Patch, sink: Sink) -> list[str]:
        notes = self._lost_nodes(patch) + notes_on_ncol(sink, patch.relation is not None)
        if patch.created and _only_appends(patch):
            notes.append(f"The rows keep their shape, so they lack {', '.join(patch.created)}.")
        return notes

    def _lost_nodes(self, patch: Patch) -> list[str]:
        if patch.keep is None:
            return []
        before, after = (
            np.bincount(ends.ravel(), minlength=self.num_nodes) for ends in (self.ends, patch.ends(self.ends))
        )
        lost = np.flatnonzero((before > 0) & (after == 0))
        if not len(lost):
            return []
        way = f"read it with {option('num_nodes', self.num_nodes)}" if self.indexed else "write .graphml or .npz"
        return [
            f"{len(lost):,} of the {self.num_nodes:,} nodes, such as {self.labels(lost[:1])[0]!r}, have no edge left, "
            f"so the edge list no longer names them. To keep them, {way}."
        ]

    def write(self, patch: Patch, sink: Sink) -> None:
        patch = replace(patch, created={}) if _only_appends(patch) else patch
        sink.write(self.text.encode(rewrite(self, patch)))


def _only_appends(patch: Patch) -> bool:
    """Edges without a relation are for readers that take no further column, not even a method's own."""
    return patch.relation is None and len(patch.new) > 0
