"""What each kind of Python object costs, beside a bare edge_index."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from benchmarks.harness import Bench, clock, header, row, timed, times
from fosr_cli import rewire
from fosr_cli.core.arrays import Array

Maker = Callable[[Array, int], Any]


def mesh(height: int, width: int) -> Array:
    """Return a grid's edges in both directions."""
    nodes = np.arange(height * width).reshape(height, width)
    sources = np.concatenate((nodes[:, :-1], nodes[:-1]), axis=None)
    targets = np.concatenate((nodes[:, 1:], nodes[1:]), axis=None)
    return np.array((np.concatenate((sources, targets)), np.concatenate((targets, sources))))


def makers() -> dict[str, Maker]:
    kinds: dict[str, Maker] = {
        "`edge_index`": lambda edges, n: edges,
        "(E, 2) array": lambda edges, n: edges.T.copy(),
        "List of pairs": lambda edges, n: list(zip(*edges.tolist())),
        "List of pairs of text": lambda edges, n: list(zip(*edges.astype(str).tolist())),
        "SciPy CSR": lambda edges, n: sparse.csr_array((np.ones(edges.shape[1]), edges), shape=(n, n)),
        "NetworkX": lambda edges, n: nx.Graph(zip(*edges.tolist())),
    }
    if find_spec("pandas"):
        import pandas as pd

        kinds["`DataFrame`"] = lambda edges, n: pd.DataFrame({"source": edges[0], "target": edges[1]})
        kinds["`DataFrame` of text"] = lambda edges, n: kinds["`DataFrame`"](edges.astype(str), n)
    return kinds | (torch_makers() if find_spec("torch_geometric") else {})


def torch_makers() -> dict[str, Maker]:
    import torch
    from torch_geometric.data import Data, HeteroData

    def data(edges: Array, n: int) -> Data:
        return Data(x=torch.ones(n, 9), edge_index=torch.tensor(edges), edge_attr=torch.ones(edges.shape[1], 3))

    def hetero(edges: Array, n: int) -> HeteroData:
        node_type, whole = torch.arange(n) % 2, data(edges, n)
        ends = node_type[whole.edge_index]
        return whole.to_heterogeneous(node_type, 2 * ends[0] + ends[1])

    def matrix(edges: Array, n: int) -> torch.Tensor:
        return torch.sparse_coo_tensor(edges, torch.ones(edges.shape[1]), (n, n), check_invariants=True).coalesce()

    return {
        "Tensor": lambda edges, n: torch.tensor(edges),
        "Sparse tensor": matrix,
        "`Data`": data,
        "`HeteroData`, two node types": hetero,
    }


def there_and_back(graphs: list[Any], **options: Any) -> None:
    for graph in graphs:
        rewire(graph, 10, **options).graph  # noqa: B018


def inputs(bench: Bench) -> None:
    """The large graph gets the cheapest method, so that the cost of its kind shows most."""
    header("input, k = 10, in and out", "24 nodes", "against `edge_index`", "100,000 nodes, `power`", "against")
    small, large, repeats = mesh(2, 12), mesh(100, 1000), 200
    bare = None
    for name, make in makers().items():
        seconds = np.array(
            (
                timed(there_and_back, [make(small, 24)] * repeats) / repeats,
                timed(there_and_back, [make(large, 100_000)], update="power"),
            )
        )
        bare = seconds if bare is None else bare
        row(name, clock(seconds[0]), times(seconds[0] / bare[0]), clock(seconds[1]), times(seconds[1] / bare[1]))
    if find_spec("torch_geometric"):
        many_graphs(small, 24)


def many_graphs(edges: Array, num_nodes: int, count: int = 2_000) -> None:
    from torch_geometric.data import Batch

    from fosr_cli import rewire_many
    from fosr_cli.pyg import Rewire, rewire_dataset

    graphs = [torch_makers()["`Data`"](edges, num_nodes) for _ in range(count)]
    batch, transform = Batch.from_data_list(graphs), Rewire(10)
    ways: dict[str, Callable[[], object]] = {
        "`rewire_many` of `edge_index`": lambda: [result.graph for result in rewire_many([edges] * count, 10)],
        "`rewire` of a `Batch`": lambda: rewire(batch, 10).graph,
        "`rewire_dataset`": lambda: rewire_dataset(graphs, 10),
        "`Rewire`, graph by graph": lambda: list(map(transform, graphs)),
    }
    header(f"{count:,} graphs of {num_nodes} nodes", "time", "against `edge_index`")
    seconds = {name: timed(work) for name, work in ways.items()}
    for name, own in seconds.items():
        row(name, clock(own), times(own / next(iter(seconds.values()))))
