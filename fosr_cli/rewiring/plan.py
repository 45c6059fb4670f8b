"""What every method shares: its budgets, where it works, joining components, and stopping at a target gap."""

from functools import partial

import numpy as np

from fosr_cli.core import limits, progress
from fosr_cli.core.allowed import AllowedPairs
from fosr_cli.core.arrays import NO_PAIRS, Array, locate, offsets, pair_keys
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Column, Edit, Graph
from fosr_cli.core.parallel import map_chunks
from fosr_cli.methods.base import Job, member_by_member
from fosr_cli.rewiring.budget import edges_asked
from fosr_cli.rewiring.joining import joining_edges, joins_worth_making
from fosr_cli.rewiring.settings import Settings
from fosr_cli.rewiring.target import first_reaching

# The search for a target gap starts over with ever larger budgets. Their cost grows as log k, so they grow fast.
FIRST_TARGET_BUDGET, TARGET_GROWTH = 8, 4


def plan_edit(graph: Graph, settings: Settings, allowed: AllowedPairs | None = None) -> Edit:
    """Run the method on every member. Its edges come member by member, each in the order chosen."""
    if settings.changes_nothing:
        return Edit()
    return plan_job(Job(graph, budgets_of(graph, settings), settings.seed, allowed or AllowedPairs(graph)), settings)


def plan_job(job: Job, settings: Settings) -> Edit:
    graph, total = job.graph, 0

    def count(edit: Edit) -> None:
        nonlocal total
        total += len(edit.added)
        limits.check_size(total, limits.MAX_ADDED_EDGES, "added edges")

    work = _spend if settings.target_gap is None else member_by_member(_reach)
    edits, firsts = map_chunks(partial(work, settings=settings), graph, settings.jobs, "Rewiring", count, job.members)
    return edits[0] if len(edits) == 1 else Edit.concatenate(edits, firsts)


def default_scope(graph: Graph, settings: Settings, allowed: AllowedPairs | None = None) -> Array:
    """Mark the nodes that a method that joins components sets out to work on, without running one."""
    if settings.components == "all":
        return np.ones(graph.num_nodes, bool)
    components = Components.of(graph)
    if settings.components == "largest":
        return components.in_largest()
    counts = joins_worth_making(components, budgets_of(graph, settings))
    return Components.of(
        graph.with_edges(joining_edges(components, counts, allowed or AllowedPairs(graph)))
    ).in_largest()


def budgets_of(graph: Graph, settings: Settings) -> Array:
    if settings.k is None:
        return graph.member_nodes if settings.target_gap else graph.member_non_edges
    budgets = edges_asked(graph, settings.k)
    if sum(budgets.tolist()) > limits.MAX_ADDED_EDGES:
        limits.check_size(sum(_fitting(graph, budgets, settings).tolist()), limits.MAX_ADDED_EDGES, "added edges")
    return budgets


def _fitting(graph: Graph, budgets: Array, settings: Settings) -> Array:
    return np.minimum(budgets, graph.member_edges if settings.method.budget == "remove" else graph.member_non_edges)


def _run(job: Job, settings: Settings) -> Edit:
    graph, budgets, seed, allowed = job
    return settings.method.run(Job(graph, _fitting(graph, budgets, settings), seed, allowed), **settings.parameters)


def _spend(job: Job, settings: Settings, mode: str | None = None) -> Edit:
    """Spend the budgets as `mode` says, by default as the `components` option does."""
    mode = mode or settings.components
    if not settings.joins and mode != "largest":
        return _run(job, settings)
    components = Components.of(job.graph)
    if components.all_connected:
        return _run(job, settings)
    if mode == "largest":
        part, inside = _largest(job)
        return _lifted(_run(part, settings), part.graph, inside, NO_PAIRS, job.graph)
    edit, inside = _join_and_run(job, components, settings, mode)
    left = job.budgets - job.graph.count_by_member(edit.added)
    if job.allowed.restricted and left.any() and not inside.all():
        # What is left goes to the components that no allowed pair could join.
        outside = [
            _spend_outside(job.member(member), int(left[member]), inside[first:last], settings)
            for member, (first, last) in enumerate(zip(job.graph.ptr, job.graph.ptr[1:]))
        ]
        edit = _extended(job.graph, edit, Edit.concatenate(outside, job.graph.ptr.tolist()))
    return edit


