"""Exchange: start from FoSR's edges, and swap them one at a time for better ones.

The gap alone is a poor guide, since several eigenvalues crowd at the bottom and no single swap lifts
them all. Swaps are judged by the sum of 1 / (eigenvalue - shift) instead, with the shift rising towards
the gap. That sum is tracked exactly in a small model of the graph, rebuilt each round.
"""

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.graph import Edit
from fosr_cli.core.parallel import one_blas_thread
from fosr_cli.errors import DataError
from fosr_cli.methods import fosr
from fosr_cli.methods.base import Job, Method, member_by_member
from fosr_cli.methods.exchange.model import Model
from fosr_cli.methods.fosr.greedy import add_greedily
from fosr_cli.spectral.eigensolver import fiedler

MAX_NODES = 300_000
# Up to this size every node is a candidate and the model is exact.
EXACT_NODES = 200
EDGES_PER_ROUND = 64
# The search ends after two passes that gain less than this share.
WORTHWHILE = 0.003
PASSES = 10


def run(job: Job) -> Edit:
    graph, k, seed = job.graph, job.k, job.seed
    if not k:
        return Edit()
    if graph.num_nodes > MAX_NODES:
        raise DataError(f"exchange takes at most {MAX_NODES:,} nodes, not {graph.num_nodes:,}; --method fosr scales")
    best = edges = add_greedily(job, fosr.RULE).added
    if k == graph.member_non_edges[0]:
        return Edit(best)
    random, modes, exact = np.random.default_rng(seed), None, graph.num_nodes <= EXACT_NODES
    rounds_per_pass, idle = -(-k // EDGES_PER_ROUND), 0
    rounds = rounds_per_pass * (1 if exact else PASSES)
    with one_blas_thread(), progress.task("Exchanging edges", rounds) as task:
        best_gap = fiedler(graph.with_edges(best)).gap
        for task.done in range(rounds):
            edges = edges[random.permutation(k)]
            rewired, movable = graph.with_edges(edges), edges[:EDGES_PER_ROUND]
            if exact:
                movable[:] = Model.exact(rewired).improve(movable)[0]
            else:
                from fosr_cli.methods.exchange.projection import Projection

                movable[:], modes = Projection(rewired, random).improve(movable, modes)
            # The model can flatter, so only the true gap decides.
            gap = fiedler(graph.with_edges(edges)).gap
            idle = 0 if gap > best_gap * (1 + WORTHWHILE) else idle + 1
            if gap > best_gap * (1 + 1e-6):
                best, best_gap = edges, gap
            if idle == 2 * rounds_per_pass:
                break
    return Edit(best)


METHOD = Method("exchange", "Exchange", member_by_member(run), incremental=False)
