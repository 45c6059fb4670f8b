"""The measures that a rewiring is judged by."""

from collections.abc import Sequence
from typing import Any, Literal

from fosr_cli.api.diagnostics import tables_to_examine
from fosr_cli.core.parameter import Parameter
from fosr_cli.measures.homophily import node_classes
from fosr_cli.measures.survey import survey
from fosr_cli.rewiring.shared_options import check_shared
from fosr_cli.tables.analysed import graph_of, member_names, naming_the_culprit

_LABELS = Parameter("labels", str, expected="the name of a node attribute")


def measure(
    graph: Any,
    *,
    labels: str | None = None,
    weight: str | None = None,
    merge: Literal["sum", "max"] | None = None,
    num_nodes: int | None = None,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    jobs: int | None = None,
) -> dict[str, Any] | list[dict[str, Any]]:
    """Return the record that `fosr measure --json` prints; for a dataset or a list, that of each graph.

    Its keys are `name`, `nodes`, `edges`, `components`, `gap`, `mean_resistance`, `commute_time`, `diameter`,
    `mean_distance`, `max_degree`, `homophily`, `estimated` and `largest_component`. A disconnected graph has
    None for resistance and distance, and a record of its own under `largest_component`. Above 3,000 nodes,
    the keys listed in `estimated` are within 2%.

    Parameters
    ----------
    graph
        Anything that `rewire` takes, or a list of such.
    labels
        The node attribute for homophily. The default is the labels that `evaluate` would learn, if any.
    weight, merge
        The edge column to use as conductances, and how to combine those of a pair that is listed twice.
        Distances, degrees and homophily always count edges.
    num_nodes, columns, bipartite
        As for `read`, where the input does not tell.
    jobs
        How many cores to use on a dataset. The default is all.

    Examples
    --------
    >>> import networkx as nx
    >>> found = measure(nx.karate_club_graph(), labels="club")
    >>> round(found["mean_resistance"], 3), found["diameter"], round(found["homophily"], 3)
    (0.838, 5, 0.859)
    """
    check_shared({"weight": weight, "merge": merge, "jobs": jobs})
    tables, several = tables_to_examine(graph, num_nodes, columns, bipartite)
    if not tables:
        return []
    classes = node_classes(tables, None if labels is None else _LABELS.checked(labels))
    analysed = graph_of(tables, weight, merge)
    with naming_the_culprit(tables):
        records = [one.to_dict() for one in survey(analysed, classes, list(member_names(tables)), jobs)]
    return records if several else records[0]
