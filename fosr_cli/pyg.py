"""PyTorch Geometric: a transform that rewires, and a loader for what `fosr rewire` writes."""

from os import PathLike
from typing import Any

import numpy as np

from fosr_cli.core.arrays import NO_PAIRS, Array, offsets
from fosr_cli.errors import DataError, OptionError, missing_extra
from fosr_cli.formats import read
from fosr_cli.formats.conversion import Conversion, both_directions
from fosr_cli.rewiring import pipeline
from fosr_cli.rewiring.settings import SHARED, Settings
from fosr_cli.tables.adapters.edge_index import EdgeIndexTable
from fosr_cli.tables.patch import Patch

try:
    import torch
    from torch_geometric.data import Data
    from torch_geometric.transforms import BaseTransform
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(missing_extra("gnn", "fosr_cli.pyg"), name=error.name) from error


class Rewire(BaseTransform):
    """Add edges to each graph, in both directions, and mark them in `edge_type`.

    It takes the keywords of `fosr_cli.rewire`. Added edges get the median `edge_weight`, and zeros in
    other edge attributes. Put it after `ToUndirected`, which would sum `edge_type`.
    """

    def __init__(self, k: int | None = None, method: str = "fosr", **options: Any) -> None:
        self._arguments = method, {"k": k, **options}
        self._settings = Settings.of(*self._arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, self._arguments

    def forward(self, data: Data) -> Data:
        settings = self._settings
        if not isinstance(data, Data) or data.edge_index is None or hasattr(data, "num_graphs"):
            raise DataError("Rewire takes one homogeneous graph with an edge_index, as Data")
        if (settings.relation_name or "edge_type") in data and settings.relation_value is None:
            raise OptionError(
                "the data already has an edge_type; pass relation_value, so that added edges get the same "
                "number in every graph"
            )
        table = _DataTable(data)
        table.check_nodes()
        patch = pipeline.rewire_tables([table], settings)[0].patch
        if patch.keep is not None and data.x is None:
            data.num_nodes = table.num_nodes  # It could no longer be inferred.
        for name in table.attributes:
            data[name] = _extend(data, name, patch)
        for name, values in patch.created.items():
            values = patch.surviving(values)
            values = values.astype(np.float32) if values.dtype.kind == "f" else values
            data[name] = torch.from_numpy(values).to(data.edge_index.device)
        data.edge_index = table.edge_index(patch)
        return data

    def __repr__(self) -> str:
        # A dataset notices a changed pre_transform only by this text, so it names everything that counts.
        settings = self._settings
        shared = {name: getattr(settings, name) for name in SHARED if name != "jobs"}
        options = {"method": settings.method.name, **shared, **settings.parameters}
        return f"Rewire({', '.join(f'{name}={value!r}' for name, value in options.items() if value is not None)})"


def _rebuild(method: str, options: dict[str, Any]) -> Rewire:
    return Rewire(method=method, **options)


class _DataTable(EdgeIndexTable):
    def __init__(self, data: Data) -> None:
        super().__init__(data.edge_index, data.num_nodes)
        self.directed, self._data = True, data
        self.attributes = [
            name
            for name in data.keys()  # noqa: SIM118
            if name not in ("x", "y", "pos") and not name.endswith("index") and f"{name}_index" not in data
            if data.is_edge_attr(name)
        ]
        self.edge_names = [name for name in self.attributes if torch.is_tensor(data[name])]

    def edge_column(self, name: str) -> Array:
        values = self._data[name]
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True)


def _extend(data: Data, name: str, patch: Patch) -> Any:
    values = data[name]
    if isinstance(values, np.ndarray):
        return patch.extend(name, values)
    if not torch.is_tensor(values):
        return patch.extend(name, np.fromiter(values, object)).tolist()
    axis = data.__cat_dim__(name, values)
    values = values.movedim(axis, 0)
    tail = values.new_zeros((len(patch.new), *values.shape[1:]))
    if name in patch.filled:
        tail = torch.from_numpy(patch.filled[name]).to(values).reshape(tail.shape)
    values = torch.cat((values, tail))
    return (values if patch.keep is None else values[patch.surviving(np.arange(len(values)))]).movedim(0, axis)


def load(path: str | PathLike[str], **options: Any) -> list[Data]:
    """Read a dataset or graph file as a list of `Data`, with `edge_type` and edges in both directions.

    `x` and `y` are there if the file has features and graph labels. Other numeric columns come along,
    named as in an .npz: `edge_weight`, `node_labels` and so on. The options are those of `fosr_cli.read`.
    """
    document = read(path, **options)
    conversion, ptr = Conversion(document, Patch(NO_PAIRS)), document.ptr
    rows, ends = both_directions(conversion)
    members = np.searchsorted(ptr, ends[:, 0], "right") - 1
    order = np.argsort(members, kind="stable")
    on_edges = conversion.edge_columns("edge_type", "edge_weight", "edge_")
    on_edges.setdefault("edge_type", np.zeros(len(conversion.ends), np.int64))
    on_nodes = {
        f"node_{name.removeprefix('node_')}": document.node_column(name) for name in document.node_names if name != "x"
    }
    groups: list[tuple[dict[str, Any], Array]] = [
        (
            {name: values[rows][order] for name, values in on_edges.items()},
            np.bincount(members, minlength=len(ptr) - 1),
        ),
        ({"x": document.features(), **on_nodes}, np.diff(ptr)),
        ({"y": document.targets()}, np.ones(len(ptr) - 1, int)),
    ]
    local, starts = torch.from_numpy(ends[order] - ptr[members[order], None]), offsets(groups[0][1]).tolist()
    graphs = [
        Data(edge_index=local[start:stop].T.contiguous(), num_nodes=size)
        for start, stop, size in zip(starts, starts[1:], np.diff(ptr).tolist())
    ]
    for columns, sizes in groups:
        for name, values in columns.items():
            if values is not None and values.dtype.kind in "biuf":
                kind = "i8" if name == "edge_type" else {"f": "f4", "b": "?"}.get(values.dtype.kind, "i8")
                for data, own in zip(graphs, torch.from_numpy(values.astype(kind)).split(sizes.tolist())):
                    data[name] = own
    return graphs
