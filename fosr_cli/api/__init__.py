"""The Python API. The commands are a thin layer over it."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from fosr_cli.core.components import Components
from fosr_cli.core.parallel import cores
from fosr_cli.errors import DataError, OptionError
from fosr_cli.measures.curvature import Curvature
from fosr_cli.measures.diagnosis import Diagnosis
from fosr_cli.measures.forman import edge_table
from fosr_cli.rewiring.pipeline import diagnose_members, graph_of, rewire_tables
from fosr_cli.rewiring.result import Result
from fosr_cli.rewiring.settings import Settings, check_shared
from fosr_cli.spectral.eigensolver import fiedler
from fosr_cli.tables.adapters import as_table
from fosr_cli.tables.table import Table


def read(path: str | PathLike[str], format: str | None = None, **options: Any) -> Table:
    """Read a graph file or dataset, to pass to the other functions.

    `format` is the command line's `--from`. The options are `delimiter`, `header`, `comments`,
    `columns`, `encoding` and `num_nodes`. A path passed in place of a graph is read with none.
    """
    from fosr_cli import formats

    return formats.read(path, format, **options)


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


def diagnose(
    graph: Any, *, weight: str | None = None, merge: str | None = None, num_nodes: int | None = None
) -> Diagnosis:
    """Return the spectral gap, the Cheeger bounds and the best cut.

    Examples
    --------
    >>> import networkx as nx
    >>> found = diagnose(nx.barbell_graph(5, 0))
    >>> round(found.conductance.exact, 4), found.side.tolist().count(True)
    (0.0476, 5)
    """
    tables = [_single(graph, num_nodes)]
    return diagnose_members(tables, graph_of(tables, weight, merge))[0]


def spectral_gap(
    graph: Any, *, weight: str | None = None, merge: str | None = None, num_nodes: int | None = None
) -> float:
    """Return the normalised Laplacian's second-smallest eigenvalue, exactly 0 if the graph is disconnected.

    Examples
    --------
    >>> round(spectral_gap([[0, 1, 2], [1, 2, 3]]), 6)
    0.5
    """
    analysed = graph_of([_single(graph, num_nodes)], weight, merge)
    return fiedler(analysed).gap if len(Components.of(analysed).ranked) == 1 < analysed.num_nodes else 0.0


def curvature(graph: Any, *, num_nodes: int | None = None, jobs: int | None = None) -> Curvature:
    """Return the balanced Forman curvature of every edge.

    Examples
    --------
    >>> import networkx as nx
    >>> curvature(nx.cycle_graph("abc")).to_dict()
    {('a', 'b'): 1.5, ('a', 'c'): 1.5, ('b', 'c'): 1.5}
    """
    check_shared({"jobs": jobs})
    table = as_table(graph, num_nodes)
    analysed = graph_of([table])
    with cores(jobs):
        return Curvature(table, analysed, edge_table(analysed)[1])


def _single(graph: Any, num_nodes: int | None) -> Table:
    table = as_table(graph, num_nodes)
    if len(table.ptr) > 2:
        raise DataError(f"{table.name} holds {len(table.ptr) - 1:,} graphs, and this function takes one")
    return table
