"""A patched document in terms that any format can write, and a record of what is left behind."""

import re
from collections.abc import Iterable

import numpy as np

from fosr_cli.core.arrays import Array, arc_keys, locate, pair_keys
from fosr_cli.errors import DataError, option
from fosr_cli.formats.document import Document
from fosr_cli.tables import learning
from fosr_cli.tables.names import is_edge_id, is_mask
from fosr_cli.tables.patch import Patch, unique
from fosr_cli.tables.table import Split, as_column, gaps, shown

# How `Document.extras` begins the things that only some formats take.
SPLITS, SPARSE_FEATURES = "splits", "sparse features"
MASK_NAMES = ("train_mask", "val_mask", "test_mask")
_INDEX = re.compile("0|[1-9][0-9]{0,17}")
_LEARNED = (*learning.FEATURE_NAMES, "attributes", "labels", "y")


class Conversion:
    """Columns are for formats of text, and arrays for those that hold no gaps."""

    def __init__(self, document: Document, patch: Patch) -> None:
        self.document, self._patch = document, patch
        self.notes: list[str] = []
        self._left_behind = document.extras()
        self._real = document.real_rows(patch)
        if document.absent is not None:
            self.leave("stored zeros and repeated entries")
        self.ends = patch.ends(document.ends)[self._real]

    def ids(self) -> list[str]:
        return self.document.distinct_labels()

    @property
    def is_bare(self) -> bool:
        """Whether the output is for readers that take no relation and no comment."""
        return self._patch.relation is None and (len(self._patch.new) > 0 or not self._patch.created)

    def relation_name(self, usual: str) -> str | None:
        """Return what the target calls the relation, if this run writes one."""
        relation = self._patch.relation
        return None if relation is None else relation.name if relation.renamed else usual

    def edge_columns(self, relation: str, weight: str, prefix: str = "") -> dict[str, Array]:
        """Return the edge columns under the target's names for them, with the relation last.

        With a prefix, they are arrays.
        """
        document, patch = self.document, self._patch
        own = patch.relation.name if patch.relation else document.relation_name
        relation = self.relation_name(relation) or relation
        columns = {name: self._extended(name, bool(prefix)) for name in document.edge_names}
        for name, values in (document.id_column(patch) | patch.created).items():
            columns[name] = patch.surviving(values)
        columns = {name: values[self._real] for name, values in columns.items()}
        last = {relation: columns.pop(own)} if own in columns else {}
        if patch.relation:
            last = {relation: document.edge_type(patch, own)}
        renamed: dict[str, Array] = {}
        for name, values in columns.items():
            wanted = weight if name == document.weight_name else prefix + name.removeprefix(prefix)
            renamed[unique(wanted, {*renamed, relation, f"{prefix}index"})] = values
        return renamed | last

    def edge_arrays(self, relation: str) -> dict[str, Array]:
        return self.edge_columns(relation, "edge_weight", "edge_")

    def _extended(self, name: str, as_array: bool) -> Array:
        """Apply the patch. A blank among integers would become a 0, which passes for a real kind of edge."""
        patch, column = self._patch, self.document.edge_column(name)
        if self.document.holds_arrays:
            return patch.extend(name, column)
        whole = np.concatenate((column, patch.tail(name, column)))
        blank = gaps(whole)
        if name not in patch.filled:
            blank[len(column) :] = True
        present = as_column(whole[~blank].tolist()) if whole.dtype == object else whole[~blank]
        present = _parsed(name, present) if as_array else present
        holds_integers = len(present) > 0 and present.dtype.kind in "iu"
        if not holds_integers and (present.ndim == 1 or not as_array):
            return patch.surviving(whole)
        closed = np.zeros((len(whole), *present.shape[1:]), present.dtype)
        closed[~blank] = present
        if not as_array:  # The input's own gaps can stay.
            blank[: len(column)] = False
        if holds_integers and blank.any() and not is_mask(name):
            closed[blank] = self._own_integers(name, present, int(blank.sum()))
        return patch.surviving(closed if as_array else np.concatenate((column, closed[len(column) :])))

    def _own_integers(self, name: str, present: Array, count: int) -> Array:
        row = present.max(0) + 1
        if is_edge_id(name) and present.ndim == 1:
            return row + np.arange(count)
        if self._patch.unused_integer is not None and (shared := self._patch.unused_integer(name)) is not None:
            row = np.maximum(row, shared)
        self.notes.append(f"Edges with no {name} of their own get {shown(row)}, the largest plus one.")
        return row

    def node_columns(self) -> dict[str, Array]:
        document = self.document
        return self._with_masks({name: document.node_column(name) for name in document.node_names}, on_members=False)

    def graph_columns(self) -> dict[str, Array]:
        columns, targets = self.document.graph_columns(), self.document.targets()
        # Classes that the source numbers keep those numbers.
        if targets is not None and not any(is_same(name, _parsed(name, columns[name]), targets) for name in columns):
            columns = {"y": targets} | columns
        return self._with_masks(columns, on_members=True)

    def node_arrays(self) -> dict[str, Array]:
        return {name: _parsed(name, values) for name, values in self.node_columns().items()}

    def graph_arrays(self) -> dict[str, Array]:
        return {name: _parsed(name, values) for name, values in self.graph_columns().items()}

    def _with_masks(self, columns: dict[str, Array], on_members: bool) -> dict[str, Array]:
        """Add the splits that are not columns yet, as masks with a column for each split."""
        document = self.document
        splits = self.usable_splits() if self.is_left(SPLITS) and document.splits_members() == on_members else []
        if not splits:
            return columns
        self.carry(SPLITS)
        masks = np.zeros((3, len(document.ptr) - 1 if on_members else document.num_nodes, len(splits)), bool)
        for index, split in enumerate(splits):
            for part, items in enumerate(split):
                masks[part, items, index] = True
        return columns | dict(zip(MASK_NAMES, masks[..., 0] if len(splits) == 1 else masks))

    def usable_splits(self) -> list[Split]:
        """Return the splits, unless they divide something else than nodes or graphs, such as edges."""
        try:
            return self.document.splits()
        except DataError:
            return []

    def only_numbers(self, domain: str, arrays: dict[str, Array]) -> dict[str, Array]:
        """Return the arrays that hold numbers, and leave the rest."""
        numeric = {name: values for name, values in arrays.items() if values.dtype.kind in "biuf"}
        self.leave(f"{domain} attributes that are text or have gaps", (name for name in arrays if name not in numeric))
        return numeric

    def leave(self, what: str, names: Iterable[str] | None = None) -> None:
        """Record something that the target cannot hold; with `names`, only if there are any."""
        listed = None if names is None else ", ".join(names)
        if listed != "":
            self._left_behind.append(f"{what} ({listed})" if listed else what)

    def is_left(self, what: str) -> bool:
        return any(one.startswith(what) for one in self._left_behind)

    def carry(self, what: str) -> None:
        """Record that the target holds one of the document's extras after all."""
        self._left_behind = [one for one in self._left_behind if not one.startswith(what)]

    def all_notes(self) -> list[str]:
        lost = [f"Not carried into this format: {'; '.join(self._left_behind)}."] if self._left_behind else []
        return lost + self.notes


