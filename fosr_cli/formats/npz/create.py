"""Write another format's graphs as a new .npz, in PyTorch Geometric's terms."""

import re

import numpy as np
from numpy.lib import format as npy

from fosr_cli.core.arrays import Array
from fosr_cli.formats.conversion import SPLITS, Conversion, both_directions, in_index_order, is_same
from fosr_cli.formats.document import spell
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.patch import unique

# NumPy pads every string to the longest, so one long text can cost gigabytes.
MAX_PADDED_BYTES = 2_000_000_000


def create(conversion: Conversion, sink: Sink) -> None:
    document = conversion.document
    order, ids = in_index_order(conversion)
    rows, ends = both_directions(conversion)
    arrays = {"edge_index": np.ascontiguousarray(ends.T, np.int64), "num_nodes": np.array(document.num_nodes)}
    if document.dataset:
        arrays["ptr"] = document.ptr
    if ids is not None:
        arrays["node_ids"] = ids
        conversion.notes.append("Nodes are numbered from 0 in edge_index, and node_ids lists their ids.")
    for name, values in conversion.edge_arrays("edge_type").items():
        arrays[unique(name, arrays)] = values[rows]
    learned = _learned(conversion)
    columns = {
        "node": {name: values[order] for name, values in conversion.node_arrays().items()},
        "graph": conversion.graph_arrays(),
    }
    for domain, own in columns.items():
        for name, values in own.items():
            if not (name in learned and is_same(name, values, learned[name])):
                arrays[unique(f"{domain}_{name.removeprefix(f'{domain}_')}", {*arrays, "node_ids"})] = values
    arrays |= learned
    with sink.members() as members:
        for name, values in arrays.items():
            plain = _without_objects(values)
            if plain is None:
                conversion.leave("text too long for an array", [name])
                continue
            with members.open(re.sub(r"[/\\\0]", "_", name) + ".npy", deflate=False) as stream:
                npy.write_array(stream, plain, allow_pickle=False)


def _learned(conversion: Conversion) -> dict[str, Array]:
    """Return `x`, `y` and a split that is a list of indices. In a single graph from text, these stay attributes."""
    document = conversion.document
    if not (document.dataset or document.holds_arrays):
        return {}
    targets = document.targets()
    arrays = {"x": document.features(), "y": document.node_targets() if targets is None else targets}
    if conversion.is_left(SPLITS) and len(splits := conversion.usable_splits()) == 1:
        arrays |= dict(zip(("train_idx", "val_idx", "test_idx"), splits[0]))
        conversion.carry(SPLITS)
    return {name: values for name, values in arrays.items() if values is not None}


def _without_objects(values: Array) -> Array | None:
    """Return a column that needs no pickle: numbers with 0 in the gaps, or else text."""
    if values.dtype != object:
        return values
    items = values.tolist()
    if not any(isinstance(item, str) for item in items):
        numbers = np.array([0 if item is None else item for item in items])
        if numbers.dtype != object:
            return numbers
    texts = [text or "" for text in spell(values)]
    return None if 4 * max(map(len, texts)) * len(texts) > MAX_PADDED_BYTES else np.array(texts, str)
