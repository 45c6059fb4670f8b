"""From tables to the graph that is analysed, and from a run back to one result a table."""

import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fosr_cli.core.allowed import AllowedPairs
from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.errors import DataError, option
from fosr_cli.rewiring.plan import plan_edit
from fosr_cli.rewiring.restrictions import allowed_pairs
from fosr_cli.rewiring.result import Result
from fosr_cli.rewiring.run import Run
from fosr_cli.rewiring.settings import Settings
from fosr_cli.tables.analysed import graph_of, naming_the_culprit
from fosr_cli.tables.patching import NewValues, choose_values
from fosr_cli.tables.table import Table


class Prepared(NamedTuple):
    graph: Graph  # Weighted in units of the added edges.
    units: Array | None  # Each member's unit, if weights are in use.
    values: list[NewValues]  # For each table.
    allowed: AllowedPairs


def prepare(tables: Sequence[Table], settings: Settings) -> Prepared:
    values = choose_values(tables, settings.value_options)
    graph = graph_of(tables, settings.weight, settings.merge)
    allowed = allowed_pairs(tables, graph, settings)
    if settings.weight is None:
        return Prepared(graph, None, values, allowed)
    units = np.concatenate([_units(table, own.weights, settings) for table, own in zip(tables, values)])
    return Prepared(graph.in_units_of(units), units, values, allowed)


def rewire_tables(tables: Sequence[Table], settings: Settings) -> list[Result]:
    if settings.changes_nothing and settings.weight is None and not settings.restrictions:
        # A conversion, which may never need the graph.
        values = choose_values(tables, settings.value_options, adding=False)
        run = Run(settings, partial(graph_of, tables), None, Edit(), 0.0)
    else:
        graph, units, values, allowed = prepare(tables, settings)
        started = time.perf_counter()
        with naming_the_culprit(tables):
            run = Run(settings, graph, units, plan_edit(graph, settings, allowed), time.perf_counter() - started)
    results, start = [], 0
    for table, own in zip(tables, values):
        results.append(Result(table, run, range(start, start := start + len(table.ptr) - 1), own))
    return results


def _units(table: Table, weights: tuple[str, Array] | None, settings: Settings) -> Array:
    """Return what an added edge will weigh when the output is read with the same options."""
    if weights is None:
        return np.ones(len(table.ptr) - 1)
    if (weights[1] <= 0).any():
        raise DataError(f"{table.name}: the median weight is not positive; pass {option('new_weight')}")
    return weights[1].astype(float) * (2 if settings.merge == "sum" and table.lists_both_ways() else 1)
