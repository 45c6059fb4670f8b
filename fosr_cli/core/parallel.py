"""Spread work over the cores: the members of a dataset in chunks, or blocks of one graph."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.graph import Graph
from fosr_cli.errors import blaming

T = TypeVar("T")

# Nodes plus adjacency entries. Large enough that Python's cost a chunk is lost in the kernel's.
CHUNK_SIZE = 60_000
# Work goes to a pool once the first items show that at least this much is left.
WORTH_SECONDS = 0.03
# Worker threads start from the default, so work inside them is not spread again.
_jobs: ContextVar[int] = ContextVar("jobs", default=1)


@contextmanager
def cores(jobs: int | None) -> Iterator[None]:
    """Let `spread` use this many cores inside the block, or all for None."""
    token = _jobs.set(jobs or -1)
    try:
        yield
    finally:
        _jobs.reset(token)


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS threads spin while they wait, which makes small products many times slower on busy cores."""
    return _blas().limit(limits=1, user_api="blas")  # type: ignore[no-any-return]


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def spread(work: Callable[[Any], T], items: Iterable[Any], count: int) -> Iterator[T]:
    """Yield `work(item)` for each of `count` items, in order."""
    items, jobs, started = iter(items), _jobs.get(), time.perf_counter()
    for done, item in enumerate(items, 1):
        yield work(item)
        if jobs != 1 and count - done > 1 and (time.perf_counter() - started) * (count - done) > WORTH_SECONDS * done:
            from joblib import Parallel, delayed

            # Kernels release the GIL, so threads do; a joblib back end that the caller set up still wins.
            pool = Parallel(jobs, prefer="threads", return_as="generator", pre_dispatch="8 * n_jobs")
            yield from pool(delayed(work)(item) for item in items)


def map_chunks(
    work: Callable[[Any], T],
    graph: Graph,
    jobs: int | None,
    description: str,
    check: Callable[[T], None] | None = None,
    cut: Callable[[int, int], Any] | None = None,
) -> tuple[list[T], list[int]]:
    """Return `work`'s result for each run of members, and the first node of each run.

    `check` sees each result as it arrives, and may raise to stop the rest. `cut` makes what `work` gets
    from a run's start and stop, by default that part of the graph.
    """
    cut = cut or graph.members
    if graph.num_nodes + len(graph.indices) <= CHUNK_SIZE // 4:
        return [work(cut(0, graph.num_members))], [0]
    load = (graph.ptr + graph.indptr[graph.ptr])[:-1] // CHUNK_SIZE
    cuts = [0, *(np.diff(load).nonzero()[0] + 1).tolist(), graph.num_members]
    chunks = ((start, cut(start, stop)) for start, stop in zip(cuts, cuts[1:]))
    results = []
    with (
        cores(jobs),
        one_blas_thread(),
        progress.task(description, graph.num_members if len(cuts) > 2 else None) as task,
    ):
        for index, result in enumerate(spread(partial(_on_chunk, work), chunks, len(cuts) - 1)):
            results.append(result)
            task.done = cuts[index + 1]
            if check:
                check(result)
    return results, graph.ptr[cuts[:-1]].tolist()


def _on_chunk(work: Callable[[Any], T], chunk: tuple[int, Any]) -> T:
    with blaming(chunk[0]):
        return work(chunk[1])
