"""Random edges: the control that every other method has to beat."""

import numpy as np

from fosr_cli.core.arrays import locate, pair_keys, unpack
from fosr_cli.core.graph import Edit
from fosr_cli.methods.base import Job, Method, member_by_member


def _add_at_random(job: Job) -> Edit:
    """Draw non-edges uniformly, without replacement."""
    graph, k, seed = job.graph, job.k, job.seed
    random, n, edges = np.random.default_rng(seed), graph.num_nodes, pair_keys(graph.pairs)
    keys = np.empty(0, np.int64)
    while len(keys) < k:
        pairs = random.integers(n, size=(2 * k + 64 + min(graph.num_edges, 4096), 2))
        drawn = pair_keys(pairs[pairs[:, 0] != pairs[:, 1]])
        keys = np.append(keys, drawn[locate(edges, drawn) < 0])
        keys = keys[np.sort(np.unique(keys, return_index=True)[1])]
    return Edit(unpack(keys[:k]))


METHOD = Method("random", "Random edges", member_by_member(_add_at_random), joins=lambda parameters: False)
