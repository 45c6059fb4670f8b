"""The spectral gap and the bottleneck."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from fosr_cli.api.inputs import as_table
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Graph
from fosr_cli.core.parallel import map_chunks
from fosr_cli.errors import DataError
from fosr_cli.measures.diagnosis import Diagnosis, diagnose_each
from fosr_cli.rewiring.settings import check_shared
from fosr_cli.spectral.eigensolver import fiedler
from fosr_cli.tables.analysed import graph_of, member_names
from fosr_cli.tables.table import Table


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
    check_shared({"weight": weight, "merge": merge})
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
    check_shared({"weight": weight, "merge": merge})
    analysed = graph_of([_single(graph, num_nodes)], weight, merge)
    return fiedler(analysed).gap if len(Components.of(analysed).ranked) == 1 < analysed.num_nodes else 0.0


def diagnose_members(tables: Sequence[Table], graph: Graph, jobs: int | None = None) -> list[Diagnosis]:
    chunks, _ = map_chunks(diagnose_each, graph, jobs, "Diagnosing")
    return [diagnosis.named(name) for diagnosis, name in zip(chain.from_iterable(chunks), member_names(tables))]


def _single(graph: Any, num_nodes: int | None) -> Table:
    table = as_table(graph, num_nodes)
    if len(table.ptr) > 2:
        raise DataError(f"{table.name} holds {len(table.ptr) - 1:,} graphs, and this function takes one")
    return table
