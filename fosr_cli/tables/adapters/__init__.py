"""Python objects as tables, and back."""

import sys
from collections.abc import Iterator
from typing import Any

from fosr_cli.errors import DataError, OptionError
from fosr_cli.tables.adapters.edge_index import EdgeIndexTable
from fosr_cli.tables.table import Table


def members_of(graphs: Any) -> tuple[list[Any], bool]:
    """Return the inputs that an argument holds, and whether it was a collection of them."""
    is_dataset = "torch" in sys.modules and isinstance(graphs, sys.modules["torch"].utils.data.Dataset)
    if not (is_dataset or isinstance(graphs, (list, tuple, Iterator))):
        return [graphs], False
    items = list(graphs)
    if items and (isinstance(items[0], (list, tuple, range)) or getattr(items[0], "ndim", None) == 1):
        return [items], False  # Pairs, or the two rows of an edge_index.
    return items, True


def adapt(graph: Any, num_nodes: int | None, name: str, columns: Any, bipartite: bool | None, edge_keys: Any) -> Table:
    if columns is not None or edge_keys is not None or (bipartite and getattr(graph, "sides", None) is None):
        raise OptionError(f"{name}: columns, bipartite and edge_keys do not apply to this kind of graph")
    if isinstance(graph, Table):
        if num_nodes not in (None, graph.num_nodes):
            raise OptionError(f"{graph.name} is already read; pass num_nodes to read()")
        return graph
    try:
        table = _adapt(graph, num_nodes)
        table.name = name
        table.check_nodes()
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    if num_nodes is not None and num_nodes != table.num_nodes:
        raise OptionError(f"{name} has {table.num_nodes} nodes, but num_nodes is {num_nodes}")
    return table


def _adapt(graph: Any, num_nodes: int | None) -> Table:
    # An object of a library that was never imported cannot exist, so none is imported to ask.
    if "networkx" in sys.modules and isinstance(graph, sys.modules["networkx"].Graph):
        from fosr_cli.tables.adapters.networkx_graph import NetworkXTable

        return NetworkXTable(graph)
    if hasattr(graph, "tocoo"):
        from fosr_cli.tables.adapters.matrix import MatrixTable

        return MatrixTable(graph)
    return EdgeIndexTable(graph, num_nodes)
