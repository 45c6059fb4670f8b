"""A pandas DataFrame with one row an edge."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError, OptionError
from fosr_cli.tables.adapters.ids import IdTable
from fosr_cli.tables.end_names import known_endpoints, two_sided
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.table import WEIGHT_NAMES, Table


class FrameTable(IdTable):
    """Nodes count as they appear, as in the same table read from a file."""

    def __init__(
        self, frame: pd.DataFrame, num_nodes: int | None, columns: str | Sequence[Any] | None, bipartite: bool | None
    ) -> None:
        names = [str(label) for label in frame.columns]
        if len(set(names)) < len(names):
            raise DataError(f"two columns are named {next(name for name in names if names.count(name) > 1)!r}")
        self._frame = frame = frame.copy()
        self._end_positions = _named_ends(names) if columns is None else _chosen_ends(list(frame.columns), columns)
        self._position_of = {name: index for index, name in enumerate(names) if index not in self._end_positions}
        source, target = (frame[frame.columns[position]] for position in self._end_positions)
        super().__init__(_end_ids(source, target, bool(bipartite)), num_nodes, bool(bipartite))
        looks_two_sided = bipartite is None and num_nodes is None and two_sided(str(source.name), str(target.name))
        if looks_two_sided and np.isin(*self.ends.T).any():
            raise DataError(
                f"{source.name!r} and {target.name!r} look like two kinds of node; pass bipartite=True if each has "
                "ids of its own, or bipartite=False"
            )

    def _number(self, ids: Array) -> tuple[Array, Array]:
        try:
            return pd.factorize(ids)
        except TypeError as error:
            raise DataError(f"an id must be hashable ({error})") from None

    @property
    def edge_names(self) -> Sequence[str]:
        return list(self._position_of)

    def edge_column(self, name: str) -> Array:
        return _as_column(self._frame.iloc[:, self._position_of[name]])

    def holds_only_integers(self, name: str) -> bool:
        return self._frame.dtypes.iloc[self._position_of[name]].kind in "biu"

    def patched(self, patch: Patch) -> pd.DataFrame:
        old, count = self._frame, len(patch.new)
        tails = {position: self.ids_of(nodes) for position, nodes in zip(self._end_positions, patch.new.T)}
        tails |= {self._position_of[name]: values for name, values in patch.filled.items()}
        frame = old.reset_index(drop=True).reindex(pd.RangeIndex(len(old) + count))
        for position, (_, column) in enumerate(old.items() if count else ()):
            if position in tails:
                frame.isetitem(position, _appended(column, tails[position]))
            elif isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu":
                # As floats, which is how pandas would make room for the gaps, long ids would be rounded.
                nullable = pd.array(column.to_numpy())
                frame.isetitem(position, nullable.take(_with_gaps(len(old), count), allow_fill=True))
        for name, values in patch.created.items():
            frame[name] = values
        frame.index = _longer_index(old.index, count)
        return frame if patch.keep is None else frame.take(patch.surviving(np.arange(len(frame))))


def _named_ends(names: list[str]) -> tuple[int, ...]:
    if known := known_endpoints(names):
        return known
    others = [index for index, name in enumerate(names) if not Table.is_named(name, "relation", *WEIGHT_NAMES)]
    if len(others) != 2:
        raise DataError(f"the names {', '.join(names[:20])} do not tell which columns hold the ends; pass columns")
    return tuple(others)


def _chosen_ends(labels: list[Hashable], columns: Any) -> tuple[int, ...]:
    asked = [part.strip() for part in columns.split(",")] if isinstance(columns, str) else columns
    if not hasattr(asked, "__len__") or isinstance(asked, (set, frozenset)) or len(asked) != 2:
        raise OptionError("columns takes two names, or two positions counted from 1")
    positions = tuple(_position(labels, one) for one in asked)
    if positions[0] == positions[1]:
        raise OptionError("columns takes two different columns")
    return positions


def _position(labels: list[Hashable], asked: Any) -> int:
    names = [str(label) for label in labels]
    if str(asked) in names:
        return names.index(str(asked))
    if str(asked).isdecimal() and 1 <= int(asked) <= len(labels):
        return int(asked) - 1
    raise DataError(f"no column is named {asked!r} (columns); it has {', '.join(names[:20])}")


def _end_ids(source: pd.Series, target: pd.Series, bipartite: bool) -> Array:
    ends = _ids(source), _ids(target)
    if ends[0].dtype == ends[1].dtype != object:
        return np.column_stack(ends)
    if not bipartite and len(source) and {infer_dtype(ids) for ids in ends} == {"integer", "string"}:
        raise DataError(
            f"one of {source.name!r} and {target.name!r} holds numbers and the other text, so 1 is not '1'; "
            "give them one type, or pass bipartite=True"
        )
    return np.column_stack([ids.astype(object) for ids in ends])


def _ids(column: pd.Series) -> Array:
    missing = column.isna().to_numpy()
    if missing.any():
        raise DataError(f"row {column.index[missing.argmax()]} has no {column.name}")
    ids = column.to_numpy(object if column.dtype.kind in "mM" else None)
    if ids.dtype.kind == "f":
        # A column that once had gaps is left as floats, which are exact below 2**53.
        are_integers = (np.abs(ids) < 2.0**53).all() and not (ids % 1).any()
    else:
        are_integers = infer_dtype(ids) == "integer" and -(2**63) <= ids.min(initial=0) <= ids.max(initial=0) < 2**63
    return ids.astype(np.int64) if are_integers else ids


def _as_column(column: pd.Series) -> Array:
    if column.dtype.kind in "biuf" and (isinstance(column.dtype, np.dtype) or not column.hasnans):
        return column.to_numpy()
    return column.to_numpy(object, na_value=None)


def _appended(column: pd.Series, values: Array) -> Any:
    """Return a column with more values, in its own type if that holds them."""
    if isinstance(column.dtype, np.dtype) and column.dtype == values.dtype != object:
        return np.concatenate((column.to_numpy(), values))
    tail = pd.Series(values)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories(tail[~tail.isin(column.cat.categories)].dropna().unique())
    try:
        cast = tail.astype(column.dtype)
    except (ValueError, TypeError, OverflowError):
        cast = tail
    was_cut = column.dtype.kind in "biu" and not (cast == tail).all()
    return pd.concat((column, tail if was_cut else cast), ignore_index=True)


def _with_gaps(rows: int, gaps: int) -> Array:
    return np.concatenate((np.arange(rows), np.full(gaps, -1)))


def _longer_index(index: pd.Index, count: int) -> pd.Index:
    """Integer labels count on. Under any other index, the new rows have none."""
    if not count:
        return index
    if index.dtype.kind in "iu" or not len(index):
        start = int(index.max()) + 1 if len(index) else 0
        return index.append(pd.RangeIndex(start, start + count, name=index.name))
    index = index.astype(object) if index.dtype.kind == "b" else index
    return index.take(_with_gaps(len(index), count), allow_fill=True, fill_value=np.nan)
