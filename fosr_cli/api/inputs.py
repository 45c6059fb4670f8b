"""Files and Python objects, as the other public functions take them."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, TypedDict, Unpack

from fosr_cli.api.keywords import showing_keywords
from fosr_cli.errors import OptionError
from fosr_cli.tables.adapters import adapt, agree, members_of
from fosr_cli.tables.table import Table


class ReadKeywords(TypedDict, total=False):
    """The flags that say how a file is read. None stands for one left out."""

    delimiter: str | None
    header: bool | None
    comments: bool | None
    columns: str | Sequence[str | int] | None
    encoding: str | None
    num_nodes: int | None
    bipartite: bool | None


@showing_keywords
def read(path: str | PathLike[str], format: str | None = None, **options: Unpack[ReadKeywords]) -> Table:
    """Read a graph file or dataset, to pass to the other functions.

    They take a path too, so this is for choosing how it is read, or for reading it once.

    Parameters
    ----------
    path
        A file or a folder, or `-` for standard input.
    format
        A name that `--from` takes. By default the content decides.
    delimiter, header, comments
        For an edge list: what parts the cells, whether the first row holds names, and whether
        lines that start with `#` or `%` are comments. By default the content decides.
    columns
        The two columns that hold the ends: names, or positions counted from 1.
    encoding
        The text encoding, if it is not UTF-8 and no byte-order mark tells.
    num_nodes
        Take the ids as indices, of this many nodes.
    bipartite
        The two end columns are separate id spaces, so user 1 is not item 1.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "roads.csv")
    ...     _ = path.write_text("km,a,b\\n18,Bath,Bristol\\n71,Bristol,Cardiff\\n")
    ...     read(path, columns=("a", "b")).num_nodes
    3
    """
    from fosr_cli import formats

    return formats.read(path, format, **options)


def as_table(
    graph: Any,
    num_nodes: int | None = None,
    name: str = "graph",
    *,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    edge_keys: Sequence[str] | None = None,
) -> Table:
    """Return any input as a table, and refuse a keyword that does not apply to it. A file keeps its own name."""
    if not (isinstance(graph, str) or hasattr(graph, "__fspath__")):
        return adapt(graph, num_nodes, name, columns, bipartite, edge_keys)
    if edge_keys is not None:
        raise OptionError("edge_keys applies only to PyTorch Geometric's data, not to a file")
    return read(graph, columns=columns, num_nodes=num_nodes, bipartite=bipartite)


def as_tables(
    graphs: Any,
    num_nodes: int | None = None,
    *,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    edge_keys: Sequence[str] | None = None,
) -> list[Table]:
    """Return a table for one input, or one for each in a list, a generator or a PyTorch Geometric dataset."""
    members, several = members_of(graphs)
    tables = [
        as_table(
            member,
            num_nodes,
            f"graph {index}" if several else "graph",
            columns=columns,
            bipartite=bipartite,
            edge_keys=edge_keys,
        )
        for index, member in enumerate(members)
    ]
    agree(tables)
    return tables
