"""Edge weights: checking the ones in use, and choosing one for added edges."""

import numpy as np

from fosr_cli.core.arrays import Array, offsets, pair_keys, run_starts, unpack
from fosr_cli.core.graph import UNWEIGHTED
from fosr_cli.errors import DataError, option
from fosr_cli.tables.table import Table, numbers, shown


def weight_column(table: Table, weight: str | None) -> str | None:
    """Return the name of the column that the option `weight` means, or without it the one that looks like weights."""
    if weight is None:
        return table.weight_name
    if weight in table.edge_names:
        return weight
    alike = [name for name in table.edge_names if table.is_named(name, weight.strip().lower())]
    found = alike[0] if alike else table.weight_name if weight == "weight" else None
    if found is None and len(table.ends):
        known = ", ".join(table.edge_names) or "none"
        raise DataError(f"{table.name}: no edge column is named {weight!r} ({option('weight')}); it has {known}")
    return found


def weighted_pairs(table: Table, weight: str | None, merge: str | None) -> tuple[Array, Array]:
    """Return the pairs to analyse and their weights, which are empty if `weight` is None."""
    if weight is None or (name := weight_column(table, weight)) is None:
        return table.pairs, UNWEIGHTED
    pairs, column = table.pairs, table.edge_column(name)
    rows = (pairs[:, 0] != pairs[:, 1]).nonzero()[0]
    weights = numbers(column)[rows]
    unusable = ~((weights > 0) & (weights < np.inf))
    if unusable.any():
        row = rows[unusable.argmax()]
        value = "missing" if column[row] is None else shown(column[row])
        raise DataError(f"{table.place(row)}: the weight is {value}; {option('weight')} needs finite, positive numbers")
    keys = pair_keys(pairs[rows])
    order = np.argsort(keys, kind="stable")
    keys, weights = keys[order], weights[order]
    first = run_starts(keys)
    if merge is None and (clashes := ~first & run_starts(weights)).any():
        clash = clashes.argmax()
        raise DataError(
            f"{table.place(rows[order[clash]])}: this pair is listed with the weights {weights[clash - 1]:.15g} "
            f"and {weights[clash]:.15g}; pass {option('merge', 'sum')} or {option('merge', 'max')}"
        )
    if len(weights):
        weights = (np.add if merge == "sum" else np.maximum).reduceat(weights, first.nonzero()[0])
        if not 1e-100 < weights.min() <= weights.max() < 1e100:
            raise DataError(f"{table.name}: weights must lie between 1e-100 and 1e100; rescale them")
    return unpack(keys[first]), weights


def new_weights(table: Table, name: str, chosen: float | None) -> Array | None:
    """Return each member's weight for added edges, in the column's own type; None if it has no numbers."""
    column = table.edge_column(name)
    values = numbers(column)
    known = np.isfinite(values) if table.absent is None else np.isfinite(values) & ~table.absent
    if len(values) and not known.any():
        return None
    whole = table.holds_only_integers(name)
    kind = column.dtype if column.dtype.kind in "biuf" else np.dtype(np.int64)
    if chosen is not None:
        weights = np.full(len(table.ptr) - 1, float(chosen))
        with np.errstate(invalid="ignore"):
            if whole and weights.astype(kind)[0] != chosen:
                raise DataError(
                    f"{table.name}: {name} holds {kind} values, so {option('new_weight')} cannot be {chosen}"
                )
    else:
        weights = _medians(values[known], table.member_of(table.ends[known, 0]), table)
        weights = np.ceil(weights) if whole else weights
    if column.dtype.kind == "f" or whole:
        return weights.astype(kind)
    integers = column.dtype != object or all(type(value) is not float for value in column)
    return weights.astype(np.int64) if integers and (weights % 1 == 0).all() and weights.max() < 2**53 else weights


def _medians(values: Array, members: Array, table: Table) -> Array:
    if len(table.ptr) == 2:
        return np.array([np.median(values) if len(values) else 1.0])
    starts = offsets(np.bincount(members, minlength=len(table.ptr) - 1))
    ordered = np.append(values[np.lexsort((values, members))], 1.0)
    middle = starts[:-1] + starts[1:]
    return np.where(starts[1:] > starts[:-1], (ordered[(middle - 1) // 2] + ordered[middle // 2]) / 2, 1.0)
