"""An `Edit` spelled out in rows of a `Table`, following that table's habits."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array


class Relation(NamedTuple):
    name: str
    value: int  # For added edges of the first kind. Further kinds count on from it.
    renamed: bool  # The user chose the name, so it holds in any format.


@dataclass(eq=False)
class Patch:
    """Rows to append and to drop, and the values that go with them."""

    new: Array  # (rows, 2) node numbers
    relation: Relation | None = None
    keep: Array | None = None  # Marks the old rows that stay; None for all.
    filled: dict[str, Array] = field(default_factory=dict)  # Existing columns: values on the new rows.
    created: dict[str, Array] = field(default_factory=dict)  # New columns: values on old, then new rows.
    # For a column that is left blank: an integer that no old row holds, for a format that has no blanks.
    unused_integer: Callable[[str], Array | None] | None = None

    def surviving(self, rows: Array) -> Array:
        """Drop the removed rows from an array over old, then new rows."""
        if self.keep is None:
            return rows
        return rows[np.concatenate((self.keep, np.ones(len(self.new), bool)))]

    def ends(self, old: Array) -> Array:
        ends = np.empty((2, len(old) + len(self.new)), np.int64).T  # Its transpose is an edge_index.
        return self.surviving(np.concatenate((old, self.new), out=ends))

    def extend(self, name: str, column: Array) -> Array:
        """Return an existing column with the patch applied, in the same type unless that cannot hold the values."""
        return self.surviving(np.concatenate((column, self.tail(name, column))))

    def tail(self, name: str, column: Array) -> Array:
        """Return an existing column's values on the new rows."""
        shape = (len(self.new), *column.shape[1:])
        if name not in self.filled:
            return np.full(shape, None) if column.dtype == object else np.zeros(shape, column.dtype)
        values = self.filled[name].reshape(shape)
        if column.dtype.kind in "US":
            return values.astype(column.dtype.kind)
        with np.errstate(invalid="ignore"):
            cast = values.astype(column.dtype)
        return values if column.dtype.kind in "biu" and not np.array_equal(cast, values) else cast


def unique(name: str, taken: Container[str]) -> str:
    return name if name not in taken else next(f"{name}_{i}" for i in count(2) if f"{name}_{i}" not in taken)
