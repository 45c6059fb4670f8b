"""BORF (Nguyen et al., ICML 2023): in batches, support the edges of least Ollivier curvature and cut those of most."""

import numpy as np

from fosr_cli.core import limits, progress
from fosr_cli.core.arrays import NO_PAIRS, Array, locate, pair_keys, unpack
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.core.parameter import Parameter
from fosr_cli.methods.base import Job, Method
from fosr_cli.methods.borf.batch import additions, removals
from fosr_cli.methods.borf.bounds import Bounds


def run(job: Job, batches: int, remove: int) -> Edit:
    graph, edits = job.graph, []
    budgets = np.array((job.budgets, np.full(graph.num_members, remove)))
    done, bounds = np.zeros_like(budgets), Bounds.of(graph)
    with progress.task("Rewiring in batches", batches) as task:
        for batch in range(1, batches + 1):
            # The first batches get the remainder, and what one could not place goes to the next.
            to_add, to_remove = budgets // batches * batch + np.minimum(budgets % batches, batch) - done
            added = additions(graph, bounds, to_add)
            removed = removals(graph, bounds, to_remove, graph.with_edges(added)) if to_remove.any() else NO_PAIRS
            edits.append(Edit(added, removed))
            done += (_count_by_member(graph, added), _count_by_member(graph, removed))
            if batch == batches or len(added) + len(removed) == 0 or (done == budgets).all():
                break
            edited = graph.edited(edits[-1])
            graph, bounds = edited, bounds.carried(graph, edits[-1], edited)
            task.done = batch
    return edits[0] if len(edits) == 1 else _net_change(job.graph, edits)


def _count_by_member(graph: Graph, pairs: Array) -> Array:
    return np.bincount(graph.member_of(pairs[:, 0]), minlength=graph.num_members)


def _net_change(graph: Graph, edits: list[Edit]) -> Edit:
    """Combine the batches. A pair that one batch changed and another changed back is no change."""
    keys = pair_keys(np.concatenate([pairs for edit in edits for pairs in (edit.added, edit.removed)]))
    _, first, times = np.unique(keys, return_index=True, return_counts=True)
    changed = unpack(keys[np.sort(first[times % 2 == 1])])
    changed = changed[np.argsort(graph.member_of(changed[:, 0]), kind="stable")]
    new = locate(pair_keys(graph.pairs), pair_keys(changed)) < 0
    return Edit(changed[new], changed[~new])


METHOD = Method(
    "borf",
    "BORF",
    run,
    (
        Parameter(
            "batches",
            int,
            3,
            "How many batches share the edges; curvature is taken afresh for each.",
            valid=lambda count: 1 <= count <= limits.MAX_ADDED_EDGES,
            expected=f"from 1 to {limits.MAX_ADDED_EDGES:,}",
        ),
        Parameter(
            "remove",
            int,
            0,
            "Also remove this many of the most curved edges in all, never a bridge.",
            valid=lambda count: 0 <= count <= limits.MAX_EDGES,
            expected=f"from 0 to {limits.MAX_EDGES:,}",
            removes_edges=True,
        ),
    ),
    local=True,
    weighted=False,
    incremental=False,
)
