"""LASER (Barbero et al., ICLR 2024): at each distance, link a node to those that the fewest walks reach."""

from typing import NamedTuple

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array, run_starts
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.core.parallel import spread
from fosr_cli.core.parameter import Parameter
from fosr_cli.errors import DataError, option
from fosr_cli.methods.base import Job, Method
from fosr_cli.methods.laser.orbits import LANES, MODULUS, WALK_STEPS, Scratch, forecast, link_nodes, unpack_links
from fosr_cli.spectral.eigensolver import noise

MAX_HOPS = 500  # A relation has 9 bits.
MAX_LINKS = 40_000_000  # A pair counts twice if both ends choose it. Sorting these takes about a gigabyte.
MAX_STEPS = 20_000_000_000  # A few minutes on one core.
STEPS_PER_CALL = 20_000_000  # About a tenth of a second.
LINKS_PER_CALL = 1_000_000
SAMPLE_GROUPS = 64
FEWEST_BLOCKS = 8  # So that all cores get some of a middling graph.


class Cost(NamedTuple):
    links: float
    steps: float

    def check(self) -> None:
        if self.links > MAX_LINKS:
            raise DataError(
                f"LASER would choose too many links, past its limit of {MAX_LINKS:,}; "
                f"lower {option('hops')} or {option('share')}"
            )
        if self.steps > MAX_STEPS:
            raise DataError(
                f"LASER would take too long to count this graph's walks, past its limit of {MAX_STEPS:.0g} steps; "
                f"lower {option('hops')}, or use a method that scales, such as {option('method', 'fosr')}"
            )


def run(job: Job, hops: int, share: float) -> Edit:
    graph, n, largest = job.graph, job.graph.num_nodes, int(job.graph.member_nodes.max())
    rows = graph.indptr.view(np.uint32), graph.indices.view(np.uint32)  # Unsigned indices are quicker in Numba.
    states = _tie_states(graph, job.seed)
    # At worst each node's search, and each step of its group's walks, reads its whole graph.
    steps = (LANES + WALK_STEPS) / LANES * float(graph.member_nodes @ (2.0 * graph.member_edges + graph.member_nodes))
    size = n
    if steps > STEPS_PER_CALL:
        steps = _forecast(rows, hops, share).steps
        size = LANES * max(1, int(n / LANES / max(FEWEST_BLOCKS, steps / STEPS_PER_CALL)))
    link = link_nodes.sized(LANES * steps)

    def link_block(first: int) -> tuple[Array, int]:
        last, scratch = min(first + size, n), Scratch.empty(n, hops)
        links = np.empty(min(LINKS_PER_CALL + LANES * largest, size * largest), np.int64)
        found, links_made, steps_taken = [], 0, 0
        while first < last:
            first, count, taken = link(
                *rows, first, last, share, states, scratch, links, LINKS_PER_CALL, STEPS_PER_CALL
            )
            found.append(links[:count].copy())
            links_made, steps_taken = links_made + count, steps_taken + taken
            Cost(links_made, steps_taken).check()
        return np.concatenate(found), steps_taken

    blocks, found, spent = range(0, n, size), [], Cost(0, 0)
    with progress.task("Linking orbits", n) as task:
        for first, (links, taken) in zip(blocks, spread(link_block, blocks, len(blocks))):
            found.append(links)
            spent = Cost(spent.links + len(links), spent.steps + taken)
            spent.check()  # The sample may have missed a hub.
            task.done = min(first + size, n)
    links = np.concatenate(found)
    links.sort()
    pairs, relations = unpack_links(links[run_starts(links)])
    return Edit(pairs, relations=relations)


def _tie_states(graph: Graph, seed: int) -> Array:
    """Return a generator's state for each node, the same whether its graph is alone or in a dataset."""
    within_member = np.arange(graph.num_nodes) - np.repeat(graph.ptr[:-1], graph.member_nodes)
    draws = (noise(seed, int(graph.member_nodes.max()))[within_member] + 1) / 2
    return 1 + (draws * (MODULUS - 1)).astype(np.int64)


def _forecast(rows: tuple[Array, Array], hops: int, share: float) -> Cost:
    """Estimate the whole cost from evenly spaced groups, and refuse as soon as they show it to be past a limit."""
    n = len(rows[0]) - 1
    stride = LANES * max(FEWEST_BLOCKS, n // LANES // SAMPLE_GROUPS)
    scratch, total = Scratch.empty(n, hops), Cost(0, 0)
    for start in range(0, n, stride):
        stop = min(start + stride, n)
        first = (start + stop) // 2
        last = min(first + LANES, stop)
        links, steps = forecast.sized(LANES * len(rows[1]))(*rows, first, last, share, scratch)
        scale = (stop - start) / (last - first)
        total = Cost(total.links + scale * links, total.steps + scale * steps)
        total.check()
    return total


METHOD = Method(
    "laser",
    "LASER",
    run,
    (
        Parameter(
            "hops",
            int,
            2,
            "Link nodes up to this far apart; each distance gets its own relation.",
            valid=lambda hops: 2 <= hops <= MAX_HOPS,
            expected=f"from 2 to {MAX_HOPS}",
        ),
        Parameter(
            "share",
            float,
            0.1,
            "The share of the nodes at each distance that a node is linked to, and at least one.",
            valid=lambda share: 0 <= share <= 1,
            expected="from 0 to 1",
        ),
    ),
    budget="none",
    local=True,
    weighted=False,
    incremental=False,
    relations=lambda parameters: parameters["hops"] - 1,
)
