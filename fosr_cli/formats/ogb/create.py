"""Write another format's graphs as a new OGB dataset."""

import numpy as np

from fosr_cli.core.arrays import Array, group_by
from fosr_cli.formats.conversion import SPARSE_FEATURES, SPLITS, Conversion, in_index_order, is_same, one_direction
from fosr_cli.formats.folders.document import dataset_name, file_stem
from fosr_cli.formats.folders.writing import lines, write_member
from fosr_cli.formats.ogb import files
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.learning import Columns, is_split, named_features, plain_name
from fosr_cli.tables.patch import unique
from fosr_cli.tables.table import Split

# Without this file, OGB's loader offers to replace the folder with a download.
RELEASE = "RELEASE_v1.txt"


def create(conversion: Conversion, sink: Sink) -> None:
    order, ids = in_index_order(conversion)
    if ids is not None:
        conversion.leave("node ids")
    arrays = _split_files(conversion, order) | _edge_files(conversion)
    arrays |= _node_files(conversion, order) | _graph_files(conversion)
    folder = files.folder_in(sink, dataset_name(conversion.document), arrays)
    with sink.members() as members:
        write_member(members, folder + RELEASE, [b"Written by fosr.\n"])
        for name, values in arrays.items():
            write_member(members, folder + name, lines(values, files.SEPARATOR))


def _edge_files(conversion: Conversion) -> dict[str, Array]:
    document = conversion.document
    columns = conversion.only_numbers("edge", conversion.edge_arrays("edge_type"))
    rows = one_direction(conversion, columns)
    members = document.member_of(conversion.ends[rows, 0])
    order, starts = group_by(members, len(document.ptr) - 1)
    rows = rows[order]
    columns = {name: values[rows] for name, values in columns.items()}
    copies = map(plain_name, document.copies_of_relation(document.relation_name))
    features = named_features(Columns(columns, columns.__getitem__).without(copies), one_hot=False)
    return {
        files.EDGES: conversion.ends[rows] - document.ptr[members[order], None],
        files.EDGE_COUNTS: np.diff(starts),
        **_with_further("edge", {"raw/edge-feat.csv.gz": features}, columns),
    }


def _node_files(conversion: Conversion, order: Array | slice) -> dict[str, Array]:
    document = conversion.document
    own = {"raw/node-feat.csv.gz": document.features(), "raw/node-label.csv.gz": document.node_targets()}
    conversion.carry(SPARSE_FEATURES)
    arrays = _with_further("node", own, conversion.only_numbers("node", conversion.node_arrays()))
    return {files.NODE_COUNTS: np.diff(document.ptr)} | {name: values[order] for name, values in arrays.items()}


def _graph_files(conversion: Conversion) -> dict[str, Array]:
    columns = conversion.only_numbers("graph", conversion.graph_arrays())
    return _with_further("graph", {"raw/graph-label.csv.gz": conversion.document.targets()}, columns)


def _with_further(domain: str, own: dict[str, Array | None], columns: dict[str, Array]) -> dict[str, Array]:
    """Return the files that OGB names, and a further one for each column that is not simply one of those."""
    named = {name: values for name, values in own.items() if values is not None}
    further: dict[str, Array] = {}
    for name, values in columns.items():
        if not (is_split(name) and domain != "edge") and not any(is_same(name, values, one) for one in named.values()):
            further[unique(file_stem(name.removeprefix(f"{domain}_")), further)] = values
    return named | {files.further_file(domain, name): values for name, values in further.items()}


def _split_files(conversion: Conversion, order: Array | slice) -> dict[str, Array]:
    splits = conversion.usable_splits()
    if splits:
        conversion.carry(SPLITS)
    if splits and not isinstance(order, slice):
        index_of = np.argsort(order)
        splits = [Split(*(index_of[part] for part in split)) for split in splits]
    width = len(str(len(splits) - 1))
    names = ["given"] if len(splits) == 1 else [f"given_{index:0{width}}" for index in range(len(splits))]
    return {file: part for name, split in zip(names, splits) for file, part in zip(files.split_files(name), split)}
