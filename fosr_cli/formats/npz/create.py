"""Write another format's graphs as a new .npz, in PyTorch Geometric's terms."""

import re

import numpy as np
from numpy.lib import format as npy

from fosr_cli.core.arrays import Array
from fosr_cli.formats.conversion import Conversion, both_directions, in_index_order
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
    for name, values in conversion.edge_columns("edge_type", "edge_weight", "edge_").items():
        arrays[unique(name, arrays)] = values[rows]
    for name in document.node_names:
        values = document.node_column(name)
        arrays[unique(f"node_{name}", {*arrays, "node_ids"})] = values[order]
    for name, values in document.graph_columns().items():
        arrays[unique(f"graph_{name}", arrays)] = values
    if document.dataset:
        derived = {"x": document.features(), "y": document.targets()}
        arrays |= {name: values for name, values in derived.items() if values is not None}
    with sink.members() as members:
        for name, values in arrays.items():
            plain = _without_objects(values)
            if plain is None:
                conversion.leave("text too long for an array", [name])
                continue
            with members.open(re.sub(r"[/\\\0]", "_", name) + ".npy", deflate=False) as stream:
                npy.write_array(stream, plain, allow_pickle=False)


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
