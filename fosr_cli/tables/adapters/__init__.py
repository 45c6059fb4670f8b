"""Python objects as tables, and back.

Each table is a snapshot: results are worked out on first use, by when the caller may have edited the input.
"""

import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from fosr_cli.errors import DataError, OptionError
from fosr_cli.tables.adapters.edge_index import EdgeIndexTable
from fosr_cli.tables.adapters.matrix import MatrixTable, SparseTensorTable
from fosr_cli.tables.adapters.networkx_graph import NetworkXTable
from fosr_cli.tables.adapters.pairs import PairArrayTable, PairListTable, are_one_graph, are_two_rows
from fosr_cli.tables.table import Table

KINDS = "a NetworkX graph, a sparse matrix, a DataFrame, a Data, pairs, a (2, E) integer edge_index or a path"


def members_of(graphs: Any) -> tuple[list[Any], bool]:
    """Return the inputs that an argument holds, and whether it was a collection of them."""
    is_iterable = isinstance(graphs, Iterable) or _is(graphs, "torch.utils.data", "Dataset")
    is_one = isinstance(graphs, (str, bytes, dict)) or getattr(graphs, "ndim", None) == 2
    if not is_iterable or is_one or _is(graphs, "networkx", "Graph") or _is_geometric(graphs):
        return [graphs], False
    items = list(graphs)
    return ([items], False) if are_one_graph(items) else (items, True)


def agree(tables: Sequence[Table]) -> None:
    """Settle among the tables of a collection what one alone cannot tell."""
    module = sys.modules.get(f"{__name__}.geometric.data")
    if module is not None and len(tables) > 1 and all(isinstance(table, module.DataTable) for table in tables):
        module.agree_on_node_names(tables)


def adapt(
    graph: Any,
    num_nodes: int | None,
    name: str,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    edge_keys: Collection[str] | None = None,
) -> Table:
    """Return an object as a table, and refuse a keyword that does not apply to it."""
    if num_nodes is not None or columns is not None or bipartite is not None or edge_keys is not None:
        _check_keywords(graph, num_nodes, columns, bipartite, edge_keys)
    if isinstance(graph, Table):
        return graph
    try:
        table = _adapt(graph, num_nodes, columns, bipartite, edge_keys)
        table.name = name
        table.check_nodes()
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    if num_nodes is not None and num_nodes != table.num_nodes:
        raise OptionError(f"{name} has {table.num_nodes} nodes, but num_nodes is {num_nodes}")
    return table


def _check_keywords(graph: Any, num_nodes: Any, columns: Any, bipartite: Any, edge_keys: Any) -> None:
    if num_nodes is not None and type(num_nodes) is not int:  # The first test is the quicker.
        is_whole = hasattr(num_nodes, "__index__") and np.asarray(num_nodes).dtype.kind in "iu"
        if not is_whole or np.ndim(num_nodes):
            raise OptionError(f"num_nodes must be a whole number, not {num_nodes!r}")
    if bipartite is not None and not isinstance(bipartite, (bool, np.bool_)):
        raise OptionError(f"bipartite must be True or False, not {bipartite!r}")
    if edge_keys is not None and not _is_geometric(graph):
        raise OptionError("edge_keys applies only to PyTorch Geometric's Data, Batch and HeteroData")
    if isinstance(graph, Table):
        _check_already_read(graph, num_nodes, columns, bipartite)
        return
    if columns is not None and not _is(graph, "pandas", "DataFrame"):
        raise OptionError(f"columns applies only to a DataFrame or an edge list, not to {type(graph).__name__}")
    if bipartite and num_nodes is not None:
        raise OptionError("num_nodes and bipartite exclude each other")
    if bipartite and (_is_geometric(graph) or _is(graph, "networkx", "Graph")):
        raise OptionError(
            f"a {type(graph).__name__} has one id for each node, so bipartite does not apply; "
            "name the node attribute that tells the sides with across"
        )


def _check_already_read(table: Table, num_nodes: int | None, columns: object, bipartite: object) -> None:
    too_late = {
        "num_nodes": num_nodes is not None and num_nodes != table.num_nodes,
        "columns": columns is not None,
        "bipartite": bipartite is not None and bipartite != (table.sides is not None),
    }
    if any(too_late.values()):
        keywords = " and ".join(keyword for keyword, given in too_late.items() if given)
        raise OptionError(f"{table.name} is already read; pass {keywords} to read()")


def _adapt(
    graph: Any,
    num_nodes: int | None,
    columns: str | Sequence[Any] | None,
    bipartite: bool | None,
    edge_keys: Collection[str] | None,
) -> Table:
    if isinstance(graph, np.ndarray):
        return _adapt_array(graph, num_nodes, bipartite)
    if _is(graph, "torch", "Tensor"):
        return _adapt_tensor(graph, num_nodes, bipartite)
    if _is(graph, "networkx", "Graph"):
        return NetworkXTable(graph)
    if _is(graph, "pandas", "DataFrame"):
        from fosr_cli.tables.adapters.data_frame import FrameTable

        return FrameTable(graph, num_nodes, columns, bipartite)
    if _is_geometric(graph):
        from fosr_cli.tables.adapters.geometric import snapshot, table_of

        return table_of(snapshot(graph), edge_keys, num_nodes)
    if hasattr(graph, "tocoo"):
        return MatrixTable(graph, bool(bipartite))
    if hasattr(graph, "__array__") and getattr(graph, "ndim", None) != 1:
        return _adapt_array(np.asarray(graph), num_nodes, bipartite)
    if not isinstance(graph, Iterable) or isinstance(graph, (bytes, dict)):
        raise DataError(f"expected {KINDS}, not {type(graph).__name__}")
    items = list(graph)
    if are_two_rows(items):
        try:
            rows = np.asarray(items)
        except ValueError:
            raise DataError("the rows of an edge_index must hold single integers") from None
        return _adapt_array(rows, num_nodes, bipartite)
    return PairListTable(items, type(graph), num_nodes, bool(bipartite))


def _adapt_tensor(tensor: Any, num_nodes: int | None, bipartite: bool | None) -> Table:
    if tensor.layout != sys.modules["torch"].strided:
        return SparseTensorTable(tensor, bool(bipartite))
    if not _is(tensor, "torch_geometric", "EdgeIndex"):
        return _adapt_array(tensor, num_nodes, bipartite)
    from fosr_cli.tables.adapters.geometric.sized import sized_table

    return sized_table(tensor, num_nodes, bool(bipartite))


def _adapt_array(array: Any, num_nodes: int | None, bipartite: bool | None) -> Table:
    shape = array.shape
    if len(shape) != 2 or 2 not in shape:
        hint = "; make an adjacency matrix sparse first" if len(shape) == 2 and shape[0] == shape[1] else ""
        raise DataError(f"expected a (2, E) integer edge_index or (E, 2) pairs, not the shape {tuple(shape)}{hint}")
    holds_text = shape[1] == 2 and getattr(array.dtype, "kind", None) in ("O", "S", "T", "U")
    if shape[0] != 2 or holds_text:
        return PairArrayTable(array, num_nodes, bool(bipartite))
    if bipartite:
        return PairArrayTable(array, None, bipartite=True, transposed=True)
    return EdgeIndexTable(array, num_nodes)


def _is(graph: object, module: str, name: str) -> bool:
    # An object of a library that was never imported cannot exist, so none is imported to ask.
    return module in sys.modules and isinstance(graph, getattr(sys.modules[module], name))


def _is_geometric(graph: object) -> bool:
    return _is(graph, "torch_geometric.data", "Data") or _is(graph, "torch_geometric.data", "HeteroData")
