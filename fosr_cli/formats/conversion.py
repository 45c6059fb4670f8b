"""A patched document in terms that any format can write, and a record of what is left behind."""

import re
from collections.abc import Iterable

import numpy as np

from fosr_cli.core.arrays import Array, arc_keys, locate
from fosr_cli.formats.document import Document
from fosr_cli.tables.patch import Patch, unique

_INDEX = re.compile("0|[1-9][0-9]{0,17}")


class Conversion:
    def __init__(self, document: Document, patch: Patch) -> None:
        self.document, self._patch = document, patch
        self.notes: list[str] = []
        self._left_behind = document.extras()
        self._real: Array | slice = slice(None)
        if document.absent is not None:
            self._real = patch.surviving(np.append(~document.absent, np.ones(len(patch.new), bool)))
            self.leave("stored zeros")
        self.ends = patch.ends(document.ends)[self._real]

    def ids(self) -> list[str]:
        return self.document.labels(np.arange(self.document.num_nodes))

    def edge_columns(self, relation: str, weight: str, prefix: str = "") -> dict[str, Array]:
        """Return the edge columns under the target's names for them, with the relation last."""
        document, patch = self.document, self._patch
        columns = {name: patch.extend(name, document.edge_column(name)) for name in document.edge_names}
        columns |= {
            name: patch.surviving(values) for name, values in (document.id_column(patch) | patch.created).items()
        }
        own = patch.relation.name if patch.relation else document.relation_name
        relation = own if patch.relation and patch.relation.renamed else relation
        last = {relation: document.edge_type(patch, own)} if patch.relation else {}
        if own in columns:
            last.setdefault(relation, columns.pop(own))
        renamed: dict[str, Array] = {}
        for name, values in columns.items():
            wanted = weight if name == document.weight_name else prefix + name.removeprefix(prefix)
            renamed[unique(wanted, {*renamed, relation, f"{prefix}index"})] = values
        return {name: values[self._real] for name, values in (renamed | last).items()}

    def leave(self, what: str, names: Iterable[str] | None = None) -> None:
        """Record something that the target cannot hold; with `names`, only if there are any."""
        listed = None if names is None else ", ".join(names)
        if listed != "":
            self._left_behind.append(f"{what} ({listed})" if listed else what)

    def all_notes(self) -> list[str]:
        lost = "; ".join(self._left_behind)
        return [f"Not carried into this format: {lost}."] * bool(lost) + self.notes


def in_index_order(conversion: Conversion) -> tuple[Array | slice, Array | None]:
    """Return which node goes to each index, and the ids if they are not simply the indices.

    Integer ids often index a feature matrix, so they are sorted, and any renumbering is noted.
    """
    document = conversion.document
    if document.indexed or document.counted:
        return slice(None), None
    ids = conversion.ids()
    if document.dataset or not all(map(_INDEX.fullmatch, ids)):
        return slice(None), np.array(ids, object)
    values = np.array(ids, np.int64)
    order = np.argsort(values)
    conversion.ends = np.argsort(order)[conversion.ends]
    if values.max() == len(ids) - 1:
        return order, None
    hint = f" To keep them as indices, pass --num-nodes {values.max() + 1}."
    conversion.notes.append(
        f"The ids are not 0 to {len(ids) - 1}, so the nodes are renumbered in rising order of id, and a feature "
        f"matrix must be reordered to match.{hint * ('num_nodes' in document.read_options)}"
    )
    return order, values[order]


def both_directions(conversion: Conversion) -> tuple[Array | slice, Array]:
    """Follow each row by its reverse unless that is listed. Return each result's row, and the ends."""
    ends = conversion.ends
    listed, reverse = arc_keys(ends[:, 0], ends[:, 1]), arc_keys(ends[:, 1], ends[:, 0])
    listed.sort()
    if np.array_equal(listed, np.sort(reverse)):
        return slice(None), ends
    lone = locate(listed, reverse) < 0
    if conversion.document.directed and lone.any():
        conversion.leave("direction", [f"{lone.sum():,} one-way edges are now listed both ways"])
    rows = np.repeat(np.arange(len(ends)), 1 + lone)
    return rows, np.where((np.diff(rows, prepend=-1) == 0)[:, None], ends[rows, ::-1], ends[rows])
