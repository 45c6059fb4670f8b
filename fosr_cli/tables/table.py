"""A graph as its owner lists it: one row for each listed edge, with ids and attributes."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array, arc_keys, locate, owner_of
from fosr_cli.errors import DataError
from fosr_cli.tables import learning
from fosr_cli.tables.learning import Columns
from fosr_cli.tables.names import bare_name
from fosr_cli.tables.patch import Patch

WEIGHT_NAMES = ("weight", "weights", "edge_weight", "edge_weights")
_INTEGER = re.compile("0|-?[1-9][0-9]{0,17}")


class Split(NamedTuple):
    """Indices of members for a graph task, and of nodes for a node task."""

    train: Array
    validation: Array
    test: Array


class Table:
    """What files and Python objects have in common. Direction, repeats and loops are all still here.

    A column is an array with one item a row. Text, and any column with gaps, has dtype `object`, with
    None in the gaps. Subclasses keep their original, so that `patched` or `write` loses nothing.
    """

    # 1. Every subclass supplies these.

    ends: Array  # (rows, 2) node numbers
    ptr: Array  # Node offsets of the members, as in `Graph`.

    def patched(self, patch: Patch) -> Any:
        """Return a copy of the original with the patch applied."""
        raise NotImplementedError

    # 2. A subclass overrides those of these that do not fit it.

    name = "graph"
    directed = False
    dataset = False
    absent: Array | None = None  # Marks rows that are no edge, such as a matrix's stored zeros.
    relation_name = "relation"
    sides: Array | None = None  # Where the ends are separate id spaces: 0 for each source node, 1 for each target.
    holds_arrays = False  # Its columns are typed arrays, which cannot have a gap for an added edge.
    part_of_dataset = False  # Other graphs, out of view, must get the same values on their added edges.
    takes_fill_functions = False

    @property
    def edge_names(self) -> Sequence[str]:
        return ()

    def edge_column(self, name: str) -> Array:
        raise KeyError(name)

    @property
    def node_names(self) -> Sequence[str]:
        return ()

    def node_column(self, name: str) -> Array:
        raise KeyError(name)

    def graph_columns(self) -> dict[str, Array]:
        """Return the columns that have one item for each member."""
        return {}

    def labels(self, nodes: Array) -> Any:
        """Return what the owner calls these nodes."""
        return nodes

    def label_pairs(self, pairs: Array) -> Any:
        return list(zip(self.labels(pairs[:, 0]), self.labels(pairs[:, 1])))

    def member_name(self, index: int) -> str:
        return f"{self.name}[{index}]" if self.dataset else self.name

    def place(self, row: int) -> str:
        """Say where a row is, for an error message."""
        source, target = self.labels(self.ends[row])
        return f"{self.name}: edge {source} - {target}"

    @property
    def weight_name(self) -> str | None:
        """The column that looks like weights, whether or not they are used."""
        return next((name for name in self.edge_names if self.is_named(name, *WEIGHT_NAMES)), None)

    def find_edge_name(self, asked: str) -> str | None:
        """Return the column that a user means, whatever the letter case and with or without `edge_`."""
        if asked in self.edge_names:
            return asked
        wanted = bare_name(asked)
        return next((name for name in self.edge_names if bare_name(name) == wanted), None)

    def holds_only_integers(self, name: str) -> bool:
        return self.edge_column(name).dtype.kind in "biu"

    def copies_of_relation(self, relation: str) -> Sequence[str]:
        """Name the columns that repeat the relation, and must go on doing so: a TU dataset's labels may."""
        if relation not in self.edge_names:
            return ()
        labels = (name for name in self.edge_names if bare_name(name) == "labels" and name != relation)
        return [name for name in labels if np.array_equal(self.edge_column(name), self.edge_column(relation))]

    def describe_blank(self, name: str) -> str:
        """Say what an added edge gets in a column for which a patch has no value."""
        return "0" if self.holds_arrays and self.edge_column(name).dtype.kind in "biufc" else "empty"

    def check_attributes(self, named: Sequence[str]) -> None:
        """Raise if an attribute might be per-edge, unless it is among the columns that the options name."""

    def call_fill(self, function: Callable[..., Any], new: Array) -> Any:
        """With `takes_fill_functions`, return a user's values for the (rows, 2) new rows, as NumPy can take them."""
        raise NotImplementedError

    def edge_index(self, patch: Patch) -> Any:
        return np.ascontiguousarray(patch.ends(self.ends)[self.real_rows(patch)].T, np.int64)

    def edge_type(self, patch: Patch, relation: str) -> Any:
        if relation in patch.created:
            return patch.surviving(patch.created[relation])[self.real_rows(patch)]
        return patch.extend(relation, numbers(self.edge_column(relation)).astype(np.int64))[self.real_rows(patch)]

    # 3. What a GNN learns from. Each is None or empty where the table has none, and by default goes by names.

    def features(self) -> Array | None:
        """Return the node features as a matrix, in their own type: integers stay integers."""
        columns = self._node_columns().without([self.node_target_name()])
        named = None if self._has_coordinates() else learning.named_features(columns, one_hot=True)
        return learning.all_numbers(columns) if named is None and not self.holds_arrays else named

    def edge_features(self) -> Array | None:
        """Return the same for each row, without the relation."""
        copies = self.copies_of_relation(self.relation_name)
        columns = Columns((name for name in self.edge_names if name not in copies), self.edge_column)
        return learning.named_features(columns, one_hot=False)

    def targets(self) -> Array | None:
        """Return each member's label or labels, with NaN for a gap."""
        columns = self._graph_columns()
        name = learning.target_name(columns)
        return None if name is None else learning.as_targets(columns[name])

    def node_targets(self) -> Array | None:
        """Return the same for each node."""
        name = self.node_target_name()
        return None if name is None else learning.as_targets(self._node_columns()[name])

    def splits(self) -> list[Split]:
        on_members = self.splits_members()
        count = len(self.ptr) - 1 if on_members else self.num_nodes
        try:
            return [Split(*parts) for parts in learning.find_splits(self._split_arrays(on_members), count)]
        except DataError as error:
            raise DataError(f"{self.name}: {error}") from None

    def splits_members(self) -> bool:
        """Whether `splits` divides the members, as for a graph task, and not the nodes."""
        return len(self.ptr) > 2 and (self.targets() is not None or self.node_target_name() is None)

    def node_target_name(self) -> str | None:
        """Return the plain name of the node column that is to be predicted."""
        columns = self._node_columns()
        if len(self.ptr) > 2 or (self.dataset and self.targets() is not None):
            columns = columns.without(learning.KIND_NAMES)
        return learning.target_name(columns.without(["y"]) if self._has_coordinates() else columns)

    def _has_coordinates(self) -> bool:
        """Whether the node attributes `x` and `y` place a drawing, and are not features and labels."""
        columns = self._node_columns()
        if self.holds_arrays or "x" not in columns or "y" not in columns:
            return False
        across, up = columns["x"], columns["y"]
        return across.ndim == 1 and across.dtype.kind in "if" and across.dtype == up.dtype

    def _node_columns(self) -> Columns:
        return Columns(self.node_names, self.node_column)

    def _graph_columns(self) -> Columns:
        columns = self.graph_columns()
        return Columns(columns, columns.__getitem__)

    def _split_arrays(self, on_members: bool) -> Columns:
        return self._graph_columns() if on_members else self._node_columns()

    # 4. The rest follows from those.

    @property
    def num_nodes(self) -> int:
        return int(self.ptr[-1])

    def member_of(self, nodes: Array) -> Array:
        return owner_of(self.ptr, nodes)

    def nodes_named(self, ids: Sequence[Any] | Array, side: int | None = None) -> Array:
        """Return the node that has each id, or -1: the inverse of `labels`. An integer and its digits are one id.

        Where the table has `sides`, an id may name a node on each, and `side` says which is meant.
        """
        nodes = np.arange(self.num_nodes)
        if side is not None and self.sides is not None:
            nodes = nodes[self.sides == side]
        known = self.labels(nodes)
        ids_are_numbers = known is nodes and len(nodes) == self.num_nodes
        if ids_are_numbers and isinstance(ids, np.ndarray) and ids.dtype.kind in "iu":
            return np.where((ids >= 0) & (ids < len(nodes)), ids.astype(np.int64), -1)
        node_of = dict(zip(_as_list(known), nodes.tolist()))
        found = (node_of[one] if one in node_of else node_of.get(_respelled(one), -1) for one in _as_list(ids))
        return np.fromiter(found, np.int64, len(ids))

    @staticmethod
    def is_named(name: str, *wanted: str) -> bool:
        return name.strip().lower() in wanted

    @property
    def pairs(self) -> Array:
        """`ends`, with absent rows turned into loops so that nothing counts them."""
        return self.ends if self.absent is None else np.where(self.absent[:, None], self.ends[:, :1], self.ends)

    def real_rows(self, patch: Patch) -> Array | slice:
        """Select the rows of the patched table that are not `absent`."""
        if self.absent is None:
            return slice(None)
        return patch.surviving(np.append(~self.absent, np.ones(len(patch.new), bool)))

    def lists_both_ways(self) -> bool:
        """Whether a new edge takes two rows here."""
        if self.sides is not None:
            return False
        if self.directed or not len(self.ends):
            return self.directed
        sources, targets = self.pairs.T
        # Most tables that list any pair both ways do so for the first.
        if sources[0] != targets[0] and sources[0] in targets[sources == targets[0]]:
            return True
        up, down = sources < targets, sources > targets
        upward = np.sort(arc_keys(sources[up], targets[up]))
        return bool((locate(upward, np.sort(arc_keys(targets[down], sources[down]))) >= 0).any())

    def check_nodes(self) -> None:
        """Make sure of what the compiled kernels take for granted."""
        num_nodes, ends = self.num_nodes, self.ends
        if num_nodes <= 0:
            raise DataError("the graph has no nodes")
        limits.check_size(num_nodes, limits.MAX_NODES, "nodes")
        limits.check_size(len(ends), limits.MAX_EDGES, "edges")
        if len(ends) and (ends.min() < 0 or ends.max() >= num_nodes):
            worst = ends.min() if ends.min() < 0 else ends.max()
            raise DataError(f"node index {worst} is out of range for {num_nodes:,} nodes")
        if num_nodes - 2 * len(ends) > limits.MAX_ISOLATED_NODES:
            raise DataError(
                f"{num_nodes:,} nodes for {len(ends):,} edges is past the limit of {limits.MAX_ISOLATED_NODES:,} "
                "isolated nodes; if the numbers are ids and not indices, renumber them or save an edge list"
            )
        if len(self.ptr) > 2:
            sizes = np.diff(self.ptr)
            if sizes.min() <= 0:
                raise DataError(f"graph {self.member_name(int(sizes.argmin()))} has no nodes")
            member = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
            crossing = member[ends[:, 0]] != member[ends[:, 1]]
            if crossing.any():
                row = int(crossing.argmax())
                names = " and ".join(self.member_name(int(index)) for index in member[ends[row]])
                raise DataError(f"edge number {row + 1} joins two graphs, {names}")


