"""Files and Python objects, as the other public functions take them."""

from os import PathLike
from typing import Any

from fosr_cli.tables.adapters import adapt
from fosr_cli.tables.table import Table


def read(path: str | PathLike[str], format: str | None = None, **options: Any) -> Table:
    """Read a graph file or dataset, to pass to the other functions.

    `format` is the command line's `--from`. The options are `delimiter`, `header`, `comments`,
    `columns`, `encoding` and `num_nodes`. A path passed in place of a graph is read with none.
    """
    from fosr_cli import formats

    return formats.read(path, format, **options)


def as_table(graph: Any, num_nodes: int | None = None, name: str = "graph") -> Table:
    if isinstance(graph, Table):
        return graph
    if isinstance(graph, str) or hasattr(graph, "__fspath__"):
        return read(graph, num_nodes=num_nodes)
    return adapt(graph, num_nodes, name)
