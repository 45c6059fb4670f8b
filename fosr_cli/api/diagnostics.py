"""The spectral gap and the bottleneck."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any, Literal

import numpy as np

from fosr_cli.api.inputs import as_tables
from fosr_cli.core.arrays import Array
from fosr_cli.core.components import Components
from fosr_cli.core.parallel import map_chunks
from fosr_cli.measures.diagnosis import Diagnosis, Gaps, diagnose_each, member_gaps
from fosr_cli.rewiring.shared_options import check_shared
from fosr_cli.tables.adapters import members_of
from fosr_cli.tables.analysed import graph_of, member_names, naming_the_culprit
from fosr_cli.tables.table import Table

__all__ = ["Diagnoses", "Diagnosis", "diagnose", "spectral_gap", "tables_to_examine"]


class Diagnoses:
    """What `fosr gap` can tell of some inputs, each part worked out on first use."""

    def __init__(self, tables: Sequence[Table], weight: str | None, merge: str | None, jobs: int | None) -> None:
        check_shared({"weight": weight, "merge": merge, "jobs": jobs})
        self.tables, self.graph, self._jobs = tables, graph_of(tables, weight, merge), jobs

    @cached_property
    def each(self) -> list[Diagnosis]:
        with naming_the_culprit(self.tables):
            chunks, _ = map_chunks(diagnose_each, self.graph, self._jobs, "Diagnosing")
        return [one.named(name) for one, name in zip(chain.from_iterable(chunks), member_names(self.tables))]

    @cached_property
    def gaps(self) -> Gaps:
        """The gaps alone, which on a dataset cost far less than the cuts."""
        with naming_the_culprit(self.tables):
            return member_gaps(self.graph, self._jobs)

    def whole_gaps(self) -> Array:
        """Return `gaps.of_whole`, with no work at all on a single disconnected graph."""
        if self.graph.num_members == 1 and len(Components.of(self.graph).ranked) > 1:
            return np.zeros(1)
        return self.gaps.of_whole

    def sides(self) -> Iterator[tuple[str, Any, int]]:
        """Yield each node's graph, id and side of the best cut, with 1 for the smaller side."""
        diagnoses = iter(self.each)
        for table in self.tables:
            for first, diagnosis in zip(table.ptr[:-1], diagnoses):
                ids = table.labels(np.arange(first, first + diagnosis.nodes))
                yield from zip(repeat(diagnosis.name), ids, diagnosis.side.astype(int).tolist())


def diagnose(
    graph: Any,
    *,
    weight: str | None = None,
    merge: Literal["sum", "max"] | None = None,
    num_nodes: int | None = None,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    jobs: int | None = None,
) -> Diagnosis | list[Diagnosis]:
    """Return the spectral gap, the Cheeger bounds and the best cut; for a dataset or a list, those of each graph.

    Parameters
    ----------
    graph
        Anything that `rewire` takes, or a list of such.
    weight, merge
        The edge column to use as weights, and how to combine those of a pair that is listed twice.
    num_nodes, columns, bipartite
        As for `read`, where the input does not tell.
    jobs
        How many cores to use on a dataset. The default is all.

    Examples
    --------
    >>> import networkx as nx
    >>> found = diagnose(nx.barbell_graph(5, 0))
    >>> round(found.conductance.exact, 4), found.side.tolist().count(True)
    (0.0476, 5)
    """
    tables, several = tables_to_examine(graph, num_nodes, columns, bipartite)
    found = Diagnoses(tables, weight, merge, jobs).each if tables else []
    return found if several else found[0]


def spectral_gap(
    graph: Any,
    *,
    weight: str | None = None,
    merge: Literal["sum", "max"] | None = None,
    num_nodes: int | None = None,
    columns: str | Sequence[Any] | None = None,
    bipartite: bool | None = None,
    jobs: int | None = None,
) -> float | Array:
    """Return the normalised Laplacian's second-smallest eigenvalue, exactly 0 if the graph is disconnected.

    A dataset or a list gives an array, with the gap of each graph. The parameters are those of `diagnose`.

    Examples
    --------
    >>> round(spectral_gap([[0, 1, 2], [1, 2, 3]]), 6)
    0.5
    """
    tables, several = tables_to_examine(graph, num_nodes, columns, bipartite)
    gaps = Diagnoses(tables, weight, merge, jobs).whole_gaps() if tables else np.empty(0)
    return gaps if several else float(gaps[0])


def tables_to_examine(
    graphs: Any, num_nodes: int | None, columns: str | Sequence[Any] | None, bipartite: bool | None
) -> tuple[list[Table], bool]:
    """Return the tables of an argument, and whether the caller expects a result for each graph or just one."""
    members, several = members_of(graphs)
    tables = as_tables(members if several else members[0], num_nodes, columns=columns, bipartite=bipartite)
    return tables, several or len(tables[0].ptr) > 2
