"""Read a graph file or dataset as a list of `Data`."""

import copy
from collections.abc import Sequence
from itertools import pairwise
from os import PathLike
from typing import Any, Unpack

import numpy as np
import torch
from torch_geometric.data import Data, HeteroData

from fosr_cli.api.inputs import ReadKeywords
from fosr_cli.api.keywords import showing_keywords
from fosr_cli.core.arrays import NO_PAIRS, Array, group_by
from fosr_cli.formats import read
from fosr_cli.formats.conversion import Conversion, both_directions, in_index_order
from fosr_cli.formats.document import Document
from fosr_cli.tables import learning
from fosr_cli.tables.names import is_edge_id, is_mask
from fosr_cli.tables.patch import Patch

MASK_NAMES = ("train_mask", "val_mask", "test_mask")
# Up to here, float32 holds every whole number.
EXACT_IN_FLOAT32 = 2**24


@showing_keywords
def load(path: str | PathLike[str], format: str | None = None, **options: Unpack[ReadKeywords]) -> list[Data]:
    """Read a dataset or graph file as a list of `Data`, with `edge_type` and edges in both directions.

    `x` and `y` keep their values, and stay integers if they were. Only a TU dataset's classes are
    renumbered, as PyTorch Geometric does. The file's splits become `train_mask`, `val_mask` and
    `test_mask`, with a column for each if there are several. Other columns come along as `edge_NAME`,
    `node_NAME` and `graph_NAME`, and the ids as `node_ids` unless they are the indices.

    The keywords are those of `fosr_cli.read`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "graph.npz")
    ...     np.savez(path, edge_index=[[0, 1], [1, 2]], y=[5, 40, 5])
    ...     (data,) = load(path)
    >>> data.edge_index.tolist(), data.y.tolist()
    ([[0, 1, 1, 2], [1, 0, 2, 1]], [5, 40, 5])
    """
    document = read(path, format, **options)
    conversion, ptr = Conversion(document, Patch(NO_PAIRS)), document.ptr
    order, ids = in_index_order(conversion)
    on_nodes, on_graphs = _node_and_graph_columns(document)
    on_nodes = {name: values[order] for name, values in on_nodes.items()}
    if ids is not None:
        on_nodes["node_ids"] = ids
    graphs = _graphs_with_edges(conversion)
    for name, values in on_nodes.items():
        _hand_out(graphs, name, values, ptr)
    for name, values in on_graphs.items():
        _hand_out(graphs, name, values, np.arange(len(ptr)))
    return graphs


def drop_placeholder_type(data: Data | HeteroData) -> Data | HeteroData:
    """Return a graph without the `edge_type` of zeros that `load` gives where the file has no relation."""
    if hasattr(data, "_untyped") and "edge_type" in data and not data.edge_type.any():
        data = copy.copy(data)
        del data.edge_type, data._untyped
    return data


def spare_integers(data: Data | HeteroData) -> dict[str, Array]:
    """Return what `load` found to be free in the whole file, for the side columns that a graph still has unchanged."""
    return {
        name: row
        for name, row in getattr(data, "_spare", {}).items()
        if torch.is_tensor(values := data.get(name)) and values.dtype == torch.int64
        if values.shape[1:] == row.shape and (values.numpy(force=True) < row).all()
    }


