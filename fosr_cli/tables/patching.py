"""Spell out an `Edit` in the rows of a `Table`, following that table's habits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array, both_ways, locate, pair_keys
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.errors import DataError
from fosr_cli.tables.patch import Patch, Relation, unique
from fosr_cli.tables.table import Table, numbers
from fosr_cli.tables.weights import new_weights, weight_column


@dataclass(frozen=True)
class ValueOptions:
    """The options that say what added edges hold."""

    weight: str | None = None
    new_weight: float | None = None
    relation_name: str | None = None
    relation_value: int | None = None
    no_relation: bool = False
    fill: Mapping[str, Any] = field(default_factory=dict)
    relations: int = 1  # How many kinds of added edge the method can make.


@dataclass(eq=False)
class NewValues:
    """What the added edges of one table get."""

    relation: Relation | None = None
    weights: tuple[str, Array] | None = None  # The weight column, and each member's value.

    def describe(self) -> dict[str, str]:
        """Say what each column but the relation gets, for the summary."""
        return {self.weights[0]: "the median"} if self.weights else {}


def choose_values(tables: Sequence[Table], options: ValueOptions, adding: bool = True) -> list[NewValues]:
    """Settle, before any work, what added edges get. It holds for all the tables together."""
    value = choose_relation_value(tables, options.relation_name, options.relation_value)
    return [
        NewValues(
            None
            if options.no_relation
            else Relation(relation_column(table, options.relation_name), value, bool(options.relation_name)),
            _added_weights(table, options) if adding and (table.edge_names or options.new_weight) else None,
        )
        for table in tables
    ]


def _added_weights(table: Table, options: ValueOptions) -> tuple[str, Array] | None:
    name = weight_column(table, options.weight)
    values = None if name is None else new_weights(table, name, options.new_weight)
    if name is not None and values is not None:
        return name, values
    if options.new_weight is not None and len(table.ends):
        raise DataError(f"{table.name}: --new-weight needs a weight column; name one with --weight")
    return None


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


def make_patch(table: Table, edit: Edit, values: NewValues, graph: Graph | None = None) -> Patch:
    """Spell out an edit. `graph` is the one whose edges `edit.columns` follow."""
    relation, weights = values.relation, values.weights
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
        patch.filled[weights[0]] = weights[1][table.member_of(new[:, 0])]
    if graph is not None and edit.columns:
        edge_of_row = locate(pair_keys(graph.pairs), pair_keys(table.pairs))
        for name, (on_old, on_added) in edit.columns.items():
            # Loops are no edges, so they get the appended 0.
            column = np.concatenate((np.append(on_old, 0.0)[edge_of_row], np.repeat(on_added, copies)))
            patch.created[_unused(name, table)] = column
    if relation is not None and relation.name in table.edge_names:
        patch.filled[relation.name] = np.repeat(edit.relations, copies) + (relation.value - 1)
    elif relation is not None:
        patch.created[relation.name] = column = np.zeros(len(table.ends) + len(new), np.int64)
        column[len(table.ends) :] = np.repeat(edit.relations, copies) + (relation.value - 1)
    return patch


def _unused(name: str, table: Table) -> str:
    """Never overwrite a column: a second `curvature` becomes `curvature_2`."""
    taken = {own.lower().removeprefix("edge_") for own in table.edge_names}
    return unique(name, taken)
