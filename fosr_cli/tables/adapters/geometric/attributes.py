"""Which attributes have one item an edge.

PyTorch Geometric guesses that from lengths, which coincide in some graph of any large dataset. Here a
name decides, or else `edge_keys`. A length only shows that the question matters.
"""

import re
from collections.abc import Collection
from enum import Enum, auto
from functools import lru_cache

from fosr_cli.errors import DataError, OptionError
from fosr_cli.tables.names import is_per_edge, is_per_node


class Told(Enum):
    """What a name tells."""

    EDGES = auto()
    LIKELY_EDGES = auto()  # As `from_networkx` names a weight. It may also be a node's or the graph's.
    OTHER = auto()
    NOTHING = auto()


# Besides those of an .npz: the names that PyTorch Geometric's datasets, loaders and transforms use.
_OTHER = re.compile(r"z|n_id|normal|face|ptr|adj|adj_t|(graph|num|atom)_.*|(.*_)?nodes?(_.*)?|.*_(pe|batch|ptr|names)")
_EDGES = re.compile(r"(.*_)?edges?(_.*)?|e_id")
_LIKELY_EDGES = ("weight", "relation", "diffusion")


@lru_cache(64)  # The graphs of a dataset have the same names.
def told_by(names: tuple[str, ...]) -> dict[str, Told]:
    """Return what each name tells, among the others."""
    return {name: _told(name, names) for name in names}


def _told(name: str, names: tuple[str, ...]) -> Told:
    if "index" in name:  # It may list other pairs, or point from each edge to something.
        return Told.NOTHING
    if any(_belongs_to(name, other) for other in names if "index" in other and other != "edge_index"):
        return Told.OTHER
    if name.startswith("edge") and is_per_edge(name, names) and not name.endswith(("_batch", "_ptr")):
        return Told.EDGES
    if is_per_node(name) or _OTHER.fullmatch(name):
        return Told.OTHER
    if _EDGES.fullmatch(name):
        return Told.EDGES
    return Told.LIKELY_EDGES if name in _LIKELY_EDGES else Told.NOTHING


def _belongs_to(name: str, index: str) -> bool:
    """As edge_label_time does to edge_label_index, and edge_attr_s to edge_index_s."""
    before, _, after = index.partition("index")
    return f"{name}_".startswith(before) and name.endswith(after) and (before not in ("", "edge_") or bool(after))


def sort_attributes(
    lengths: dict[str, int | None], num_edges: int, num_nodes: Collection[int], edge_keys: Collection[str] | None
) -> tuple[list[str], list[str]]:
    """Return the attributes that are per-edge, and those that may be. `lengths` has None for what is no array."""
    per_edge: list[str] = []
    unclear: list[str] = []
    for name, told in told_by(tuple(lengths)).items():
        fits = lengths[name] == num_edges
        if edge_keys is not None and name in edge_keys:
            if not fits:
                raise DataError(f"edge_keys lists {name!r}, which does not have one item for each of {num_edges} edges")
            per_edge.append(name)
        elif told is Told.EDGES and fits:
            per_edge.append(name)
        elif edge_keys is not None or told is Told.OTHER or lengths[name] is None:
            continue
        elif told is Told.EDGES:
            raise DataError(
                f"{name} has {lengths[name]} items for {num_edges} edges; if it is not per-edge, pass edge_keys=()"
            )
        elif fits:
            could_be_nothing_else = told is Told.LIKELY_EDGES and num_edges != 1 and num_edges not in num_nodes
            (per_edge if could_be_nothing_else else unclear).append(name)
    return per_edge, unclear


def unclear_error(graph: str, names: Collection[str]) -> OptionError:
    return OptionError(
        f"{graph}: the name does not tell whether {' or '.join(names)} is per-edge, and the length fits; "
        f"pass edge_keys={tuple(names)!r} if so, or edge_keys=() if not"
    )
