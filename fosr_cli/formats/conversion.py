"""A patched document in terms that any format can write, and a record of what is left behind."""

from collections.abc import Iterable

import numpy as np

from fosr_cli.arrays import Array, arc_keys, locate
from fosr_cli.formats.document import Document
from fosr_cli.patch import Patch, unique


class Conversion:
    def __init__(self, document: Document, patch: Patch) -> None:
        self.document, self._patch = document, patch
        self.notes: list[str] = []
        self._left_behind = document.extras()
        self._real: Array | slice = slice(None)
        if document.absent is not None:
            self._real = patch.surviving(np.append(~document.absent, np.ones(len(patch.new), bool)))
            self.leave("stored zeros")
        self.ends = patch.ends(document)[self._real]

    def ids(self) -> list[str]:
        return self.document.labels(np.arange(self.document.num_nodes))

    def edge_columns(self, relation: str, weight: str, prefix: str = "") -> dict[str, Array]:
        """Return the edge columns under the target's names for them, with the relation last."""
        document, patch = self.document, self._patch
        columns = {name: patch.extend(name, document.edge_column(name)) for name in document.edge_names}
        columns |= {
            name: patch.surviving(values)
            for name, values in (document.id_column(patch) | patch.created).items()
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
