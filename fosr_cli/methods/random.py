"""Random edges: the control that every other method has to beat."""

import numpy as np

from fosr_cli.core.allowed import Rules, passes, pool
from fosr_cli.core.arrays import Array, locate, pair_keys, unpack
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Edit, adjacent
from fosr_cli.methods.base import Job, Method, member_by_member

# A node's partner is drawn this many times before its pool is searched in order.
TRIES = 30
# A pool around a hub takes about a millisecond, and a kernel should return well within a second.
DRAWS_PER_CALL = 200


def run(job: Job) -> Edit:
    return Edit(_draw_allowed(job) if job.allowed.restricted else _draw_uniformly(job))


def _draw_uniformly(job: Job) -> Array:
    """Draw non-edges without replacement."""
    graph, random = job.graph, np.random.default_rng(job.seed)
    edges, keys = pair_keys(graph.pairs), np.empty(0, np.int64)
    batch = 2 * job.k + 64 + min(graph.num_edges, 4096)  # Enough for one batch, unless the graph is nearly full.
    while len(keys) < job.k:
        pairs = random.integers(graph.num_nodes, size=(batch, 2))
        drawn = pair_keys(pairs[pairs[:, 0] != pairs[:, 1]])
        keys = np.append(keys, drawn[locate(edges, drawn) < 0])
        keys = keys[np.sort(np.unique(keys, return_index=True)[1])]
    return unpack(keys[: job.k])


def _draw_allowed(job: Job) -> Array:
    """Draw a node and then one of its partners, since the allowed pairs may be too many to list."""
    graph, random, rules = job.graph, np.random.default_rng(job.seed), job.allowed.rules()
    added, count = np.empty((job.k, 2), np.int64), 0
    hopeful = job.allowed.may_have_partner().nonzero()[0]
    # The added edges at each node, as linked lists of places in `added.ravel()`.
    latest, earlier = np.full(graph.num_nodes, -1), np.empty(2 * job.k, np.int64)
    draw = _draw_pairs.sized(100 * job.k + graph.num_nodes)
    while count < job.k and len(hopeful):
        draws = random.random((DRAWS_PER_CALL, 1 + TRIES))
        count, left = draw(graph.indptr, graph.indices, rules, hopeful, draws, latest, earlier, added, count)
        hopeful = hopeful[:left]
    return added[:count]


@kernel
def _draw_pairs(
    indptr: Array,
    indices: Array,
    rules: Rules,
    hopeful: Array,
    draws: Array,
    latest: Array,
    earlier: Array,
    added: Array,
    count: int,
) -> tuple[int, int]:
    """Use each row of draws to add an edge or give up on a node. Return the counts of edges and of hopeful nodes."""
    left = len(hopeful)
    for row in draws:
        if count == len(added) or not left:
            break
        place = int(row[0] * left)
        node, partner = int(hopeful[place]), -1
        candidates = pool(rules, node)
        for attempt in range(TRIES + len(candidates) if len(candidates) and rules.capacity[node] else 0):
            start = int(row[1 + min(attempt, TRIES - 1)] * len(candidates))
            other = int(candidates[(start + max(attempt - TRIES, 0)) % len(candidates)])
            linked = adjacent(indptr, indices, node, other) or _was_added(latest, earlier, added, node, other)
            if not linked and passes(rules, node, other):
                partner = other
                break
        if partner < 0:
            left -= 1
            hopeful[place] = hopeful[left]
            continue
        added[count, 0], added[count, 1] = min(node, partner), max(node, partner)
        for side in range(2):
            end = added[count, side]
            earlier[2 * count + side], latest[end] = latest[end], 2 * count + side
            rules.capacity[end] -= 1
        count += 1
    return count, left


@kernel
def _was_added(latest: Array, earlier: Array, added: Array, node: int, other: int) -> bool:
    place = latest[node]
    while place >= 0 and added[place // 2, 1 - place % 2] != other:
        place = earlier[place]
    return bool(place >= 0)


METHOD = Method("random", "Random edges", member_by_member(run), joins=lambda parameters: False, obeys_allowed=True)
