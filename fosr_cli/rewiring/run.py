"""One run of a method, and the figures that follow from it, each worked out on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fosr_cli.core.arrays import Array, offsets
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Column, Edit, Graph
from fosr_cli.measures.diagnosis import Diagnosis, Gaps, diagnose_graph, member_gaps
from fosr_cli.rewiring.budget import edges_asked
from fosr_cli.rewiring.settings import Settings
from fosr_cli.rewiring.target import reaches


@dataclass(eq=False)
class Run:
    """One run of a method over a graph, or over many as the members of one."""

    settings: Settings
    _graph: Graph | Callable[[], Graph]
    units: Array | None  # Each member's unit, if weights are in use.
    edit: Edit
    seconds: float

    @property
    def graph(self) -> Graph:
        """The input, weighted in units of the added edges."""
        if callable(self._graph):
            self._graph = self._graph()
        return self._graph

    @cached_property
    def rewired(self) -> Graph:
        return self.graph.edited(self.edit)

    @cached_property
    def added_ptr(self) -> Array:
        return offsets(self.graph.count_by_member(self.edit.added))

    @cached_property
    def removed_ptr(self) -> Array:
        return offsets(self.graph.count_by_member(self.edit.removed))

    @cached_property
    def asked(self) -> Array | None:
        """Each member's k, or None where something else decides how many edges."""
        return None if self.settings.k is None else edges_asked(self.graph, self.settings.k)

    @cached_property
    def shortfall(self) -> Array:
        """By how many edges each member fell short of its k."""
        if self.asked is None or self.settings.target_gap is not None:
            return np.zeros(self.graph.num_members, int)
        return self.asked - np.diff(self.removed_ptr if self.settings.method.budget == "remove" else self.added_ptr)

    @cached_property
    def gaps_before(self) -> Gaps:
        return member_gaps(self.graph, self.settings.jobs)

    @cached_property
    def gaps_after(self) -> Gaps:
        return member_gaps(self.rewired, self.settings.jobs)

    @cached_property
    def scope(self) -> Array:
        """Marks the nodes that the method worked on: all, or a member's largest component with any joined to it."""
        graph, settings = self.graph, self.settings
        if settings.components == "largest":
            return Components.of(graph).in_largest()
        if settings.components == "all" or not settings.joins or settings.changes_nothing:
            return np.ones(graph.num_nodes, bool)
        added = self.edit.added
        inside = Components.of(graph.with_edges(added) if len(self.edit.removed) else self.rewired).in_largest()
        spilled = graph.count_by_member(added[~inside[added[:, 0]]]) > 0
        return inside | np.repeat(spilled, graph.member_nodes)

    @cached_property
    def confined(self) -> Array:
        """Marks the members in which only the largest component was rewired."""
        return ~np.logical_and.reduceat(self.scope, self.graph.ptr[:-1])

    def in_scope(self) -> tuple[Graph, Edit]:
        """Return the part of the graph that was worked on, and the added and removed edges in its numbering."""
        renumbered, edit = offsets(self.scope), self.edit
        return self.graph.subgraph(self.scope), Edit(
            renumbered[edit.added], renumbered[edit.removed], relations=edit.relations
        )

    def working_gaps(self, gaps: Gaps) -> Array:
        """Return each member's gap where the method worked."""
        return np.where(self.confined, gaps.of_largest, gaps.of_whole)

    @property
    def reached(self) -> Array:
        return self.working_gaps(self.gaps_after)

    @property
    def fell(self) -> Array:
        """Marks the members whose gap fell by more than its error."""
        return self.reached < self.working_gaps(self.gaps_before) * (1 - 1e-6)

    @cached_property
    def missed(self) -> Array:
        """The members that fell short of the target gap."""
        target = self.settings.target_gap
        if target is None:
            return np.empty(0, int)
        return np.flatnonzero(np.logical_not(reaches(self.reached, target)))

    def diagnose(self, graph: Graph, member: int, name: str) -> Diagnosis:
        graph = graph.member(member)
        if self.units is not None:
            graph = graph.in_units_of(1 / self.units[member : member + 1])
        return diagnose_graph(graph, name)

    def edit_of(self, start: int, stop: int) -> Edit:
        """Return the part of the edit for a run of members, with nodes counted from 0."""
        edit = self.edit
        if self.settings.changes_nothing or stop - start == self.graph.num_members:
            return edit
        graph = self.graph
        first = graph.ptr[start]
        added = slice(self.added_ptr[start], self.added_ptr[stop])
        removed = edit.removed
        if len(removed):
            removed = removed[self.removed_ptr[start] : self.removed_ptr[stop]] - first
        columns = {
            name: Column(on_old[graph.indptr[first] // 2 : graph.indptr[graph.ptr[stop]] // 2], on_added[added])
            for name, (on_old, on_added) in edit.columns.items()
        }
        return Edit(edit.added[added] - first, removed, columns, edit.relations[added])
