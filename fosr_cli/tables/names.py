"""What the name of an array tells, in an .npz and in a PyTorch Geometric `Data` alike."""

import re
from collections.abc import Container

_PER_EDGE = re.compile(r"edge.*|weights?|w|relations?|e_id")
_PER_NODE = re.compile(r"node_.*|x|pos|feats?|features?|batch")


def is_per_edge(name: str, others: Container[str]) -> bool:
    """Whether the name says that an array has one item an edge. `others` are the names beside it."""
    # PyTorch Geometric's edge_label belongs to edge_label_index, not to the graph's edges.
    belongs_elsewhere = name.endswith(("index", "names")) or f"{name}_index" in others
    return bool(_PER_EDGE.fullmatch(name)) and not belongs_elsewhere


def is_per_node(name: str) -> bool:
    return bool(_PER_NODE.fullmatch(name))


def bare_name(name: str) -> str:
    """Return an edge column's name without what formats add to it."""
    return name.strip().lower().removeprefix("edge_")


def is_edge_id(name: str) -> bool:
    return bare_name(name) in ("id", "ids", "eid", "e_id")


def is_mask(name: str) -> bool:
    return bare_name(name).endswith(("mask", "masks"))
