"""From tables to the graph that is analysed, and from a run back to one result a table."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array, offsets
from fosr_cli.core.graph import UNWEIGHTED, Edit, Graph
from fosr_cli.core.parallel import map_chunks
from fosr_cli.errors import DataError, FosrError
from fosr_cli.measures.diagnosis import Diagnosis, diagnose_each
from fosr_cli.rewiring.plan import plan_edit
from fosr_cli.rewiring.result import Result
from fosr_cli.rewiring.run import Run
from fosr_cli.rewiring.settings import Settings, check_shared
from fosr_cli.tables.patch import choose_relation_value
from fosr_cli.tables.table import Table
from fosr_cli.tables.weights import new_weights, weight_column, weighted_pairs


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
    results, start = [], 0
    for table, own in zip(tables, weights):
        results.append(Result(table, run, range(start, start := start + len(table.ptr) - 1), value, own))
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
