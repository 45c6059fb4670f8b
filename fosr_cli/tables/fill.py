"""Values for added edges in the columns that a table already has: the user's, or an integer of their own."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError, OptionError, option
from fosr_cli.tables.names import bare_name
from fosr_cli.tables.relation import MAX_EXACT
from fosr_cli.tables.table import Table

_WORDS = {"true": 1, "false": 0}


class UnusedIntegers:
    """For each integer column, a row that no edge of any of the tables holds: the largest plus one."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables
        self._found: dict[tuple[str, tuple[int, ...]], Array] = {}

    def for_column(self, table: Table, name: str) -> Array | None:
        """Return None if the column does not hold integers."""
        column = _integers(table, name)
        if column is None:
            return None
        key = name, column.shape[1:]
        if key not in self._found:
            self._found[key] = self._find(table, *key)
        return self._found[key]

    def _find(self, asking: Table, name: str, shape: tuple[int, ...]) -> Array:
        columns = (_integers(table, name) for table in self._tables if name in table.edge_names)
        alike = [column for column in columns if column is not None and column.shape[1:] == shape]
        rows = alike[0] if len(alike) == 1 else np.concatenate(alike)
        largest = np.asarray(rows.max(0)) if len(rows) else np.zeros(shape, rows.dtype)
        if int(largest.max(initial=0)) >= np.iinfo(np.int64).max:
            raise DataError(f"{asking.name}: {name} has no integer left for added edges; pass {fill_hint(name)}")
        return narrowed(largest.astype(np.int64) + 1, rows.dtype)


def _integers(table: Table, name: str) -> Array | None:
    """Return a column's integers without its gaps, or None if it holds anything else."""
    column = table.edge_column(name)
    if column.dtype.kind == "f" and bare_name(name) == "labels":  # Kinds, though some programs write them as 2.0.
        is_whole = (np.abs(column) < MAX_EXACT).all() and (column % 1 == 0).all()
        return column.astype(np.int64) if is_whole else None
    if column.dtype == object and column.ndim == 1:
        present = [value for value in column.tolist() if value is not None]
        column = np.array(present) if set(map(type, present)) == {int} else column
    return column if column.dtype.kind in "iu" else None


def narrowed(values: Array, like: np.dtype) -> Array:
    """Return integers in another integer type, or in the next wider one that holds them."""
    wider = np.promote_types(like, np.int16), np.promote_types(like, np.int32)
    top = int(np.max(values, initial=0))
    return np.asarray(values, next((kind for kind in (like, *wider) if top <= np.iinfo(kind).max), np.int64))


def fill_hint(name: str) -> str:
    """Spell the option that gives a column its value."""
    spelled = option("fill")
    return f"{spelled} {name}=VALUE" if spelled.startswith("-") else f"fill={{{name!r}: value}}"


def fitted(table: Table, name: str, value: Any, rows: int | None = None) -> Array:
    """Return a user's value as one row of a column, or with `rows` as that many. Text may spell numbers."""
    column = table.edge_column(name)
    try:
        values = _as_numbers(table, name, value) if _is_numeric(column) else _as_items(column, value, rows)
        return _shaped(values, column.shape[1:], rows)
    except ValueError as error:
        given = repr(value) if rows is None else "what the function returned"
        raise OptionError(f"{table.name}: {option('fill')} cannot put {given} in {name}, which {error}") from None


def _is_numeric(column: Array) -> bool:
    if column.dtype != object:
        return column.dtype.kind in "biuf"
    present = [value for value in column.ravel().tolist() if value is not None]
    return bool(present) and all(isinstance(value, Real) for value in present)


def _as_numbers(table: Table, name: str, value: Any) -> Array:
    column = table.edge_column(name)
    try:
        values = np.asarray(_parsed(value) if isinstance(value, str) else value)
    except (ValueError, TypeError):
        raise ValueError("holds numbers") from None
    if values.dtype.kind not in "biuf":
        raise ValueError("holds numbers of at most 64 bits")
    kind = column.dtype
    if kind.kind == "O":
        present = next(item for item in column.ravel() if item is not None)
        kind = np.dtype(bool if isinstance(present, bool) else np.int64)
    if kind.kind in "iu" and not table.holds_only_integers(name):
        return values.astype(np.int64) if values.dtype == bool else values
    with np.errstate(invalid="ignore", over="ignore"):
        cast = values.astype(kind)
    fits = np.array_equal(np.isinf(cast), np.isinf(values)) if kind.kind == "f" else np.array_equal(cast, values)
    if not fits:
        raise ValueError(f"holds {kind} values")
    return cast


def _parsed(text: str) -> Any:
    """Read a number, or a row such as `5,6,2` or `[5 6 2]`."""
    parts = [part for part in re.split(r"[\s,]+", text.strip().strip("[]()").lower()) if part]
    row = [
        _WORDS[part] if part in _WORDS else int(part) if part.lstrip("+-").isdecimal() else float(part)
        for part in parts
    ]
    return row[0] if len(row) == 1 else row


def _as_items(column: Array, value: Any, rows: int | None) -> Array:
    """Return text, or any other object, as it is."""
    if column.dtype != object:
        try:
            return np.asarray(value, column.dtype.kind if column.dtype.kind in "US" else column.dtype)
        except (ValueError, TypeError):
            raise ValueError(f"holds {column.dtype} values") from None
    if rows is not None:
        return np.fromiter(value, object)
    item = np.empty((), object)
    item[()] = value
    return item


def _shaped(values: Array, row: tuple[int, ...], rows: int | None) -> Array:
    shape = row if rows is None else (rows, *row)
    if values.ndim == 0:
        return np.broadcast_to(values, shape)
    # A flat list may stand for a row, but a transposed result must not pass.
    is_flat = values.ndim == 1 and rows is None
    if values.size != np.prod(shape) or not (is_flat or values.squeeze().shape == tuple(n for n in shape if n != 1)):
        wanted = f"the shape {shape}" if shape else "one value"
        raise ValueError(f"needs {wanted}, not the shape {values.shape}")
    return values.reshape(shape)
