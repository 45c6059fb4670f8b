"""Rewire one graph or many."""

from collections.abc import Iterable, Sequence
from typing import Any, Unpack

from fosr_cli.api.inputs import as_table
from fosr_cli.api.keywords import RewireOptions, showing_keywords
from fosr_cli.errors import OptionError
from fosr_cli.rewiring.pipeline import rewire_tables
from fosr_cli.rewiring.result import Result
from fosr_cli.rewiring.settings import Settings
from fosr_cli.tables.adapters import members_of

__all__ = ["Result", "RewireOptions", "rewire", "rewire_many"]


@showing_keywords
def rewire(
    graph: Any,
    k: int | str | None = None,
    method: str = "fosr",
    *,
    num_nodes: int | None = None,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    edge_keys: Sequence[str] | None = None,
    **options: Unpack[RewireOptions],
) -> Result:
    """Add edges to a graph, or to each graph of a dataset, to widen its bottlenecks.

    Parameters
    ----------
    graph
        A NetworkX graph, a sparse matrix, an `edge_index`, pairs, a `DataFrame`, PyTorch Geometric's data,
        a path, or what `read` returns. It is never changed.
    k
        Edges to add, or a share of the graph's own such as "5%". The default is 10. Fewer are added if fewer fit.
    method
        "fosr", "exchange", "proxy-add", "proxy-delete", "gtr", "sdrf", "borf", "digl", "laser" or "random".
    num_nodes
        With an `edge_index`, the node count if it is above the largest index plus one.
    columns, bipartite
        For a table or an edge list: the columns of the two ends, and whether they are separate id spaces.
    edge_keys
        For PyTorch Geometric's data: the per-edge attributes whose names do not tell.
    seed, jobs
        The seed of all randomness, by default 0, and the cores to use, by default all. Only the seed changes the edges.
    target_gap
        Stop at the first edge that brings the gap to this.
    components
        For a disconnected graph: join those that matter ("auto"), join "all" first, or work in the "largest".
    weight, merge
        The edge column to use as weights, and whether a pair listed twice gets their "sum" or "max".
    new_weight, fill
        The weight of added edges, by default the median, and their values in other columns, by name.
    relation_name, relation_value, no_relation
        The column that marks added edges, and its value on them; or no such column.
    allow, max_hops, max_per_node, across, within
        Add only these pairs, pairs this near, this many at a node, or pairs that differ or agree in a node attribute.

    The other keywords are the methods' own, which `fosr rewire --help` describes.

    Examples
    --------
    >>> import networkx as nx
    >>> result = rewire(nx.path_graph("abcdef"), k=1)
    >>> len(result.added), result.after.gap > result.before.gap
    (1, True)
    >>> len(rewire(nx.path_graph(41), k="5%", max_hops=3).added)
    2
    """
    settings = Settings.of(method, {"k": k, **options})
    table = as_table(graph, num_nodes, columns=columns, bipartite=bipartite, edge_keys=edge_keys)
    table.check_attributes(settings.value_options.named)
    return rewire_tables([table], settings)[0]


@showing_keywords
def rewire_many(
    graphs: Iterable[Any],
    k: int | str | None = None,
    method: str = "fosr",
    *,
    num_nodes: Iterable[int] | None = None,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    edge_keys: Sequence[str] | None = None,
    **options: Unpack[RewireOptions],
) -> list[Result]:
    """Rewire many graphs on all cores. Each gets the edges that `rewire` would give it alone.

    The keywords are those of `rewire`, but `num_nodes` has a count for each graph. The relation's value and
    the values on added edges hold for all the graphs together.

    Examples
    --------
    >>> import networkx as nx
    >>> [len(result.added) for result in rewire_many([nx.path_graph(3), nx.path_graph(9)], k=2)]
    [1, 2]
    """
    settings = Settings.of(method, {"k": k, **options})
    members = list(graphs if isinstance(graphs, (list, tuple)) else members_of(graphs)[0])
    counts: list[Any] = [None] * len(members) if num_nodes is None else list(num_nodes)
    if len(counts) != len(members):
        raise OptionError(f"num_nodes has {len(counts)} counts for {len(members)} graphs")
    tables = [
        as_table(graph, count, f"graph {index}", columns=columns, bipartite=bipartite, edge_keys=edge_keys)
        for index, (graph, count) in enumerate(zip(members, counts))
    ]
    for table in tables:
        table.check_attributes(settings.value_options.named)
    return rewire_tables(tables, settings) if tables else []
