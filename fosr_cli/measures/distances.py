"""The diameter and mean distance, in hops, of a connected graph of two nodes or more."""

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph

# Up to this size, a search from every node takes a fraction of a second.
EXACT_NODES = 3_000
# An estimate is promised within this share, which is five of the standard errors.
MARGIN, STANDARD_ERROR = 0.02, 0.004
# The bits of a signed integer.
SOURCES_AT_ONCE = 63
# Fewer searches than this say too little about their own scatter.
FIRST_SAMPLE = 32
# Searches that each rule out many nodes as ends of a diameter. Most graphs need under 10 for the exact value.
BOUNDING_SEARCHES, EXACT_SEARCHES = 64, 10
# Expanders leave most nodes open. They are tried, remotest first, until this many steps find nothing longer.
TRYING_STEPS = 200_000_000
# About half a second, so that Ctrl-C is heard.
STEPS_PER_CALL = 100_000_000


def diameter(graph: Graph, at_most: int | None = None) -> tuple[int, bool]:
    """Return the diameter, and whether it is an estimate. An estimate is the distance of a real pair.

    A known ceiling, such as the diameter before edges were added, ends the search as soon as it is met.
    """
    if graph.num_nodes <= 4 * SOURCES_AT_ONCE:
        return _from_all(graph)[0], False
    margin = MARGIN if graph.num_nodes > EXACT_NODES else 0.0
    with progress.task("Finding the diameter"):
        longest, ceilings, remoteness = _bound_eccentricities(graph, margin, at_most or graph.num_nodes)
        suspects = np.flatnonzero(ceilings > longest * (1 + margin))
        suspects = suspects[np.argsort(-remoteness[suspects], kind="stable")]
        steps, at_once = 0, _sources_per_call(graph, longest)
        while len(suspects) and (steps < TRYING_STEPS or not margin):
            farthest, _, taken = _reach(graph, suspects[:at_once])
            steps = 0 if farthest > longest else steps + taken
            longest = max(longest, farthest)
            ceilings[suspects[:at_once]] = farthest
            suspects = suspects[at_once:]
            suspects = suspects[ceilings[suspects] > longest * (1 + margin)]
    return longest, bool(ceilings.max() > longest)


def _bound_eccentricities(graph: Graph, margin: float, at_most: int) -> tuple[int, Array, Array]:
    """Search from remote and central nodes in turn (Takes and Kosters, 2011).

    Return the longest distance seen, a ceiling for each node on any longer one from it, and the nodes' remoteness.
    """
    n = graph.num_nodes
    floors, ceilings, remoteness = np.zeros(n, np.int32), np.full(n, at_most, np.int32), np.zeros(n)
    source, longest = int(np.diff(graph.indptr).argmax()), 0
    for search in range(BOUNDING_SEARCHES):
        hops = _hops_from(graph, source)
        eccentricity = int(hops.max())
        longest = max(longest, eccentricity)
        # A longer path has both ends among the nodes still open, and is no longer than its detour by the source.
        farthest_open = hops.max(where=ceilings > longest, initial=0)
        np.minimum(ceilings, hops + farthest_open, out=ceilings)
        np.maximum(floors, np.maximum(hops, eccentricity - hops), out=floors)
        remoteness += hops
        floors[source] = n  # Never again the centre.
        if ceilings.max() <= longest * (1 + margin if search >= EXACT_SEARCHES else 1):
            break
        source = int(floors.argmin() if search % 2 else np.argmax(ceilings + remoteness / (remoteness.max() + 1)))
    return longest, ceilings, remoteness


