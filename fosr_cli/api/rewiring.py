"""Rewire one graph or many."""

from collections.abc import Iterable
from typing import Any

from fosr_cli.api.inputs import as_table
from fosr_cli.errors import OptionError
from fosr_cli.rewiring.pipeline import rewire_tables
from fosr_cli.rewiring.result import Result
from fosr_cli.rewiring.settings import Settings


def rewire(
    graph: Any, k: int | None = None, method: str = "fosr", *, num_nodes: int | None = None, **options: Any
) -> Result:
    """Add edges to a graph to widen its bottlenecks.

    Parameters
    ----------
    graph
        A NetworkX graph, a SciPy sparse matrix, a (2, E) `edge_index`, a path, or what `read` returns.
    k
        Edges to add: 10 by default, and fewer if fewer fit.
    method
        A name that `fosr rewire --method` takes.
    num_nodes
        With an `edge_index`, the node count if it is above the largest index plus one.
    **options
        The flags of `fosr rewire`, with underscores: `seed`, `target_gap`, `components`, `weight`,
        `merge`, `new_weight`, `relation_name`, `relation_value`, `jobs`, and the method's own.

    Examples
    --------
    >>> import networkx as nx
    >>> result = rewire(nx.path_graph("abcdef"), k=1)
    >>> len(result.added), result.after.gap > result.before.gap
    (1, True)
    """
    return rewire_tables([as_table(graph, num_nodes)], Settings.of(method, {"k": k, **options}))[0]


def rewire_many(
    graphs: Iterable[Any],
    k: int | None = None,
    method: str = "fosr",
    *,
    num_nodes: Iterable[int] | None = None,
    **options: Any,
) -> list[Result]:
    """Rewire many graphs on all cores. Each gets the edges that `rewire` would give it alone.

    Examples
    --------
    >>> import networkx as nx
    >>> [len(result.added) for result in rewire_many([nx.path_graph(3), nx.path_graph(9)], k=2)]
    [1, 2]
    """
    settings = Settings.of(method, {"k": k, **options})
    graphs = list(graphs)
    counts: list[Any] = [None] * len(graphs) if num_nodes is None else list(num_nodes)
    if len(counts) != len(graphs):
        raise OptionError(f"num_nodes has {len(counts)} counts for {len(graphs)} graphs")
    tables = [as_table(graph, count, f"graph {index}") for index, (graph, count) in enumerate(zip(graphs, counts))]
    return rewire_tables(tables, settings) if tables else []
