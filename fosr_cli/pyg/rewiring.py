"""Rewire PyTorch Geometric's graphs one at a time, or all together."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import product
from pathlib import Path
from typing import Any, Unpack

from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import BaseTransform

from fosr_cli.api.keywords import RewireOptions, showing_keywords
from fosr_cli.errors import DataError, OptionError
from fosr_cli.pyg.loading import drop_placeholder_type, spare_integers
from fosr_cli.pyg.spelling import spelled
from fosr_cli.rewiring.pipeline import rewire_tables
from fosr_cli.rewiring.settings import Settings
from fosr_cli.tables.adapters.geometric import checked_edge_keys, table_of
from fosr_cli.tables.adapters.geometric.hetero import EdgeType, HeteroTable, relation_type
from fosr_cli.tables.relation import relation_column
from fosr_cli.tables.table import Table


class Rewire(BaseTransform):
    """Add edges to each graph, in both directions, and mark them in `edge_type`.

    It takes the keywords of `fosr_cli.rewire`. Put it after `ToUndirected`, which would sum `edge_type`.

    A transform sees one graph, so it cannot tell which integers are free in all of them. An integer edge
    attribute needs `fill`, and an `edge_type` that is already there needs `relation_value`.
    `rewire_dataset` works both out.

    Parameters
    ----------
    edge_keys
        The per-edge attributes whose names do not tell. Once it is given, no others are asked about.
    fill
        For each attribute, what added edges get: a number, a row, or a function of the `Data` and the
        (2, count) added pairs. Otherwise a weight gets the median, and other floats get 0.

    Examples
    --------
    >>> import torch
    >>> data = Data(edge_index=torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]), num_nodes=3)
    >>> data.edge_attr = torch.tensor([0, 0, 1, 1])
    >>> rewired = Rewire(k=1, fill={"edge_attr": 4})(data)
    >>> rewired.edge_type.tolist(), rewired.edge_attr.tolist()
    ([0, 0, 0, 0, 1, 1], [0, 0, 1, 1, 4, 4])
    """

    @showing_keywords
    def __init__(
        self,
        k: int | str | None = None,
        method: str = "fosr",
        *,
        edge_keys: Sequence[str] | None = None,
        **options: Unpack[RewireOptions],
    ) -> None:
        if isinstance(options.get("allow"), Iterator):  # The first graph would use it up.
            options["allow"] = list(options["allow"])
        self._edge_keys = checked_edge_keys(edge_keys)
        self._arguments = method, {"k": k, **options}
        self._settings = Settings.of(*self._arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        method, options = self._arguments
        return _rebuild, (method, options | {"edge_keys": self._edge_keys})

    def forward(self, data: Data | HeteroData) -> Data | HeteroData:
        settings = self._settings
        table = _checked_table(drop_placeholder_type(data), "graph", self._edge_keys, settings)
        table.part_of_dataset = True
        relation = relation_column(table, settings.relation_name)
        if relation in table.edge_names and settings.relation_value is None and not settings.no_relation:
            raise OptionError(
                f"the data already has {relation}; pass relation_value, so that added edges get the same "
                "number in every graph, or use rewire_dataset"
            )
        if spare := spare_integers(data):
            named = set(map(table.find_edge_name, settings.value_options.named))
            spare = {name: row for name, row in spare.items() if name not in named}
            settings = replace(settings, fill={**spare, **settings.fill})
        patch = rewire_tables([table], settings)[0].patch
        if isinstance(table, HeteroTable):
            return table.patched(patch, always=_possible_edge_types(table, settings))
        return table.patched(patch)

    def __repr__(self) -> str:
        # A dataset notices a changed pre_transform only by this text, so it names everything that counts.
        settings = self._settings
        options = {field.name: getattr(settings, field.name) for field in fields(settings) if field.name != "jobs"}
        options |= {"method": settings.method.name, "edge_keys": self._edge_keys, **options.pop("parameters")}
        options["k"] = settings.k if isinstance(settings.k, int | None) else str(settings.k)
        options["allow"] = Path(settings.allow) if isinstance(settings.allow, str) else settings.allow
        options["fill"], options["no_relation"] = settings.fill or None, settings.no_relation or None
        return (
            f"Rewire({', '.join(f'{name}={spelled(value)}' for name, value in options.items() if value is not None)})"
        )


def _rebuild(method: str, options: dict[str, Any]) -> Rewire:
    return Rewire(method=method, **options)


@showing_keywords
def rewire_dataset(
    graphs: Iterable[Data | HeteroData],
    k: int | str | None = None,
    method: str = "fosr",
    *,
    edge_keys: Sequence[str] | None = None,
    **options: Unpack[RewireOptions],
) -> list[Data | HeteroData]:
    """Rewire every graph of a list or a dataset on all cores, and return them in order.

    It takes the keywords of `Rewire` and adds the same edges. With the whole dataset in view, an integer
    attribute gets each column's largest value plus one, and so does an `edge_type` that is already there.
    The graphs returned share their unchanged tensors with the input, as after any transform.

    Examples
    --------
    >>> import torch
    >>> path = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
    >>> graphs = [Data(edge_index=path, edge_attr=torch.full((4,), bond), num_nodes=3) for bond in (0, 2)]
    >>> [data.edge_attr.tolist() for data in rewire_dataset(graphs, k=1)]
    [[0, 0, 0, 0, 3, 3], [2, 2, 2, 2, 3, 3]]
    """
    settings = Settings.of(method, {"k": k, **options})
    if isinstance(graphs, (Data, HeteroData)):
        if not hasattr(graphs, "to_data_list"):
            raise DataError("rewire_dataset takes a list or a dataset of graphs; for one, use fosr_cli.rewire")
        graphs = graphs.to_data_list()
    edge_keys = checked_edge_keys(edge_keys)
    tables = [_checked_table(data, f"graph {index}", edge_keys, settings) for index, data in enumerate(graphs)]
    results = rewire_tables(tables, settings) if tables else []
    hetero = [(result.table, result.patch) for result in results if isinstance(result.table, HeteroTable)]
    used = sorted({key for table, patch in hetero for key, _ in table.added_rows(patch)})
    return [
        result.table.patched(result.patch, always=used) if isinstance(result.table, HeteroTable) else result.graph
        for result in results
    ]


def _checked_table(data: Data | HeteroData, name: str, edge_keys: Sequence[str] | None, settings: Settings) -> Table:
    """It takes no snapshot, since the table is not kept."""
    try:
        table = table_of(data, edge_keys)
        table.name = name
        table.check_nodes()
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    table.check_attributes(settings.value_options.named)
    return table


def _possible_edge_types(table: HeteroTable, settings: Settings) -> list[EdgeType]:
    first = settings.relation_value or 1
    values = range(first, first + settings.value_options.relations)
    return [
        (source, relation_type(settings.relation_name or table.relation_name, value), target)
        for source, value, target in product(table.node_types, values, table.node_types)
        if (settings.across if source == target else settings.within) != "node_type"
    ]