def mean_distance(graph: Graph) -> tuple[float, bool]:
    """Return the mean over all pairs, and whether it is an estimate."""
    n = graph.num_nodes
    if n <= EXACT_NODES:
        return _from_all(graph)[1] / (n * (n - 1)), False
    random, remoteness, count = np.random.default_rng(0), np.zeros(n), FIRST_SAMPLE
    with progress.task("Estimating the mean distance"):
        for source in random.choice(n, count, replace=False):
            remoteness += _hops_from(graph, source)
        searches = float(count)
        while True:
            # The searches so far tell each node's mean distance roughly. Only the error of that is sampled, with
            # remote nodes drawn more often, so that a rare long tail is not missed.
            guesses = remoteness / searches
            chances = np.abs(guesses - np.median(guesses))
            chances += chances.mean() + MARGIN * guesses.mean()
            chances /= chances.sum()
            errors = np.empty(count)
            for index, source in enumerate(random.choice(n, count, p=chances)):
                hops = _hops_from(graph, source)
                rarity = 1 / (n * chances[source])
                errors[index] = (hops.mean() - guesses[source]) * rarity
                remoteness += hops * rarity
                searches += rarity
            mean = guesses.mean() + errors.mean()
            if errors.std(ddof=1) <= STANDARD_ERROR * mean * np.sqrt(count):
                return float(mean * n / (n - 1)), True
            count *= 2


def _from_all(graph: Graph) -> tuple[int, int]:
    """Return the longest distance, and the sum over all ordered pairs."""
    nodes = np.arange(graph.num_nodes)
    found = [_reach(graph, nodes[first : first + SOURCES_AT_ONCE]) for first in nodes[::SOURCES_AT_ONCE]]
    return max(longest for longest, _, _ in found), sum(total for _, total, _ in found)


def _sources_per_call(graph: Graph, depth: int) -> int:
    """A node's edges are read once for each distance at which sources lie, so at most `depth` times."""
    affordable = max(1, STEPS_PER_CALL // len(graph.indices))
    return SOURCES_AT_ONCE if depth <= affordable else min(affordable, SOURCES_AT_ONCE)


def _hops_from(graph: Graph, source: int) -> Array:
    hops = np.full(graph.num_nodes, -1, np.int32)
    _search.sized(10 * len(graph.indices))(graph.indptr.view(np.uint32), graph.indices.view(np.uint32), source, hops)
    return hops


def _reach(graph: Graph, sources: Array) -> tuple[int, int, int]:
    search = _search_together.sized(len(sources) * len(graph.indices))
    longest, total, steps = search(graph.indptr.view(np.uint32), graph.indices.view(np.uint32), sources)
    return int(longest), int(total), int(steps)


@kernel
def _search(indptr: Array, indices: Array, source: int, hops: Array) -> None:
    queue = np.empty(len(hops), np.uint32)
    queue[0], hops[source] = source, 0
    head, size = 0, 1
    while head < size < len(hops):
        node = queue[head]
        head += 1
        for entry in range(indptr[node], indptr[node + 1]):
            near = indices[entry]
            if hops[near] < 0:
                queue[size], hops[near] = near, hops[node] + 1
                size += 1


@kernel
def _search_together(indptr: Array, indices: Array, sources: Array) -> tuple[int, int, int]:
    """Search breadth first with a bit for each source. Return the longest distance, their sum, and the steps taken."""
    n = len(indptr) - 1
    seen, arriving = np.zeros(n, np.int64), np.zeros(n, np.int64)
    frontier, fresh, reached = np.empty(n, np.uint32), np.empty(n, np.int64), np.empty(n, np.uint32)
    size = len(sources)
    for i in range(size):
        frontier[i] = sources[i]
        fresh[i] = seen[sources[i]] = 1 << i
    depth = total = steps = 0
    while True:
        count = 0
        for i in range(size):
            for entry in range(indptr[frontier[i]], indptr[frontier[i] + 1]):
                near = indices[entry]
                bits = fresh[i] & ~seen[near]
                steps += 1
                if bits:
                    if not arriving[near]:
                        reached[count] = near
                        count += 1
                    arriving[near] |= bits
                    seen[near] |= bits
        if count == 0:
            return depth, total, steps
        depth, size = depth + 1, count
        for i in range(count):
            frontier[i], fresh[i] = reached[i], arriving[reached[i]]
            bits, arriving[reached[i]] = fresh[i], 0
            while bits:
                bits &= bits - 1
                total += depth
