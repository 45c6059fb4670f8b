"""Spread the members of a dataset over the cores, in chunks."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from fosr_cli import progress
from fosr_cli.graph import Graph

T = TypeVar("T")

# Nodes plus adjacency entries. Large enough that Python's cost a chunk is lost in the kernel's.
CHUNK_SIZE = 60_000


def map_chunks(
    work: Callable[[Graph], T], graph: Graph, jobs: int | None, description: str
) -> tuple[list[T], list[int]]:
    """Return `work`'s result for each run of members, and the first node of each run."""
    if graph.num_members == 1 or graph.num_nodes + len(graph.indices) <= CHUNK_SIZE:
        return [work(graph)], [0]
    from joblib import Parallel, delayed

    load = (graph.ptr + graph.indptr[graph.ptr])[:-1] // CHUNK_SIZE
    cuts = [0, *(np.diff(load).nonzero()[0] + 1).tolist(), graph.num_members]
    spans = list(zip(cuts, cuts[1:]))
    calls = (delayed(work)(graph.members(start, stop)) for start, stop in spans)
    results = []
    with progress.task(description, graph.num_members) as task:
        # Kernels release the GIL, so threads do; a joblib back end that the caller set up still wins.
        pool = Parallel(jobs or -1, prefer="threads", return_as="generator", pre_dispatch="8 * n_jobs")
        for index, result in enumerate(pool(calls)):
            results.append(result)
            task.done = spans[index][1]
    return results, graph.ptr[cuts[:-1]].tolist()
