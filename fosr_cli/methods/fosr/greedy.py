"""Add the edges that an eigenvector asks for: the first one by one, and the rest in rounds."""

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.graph import Edit
from fosr_cli.errors import blaming
from fosr_cli.methods.base import Job
from fosr_cli.methods.fosr.one_by_one import add_one_by_one
from fosr_cli.methods.fosr.rule import PROXY, Rule

__all__ = ["Rule", "add_greedily"]

# Every graph gets this many edges by the exact rule. A round of a tenth as many pays only from here.
EXACT_EDGES = 50
# A small graph gets more, until they have read this many entries a product: a fraction of a second.
EXACT_ENTRIES = 4_000_000


def add_greedily(job: Job, rule: Rule) -> Edit:
    """Add `job.budgets[i]` edges to member i, which must be connected, or as many as are allowed."""
    graph, most = job.graph, max(job.budgets.tolist())
    if not most:
        return Edit()
    if job.allowed.nearby:  # FoSR's product is a good guide only between the two ends of the eigenvector.
        rule = PROXY
    with progress.task("Adding edges", sum(job.budgets.tolist())) as task:
        if most <= EXACT_EDGES:
            return Edit(add_one_by_one(job, rule, task)[0])
        entries = 2 * graph.member_edges + 4 * graph.member_nodes
        exact = np.minimum(job.budgets, np.maximum(EXACT_EDGES, EXACT_ENTRIES // entries))
        first, gaps = add_one_by_one(job._replace(budgets=exact), rule, task)
        unfinished = np.flatnonzero((job.budgets > exact) & (graph.count_by_member(first) == exact)).tolist()
        if not unfinished:
            return Edit(first)
        from fosr_cli.methods.fosr.rounds import add_in_rounds

        rest, parts = job.after(first), [first]
        for member in unfinished:
            with blaming(member):
                later = add_in_rounds(rest.member(member), rule, int(exact[member]), gaps[member], task)
            parts.append(later + graph.ptr[member])
    added = np.concatenate(parts)
    return Edit(added[np.argsort(graph.member_of(added[:, 0]), kind="stable")])
