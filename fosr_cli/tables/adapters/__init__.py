"""Python objects as tables, and back."""

import sys
from typing import Any

from fosr_cli.errors import DataError, OptionError
from fosr_cli.tables.adapters.edge_index import EdgeIndexTable
from fosr_cli.tables.table import Table


def adapt(graph: Any, num_nodes: int | None = None, name: str = "graph") -> Table:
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
