"""The share of edges whose ends have one label."""

from collections.abc import Sequence

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.errors import DataError, option
from fosr_cli.tables.learning import as_targets, no_label_marker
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
        targets: Array | None = as_targets(table.node_column(labels))
    else:
        targets = table.node_targets()
        if targets is not None and (targets.astype(float) % 1 > 0).any():  # Real values to predict are no classes.
            targets = None
    if targets is None:
        return np.full(table.num_nodes, UNLABELLED)
    rows = targets.reshape(len(targets), -1)
    missing = np.isnan(rows).any(1)
    if (marker := no_label_marker(rows)) is not None:
        missing |= (rows == marker).all(1)
    return np.where(missing, UNLABELLED, np.unique(rows, axis=0, return_inverse=True)[1].ravel())
