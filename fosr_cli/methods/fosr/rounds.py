"""Add many edges for one solve, so that the cost grows about as log k.

After many edges, many eigenvalues crowd at the bottom, each with bottlenecks of its own, and lifting the
gap by a tenth takes an edge for each. A few rough vectors show them all at once. A round finds those,
and adds up to about a tenth as many edges as there are so far. No round depends on k, so the edges for k begin
those for k + 1.
"""

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import NO_PAIRS, Array
from fosr_cli.core.parallel import one_blas_thread
from fosr_cli.methods.base import Job
from fosr_cli.methods.fosr.peaks import near_pairs, peak_pairs
from fosr_cli.methods.fosr.rule import Rule, choose
from fosr_cli.spectral.lanczos import kernel_arrays
from fosr_cli.spectral.low_modes import POLYNOMIAL_GAP, Modes, Operator, refine

# The most that a round adds. Most end sooner, as their pairs lose worth, so another value changes little.
GROWTH = 0.1
# A round costs as much as four edges one by one, so even the first must add more than that.
HEAD_START = 6
# Pairing a round's peaks takes the square of its edges, which past this many outweighs the solves.
MAX_EDGES_PER_ROUND = 4_096
# Each step from the fourth to the sixth gains about 1% of the gap, for a tenth more time.
STEPS = 6
# The weight of the last round's vectors beside fresh noise in the next start. They hold the modes that it missed.
WARMTH = 1.5
# A factor takes longer than its solves, and serves a second round if it lacks at most this share of the edges.
STALE_SHARE = 0.06


def add_in_rounds(job: Job, rule: Rule, so_far: int, gap: float, task: progress.Task) -> Array:
    """Return `job.k` edges for one graph that has had `so_far`, and has about this gap."""
    random, rounds = np.random.default_rng(job.seed), [NO_PAIRS]
    modes = Modes(np.array([gap]), np.zeros((1, job.graph.num_nodes)))
    factored: Operator | None = None
    with one_blas_thread():
        while job.k:
            if factored is not None and len(rounds[-1]) <= STALE_SHARE * so_far:
                operator, factored = factored.changed(job.graph.degrees, rounds[-1], 1.0), None
            else:
                operator = Operator.of(job.graph, modes.values[0])
                factored = operator if modes.values[0] <= POLYNOMIAL_GAP else None
            modes = _next_modes(operator, modes, random)
            count = min(int(GROWTH * so_far) + HEAD_START, MAX_EDGES_PER_ROUND)
            edges = near_pairs(job, modes, count) if job.allowed.nearby else peak_pairs(job, modes, count, rule)
            edges = edges[: job.k] if len(edges) else _best_single(job, modes, rule)
            if not len(edges):
                break
            rounds.append(edges)
            job, so_far = job.after(edges), so_far + len(edges)
            task.done += len(edges)
    return np.concatenate(rounds)


def _next_modes(operator: Operator, last: Modes, random: np.random.Generator) -> Modes:
    start = operator.smooth_noise(random)
    start[: len(last.vectors)] += WARMTH * last.vectors
    return refine(operator, start, STEPS)


def _best_single(job: Job, modes: Modes, rule: Rule) -> Array:
    """The peaks may have no allowed pair among them where other nodes do."""
    graph, rules = job.graph, job.allowed.rules_if_restricted()
    rows = (*kernel_arrays(graph)[:2], np.empty((0, 2), np.int64))
    pair = choose.sized(10 * graph.num_nodes)(*rows, graph.degrees, modes.vectors[0], modes.values[0], rule, rules, 0)
    return np.array([pair]) if pair[0] >= 0 else NO_PAIRS
