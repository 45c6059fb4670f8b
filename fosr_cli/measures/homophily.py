"""The share of edges whose ends have one label."""

from collections.abc import Sequence

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.errors import DataError, option
from fosr_cli.tables.table import Table

UNLABELLED = -1


def node_classes(tables: Sequence[Table], labels: str | None = None) -> Array:
    """Number the classes of each table's nodes, from the node attribute `labels` or else from its targets."""
    return np.concatenate([_classes(table, labels) for table in tables])


def homophily(graph: Graph, classes: Array) -> Array:
    """Return each member's share, among the edges with two labelled ends, or NaN if it has none."""
    ends = classes[graph.pairs]
    labelled = (ends != UNLABELLED).all(1)
    members = graph.member_of(graph.pairs[labelled, 0])
    alike = np.bincount(members, ends[labelled, 0] == ends[labelled, 1], graph.num_members)
    counts = np.bincount(members, minlength=graph.num_members)
    return np.where(counts > 0, alike / np.maximum(counts, 1), np.nan)


def _classes(table: Table, labels: str | None) -> Array:
    if labels is not None:
        if labels not in table.node_names:
            known = ", ".join(table.node_names) or "none"
            raise DataError(f"{table.name}: no node attribute is named {labels!r} ({option('labels')}); it has {known}")
        return _numbered(table.node_column(labels))
    targets = table.node_targets()
    if targets is None or (targets.dtype.kind == "f" and (targets % 1 > 0).any()):  # Real values are no classes.
        return np.full(table.num_nodes, UNLABELLED)
    classes = _numbered(targets)
    if targets.dtype.kind in "if":
        classes[(targets.reshape(len(targets), -1) == -1).all(1) & _marks_gaps(targets)] = UNLABELLED
    return classes


def _marks_gaps(targets: Array) -> bool:
    """Among classes counted from 0, as PyTorch has them, -1 stands for none. Beside 1 alone it is a class."""
    return bool((targets == 0).any() and (targets > 0).any())


def _numbered(column: Array) -> Array:
    """Give equal rows one number, and rows with a gap none."""
    rows = column.reshape(len(column), -1)
    if rows.dtype.kind in "biuf":
        return np.where(np.isnan(rows).any(1), UNLABELLED, np.unique(rows, axis=0, return_inverse=True)[1].ravel())
    numbers: dict[str, int] = {}
    return np.array(
        [UNLABELLED if any(map(_is_gap, row)) else numbers.setdefault(repr(row), len(numbers)) for row in rows.tolist()]
    )


def _is_gap(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value) or (isinstance(value, float) and value != value)
