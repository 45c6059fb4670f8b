"""The gap along the way of a rewiring, for a plot."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array, offsets
from fosr_cli.core.graph import Edit, Graph

# Each point costs an eigensolve, and this many look smooth.
CURVE_POINTS = 25


class GapCurve(NamedTuple):
    """Counts that start at 0 follow one run. A method that takes no k has no counts, and one gap."""

    counts: list[float]
    gaps: list[float]


def first_steps(graph: Graph, edit: Edit, counts: Array) -> Edit:
    """Return the edit as it stood once each member had added, or removed, its count of edges."""

    def first(pairs: Array) -> Array:
        members = graph.member_of(pairs[:, 0])
        ranks = np.arange(len(pairs)) - offsets(graph.count_by_member(pairs))[members]
        return pairs[ranks < counts[members]]

    return Edit(first(edit.added), first(edit.removed))


def gap_curve(graph: Graph, edit: Edit, gap_after: Callable[[Edit], float]) -> GapCurve:
    """Follow an edit through some counts of steps, from none to all that any member took."""
    most = max(graph.count_by_member(edit.added).max(), graph.count_by_member(edit.removed).max())
    counts = np.unique(np.linspace(0, most, CURVE_POINTS + 1).round().astype(int)).tolist()
    gaps = []
    with progress.task("Following the gap", len(counts)) as task:
        for count in counts:
            gaps.append(gap_after(first_steps(graph, edit, np.full(graph.num_members, count))))
            task.done += 1
    return GapCurve(counts, gaps)