def _parsed(name: str, column: Array) -> Array:
    """Turn features, labels and masks back into numbers, where a format of text had to spell their rows."""
    is_learned = learning.plain_name(name) in _LEARNED or learning.is_split(name)
    values = learning.numeric(column) if is_learned else None
    return column if values is None else values


def is_same(name: str, column: Array, derived: Array) -> bool:
    """Whether a column is written anyway, as the features or the targets."""
    if learning.plain_name(name) not in (*_LEARNED, *learning.TARGET_NAMES) or column.dtype.kind not in "biuf":
        return False
    return np.array_equal(learning.as_matrix(column), learning.as_matrix(derived), equal_nan=True)


def in_index_order(conversion: Conversion) -> tuple[Array | slice, Array | None]:
    """Return which node goes to each index, and the ids if they are not simply the indices.

    Integer ids often index a feature matrix, so they are sorted, and any renumbering is noted.
    """
    document = conversion.document
    if document.indexed or document.counted:
        return slice(None), None
    ids = conversion.ids()
    if all(one == str(index) for index, one in enumerate(ids)):
        return slice(None), None
    if document.dataset or not all(map(_INDEX.fullmatch, ids)):
        return slice(None), np.array(ids, object)
    values = np.array(ids, np.int64)
    order = np.argsort(values)
    conversion.ends = np.argsort(order)[conversion.ends]
    if values.max() == len(ids) - 1:
        return order, None
    note = (
        f"The ids are not 0 to {len(ids) - 1}, so the nodes are renumbered in rising order of id, and a feature "
        "matrix must be reordered to match."
    )
    if "num_nodes" in document.read_options:
        note += f" To keep them as indices, pass {option('num_nodes', int(values.max()) + 1)}."
    conversion.notes.append(note)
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


def one_direction(conversion: Conversion, columns: dict[str, Array]) -> Array:
    """Return the rows that run the same way as the first one of their pair, and note what only the others held."""
    ends = conversion.ends
    _, firsts, pair_of_row = np.unique(pair_keys(ends), return_index=True, return_inverse=True)
    first = firsts[pair_of_row]
    is_reverse = ends[:, 0] != ends[first, 0]
    mirrors = first[is_reverse]
    differing = (
        name
        for name, values in columns.items()
        if not np.array_equal(values[is_reverse], values[mirrors], equal_nan=True)
    )
    conversion.leave("values that differ in an edge's second direction", differing)
    edges = np.count_nonzero(ends[firsts, 0] != ends[firsts, 1])
    if (conversion.document.directed or len(mirrors)) and len(np.unique(mirrors)) < edges:
        conversion.leave("direction")
    return np.flatnonzero(~is_reverse)
