"""The relation: the column that tells added edges from the input's."""

from collections.abc import Sequence

import numpy as np

from fosr_cli.errors import DataError, option
from fosr_cli.tables.table import Table, numbers, shown

# Text columns are read through floats, which are exact up to here.
MAX_EXACT = 2**53


def relation_column(table: Table, name: str | None) -> str:
    """Return the relation's name as this table spells it."""
    name = name or table.relation_name
    if not table.edge_names or name in table.edge_names:
        return name
    return next((own for own in table.edge_names if table.is_named(own, name.lower())), name)


def choose_relation_value(tables: Sequence[Table], name: str | None, chosen: int | None, kinds: int = 1) -> int:
    """Check any relation that the tables already have, and return the value for the first kind of added edge."""
    existing = [
        (table, own)
        for table in tables
        if table.edge_names and len(table.ends) and (own := relation_column(table, name)) in table.edge_names
    ]
    largest = max((_largest(table, own) for table, own in existing), default=0)
    value = largest + 1 if chosen is None else chosen
    for table, own in existing:
        if value + kinds - 1 > _capacity(table.edge_column(own).dtype):
            raise DataError(
                f"{table.name}: the column {own!r} cannot hold {value + kinds - 1}; pass {option('relation_name')}"
            )
    return value


def _largest(table: Table, name: str) -> int:
    column = table.edge_column(name)
    if column.ndim == 1 and column.dtype.kind in "iu":
        return int(column.max())
    values = numbers(column)
    unfit = ~np.isfinite(values) | (values != np.round(values))
    if unfit.any():
        row = int(unfit.argmax())
        found = "nothing" if column[row] is None else shown(column[row])
        raise DataError(
            f"{table.place(row)}: the column {name!r} holds {found}, "
            f"not an integer; give the new column another name with {option('relation_name')}"
        )
    return int(values.max())


def _capacity(kind: np.dtype) -> int:
    if kind.kind == "f":
        return min(2 ** (np.finfo(kind).nmant + 1), MAX_EXACT)
    if kind.kind in "iu":
        return min(np.iinfo(kind).max, MAX_EXACT)
    return 1 if kind.kind == "b" else MAX_EXACT
