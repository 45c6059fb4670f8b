"""An `Edit` spelled out in rows of a `Table`, following that table's habits."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array, both_ways, locate, pair_keys
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.errors import DataError
from fosr_cli.tables.table import Table, numbers


class Relation(NamedTuple):
    name: str
    value: int
    renamed: bool  # The user chose the name, so it holds in any format.


@dataclass(eq=False)
class Patch:
    """Rows to append and to drop, and the values that go with them."""

    new: Array  # (rows, 2) node numbers
    relation: Relation | None = None
    keep: Array | None = None  # Marks the old rows that stay; None for all.
    filled: dict[str, Array] = field(default_factory=dict)  # Existing columns: values on the new rows.
    created: dict[str, Array] = field(default_factory=dict)  # New columns: values on old, then new rows.

    def surviving(self, rows: Array) -> Array:
        """Drop the removed rows from an array over old, then new rows."""
        if self.keep is None:
            return rows
        return rows[np.concatenate((self.keep, np.ones(len(self.new), bool)))]

    def ends(self, table: Table) -> Array:
        ends = np.empty((2, len(table.ends) + len(self.new)), np.int64).T  # Its transpose is an edge_index.
        return self.surviving(np.concatenate((table.ends, self.new), out=ends))

    def extend(self, name: str, column: Array) -> Array:
        """Return an existing column with the patch applied, in the same type."""
        tail = np.zeros((len(self.new), *column.shape[1:]), column.dtype)
        if name in self.filled:
            values = self.filled[name].reshape(tail.shape)
            tail = values.astype(column.dtype.kind if column.dtype.kind in "US" else column.dtype)
        elif column.dtype == object:
            tail[...] = None
        return self.surviving(np.concatenate((column, tail)))


def relation_column(table: Table, name: str | None) -> str:
    """Return the relation's name as this table spells it."""
    name = name or table.relation_name
    if not table.edge_names or name in table.edge_names:
        return name
    return next((own for own in table.edge_names if table.is_named(own, name.lower())), name)


def choose_relation_value(tables: Sequence[Table], name: str | None, chosen: int | None) -> int:
    """Check any relation that the tables already have, and return the value for added edges."""
    existing = []
    for table in tables:
        if table.edge_names and (own := relation_column(table, name)) in table.edge_names and len(table.ends):
            column = table.edge_column(own)
            values = numbers(column)
            for row in (~np.isfinite(values) | (values != np.round(values))).nonzero()[0][:1]:
                found = "nothing" if column[row] is None else repr(np.asarray(column[row]).tolist())
                raise DataError(
                    f"{table.place(row)}: the column {own!r} holds {found}, not an integer; "
                    "give the new column another name with --relation-name"
                )
            existing.append((table, own, column.dtype, int(values.max())))
    if not existing:
        return 1 if chosen is None else chosen
    value = max((top for *_, top in existing)) + 1 if chosen is None else chosen
    for table, own, dtype, _ in existing:
        top = 1 if dtype.kind == "b" else np.iinfo(dtype).max if dtype.kind in "iu" else 2**53
        if value > min(top, 2**53):
            raise DataError(f"{table.name}: the column {own!r} cannot hold {value}; pass --relation-name")
    return value


def make_patch(
    table: Table,
    edit: Edit,
    relation: Relation | None = None,
    weights: tuple[str, Array] | None = None,
    graph: Graph | None = None,
) -> Patch:
    """Spell out an edit. `weights` is a column and each member's value; `graph` goes with `edit.columns`."""
    new, copies = edit.added, 1
    if len(new) and table.lists_both_ways():
        new, copies = both_ways(new), 2
    elif len(new) and len(table.ends) > 1 and (table.ends[:, 0] >= table.ends[:, 1]).all():
        new = new[:, ::-1]  # A lower triangle stays one.
    patch = Patch(new, relation)
    for name, value in table.own_values().items():
        patch.filled[name] = np.broadcast_to(value, (len(new), *value.shape))
    if len(edit.removed):
        patch.keep = locate(np.sort(pair_keys(edit.removed)), pair_keys(table.pairs)) < 0
    if weights is not None:
        patch.filled[weights[0]] = weights[1][np.searchsorted(table.ptr, new[:, 0], "right") - 1]
    if graph is not None and edit.columns:
        edge_of_row = locate(pair_keys(graph.pairs), pair_keys(table.pairs))
        for name, (on_old, on_added) in edit.columns.items():
            # Loops are no edges, so they get the appended 0.
            values = np.concatenate((np.append(on_old, 0.0)[edge_of_row], np.repeat(on_added, copies)))
            patch.created[_unused(name, table)] = values
    if relation is not None and relation.name in table.edge_names:
        patch.filled[relation.name] = np.full(len(new), relation.value)
    elif relation is not None:
        patch.created[relation.name] = values = np.zeros(len(table.ends) + len(new), np.int64)
        values[len(table.ends) :] = relation.value
    return patch


def _unused(name: str, table: Table) -> str:
    """Never overwrite a column: a second `curvature` becomes `curvature_2`."""
    taken = {own.lower().removeprefix("edge_") for own in table.edge_names}
    return unique(name, taken)


def unique(name: str, taken: Container[str]) -> str:
    return name if name not in taken else next(f"{name}_{i}" for i in count(2) if f"{name}_{i}" not in taken)
