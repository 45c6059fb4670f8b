"""Read an .npz file, and write it back with every per-edge array aligned."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array, arc_keys, offsets, owners
from fosr_cli.errors import DataError
from fosr_cli.formats.document import Document, spell, unused_ids
from fosr_cli.formats.npz.arrays import Arrays, widened
from fosr_cli.formats.npz.layouts import SparseMatrix, dense_rows, find_layout
from fosr_cli.formats.source import Source, reading
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.patch import Patch

_PER_EDGE = re.compile(r"edge.*|weights?|w|relations?")
_PER_NODE = re.compile(r"node_.*|x|pos|feats?|features?|batch")
_NOT_PER_EDGE = re.compile(r"y|labels?|.*masks?|(graph|class|attr|idx|num)_.*|.*_(idx|index|names)|split.*")


class Npz(Document):
    relation_name = "edge_type"
    holds_arrays = True

    def __init__(self, source: Source) -> None:
        if source.archive is None:
            raise DataError("this is no .npz archive")
        self.arrays = arrays = Arrays(source.archive)
        self.layout = layout = find_layout(arrays)
        self.description, self.ends = f".npz, {layout.description}", layout.ends
        self.dataset, self.directed = "ptr" in arrays, not len(self.ends)
        self._columns: dict[str, Array] = {}
        if isinstance(layout, SparseMatrix):
            self._columns[f"{layout.values}"] = layout.data
            self.absent = None if layout.data.all() else layout.data == 0
        # Other sparse matrices, such as node features, by the prefix of their arrays.
        self._matrices = [name[:-6] for name in arrays.headers if name.endswith("indptr") and name not in layout.own]
        taken = {*layout.own, layout.values, "ptr", "num_nodes", "edge_ptr"}
        taken |= {prefix + part for prefix in self._matrices for part in ("indptr", "indices", "data", "shape")}
        self._side = {name: header.shape for name, header in arrays.headers.items() if name not in taken}
        self.ptr = self._find_ptr(source.options.num_nodes)
        self._doubtful: list[str] = []
        self._edge_axes = {name: axis for name in self._side if (axis := self._edge_axis(name)) is not None}
        self.indexed = not self._has_usable_ids()

    def _has_usable_ids(self) -> bool:
        """Ids that repeat within a graph would merge its nodes in another format."""
        if self._side.get("node_ids") != (self.num_nodes,) or self.arrays.headers["node_ids"].dtype.hasobject:
            return False
        codes = np.unique(self._ids, return_inverse=True)[1]
        return len(np.unique(arc_keys(owners(self.ptr), codes))) == self.num_nodes

    def _find_ptr(self, given: int | None) -> Array:
        arrays = self.arrays
        stated = {"--num-nodes": given, "the matrix": self.layout.num_nodes}
        if "num_nodes" in arrays:
            counts = arrays.integers("num_nodes", None).ravel()
            if len(counts) != 1 and not self.dataset:
                raise DataError("num_nodes has several values; a dataset needs the node offsets in an array named ptr")
            stated["num_nodes"] = sum(counts.tolist())
        if self.dataset:
            ptr = arrays.integers("ptr").astype(np.int64)
            if len(ptr) < 2 or ptr[0] != 0 or (ptr[1:] < ptr[:-1]).any():
                raise DataError("ptr must hold node offsets that rise from 0")
            stated["ptr"] = int(ptr[-1])
        least = int(self.ends.max(initial=-1)) + 1
        lengths = {name: shape[0] for name, shape in self._side.items() if shape}
        sure = {name: size for name, size in lengths.items() if _PER_NODE.fullmatch(name) and "names" not in name}
        counts_by_name = {name: size for name, size in stated.items() if size is not None} or sure
        if len(set(counts_by_name.values())) > 1:
            listed = ", ".join(f"{name} {size:,}" for name, size in counts_by_name.items())
            raise DataError(f"the node counts disagree: {listed}")
        likely = [size for name, size in lengths.items() if re.fullmatch("y|labels?|.*_mask", name)]
        count = next(iter(counts_by_name.values()), max([least, *(size for size in likely if size != len(self.ends))]))
        limits.check_size(count, limits.MAX_NODES, "nodes")
        if lengths.get("x", count) != count:
            raise DataError(f"x has {lengths['x']:,} rows for {count:,} nodes")
        return ptr if self.dataset else np.array((0, max(count, 0)))

    def _edge_axis(self, name: str) -> int | None:
        """Return the axis along which an array has one item an edge, if it has."""
        shape, count = self._side[name], len(self.ends)
        # PyTorch Geometric's edge_label belongs to edge_label_index, not to the graph's edges.
        if _PER_EDGE.fullmatch(name) and not (name.endswith(("index", "names")) or f"{name}_index" in self._side):
            if shape and count not in (shape[0], shape[-1]) and re.fullmatch("edge_(type|weights?|attr|feat)", name):
                raise DataError(f"{name} has the shape {shape}, which does not fit {count:,} edges")
            return shape.index(count) if shape and count in (shape[0], shape[-1]) else None
        if shape[:1] != (count,) or _PER_NODE.fullmatch(name) or name.startswith("edge"):
            return None
        fits_others = count in (self.num_nodes, len(self.ptr) - 1)
        if _NOT_PER_EDGE.fullmatch(name) and (fits_others or not re.fullmatch("y|labels?|.*masks?", name)):
            return None
        self._doubtful += [name] * fits_others
        return None if fits_others else 0

    def labels(self, nodes: Array) -> list[str]:
        return super().labels(nodes) if self.indexed else [text or "" for text in spell(self._ids[nodes])]

    @cached_property
    def _ids(self) -> Array:
        with reading(self.name):
            return self.arrays.load("node_ids")

    @cached_property
    def edge_names(self) -> Sequence[str]:
        return [*filter(None, [self.layout.values]), *self._edge_axes]

    def edge_column(self, name: str) -> Array:
        if name not in self._columns:
            with reading(self.name):
                self._columns[name] = np.moveaxis(self.arrays.load(name), self._edge_axes[name], 0)
        return self._columns[name]

    @property
    def weight_name(self) -> str | None:
        return self.layout.values or super().weight_name

    @cached_property
    def _node_axes(self) -> dict[str, int]:
        return {
            name: shape.index(self.num_nodes)
            for name, shape in self._side.items()
            if self.num_nodes in shape[:1] + shape[-1:] * ("mask" in name)
            and name not in self._edge_axes
            and not self.arrays.headers[name].dtype.hasobject
            and (self.indexed or name != "node_ids")
        }

    @property
    def node_names(self) -> Sequence[str]:
        return list(self._node_axes)

    def node_column(self, name: str) -> Array:
        return np.moveaxis(self.arrays.load(name), self._node_axes[name], 0)

    def graph_columns(self) -> dict[str, Array]:
        columns = {}
        for name, shape in self._side.items():
            free = name not in self._edge_axes and name not in self._node_axes and name != "node_ids"
            fits = shape[:1] == (len(self.ptr) - 1,) or (not shape and not self.dataset)
            if free and fits and not self.arrays.headers[name].dtype.hasobject:
                columns[name] = np.atleast_1d(self.arrays.load(name))
        return columns

    def features(self) -> Array | None:
        for name in ("x", "node_features", "node_feat", "features", "feat", "node_attributes", "attr_matrix"):
            if name in self._node_axes and self.arrays.headers[name].dtype.kind in "biuf":
                return self.node_column(name).reshape(self.num_nodes, -1).astype(np.float32)
        for prefix in {"attr_", "attr_matrix."} & set(self._matrices):
            with reading(self.name):
                return dense_rows(self.arrays, prefix, self.num_nodes)
        return None

    def extras(self) -> list[str]:
        carried = {*self._edge_axes, *self._node_axes, *self.graph_columns(), *["node_ids"] * (not self.indexed)}
        names = [*(name for name in self._side if name not in carried), *(f"{one}*" for one in self._matrices)]
        names += self.arrays.other_files
        return [f"arrays ({', '.join(names)})"] * bool(names)

    def check_writable(self) -> None:
        for name in self._doubtful:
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
                raise DataError(f"the array {name} would be overwritten; rename it, or pass another --relation-name")
            columns[name] = patch.surviving(values)
        changed, order = self.layout.store(ends)
        if "edge_ptr" in self.arrays and self.dataset:  # It promises each graph's edges in one run.
            members = np.searchsorted(self.ptr, ends[:, 0], "right") - 1
            grouped = np.argsort(members, kind="stable")
            changed, within = self.layout.store(ends[grouped])
            order = grouped[within]
            starts = offsets(np.bincount(members, minlength=len(self.ptr) - 1))
            changed["edge_ptr"] = widened(starts, self.arrays.integers("edge_ptr").dtype)
        if "num_edges" in self._side and self.arrays.load("num_edges").tolist() in (len(self.ends), [len(self.ends)]):
            changed["num_edges"] = np.full(self._side["num_edges"], len(ends))
        for name, values in columns.items():
            changed[name] = np.moveaxis(values[order], 0, self._edge_axes.get(name, 0))
        self.arrays.write(changed, sink)

    def _extended(self, name: str, patch: Patch) -> Array:
        column = self.edge_column(name)
        if name in ("edge_id", "edge_ids") and column.ndim == 1 and name not in patch.filled:
            ids = np.array(unused_ids(filter(None, spell(column)), len(patch.new)), str)
            if column.dtype.kind in "iu":
                return widened(
                    patch.surviving(np.append(column, column.max(initial=0) + 1 + np.arange(len(ids)))), column.dtype
                )
            if column.dtype.kind == "U":
                return patch.surviving(np.append(column, ids))
        values = patch.extend(name, column)
        if name == self.layout.values:
            tail = values[len(values) - len(patch.new) :]
            tail[tail == 0] = 1  # A new edge stored as 0 would be no edge.
        return values
