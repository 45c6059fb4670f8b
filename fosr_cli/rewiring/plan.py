"""What every method shares: where it works, joining components, and stopping at a target gap."""

from functools import partial

import numpy as np

from fosr_cli.core import limits, progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Column, Edit, Graph
from fosr_cli.core.parallel import map_chunks
from fosr_cli.measures.follow import follow, reaches
from fosr_cli.methods.base import Job, member_by_member
from fosr_cli.rewiring.settings import Settings

FIRST_TARGET_BUDGET = 8


def plan_edit(graph: Graph, settings: Settings) -> Edit:
    """Run the method on every member. Its edges come member by member, each in the order chosen."""
    if settings.k == 0:
        return Edit()
    if (settings.k or 0) * graph.num_members > limits.MAX_ADDED_EDGES:
        _check_total(sum(np.minimum(graph.member_non_edges, settings.k or 0).tolist()))
    total = 0

    def count(edit: Edit) -> None:
        nonlocal total
        total += len(edit.added)
        _check_total(total)

    edits, first_nodes = map_chunks(partial(_plan_chunk, settings), graph, settings.jobs, "Rewiring", count)
    return edits[0] if len(edits) == 1 else Edit.concatenate(edits, first_nodes)


def _check_total(added: int) -> None:
    limits.check_size(added, limits.MAX_ADDED_EDGES, "added edges")


def confined(component_counts: Array, settings: Settings) -> Array:
    """Mark the disconnected members in which only the largest component is rewired."""
    if settings.components == "auto" and settings.joins and settings.k:
        return component_counts - 1 > settings.k
    return (component_counts > 1) & (settings.components == "largest")


def scope(components: Components, settings: Settings) -> Array:
    """Mark the nodes that the method works on."""
    graph = components.graph
    return components.in_largest() | np.repeat(~confined(components.counts, settings), graph.member_nodes)


def _plan_chunk(settings: Settings, graph: Graph) -> Edit:
    if not settings.joins and settings.components != "largest":
        return _plan_in_scope(graph, None, settings)
    components = Components.of(graph)
    if len(components.ranked) == graph.num_members:
        return _plan_in_scope(graph, None, settings)
    inside = scope(components, settings)
    part = graph.subgraph(inside)
    edit = _plan_in_scope(part, Components.of(part) if settings.joins else None, settings)
    nodes = inside.nonzero()[0]
    columns = {}
    for name, (on_old, on_added) in edit.columns.items():
        columns[name] = Column(np.zeros(graph.num_edges), on_added)
        columns[name][0][inside[graph.pairs[:, 0]]] = on_old
    return Edit(nodes[edit.added], nodes[edit.removed], columns)


def _plan_in_scope(graph: Graph, to_join: Components | None, settings: Settings) -> Edit:
    if settings.target_gap is None:
        budgets = graph.member_non_edges if settings.k is None else np.minimum(graph.member_non_edges, settings.k)
        return _grow(graph, to_join, budgets, settings)
    return member_by_member(_reach)(Job.unrestricted(graph, graph.member_non_edges), settings=settings)


def _grow(graph: Graph, to_join: Components | None, budgets: Array, settings: Settings) -> Edit:
    if to_join is None:
        return settings.method.run(Job.unrestricted(graph, budgets, settings.seed), **settings.parameters)
    counts = np.minimum(to_join.counts - 1, budgets)
    joins = to_join.joining_edges(counts)
    rest = _grow(graph.with_edges(joins), None, budgets - counts, settings)
    added = np.concatenate((joins, rest.added))
    return Edit(added[np.argsort(graph.member_of(added[:, 0]), kind="stable")])


def _reach(job: Job, settings: Settings) -> Edit:
    """Return the shortest run of the method's edges that reaches the target, or all that are allowed."""
    graph, room = job.graph, job.k
    most = min(graph.num_nodes if settings.k is None else settings.k, room)
    target = settings.target_gap or 0.0
    to_join = Components.of(graph) if settings.joins else None
    checked = budget = 0
    with progress.task("Adding edges until the gap is reached"):
        while True:
            edit = _grow(graph, to_join, np.array([budget]), settings)
            pairs = follow(graph.with_edges(edit.added[:checked]), edit.added[checked:], ceiling=target)
            for count, pair in enumerate(pairs, checked):
                if pair is not None and reaches(pair.gap, target):
                    return edit.selecting(slice(count))
            if budget == most or len(edit.added) < budget:
                return edit
            checked, budget = budget, min(most, max(2 * budget, FIRST_TARGET_BUDGET))