def _graphs_with_edges(conversion: Conversion) -> list[Data]:
    document, (rows, ends) = conversion.document, both_directions(conversion)
    members = document.member_of(ends[:, 0])
    order, starts = group_by(members, len(document.ptr) - 1)
    local = (ends - document.ptr[members, None])[order].T.astype(np.int64)
    graphs = [
        Data(edge_index=torch.from_numpy(local[:, start:stop].copy()), num_nodes=size)
        for (start, stop), size in zip(pairwise(starts.tolist()), np.diff(document.ptr).tolist())
    ]
    columns = conversion.edge_columns("edge_type", "edge_weight", "edge_")
    if "edge_type" not in columns:
        columns["edge_type"] = np.zeros(len(conversion.ends), np.int64)
        for data in graphs:
            data._untyped = True
    for name, values in columns.items():
        if name in ("edge_type", "edge_attr") and (parsed := learning.numeric(values)) is not None:
            is_relation = name == "edge_type" and not (parsed % 1).any()
            values = parsed.astype(np.int64) if is_relation else parsed
        _hand_out(graphs, name, values[rows][order], starts)
    # edge_attr goes into an embedding, which its user must size for added edges.
    spare = {
        name: values.max(0).astype(np.int64) + 1
        for name, values in columns.items()
        if values.dtype.kind in "iu" and len(values) and name not in ("edge_attr", "edge_type", "edge_weight")
        if not (is_mask(name) or is_edge_id(name))
    }
    for data in graphs if spare else ():
        data._spare = spare
    return graphs


def _node_and_graph_columns(document: Document) -> tuple[dict[str, Array], dict[str, Array]]:
    features, targets, node_targets = document.features(), document.targets(), document.node_targets()
    on_nodes: dict[str, Array] = {}
    on_graphs: dict[str, Array] = {}
    if features is not None:
        on_nodes["x"] = features.astype(np.float32) if features.dtype == bool else features
    # A dataset with both kinds of label is a graph task, and a single graph a node task.
    if targets is not None and (node_targets is None or len(document.ptr) > 2):
        on_graphs["y"] = targets
    elif node_targets is not None:
        on_nodes["y"] = node_targets
    for name in document.node_names:
        _carry(on_nodes, "node_", name, document.node_column(name))
    for name, values in document.graph_columns().items():
        _carry(on_graphs, "graph_", name, values)
    if splits := document.splits():
        columns, count = (
            (on_graphs, len(document.ptr) - 1) if document.splits_members() else (on_nodes, document.num_nodes)
        )
        columns |= {name: _masks(parts, count) for name, parts in zip(MASK_NAMES, zip(*splits))}
    return on_nodes, on_graphs


def _carry(columns: dict[str, Array], prefix: str, name: str, values: Array) -> None:
    """Add a column under a name that tells its level, unless it is there as `x`, `y` or a mask."""
    known_as = "x" if learning.plain_name(name) in learning.FEATURE_NAMES else name
    taken = columns.get(known_as)
    is_there = taken is not None and np.array_equal(values.ravel(), taken.ravel(), values.dtype.kind == "f")
    if not is_there and not learning.is_split(name):
        columns[name if (prefix, name) == ("node_", "pos") else prefix + name.removeprefix(prefix)] = values


def _masks(index_sets: Sequence[Array], count: int) -> Array:
    masks = np.zeros((count, len(index_sets)), bool)
    for column, indices in enumerate(index_sets):
        masks[indices, column] = True
    return masks[:, 0] if len(index_sets) == 1 else masks


def _hand_out(graphs: list[Data], name: str, column: Array, starts: Array) -> None:
    """Give each graph its rows: numbers as a tensor, and anything else as a list."""
    numbers = _for_torch(column)
    items: Any = column.tolist() if numbers is None else numbers
    for data, (start, stop) in zip(graphs, pairwise(starts.tolist())):
        data[name] = items[start:stop] if numbers is None else torch.from_numpy(items[start:stop])


def _for_torch(column: Array) -> Array | None:
    """Return numbers in the types that layers take, unless that would change a whole number. None for text."""
    holds_text = column.dtype.kind == "U" or (column.dtype == object and str in set(map(type, column.flat)))
    values = None if holds_text else learning.numeric(column)
    if values is None:
        return None
    if values.dtype.kind != "f":
        fits = values.dtype != bool and int(values.max(initial=0)) <= np.iinfo(np.int64).max
        return np.array(values, np.int64 if fits else values.dtype.type, order="C")
    with np.errstate(over="ignore"):
        narrow = np.array(values, np.float32, order="C")
    large = np.abs(narrow) >= EXACT_IN_FLOAT32
    return narrow if np.array_equal(narrow[large], values[large]) else np.array(values, np.float64, order="C")
