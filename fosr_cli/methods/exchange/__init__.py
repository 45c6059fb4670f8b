"""Exchange: start from FoSR's edges, and swap them one at a time for better ones.

The gap alone is a poor guide, since several eigenvalues crowd at the bottom and no single swap lifts them
all. Swaps are judged by the sum of 1 / (eigenvalue - shift) instead, with the shift just under the gap. That
sum is tracked in a dense model, which for a large graph is a new reduction of it in each round.
"""

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array, offsets
from fosr_cli.core.graph import Edit
from fosr_cli.core.parallel import one_blas_thread
from fosr_cli.errors import blaming
from fosr_cli.methods import fosr
from fosr_cli.methods.base import Job, Method
from fosr_cli.methods.exchange.effort import WORTHWHILE, Effort
from fosr_cli.methods.exchange.model import LEAST_GAP, Model
from fosr_cli.methods.exchange.reduction import Network, reduce
from fosr_cli.methods.exchange.verdict import best_of, gap_exceeds, rough_gap
from fosr_cli.methods.fosr.greedy import Rule, add_greedily

# FoSR's rule, but shunning ends of low degree, which pass on little of what an edge brings.
WELL_CONNECTED = Rule(damping=20.0, penalty=0.0)
# A reduction is truest at its shift, so the first is made at the gain that the first round tends to bring.
FIRST_GAIN = 1.15


def run(job: Job) -> Edit:
    graph = job.graph
    added = add_greedily(job, fosr.RULE).added
    counts = graph.count_by_member(added)
    starts = offsets(counts)
    # A member that fell short of its budget, or is now complete, has no pair left to swap in.
    open_to_swaps = (counts > 0) & (counts == job.budgets) & (counts < graph.member_non_edges)
    with one_blas_thread():
        for member in np.flatnonzero(open_to_swaps).tolist():
            own, first_node = slice(starts[member], starts[member + 1]), graph.ptr[member]
            with blaming(member):
                added[own] = _improve(job.member(member), added[own] - first_node) + first_node
    return Edit(added)


def _improve(job: Job, default: Array) -> Array:
    """Return as many edges for a job of one member, with at least the gap of the default's."""
    graph, effort, random = job.graph, Effort.of(job.graph, job.k), np.random.default_rng(job.seed)
    if effort.exact:
        model = Model.of(Network.of(graph), graph, job.allowed)
        return model.improve(default, effort, random).edges
    bound = rough_gap(graph.with_edges(default))
    if bound < LEAST_GAP:
        return default
    start = default
    if job.k > effort.movable and not job.allowed.nearby:  # Most edges will end as they start, so that matters.
        other = add_greedily(job, WELL_CONNECTED).added
        if len(other) == job.k and rough_gap(graph.with_edges(other)) > bound:
            start = other
    finalists = _search(job, start, FIRST_GAIN * bound, effort, random)
    if start is not default:
        finalists.append(start)
    if not finalists:
        return default
    best = best_of(graph, finalists)
    return best if gap_exceeds(graph.with_edges(best), bound) else default


def _search(job: Job, edges: Array, gap: float, effort: Effort, random: np.random.Generator) -> list[Array]:
    """Run the rounds on a large graph, and return the sets of edges that are worth checking."""
    # Under limits on distance, a model holds few allowed pairs, so one round says little of the next.
    worthwhile = 0 if job.allowed.nearby else WORTHWHILE * effort.movable / job.k
    found = []
    with progress.task("Exchanging edges", effort.rounds) as task:
        for index in range(effort.rounds):
            movable, fixed = np.split(random.permutation(edges), [effort.movable])
            model = _model(job.after(fixed), movable, gap, effort.size, random)
            outcome = model.improve(movable, effort, random)
            edges, gap = np.vstack((outcome.edges, fixed)), outcome.gap
            if outcome.gain > 0:
                found.append(edges)
            if gap < LEAST_GAP or (index == 0 and outcome.gain < worthwhile):
                break
            task.done += 1
    return found[-effort.finalists :]


def _model(job: Job, movable: Array, gap: float, size: int, random: np.random.Generator) -> Model:
    """Reduce a graph at about the gap that the movable edges will give it."""
    keep = np.unique(movable)
    if job.allowed.nearby:  # Survivors are far apart, so hardly any pair of them would be allowed.
        ends = random.choice(keep, (size - len(keep)) // 2)
        keep = np.union1d(keep, [_draw_partner(job, end, random) for end in ends])
    return Model.of(reduce(Network.of(job.graph), keep, size, gap, random), job.graph, job.allowed)


def _draw_partner(job: Job, node: int, random: np.random.Generator) -> int:
    """Draw a node that this one may be linked to, most likely one of high degree."""
    partners = job.allowed.partners(node)
    return int(partners[np.argmax(job.graph.degrees[partners] * random.random(len(partners)))])


METHOD = Method("exchange", "Exchange", run, obeys_allowed=True, incremental=False)
