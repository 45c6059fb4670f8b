"""The diffusion of a large graph by local pushes (Andersen, Chung and Lang, FOCS 2006).

With d the degrees plus 1, pushing from u until every residual r_w is within t d_w / d_u puts S_uv
within t sqrt(d_v / d_u). So each pair is read from its end of higher degree, where that is at most t.
"""

import math
from functools import partial

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array, arc_keys
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph
from fosr_cli.core.parallel import spread
from fosr_cli.errors import DataError
from fosr_cli.methods.digl.request import Request, check_count
from fosr_cli.spectral.lanczos import kernel_arrays

SAMPLE_NODES = 48
STEPS_PER_BLOCK = 100_000_000
MAX_STEPS = 5e11


def diffuse(graph: Graph, request: Request) -> tuple[Array, Array, Array]:
    """Return the values on the graph's edges, and pairs that include the chosen ones, with their values."""
    n, degrees, by_count = graph.num_nodes, graph.degrees + 1, request.eps is None and not request.top_k
    keep = request.k if by_count else request.top_k or n
    floor = request.eps or 0.0
    run = _push_from.sized(1e3 * n)

    def push(relaxation: float, sources: range) -> tuple[Array, Array, Array, int]:
        return run(  # type: ignore[no-any-return]
            *(*kernel_arrays(graph), degrees, np.array(sources), request.alpha, relaxation),
            *(request.tolerance, floor, min(keep, n), by_count, bool(request.top_k)),
        )

    # The bound needs only that residuals end up small. Pushing too much halves the work on meshes, and on
    # expanders multiplies it, so a sample decides.
    sample = range(n // SAMPLE_NODES // 2, n, n // SAMPLE_NODES)
    most = 2 / (1 + math.sqrt(1 - (0.9 * (1 - request.alpha)) ** 2))
    tried = {relaxation: push(relaxation, sample) for relaxation in (most, (1 + most) / 2, 1.0)}
    relaxation, (_, _, values, steps) = min(tried.items(), key=lambda item: item[1][3])
    if request.eps is not None:
        check_count(len(values) * n / len(sample) / 2)  # Halved, since a small sample can mislead.
    if steps * n / len(sample) > MAX_STEPS:
        raise DataError("this diffusion spreads too far for a graph of this size; raise --alpha or --eps")
    size = max(1, min(n // 16, STEPS_PER_BLOCK * len(sample) // (steps + 1)))
    blocks = [range(start, min(start + size, n)) for start in range(0, n, size)]
    on_entries, found = [], [(np.empty((0, 2), np.int32), np.empty(0))]
    with progress.task("Diffusing", n) as task:
        for block, (own, pairs, values, _) in zip(blocks, spread(partial(push, relaxation), blocks, len(blocks))):
            on_entries.append(own)
            found.append((pairs, values))
            if by_count:  # Later blocks need only beat the k-th best so far.
                pairs, values = map(np.concatenate, zip(*found))
                if len(values) >= request.k:
                    floor = max(floor, np.partition(values, -request.k)[-request.k] * (1 - 1e-6)) if request.k else 1.0
                found = [(pairs[values >= floor], values[values >= floor])]
            check_count(sum(len(values) for _, values in found) / (1 + bool(request.top_k)) - graph.num_edges)
            task.done = block.stop
    entries = np.concatenate(on_entries)
    backward = np.empty(graph.num_edges)
    backward[np.argsort(arc_keys(graph.pairs[:, 1], graph.pairs[:, 0]))] = entries[~graph.forward]
    from_first = degrees[graph.pairs[:, 0]] > degrees[graph.pairs[:, 1]]
    pairs, values = map(np.concatenate, zip(*found))
    return np.where(from_first, entries[graph.forward], backward), pairs, values


@kernel
def _push_from(
    indptr: Array,
    indices: Array,
    weights: Array,
    degrees: Array,
    sources: Array,
    alpha: float,
    relaxation: float,
    tolerance: float,
    floor: float,
    keep: int,
    skip_edges: bool,
    whole_rows: bool,
) -> tuple[Array, Array, Array, int]:
    """Return the values on the sources' entries, each source's `keep` best pairs and values, and the work done."""
    n, steps, count, filled = len(degrees), 0, 0, 0
    state = np.zeros((n, 2))  # Each node's residual and estimate.
    status = np.zeros(n, np.uint8)  # 1 once touched, 2 while queued.
    queue, touched, row = np.empty(n + 1, np.int32), np.empty(n, np.int32), np.empty(n)
    entries = 0
    for source in sources:
        entries += indptr[source + 1] - indptr[source]
    on_entries, pairs, values = np.empty(entries), np.empty((1024, 2), np.int32), np.empty(1024)
    for source in sources:
        limit = tolerance / degrees[source]
        queue[0] = touched[0] = source
        state[source, 0], status[source] = 1.0, 2
        head, tail, size = 0, 1, 1
        while head != tail:
            u, head = queue[head], head + 1 if head < n else 0
            loop = (1 - alpha) / degrees[u]
            moved = relaxation * state[u, 0] / (1 - loop)
            state[u, 0] *= 1 - relaxation
            state[u, 1] += moved
            status[u] = 1
            steps += indptr[u + 1] - indptr[u] + 1
            for entry in range(indptr[u], indptr[u + 1] + 1):  # One extra turn for u itself.
                v = u
                if entry < indptr[u + 1]:
                    v = indices[entry]
                    state[v, 0] += moved * loop * (weights[entry] if len(weights) else 1.0)
                if not status[v]:
                    touched[size], status[v] = v, 1
                    size += 1
                if status[v] == 1 and abs(state[v, 0]) > limit * degrees[v]:
                    queue[tail], status[v] = v, 2
                    tail = tail + 1 if tail < n else 0
        for at in range(size):
            v = touched[at]
            state[v, 1] = max(0.0, alpha * (state[v, 0] + state[v, 1]) * math.sqrt(degrees[source] / degrees[v]))
        for entry in range(indptr[source], indptr[source + 1]):
            on_entries[filled] = state[indices[entry], 1]
            filled += 1
            if skip_edges:
                state[indices[entry], 1] = 0.0
        wanted = 0
        for at in range(size):
            v = touched[at]
            value, state[v, 0], state[v, 1], status[v] = state[v, 1], 0.0, 0.0, 0
            lower = degrees[v] < degrees[source] or (degrees[v] == degrees[source] and v < source)
            if v != source and (lower or whole_rows) and value >= floor and value > 0:
                touched[wanted], row[wanted] = v, value
                wanted += 1
        if count + wanted > len(values):
            pairs = np.concatenate((pairs, np.empty((count + wanted, 2), np.int32)))
            values = np.concatenate((values, np.empty(count + wanted)))
        least = np.sort(row[:wanted])[wanted - keep] if wanted > keep > 0 else 0.0
        room = keep
        for at in range(wanted):
            room -= 1 if row[at] > least else 0
        for at in range(wanted if keep else 0):
            if row[at] > least or (row[at] == least and room > 0):
                pairs[count, 0], pairs[count, 1], values[count] = source, touched[at], row[at]
                count += 1
                room -= 1 if row[at] == least else 0
    return on_entries, pairs[:count], values[:count], steps
