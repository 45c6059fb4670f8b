"""The curvature of edges."""

from collections.abc import Sequence
from typing import Any, Literal

from fosr_cli.api.inputs import as_table
from fosr_cli.core.parallel import cores
from fosr_cli.core.parameter import Parameter
from fosr_cli.errors import OptionError, option
from fosr_cli.measures.curvature import KINDS, Curvature, Overview
from fosr_cli.measures.forman import edge_table
from fosr_cli.measures.ollivier import ollivier_curvatures
from fosr_cli.rewiring.shared_options import check_shared
from fosr_cli.tables.analysed import graph_of

__all__ = ["Curvature", "Overview", "check_kind", "curvature"]

_KIND = Parameter("kind", str, choices=tuple(KINDS))
_IDLENESS = Parameter("idleness", float, valid=lambda share: 0 <= share < 1, expected="at least 0 and below 1")


def curvature(
    graph: Any,
    *,
    kind: Literal["forman", "ollivier"] = "forman",
    idleness: float | None = None,
    num_nodes: int | None = None,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    jobs: int | None = None,
) -> Curvature:
    """Return the exact curvature of every edge. Weights play no part, and distances count hops.

    Parameters
    ----------
    graph
        Anything that `rewire` takes.
    kind
        "forman" for the balanced Forman curvature that SDRF uses, or "ollivier" for the one that BORF uses.
    idleness
        For Ollivier curvature, the share of a node's mass that stays on it. The default is 0.
    num_nodes, columns, bipartite
        As for `read`, where the input does not tell.
    jobs
        How many cores to use. The default is all.

    Examples
    --------
    >>> import networkx as nx
    >>> curvature(nx.cycle_graph("abc")).to_dict()
    {('a', 'b'): 1.5, ('a', 'c'): 1.5, ('b', 'c'): 1.5}
    >>> curvature(nx.cycle_graph("abc"), kind="ollivier", idleness=0.5).values.tolist()
    [0.75, 0.75, 0.75]
    """
    check_shared({"jobs": jobs})
    idleness = check_kind(kind, idleness)
    table = as_table(graph, num_nodes, columns=columns, bipartite=bipartite)
    analysed = graph_of([table])
    with cores(jobs):
        values = edge_table(analysed)[1] if idleness is None else ollivier_curvatures(analysed, idleness)
    return Curvature(table, analysed, values, kind, idleness)


def check_kind(kind: str, idleness: float | None) -> float | None:
    """Refuse a bad kind or idleness, and return the idleness in force."""
    if _KIND.checked(kind) == "ollivier":
        return 0.0 if idleness is None else float(_IDLENESS.checked(idleness))
    if idleness is not None:
        raise OptionError(f"{option('idleness')} applies only with {option('kind', 'ollivier')}")
    return None