def _join_and_run(job: Job, components: Components, settings: Settings, mode: str) -> tuple[Edit, Array]:
    """Join components, and then work inside the largest. Return the edit, and mark that component's nodes."""
    most = np.minimum(components.counts - 1, job.budgets)
    counts = most if mode == "all" else joins_worth_making(components, job.budgets)
    joins = joining_edges(components, counts, job.allowed)

    def join_more(spare: Array) -> bool:
        """Give the edges that find no room to more joins, and return whether that made any."""
        nonlocal counts, joins
        wanted = np.minimum(counts + np.maximum(spare, 0), most)
        more = joining_edges(components, wanted, job.allowed) if (wanted > counts).any() else joins
        made_any, counts, joins = len(more) > len(joins), wanted, more
        return made_any

    while True:
        part, inside = _largest(job.after(joins))
        if join_more(part.budgets - part.graph.member_non_edges):
            continue
        edit = _lifted(_run(part, settings), part.graph, inside, joins, job.graph)
        # Under limits on the pairs, only the run shows how much room there is.
        if not join_more(job.budgets - job.graph.count_by_member(edit.added)):
            return edit, inside


def _largest(job: Job) -> tuple[Job, Array]:
    inside = Components.of(job.graph).in_largest()
    return job.subgraph(inside), inside


def _lifted(edit: Edit, part: Graph, inside: Array, joins: Array, whole: Graph) -> Edit:
    """Return an edit of the marked part as one of the whole, after the joins that the part holds."""
    nodes = inside.nonzero()[0]
    lifted = Edit(
        np.concatenate((joins, nodes[edit.added])),
        nodes[edit.removed],
        relations=np.concatenate((np.ones(len(joins), np.int32), edit.relations)),
    )
    for name, (on_old, on_added) in edit.columns.items():
        # To the method, the joins were old edges. Edges outside the part get the appended 0.
        known, values = pair_keys(nodes[part.pairs]), np.append(on_old, 0.0)
        on_input, on_joins = (values[locate(known, pair_keys(pairs))] for pairs in (whole.pairs, joins))
        lifted.columns[name] = Column(on_input, np.concatenate((on_joins, on_added)))
    return _by_member(whole, lifted)


def _spend_outside(job: Job, left: int, worked: Array, settings: Settings) -> Edit:
    """Give a member's remaining edges to its other components, largest first. Only added edges are kept."""
    added, nodes = [NO_PAIRS], np.arange(job.graph.num_nodes)
    while left:
        labels = Components.of(job.graph).labels
        hopeful = ~worked & np.isin(labels, labels[job.allowed.may_have_partner()])
        if not hopeful.any():
            break
        job, nodes = job._replace(budgets=np.array([left])).subgraph(hopeful), nodes[hopeful]
        edit, worked = _join_and_run(job, Components.of(job.graph), settings, "all")
        added.append(nodes[edit.added])
        left -= len(edit.added)
    return Edit(np.concatenate(added))


def _extended(graph: Graph, edit: Edit, more: Edit) -> Edit:
    columns = {
        name: Column(on_old, np.append(on_added, np.zeros(len(more.added))))
        for name, (on_old, on_added) in edit.columns.items()
    }
    added, relations = np.concatenate((edit.added, more.added)), np.concatenate((edit.relations, more.relations))
    return _by_member(graph, Edit(added, edit.removed, columns, relations))


def _by_member(graph: Graph, edit: Edit) -> Edit:
    return edit.selecting(np.argsort(graph.member_of(edit.added[:, 0]), kind="stable"))


def _reach(job: Job, settings: Settings) -> Edit:
    """Return the shortest run of the method's edges that reaches the target, or all that are allowed.

    The target is the whole graph's if the budget can connect it, so there `auto` joins every component.
    """
    graph, target, mode = job.graph, settings.target_gap or 0.0, settings.components
    components, inside = Components.of(graph), np.ones(graph.num_nodes, bool)
    if mode == "auto" and settings.joins:
        needed = components.counts - 1
        connects = needed[0] <= job.k and len(joining_edges(components, needed, job.allowed)) == needed[0]
        mode = "all" if connects else "largest"
    if mode == "largest":
        inside = components.in_largest()
    part, renumbered = graph.subgraph(inside), offsets(inside)
    checked = budget = 0
    with progress.task("Adding edges until the gap is reached"):
        while True:
            edit = _spend(job._replace(budgets=np.array([budget])), settings, mode)
            added = renumbered[edit.added]
            if (count := first_reaching(part, added, target, checked)) is not None:
                return edit.selecting(slice(count))
            if budget == job.k or len(added) < budget:
                return edit
            checked, budget = budget + 1, min(job.k, max(TARGET_GROWTH * budget, FIRST_TARGET_BUDGET))
