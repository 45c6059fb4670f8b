"""The curvature of edges."""

from typing import Any

from fosr_cli.api.inputs import as_table
from fosr_cli.core.parallel import cores
from fosr_cli.measures.curvature import Curvature
from fosr_cli.measures.forman import edge_table
from fosr_cli.rewiring.settings import check_shared
from fosr_cli.tables.analysed import graph_of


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
