"""Read an .npz file, and write it back with every per-edge array aligned."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fosr_cli.core.arrays import Array, arc_keys, group_by, owners
from fosr_cli.errors import DataError, option
from fosr_cli.formats.archive import Archive
from fosr_cli.formats.conversion import SPARSE_FEATURES, SPLITS
from fosr_cli.formats.document import Document, spell, unused_ids
from fosr_cli.formats.npz.arrays import Arrays, widened
from fosr_cli.formats.npz.layouts import SparseMatrix, dense_rows, find_layout
from fosr_cli.formats.npz.nodes import dividing_array, find_ptr
from fosr_cli.formats.source import Source, reading
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.learning import Columns, is_split
from fosr_cli.tables.names import is_edge_id, is_per_edge, is_per_node
from fosr_cli.tables.patch import Patch

# Arrays that are never per-edge, and arrays that are only if their length fits nothing else.
_NEVER_PER_EDGE = re.compile(r"(graph|class|attr|idx|num)_.*|.*_(idx|index|names)|split.*|edge.*")
_SELDOM_PER_EDGE = re.compile(r"y|labels?|.*masks?")
_ALWAYS_PER_EDGE = re.compile("edge_(type|weights?|attr|feat)")
_FEATURE_PREFIXES = ("attr_", "attr_matrix.")


class Npz(Document):
    relation_name = "edge_type"
    holds_arrays = True

    def __init__(self, source: Source) -> None:
        if source.archive is None:
            raise DataError("this is no .npz archive")
        self.arrays = arrays = Arrays(Archive(source.content))
        self.layout = layout = find_layout(arrays)
        self.description, self.ends = f".npz, {layout.description}", layout.ends
        divider = dividing_array(arrays)
        self.dataset, self.directed = divider is not None, not len(self.ends)
        self._columns: dict[str, Array] = {}
        if isinstance(layout, SparseMatrix):
            values = self._columns[layout.values] = layout.summed()
            self.absent = None if values.all() else values == 0
        # Other sparse matrices, such as node features, by the prefix of their arrays.
        self._matrices = [name[:-6] for name in arrays.headers if name.endswith("indptr") and name not in layout.own]
        taken = {*layout.own, layout.values, divider, "num_nodes", "edge_ptr", "edge_batch" if self.dataset else None}
        taken |= {prefix + part for prefix in self._matrices for part in ("indptr", "indices", "data", "shape")}
        self._side = {name: header.shape for name, header in arrays.headers.items() if name not in taken}
        lengths = {name: shape[0] for name, shape in self._side.items() if shape}
        self.ptr = find_ptr(arrays, layout, lengths, source.options.num_nodes)
        self._doubtful: list[str] = []
        self._edge_axes = {name: axis for name in self._side if (axis := self._edge_axis(name)) is not None}
        self.indexed = not self._has_usable_ids()

    def _has_usable_ids(self) -> bool:
        """Ids that repeat within a graph would merge its nodes in another format."""
        if self._side.get("node_ids") != (self.num_nodes,) or self.arrays.is_pickled("node_ids"):
            return False
        codes = np.unique(self._ids, return_inverse=True)[1]
        return len(np.unique(arc_keys(owners(self.ptr), codes))) == self.num_nodes

    def _edge_axis(self, name: str) -> int | None:
        """Return the axis along which an array has one item an edge, if it has."""
        shape, count = self._side[name], len(self.ends)
        if not shape:
            return None
        if is_per_edge(name, self._side):
            fits = count in (shape[0], shape[-1])
            if not fits and _ALWAYS_PER_EDGE.fullmatch(name):
                raise DataError(f"{name} has the shape {shape}, which does not fit {count:,} edges")
            return shape.index(count) if fits else None
        are_node_masks = "mask" in name and shape[1:] == (self.num_nodes,)
        if shape[0] != count or is_per_node(name) or are_node_masks or _NEVER_PER_EDGE.fullmatch(name):
            return None
        if count not in (self.num_nodes, len(self.ptr) - 1):
            return 0
        if not _SELDOM_PER_EDGE.fullmatch(name):
            self._doubtful.append(name)
        return None

    def _load(self, name: str) -> Array:
        with reading(self.name):
            return self.arrays.load(name)

    def labels(self, nodes: Array) -> list[str]:
        return super().labels(nodes) if self.indexed else [text or "" for text in spell(self._ids[nodes])]

    @cached_property
    def _ids(self) -> Array:
        return self.arrays.load("node_ids")

    @cached_property
    def edge_names(self) -> Sequence[str]:
        loadable = [name for name in self._edge_axes if not self.arrays.is_pickled(name)]
        return loadable if self.layout.values is None else [self.layout.values, *loadable]

    def edge_column(self, name: str) -> Array:
        if name not in self._columns:
            self._columns[name] = np.moveaxis(self._load(name), self._edge_axes[name], 0)
        return self._columns[name]

    def describe_blank(self, name: str) -> str:
        return "unused ids" if self._holds_text_ids(name) else super().describe_blank(name)

    def _holds_text_ids(self, name: str) -> bool:
        return is_edge_id(name) and self.edge_column(name).ndim == 1 and self.edge_column(name).dtype.kind == "U"

    @property
    def weight_name(self) -> str | None:
        return self.layout.values or super().weight_name

    @cached_property
    def _free(self) -> dict[str, tuple[int, ...]]:
        """The shapes of the side arrays that may hold something for each node or graph."""
        return {
            name: shape
            for name, shape in self._side.items()
            if name not in self._edge_axes and not self.arrays.is_pickled(name)
            if (self.indexed or name != "node_ids") and not self._lists_indices(name)
        }

    def _lists_indices(self, name: str) -> bool:
        return is_split(name) and "mask" not in name and self.arrays.headers[name].dtype != bool

    @cached_property
    def _node_axes(self) -> dict[str, int]:
        shapes = {name: shape for name, shape in self._free.items() if not name.startswith("graph_")}
        return _axes(shapes, self.num_nodes)

    @cached_property
    def _graph_axes(self) -> dict[str, int]:
        shapes = {name: shape for name, shape in self._free.items() if name not in self._node_axes}
        if not self.dataset:  # A single value is the one graph's.
            shapes = {name: shape or (1,) for name, shape in shapes.items()}
        return _axes(shapes, len(self.ptr) - 1)

    @property
    def node_names(self) -> Sequence[str]:
        return list(self._node_axes)

    def node_column(self, name: str) -> Array:
        return np.moveaxis(self._load(name), self._node_axes[name], 0)

    def graph_columns(self) -> dict[str, Array]:
        return {name: np.moveaxis(np.atleast_1d(self._load(name)), axis, 0) for name, axis in self._graph_axes.items()}

    def features(self) -> Array | None:
        dense = super().features()
        if dense is not None or self._feature_prefix is None:
            return dense
        with reading(self.name):
            return dense_rows(self.arrays, self._feature_prefix, self.num_nodes)

    @property
    def _feature_prefix(self) -> str | None:
        return next((prefix for prefix in _FEATURE_PREFIXES if prefix in self._matrices), None)

    def _split_arrays(self, on_members: bool) -> Columns:
        names = (name for name in self._side if name not in self._edge_axes and not self.arrays.is_pickled(name))
        return Columns(names, self._load)

    def extras(self) -> list[str]:
        carried = {*self._edge_axes, *self._node_axes, *self._graph_axes, None if self.indexed else "node_ids"}
        left = [name for name in self._side if name not in carried]
        matrices = [f"{prefix}*" for prefix in self._matrices if prefix != self._feature_prefix]
        groups = {
            "arrays": [name for name in left if not self._lists_indices(name)] + matrices + self.arrays.other_files,
            SPLITS: list(filter(self._lists_indices, left)),
            SPARSE_FEATURES: [f"{self._feature_prefix}*"] if self._feature_prefix else [],
        }
        return [f"{what} ({', '.join(names)})" for what, names in groups.items() if names]

    def check_writable(self) -> None:
        if self._doubtful:
            name = self._doubtful[0]
            raise DataError(
                f"there are as many edges as nodes or graphs, so {name} could belong to either; "
                f"rename it edge_{name}, node_{name} or graph_{name}"
            )
        for name in self._edge_axes:
            self.edge_column(name)

    def write(self, patch: Patch, sink: Sink) -> None:
        ends = patch.ends(self.ends)
        columns = {name: self._extended(name, patch) for name in self.edge_names}
        for name, values in patch.created.items():
            is_relation = patch.relation is not None and name == patch.relation.name
            name = name if is_relation else f"edge_{name}"
            if name in self.arrays:
                raise DataError(
                    f"the array {name} would be overwritten; rename it, or pass another {option('relation_name')}"
                )
            columns[name] = patch.surviving(values)
        changed, order = self._stored(ends)
        for name, values in columns.items():
            changed[name] = np.moveaxis(values[order], 0, self._edge_axes.get(name, 0))
        self.arrays.write(changed, sink)

    def _stored(self, ends: Array) -> tuple[dict[str, Array | None], Array | slice]:
        """Return the arrays that hold, divide or count these edges, and the order that the rows take."""
        counts_edges = "num_edges" in self._side and self._load("num_edges").tolist() in self._edge_counts()
        if self.dataset and ("edge_ptr" in self.arrays or counts_edges):  # These promise each graph's edges in one run.
            grouped, starts = group_by(self.member_of(ends[:, 0]), len(self.ptr) - 1)
            changed, within = self.layout.store(ends[grouped])
            order: Array | slice = grouped[within]
        else:
            (changed, order), starts = self.layout.store(ends), np.array((0, len(ends)))
        derived = {}
        if self.dataset and "edge_ptr" in self.arrays:
            derived["edge_ptr"] = starts
        if self.dataset and "edge_batch" in self.arrays:
            derived["edge_batch"] = self.member_of(ends[order, 0])
        if counts_edges:
            is_total = self._side["num_edges"] in ((), (1,))
            derived["num_edges"] = np.full(self._side["num_edges"], len(ends)) if is_total else np.diff(starts)
        return changed | {
            name: widened(new, self.arrays.integers(name, None).dtype) for name, new in derived.items()
        }, order

    def _edge_counts(self) -> list[int | list[int]]:
        """Return what an array that counts the edges could hold: the total, or each graph's."""
        each = np.bincount(self.member_of(self.ends[:, 0]), minlength=len(self.ptr) - 1)
        return [len(self.ends), [len(self.ends)], each.tolist()]

    def _extended(self, name: str, patch: Patch) -> Array:
        if isinstance(self.layout, SparseMatrix) and name == self.layout.values:
            tail = patch.tail(name, self.layout.data)
            tail[tail == 0] = 1  # A new edge stored as 0 would be no edge.
            return patch.surviving(np.concatenate((self.layout.data, tail)))  # Repeated entries stay apart.
        column = self.edge_column(name)
        if self._holds_text_ids(name) and name not in patch.filled:
            return patch.surviving(np.append(column, np.array(unused_ids(column.tolist(), len(patch.new)), str)))
        return patch.extend(name, column)


def _axes(shapes: dict[str, tuple[int, ...]], count: int) -> dict[str, int]:
    """Find the arrays with `count` items, and their axis: the first, or for the masks of several splits the last."""
    return {
        name: shape.index(count)
        for name, shape in shapes.items()
        if shape and (shape[0] == count or (shape[-1] == count and "mask" in name))
    }
