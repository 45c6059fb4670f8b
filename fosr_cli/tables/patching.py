"""Spell out an `Edit` in the rows of a `Table`, following that table's habits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array, arc_keys, both_ways, locate, pair_keys
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.errors import DataError, OptionError, option
from fosr_cli.tables.fill import UnusedIntegers, fill_hint, fitted, narrowed
from fosr_cli.tables.names import bare_name, is_edge_id, is_mask
from fosr_cli.tables.patch import Patch, Relation, unique
from fosr_cli.tables.relation import choose_relation_value, relation_column
from fosr_cli.tables.table import Table, numbers, shown
from fosr_cli.tables.weights import new_weights, weight_column


@dataclass(frozen=True)
class ValueOptions:
    """The options that say what added edges hold."""

    weight: str | None = None
    new_weight: float | None = None
    relation_name: str | None = None
    relation_value: int | None = None
    no_relation: bool = False
    fill: Mapping[str, Any] = field(default_factory=dict)
    relations: int = 1  # How many kinds of added edge the method can make.

    @cached_property
    def named(self) -> list[str]:
        """The edge columns that these options speak of."""
        return [name for name in (self.weight, self.relation_name, *self.fill) if isinstance(name, str)]


@dataclass(eq=False)
class NewValues:
    """What the added edges of one table get."""

    relation: Relation | None = None
    weights: tuple[str, Array] | None = None  # The weight column, and each member's value.
    rules: dict[str, "FillRule"] = field(default_factory=dict)  # For the columns that are not left blank.
    table: Table | None = None
    unused_integer: Callable[[str], Array | None] | None = None  # As in `Patch`.

    def describe(self) -> dict[str, str]:
        """Say what each column but the relation gets, for the summary."""
        if self.table is None:
            return {}
        return {
            name: self.rules[name].description if name in self.rules else self.table.describe_blank(name)
            for name in self.table.edge_names
            if self.relation is None or name != self.relation.name
        }


@dataclass(eq=False)
class FillRule:
    """How one column gets its values. This one repeats a row."""

    description: str
    value: Any = None

    def values(self, table: Table, name: str, new: Array, relations: Array) -> Array:
        return np.broadcast_to(self.value, (len(new), *self.value.shape))


class _ByMember(FillRule):
    def values(self, table: Table, name: str, new: Array, relations: Array) -> Array:
        return self.value[table.member_of(new[:, 0])]


class _CountingOn(FillRule):
    def values(self, table: Table, name: str, new: Array, relations: Array) -> Array:
        return narrowed(int(self.value) + np.arange(len(new)), self.value.dtype)


class _AsRelation(FillRule):
    def values(self, table: Table, name: str, new: Array, relations: Array) -> Array:
        return relations


class _Computed(FillRule):
    def values(self, table: Table, name: str, new: Array, relations: Array) -> Array:
        if not len(new):
            return table.edge_column(name)[:0]
        return fitted(table, name, table.call_fill(self.value, new), len(new))


def choose_values(tables: Sequence[Table], options: ValueOptions, adding: bool = True) -> list[NewValues]:
    """Settle, before any work, what added edges get. It holds for all the tables together."""
    if options.fill:
        _check_fill_names(tables, options.fill)
    chosen = [NewValues() for _ in tables]
    if not options.no_relation:
        value = choose_relation_value(tables, options.relation_name, options.relation_value, options.relations)
        for table, own in zip(tables, chosen):
            own.relation = Relation(relation_column(table, options.relation_name), value, bool(options.relation_name))
    unused = UnusedIntegers(tables)
    for table, own in zip(tables, chosen):
        if table.edge_names or options.new_weight:
            _follow_fill(table, options, own)
            if adding:
                _choose_weights(table, options, own)
                _choose_integers(table, own, unused)
    return chosen


def _check_fill_names(tables: Sequence[Table], fill: Mapping[str, Any]) -> None:
    for asked in fill:
        if not isinstance(asked, str) or all(table.find_edge_name(asked) is None for table in tables):
            known = ", ".join(dict.fromkeys(name for table in tables for name in table.edge_names)) or "none"
            raise DataError(f"{tables[0].name}: no edge column is named {asked!r} ({option('fill')}); it has {known}")


def _follow_fill(table: Table, options: ValueOptions, chosen: NewValues) -> None:
    for asked, value in options.fill.items():
        name = table.find_edge_name(asked)
        if name is None:
            continue
        if chosen.relation is not None and name == chosen.relation.name:
            raise OptionError(f"{name} is the relation; set it with {option('relation_value')}, not {option('fill')}")
        if name in chosen.rules:
            raise OptionError(f"{option('fill')} names the column {name} twice")
        if not callable(value):
            row = fitted(table, name, value)
            chosen.rules[name] = FillRule(shown(row), row)
        elif table.takes_fill_functions:
            chosen.rules[name] = _Computed("computed", value)
        else:
            raise OptionError(f"{option('fill')} takes a function only in fosr_cli.pyg; give {name} a value")


def _choose_weights(table: Table, options: ValueOptions, chosen: NewValues) -> None:
    """Give the median to the column in use, and to the one that looks like weights if that is another."""
    name = weight_column(table, options.weight)
    if name in chosen.rules and options.new_weight is not None:
        raise OptionError(f"{option('new_weight')} and {option('fill')} both set {name}; pass one of them")
    weights = None if name is None else new_weights(table, name, options.new_weight)
    if name is not None and weights is not None:
        description = "the median" if options.new_weight is None else f"{options.new_weight:g}"
        rule = chosen.rules.setdefault(name, _ByMember(description, weights))
        if type(rule) is FillRule and options.weight is not None:
            weights = np.full(len(weights), numbers(rule.value[None])[0])
            if not 0 < weights[0] < np.inf:
                raise OptionError(f"{option('fill')} must give the weight {name} a finite, positive number")
        chosen.weights = name, weights
    elif options.new_weight is not None and len(table.ends):
        raise DataError(f"{table.name}: {option('new_weight')} needs a weight column; name one with {option('weight')}")
    other = table.weight_name if options.weight is not None else None
    if other is not None and other not in chosen.rules and (medians := new_weights(table, other, None)) is not None:
        chosen.rules[other] = _ByMember("the median", medians)


def _choose_integers(table: Table, chosen: NewValues, unused: UnusedIntegers) -> None:
    """A 0 in an array of integers would pass for a real kind of edge, so added edges get a number of their own."""
    chosen.table, chosen.unused_integer = table, partial(unused.for_column, table)
    relation = chosen.relation.name if chosen.relation else None
    for name in table.copies_of_relation(relation) if relation else ():
        chosen.rules.setdefault(name, _AsRelation("the relation"))
    # An earlier run's relation stays whole even when this one writes none.
    earlier_relation = None if relation else relation_column(table, None)
    for name in table.edge_names:
        has_no_blank = table.holds_arrays or name == earlier_relation
        if not has_no_blank or name == relation or name in chosen.rules or is_mask(name):
            continue
        row = unused.for_column(table, name)
        if row is None:
            continue
        if is_edge_id(name) and row.ndim == 0:
            chosen.rules[name] = _CountingOn("unused ids", row)
        elif table.part_of_dataset:
            raise OptionError(
                f"{name} holds integers, and one graph does not show which are free to mark added edges; "
                f"pass {fill_hint(name)}, or use rewire_dataset"
            )
        else:
            chosen.rules[name] = FillRule(f"{shown(row)}, the largest plus one", row)


def make_patch(table: Table, edit: Edit, values: NewValues, graph: Graph | None = None) -> Patch:
    """Spell out an edit. `graph` is the one whose edges `edit.columns` follow."""
    relation, new = values.relation, _new_rows(table, edit.added)
    copies = 2 if len(new) > len(edit.added) else 1
    patch = Patch(new, relation, _rows_kept(table, edit.removed, new), unused_integer=values.unused_integer)
    relations = edit.relations.repeat(copies) + np.int64(relation.value - 1 if relation else 0)
    for name, rule in values.rules.items():
        patch.filled[name] = rule.values(table, name, new, relations)
    if graph is not None and edit.columns:
        edge_of_row = locate(pair_keys(graph.pairs), pair_keys(table.pairs))
        for name, (on_old, on_added) in edit.columns.items():
            # Loops are no edges, so they get the appended 0.
            column = np.concatenate((np.append(on_old, 0.0)[edge_of_row], np.repeat(on_added, copies)))
            # Never overwrite a column: a second `curvature` becomes `curvature_2`.
            patch.created[unique(name, set(map(bare_name, table.edge_names)))] = column
    if relation is not None and relation.name in table.edge_names:
        patch.filled[relation.name] = relations
    elif relation is not None:
        patch.created[relation.name] = column = np.zeros(len(table.ends) + len(new), np.int64)
        column[len(table.ends) :] = relations
    return patch


def _rows_kept(table: Table, removed: Array, new: Array) -> Array | None:
    keep = None
    if len(removed):
        keep = locate(np.sort(pair_keys(removed)), pair_keys(table.ends)) < 0
    if table.absent is not None:  # A new edge takes the place of a stored zero.
        free = locate(np.sort(arc_keys(*new.T)), arc_keys(*table.ends.T)) < 0
        if not free.all():
            keep = free if keep is None else keep & free
    return keep


def _new_rows(table: Table, added: Array) -> Array:
    if not len(added):
        return added
    if table.sides is not None:
        return np.where(table.sides[added[:, :1]] == 0, added, added[:, ::-1])
    if table.lists_both_ways():
        return both_ways(added)
    is_lower_triangle = len(table.ends) > 1 and (table.ends[:, 0] >= table.ends[:, 1]).all()
    return added[:, ::-1] if is_lower_triangle else added