def _as_list(values: Sequence[Any] | Array) -> Sequence[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else values


def _respelled(name: object) -> object:
    """Return an integer as text, and text that is an integer's usual spelling as that integer."""
    if isinstance(name, (int, np.integer)):
        return str(name)
    return int(name) if isinstance(name, str) and _INTEGER.fullmatch(name) else name


def shown(value: Any) -> str:
    """Spell one item of a column for a message."""
    return repr(np.asarray(value).tolist())


def numbers(column: Array) -> Array:
    """Return a column as floats, with NaN for gaps and for anything that is no number."""
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1 or column.dtype.kind not in "biufOUS":
        return np.full(len(column), np.nan)
    try:
        return column.astype(float)
    except (ValueError, TypeError, OverflowError):
        return np.array([_number(value) for value in column], float)


def _number(value: Any) -> float:
    try:
        return float(value)
    except (ValueError, TypeError, OverflowError):
        return np.nan


def gaps(column: Array) -> Array:
    """Mark the rows of a column that hold nothing."""
    if column.dtype != object:
        return np.zeros(len(column), bool)
    return np.fromiter((value is None for value in column), bool, len(column))


def as_column(values: Sequence[Any]) -> Array:
    """Return Python values as a numeric array if they are all numbers of one kind, else as objects."""
    kinds = set(map(type, values))
    if kinds <= {int} or kinds in ({float}, {bool}):
        try:
            return np.array(values, kinds.pop() if kinds else int)
        except OverflowError:
            pass
    return np.fromiter(values, object, len(values))
