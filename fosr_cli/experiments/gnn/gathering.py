"""Gather what a GNN learns from out of one table or many, numbered as in their common `Graph`."""

from collections.abc import Callable, Sequence

import numpy as np

from fosr_cli.core.arrays import Array, arc_keys, offsets, pair_keys
from fosr_cli.core.graph import Graph
from fosr_cli.errors import DataError, option, printable
from fosr_cli.experiments.gnn.features import Features, encoded
from fosr_cli.tables import learning
from fosr_cli.tables.patching import relation_column
from fosr_cli.tables.table import Split, Table, numbers


def node_features(tables: Sequence[Table], level: str) -> Array | None:
    def of_graph_task(table: Table) -> Array | None:
        """Like PyTorch Geometric's TUDataset, and so the FoSR paper, prefer node labels to continuous attributes."""
        features, columns = table.features(), learning.Columns(table.node_names, table.node_column)
        is_named = any(name in columns for name in learning.FEATURE_NAMES)
        if features is None or is_named or not ("labels" in columns and "attributes" in columns):
            return features
        skipped = columns["attributes"].size // table.num_nodes
        return features[:, skipped:] if skipped < features.shape[1] else features

    read = of_graph_task if level == "graph" else lambda table: table.features()
    features = _stacked(tables, [read(table) for table in tables], "node features")
    return _stacked(tables, list(map(_stand_in, tables)), "z or pos") if features is None else features


def _stand_in(table: Table) -> Array | None:
    """PyTorch Geometric gives some molecules only their atomic numbers, and point clouds only their positions."""
    columns = learning.Columns(table.node_names, table.node_column)
    return next((learning.numeric(columns[name]) for name in ("z", "pos") if name in columns), None)


def labels(tables: Sequence[Table], level: str | None, column: str | None) -> tuple[str, Array]:
    """Return whether graphs or nodes are labelled, and the labels as a matrix of floats with NaN for a gap."""
    level, parts = ("node", _named_labels(tables, column)) if column is not None else _usual_labels(tables, level)
    found = _stacked(tables, parts, f"{level} labels")
    if found is None and len(getattr(tables[0], "node_types", ())) > 1:
        raise DataError("not every type of node has labels; pass the result of HeteroData.to_homogeneous()")
    if found is None:
        missing = f"{level} labels" if level else "graph labels and no node labels"
        raise DataError(
            f"no {missing}, so the task cannot be told; they are read from y, NAME_graph_labels.txt and the like, "
            f"and {option('labels')} names any other node attribute"
        )
    if level == "graph" and len(found) == 1:
        raise DataError(
            f"one graph with a label of its own is no task; that needs many graphs, or a label for each of its "
            f"{tables[0].num_nodes:,} nodes"
        )
    numbered = learning.as_targets(found[:, 0] if found.shape[1] == 1 else found)
    return str(level), learning.as_matrix(numbered).astype(float)


def _named_labels(tables: Sequence[Table], column: str) -> list[Array | None]:
    for table in tables:
        if column not in table.node_names:
            found = printable(", ".join(table.node_names)) or "none"
            raise DataError(f"no node attribute is named {column!r} (found: {found})")
    return [table.node_column(column) for table in tables]


def _usual_labels(tables: Sequence[Table], level: str | None) -> tuple[str | None, list[Array | None]]:
    """Take the level at which more of the tables are labelled. With both, a dataset goes by graph."""
    is_one_graph = len(tables) == 1 and len(tables[0].ptr) == 2
    levels = [level] if level else ["node", "graph"] if is_one_graph else ["graph", "node"]
    found = {own: [_own_labels(table, own) for table in tables] for own in levels}
    labelled = {own: sum(part is not None for part in parts) for own, parts in found.items()}
    best = max(levels, key=labelled.__getitem__)
    return best if labelled[best] else level, found[best]


def _own_labels(table: Table, level: str) -> Array | None:
    """Named classes stay names, since each table would number only those that it has."""
    if level == "graph":
        held = table.graph_columns()
        columns = learning.Columns(held, held.__getitem__)
        name, numbered = learning.target_name(columns), table.targets()
    else:
        columns = learning.Columns(table.node_names, table.node_column)
        name, numbered = table.node_target_name(), table.node_targets()
    return columns[name] if name is not None and learning.numeric(columns[name]) is None else numbered


def own_splits(tables: Sequence[Table], level: str) -> list[Split]:
    if any(table.splits_members() != (level == "graph") for table in tables):
        return []
    each = [table.splits() for table in tables]
    if len({len(own) for own in each}) > 1:
        raise DataError("some graphs have more splits than others")
    firsts = offsets([table.num_nodes if level == "node" else len(table.ptr) - 1 for table in tables])

    def joined(parts: Sequence[Array]) -> Array:
        return np.concatenate([items + first for items, first in zip(parts, firsts)])

    return [Split(*map(joined, zip(*together))) for together in zip(*each)]


def edge_features(tables: Sequence[Table], graph: Graph) -> Features | None:
    """A message gets the features of the first row in its own direction, or else in the other."""
    values = _per_row(tables, lambda table: table.edge_features(), "edge features")
    if values is None or not values.size or not graph.num_edges:
        return None
    sources, targets = _listed_pairs(tables).T
    arcs = np.concatenate((arc_keys(targets, sources), arc_keys(sources, targets)))
    return encoded(values)[_first_rows(arcs, arc_keys(graph.rows, graph.indices)) % len(values)]


def relations(tables: Sequence[Table], graph: Graph) -> Array | None:
    """Return the relation of each pair, counted from 0, if there is more than one. A pair's first row decides."""

    def relation_of(table: Table) -> Array | None:
        name = relation_column(table, None)
        return numbers(table.edge_column(name)) if name in table.edge_names else None

    values = _per_row(tables, relation_of, "relations")
    if values is None:
        return None
    rows = _first_rows(pair_keys(_listed_pairs(tables)), pair_keys(graph.pairs))
    kinds, numbered = np.unique(values[rows, 0], return_inverse=True)
    return numbered if len(kinds) > 1 else None


def _per_row(tables: Sequence[Table], read: Callable[[Table], Array | None], what: str) -> Array | None:
    with_edges = [table for table in tables if len(table.ends)]
    return _stacked(with_edges, [read(table) for table in with_edges], what)


def _stacked(tables: Sequence[Table], parts: Sequence[Array | None], what: str) -> Array | None:
    """Join what each table holds into one matrix. All must have it, or none."""
    having = [(table, learning.as_matrix(part)) for table, part in zip(tables, parts) if part is not None]
    if not having:
        return None
    first, width = having[0][0], having[0][1].shape[1]
    for table, part in zip(tables, parts):
        if part is None:
            raise DataError(f"{table.name} has no {what}, but {first.name} has")
    for table, part in having:
        if part.shape[1] != width:
            raise DataError(f"{table.name} has {part.shape[1]} columns of {what}, but {first.name} has {width}")
    return np.concatenate([part for _, part in having])


def _listed_pairs(tables: Sequence[Table]) -> Array:
    firsts = offsets([table.num_nodes for table in tables])
    return np.concatenate([table.pairs + first for table, first in zip(tables, firsts)])


def _first_rows(listed: Array, wanted: Array) -> Array:
    keys, rows = np.unique(listed, return_index=True)
    return rows[np.searchsorted(keys, wanted)]
