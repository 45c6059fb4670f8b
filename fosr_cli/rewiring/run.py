"""One run of a method, and the figures that follow from it, each worked out on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fosr_cli.core.arrays import Array, offsets
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Column, Edit, Graph
from fosr_cli.measures.diagnosis import Diagnosis, Gaps, diagnose_graph, member_gaps
from fosr_cli.measures.follow import reaches
from fosr_cli.rewiring.plan import confined
from fosr_cli.rewiring.settings import Settings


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
        return self._by_member(self.edit.added)

    @cached_property
    def removed_ptr(self) -> Array:
        return self._by_member(self.edit.removed)

    def _by_member(self, pairs: Array) -> Array:
        return offsets(np.bincount(self.graph.member_of(pairs[:, 0]), minlength=self.graph.num_members))

    @cached_property
    def gaps_before(self) -> Gaps:
        return member_gaps(self.graph, self.settings.jobs)

    @cached_property
    def gaps_after(self) -> Gaps:
        return member_gaps(self.rewired, self.settings.jobs)

    @cached_property
    def confined(self) -> Array:
        """Marks the members in which only the largest component was rewired."""
        return confined(Components.of(self.graph).counts, self.settings)

    def working_gaps(self, gaps: Gaps) -> Array:
        """Return each member's gap where the method worked."""
        return np.where(self.confined, gaps.of_largest, gaps.of_whole)

    @cached_property
    def missed(self) -> Array:
        """The members that fell short of the target gap."""
        target = self.settings.target_gap
        if target is None:
            return np.empty(0, int)
        return np.flatnonzero([not reaches(gap, target) for gap in self.working_gaps(self.gaps_after)])

    def diagnose(self, graph: Graph, member: int, name: str) -> Diagnosis:
        graph = graph.member(member)
        if self.units is not None:
            graph = graph.in_units_of(1 / self.units[member : member + 1])
        return diagnose_graph(graph, name)

    def edit_of(self, start: int, stop: int) -> Edit:
        """Return the part of the edit for a run of members, with nodes counted from 0."""
        edit = self.edit
        if self.settings.k == 0 or stop - start == self.graph.num_members:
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
