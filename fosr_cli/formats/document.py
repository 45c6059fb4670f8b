"""A table that was read from a file, and the helpers that writers share."""

import re
from collections.abc import Iterable, Sequence
from typing import NoReturn

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.table import Table


class Document(Table):
    """A table that was read from a file and keeps it, so that writing it back loses nothing.

    A format must supply:

    - `ends` and `ptr`, set while reading;
    - `labels`, unless `indexed` is set;
    - `edge_names` with `edge_column`, and `node_names` with `node_column`, if it has attributes;
    - `write`, unless it is only read.

    Every other member has a default. A document must pickle, so it holds no open file and no parser.
    """

    # `formats.read` sets these two.
    format = ""  # The name of its `Format`; empty for a graph that was never in a file.
    read_options: Sequence[str] = ()  # Those that its format honours, for hints.

    description = ""  # How the file was understood, for the summary.
    notes: Sequence[str] = ()  # What a reader of the summary should know about it.

    def write(self, patch: Patch, sink: Sink) -> None:
        """Write the original with the patch applied."""
        raise NotImplementedError

    def check_writable(self) -> None:
        """Raise, before any work is done, if per-edge data could not be kept aligned."""

    def notes_for(self, sink: Sink) -> list[str]:
        """Return what might surprise in a file that `write` made."""
        return []

    def suits(self, suffix: str) -> bool:
        """Whether what `write` makes may go under this suffix of its format. If not, the file is made anew."""
        return True

    def notes_on(self, patch: Patch, sink: Sink) -> list[str]:
        """Return what `write` cannot show of this patch."""
        return []

    def labels(self, nodes: Array) -> list[str]:
        return [str(node) for node in nodes.tolist()]

    # The rest serves a change of format.

    indexed = False  # Whether each id is simply the node's number.
    counted = False  # Whether the ids only count the nodes from 1, so that no other format needs them.

    side_names = ("source", "target")  # Where the table has `sides`.

    def distinct_labels(self) -> list[str]:
        """Return every node's id. If two id spaces share one, each id gets the name of its side, as in `user:1`."""
        ids = self.labels(np.arange(self.num_nodes))
        if self.sides is None or len(set(ids)) == len(ids):
            return ids
        return [f"{self.side_names[side]}:{one}" for side, one in zip(self.sides.tolist(), ids)]

    def id_column(self, patch: Patch) -> dict[str, Array]:
        """Return the ids of the old and new edges, if they have any outside the columns."""
        return {}

    def extras(self) -> list[str]:
        """Name what only this format can hold."""
        return []

    def patched(self, patch: Patch) -> NoReturn:
        raise AttributeError("a graph from a file has no `graph`; use `save`, `edge_index` or `added`")


def unused_ids(existing: Iterable[str], count: int) -> list[str]:
    """Return new ids that continue the numbering of the last existing one."""
    taken = list(existing)
    last = re.fullmatch(r"(.*?)[0-9]{1,18}", taken[-1], re.S) if taken and len(taken[-1]) < 200 else None
    prefix = last[1] if last else "e"
    tails = (name[len(prefix) :] for name in taken if name.startswith(prefix))
    start = 1 + max((int(tail) for tail in tails if len(tail) < 99 and tail.isdecimal()), default=-1)
    return [f"{prefix}{number}" for number in range(start, start + count)]


def spell(values: Array) -> list[str | None]:
    """Return a column as text that reads back to the same values, with None for gaps."""
    if values.ndim > 1:
        return [" ".join(filter(None, spell(row.ravel()))) for row in values]
    if values.dtype.kind == "f" and values.dtype != np.float64:
        return values.astype(str).tolist()  # Shortest for its own precision: 0.1, not 0.10000000149.
    if values.dtype.kind == "S":
        return [value.decode(errors="backslashreplace") for value in values.tolist()]
    return [None if value is None else str(value) for value in values.tolist()]
