"""The Python API. The commands are a thin layer over it."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from fosr_cli import limits
from fosr_cli.adapters import as_table
from fosr_cli.arrays import Array, offsets
from fosr_cli.components import Components
from fosr_cli.curvatures import Curvature
from fosr_cli.errors import DataError, FosrError, OptionError
from fosr_cli.forman import edge_table
from fosr_cli.graph import UNWEIGHTED, Edit, Graph
from fosr_cli.parallel import cores, map_chunks
from fosr_cli.patch import Relation, choose_relation_value, relation_column
from fosr_cli.result import Result, Run
from fosr_cli.rewiring import plan_edit
from fosr_cli.settings import Settings, check_shared
from fosr_cli.spectral.diagnosis import Diagnosis, diagnose_each
from fosr_cli.spectral.eigensolver import fiedler
from fosr_cli.table import Table
from fosr_cli.weights import new_weights, weight_column, weighted_pairs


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


def diagnose_members(tables: Sequence[Table], graph: Graph, jobs: int | None = None) -> list[Diagnosis]:
    chunks, _ = map_chunks(diagnose_each, graph, jobs, "Diagnosing")
    return [diagnosis.named(name) for diagnosis, name in zip(chain.from_iterable(chunks), _names(tables))]


def graph_of(tables: Sequence[Table], weight: str | None = None, merge: str | None = None) -> Graph:
    """Return the simple undirected graph that is analysed, with every table's members in order."""
    if weight is not None or merge is not None:
        check_shared({"weight": weight, "merge": merge})
    if len(tables) == 1:
        return Graph.from_pairs(tables[0].ptr, *weighted_pairs(tables[0], weight, merge))
    pairs, weights = zip(*(weighted_pairs(table, weight, merge) for table in tables))
    firsts = offsets([table.num_nodes for table in tables])
    ptr = firsts
    if any(table.dataset for table in tables):
        ptr = np.concatenate([[0], *(table.ptr[1:] + first for table, first in zip(tables, firsts))])
    limits.check_size(int(ptr[-1]), limits.MAX_NODES, "nodes")
    ends = np.concatenate([own.T for own in pairs], axis=1) + np.repeat(firsts[:-1], list(map(len, pairs)))
    return Graph.from_pairs(ptr, ends.T, np.concatenate(weights) if weight else UNWEIGHTED)


class Prepared(NamedTuple):
    graph: Graph  # Weighted in units of the added edges.
    units: Array | None  # Each member's unit, if weights are in use.
    weights: list[tuple[str, Array] | None]  # Each table's weight column, and its values for added edges.


def prepare(tables: Sequence[Table], settings: Settings) -> Prepared:
    graph = graph_of(tables, settings.weight, settings.merge)
    weights = [_added_weights(table, settings) if table.edge_names or settings.new_weight else None for table in tables]
    if settings.weight is None:
        return Prepared(graph, None, weights)
    units = np.concatenate([_units(table, own, settings) for table, own in zip(tables, weights)])
    return Prepared(graph.in_units_of(units), units, weights)


def rewire_tables(tables: Sequence[Table], settings: Settings) -> list[Result]:
    value = choose_relation_value(tables, settings.relation_name, settings.relation_value)
    weights: Sequence[tuple[str, Array] | None]
    if settings.k == 0 and settings.weight is None:  # A conversion, which may never need the graph.
        run, weights = Run(settings, partial(graph_of, tables), None, Edit(), 0.0), [None] * len(tables)
    else:
        graph, units, weights = prepare(tables, settings)
        started = time.perf_counter()
        try:
            run = Run(settings, graph, units, plan_edit(graph, settings), time.perf_counter() - started)
        except FosrError as error:
            culprit = tables[0].name if error.member is None else next(islice(_names(tables), error.member, None))
            raise type(error)(f"{culprit}: {error}") from None
    results, start, relation = [], 0, None
    for table, own in zip(tables, weights):
        name = relation_column(table, settings.relation_name)
        if relation is None or relation.name != name:
            relation = Relation(name, value, bool(settings.relation_name))
        results.append(Result(table, run, range(start, start := start + len(table.ptr) - 1), relation, own))
    return results


def _names(tables: Sequence[Table]) -> Iterator[str]:
    return (table.member_name(index) for table in tables for index in range(len(table.ptr) - 1))


def _added_weights(table: Table, settings: Settings) -> tuple[str, Array] | None:
    name = weight_column(table, settings.weight)
    values = None if name is None else new_weights(table, name, settings.new_weight)
    if name is not None and values is not None:
        return name, values
    if settings.new_weight is not None and len(table.ends):
        raise DataError(f"{table.name}: --new-weight needs a weight column; name one with --weight")
    return None


def _units(table: Table, weights: tuple[str, Array] | None, settings: Settings) -> Array:
    """Return what an added edge will weigh when the output is read with the same options."""
    if weights is None:
        return np.ones(len(table.ptr) - 1)
    if (weights[1] <= 0).any():
        raise DataError(f"{table.name}: the median weight is not positive; pass --new-weight")
    return weights[1].astype(float) * (2 if settings.merge == "sum" and table.lists_both_ways() else 1)


def _single(graph: Any, num_nodes: int | None) -> Table:
    table = as_table(graph, num_nodes)
    if len(table.ptr) > 2:
        raise DataError(f"{table.name} holds {len(table.ptr) - 1:,} graphs, and this function takes one")
    return table
