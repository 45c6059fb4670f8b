"""GTR on a large graph: a sketch proposes a few nodes for each edge, and exact solves choose among those so far."""

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.parallel import one_blas_thread
from fosr_cli.measures.resistance_sketch import HELD_NODES, ResistanceSketch
from fosr_cli.methods.base import Job

# With no node held yet, this many proposals make up for the choice that later edges have.
FIRST_PROPOSALS = 4
# Where only nearby pairs are allowed, a node's promise is a poor guide, but trying one is cheap.
NEARBY_TRIES = 16


def add_by_sketch(job: Job) -> Array:
    """Return the edges in the order chosen."""
    with one_blas_thread(), progress.task("Adding edges", job.k) as task:
        search = _Search(job)
        while task.done < job.k and search.add_edge():
            task.done += 1
    return np.array(search.added, np.int64).reshape(-1, 2)


class _Search:
    def __init__(self, job: Job) -> None:
        self.added: list[tuple[int, int]] = []
        self._graph, self._allowed, n = job.graph, job.allowed, job.graph.num_nodes
        self._sketch = ResistanceSketch(job.graph, job.seed)
        self._random = np.random.default_rng(job.seed)
        self._linked: dict[int, list[int]] = {}  # The far ends of the edges added at a node.
        self._capacity = np.full(n, n) if job.allowed.capacity is None else job.allowed.capacity.copy()
        self._open = self._capacity > 0  # False once a node is known to have no partner.
        self._credit = np.ones(n)  # The share of its promise that a node kept when last tried.
        self._worth = np.zeros(HELD_NODES)  # The best drop at each held node.

    def add_edge(self) -> bool:
        """Add the best edge that can be found, or return False if none is allowed."""
        sketch, promise = self._sketch, self._promise()
        for _ in range(1 if sketch.held else FIRST_PROPOSALS):
            self._hold(self._propose(promise))
        drops = np.where(self._open_held_pairs(), sketch.held_drops(), -1.0)
        if drops.max(initial=-1.0) < 0:
            return False
        first, second = divmod(int(drops.argmax()), len(drops))
        u, v = sorted((sketch.held[first], sketch.held[second]))
        self.added.append((u, v))
        for end, other in ((u, v), (v, u)):
            self._linked.setdefault(end, []).append(other)
            self._capacity[end] -= 1
            self._open[end] &= self._capacity[end] > 0
        sketch.add_edge(first, second)
        if sketch.held:
            self._worth[: len(drops)] = np.where(drops >= 0, sketch.held_drops(), -1.0).max(1)
        return True

    def _promise(self) -> Array:
        """Guess the best drop at each node."""
        if not self._allowed.nearby:
            return self._sketch.rough_own_drops()
        pairs, promise = self._telling_pairs(), np.zeros(self._graph.num_nodes)
        drops = self._sketch.rough_drops(pairs)
        for ends in pairs.T:
            np.maximum.at(promise, ends, drops)
        return promise

    def _telling_pairs(self) -> Array:
        """Return pairs that span about what the allowed ones do, and are few enough to score."""
        allowed = self._allowed
        if allowed.listed is not None:
            return allowed.listed.pairs
        if allowed.max_hops is not None or allowed.groups is None:
            return allowed.graph.pairs
        shuffled = self._random.permutation(self._graph.num_nodes)
        by_group = shuffled[np.argsort(allowed.groups[shuffled], kind="stable")]
        pairs = np.column_stack((by_group[:-1], by_group[1:]))
        return pairs[allowed.groups[pairs[:, 0]] == allowed.groups[pairs[:, 1]]]

    def _propose(self, promise: Array) -> list[int]:
        """Return a promising node that is not yet held, its best partner, and that one's best new partner."""
        untried = np.where(self._open, promise * self._credit, -1.0)
        untried[self._sketch.held] = -1.0
        found: list[tuple[float, int, int]] = []
        while len(found) < (NEARBY_TRIES if self._allowed.nearby else 1):
            node = int(untried.argmax())
            if untried[node] < 0:
                break
            untried[node] = -1.0
            if len(partners := self._partners(node)):
                drops = self._sketch.rough_drops_from(node, partners)
                found.append((drops.max(), node, int(partners[drops.argmax()])))
                if self._allowed.nearby and promise[node] > 0:
                    self._credit[node] = min(1.0, drops.max() / promise[node])
            else:
                self._close(node)
                untried[~self._open] = -1.0
        if not found:
            return []
        _, node, partner = max(found)
        others = self._partners(partner, without=[node, *self._sketch.held])
        if not len(others):
            return [node, partner]
        return [node, partner, int(others[self._sketch.rough_drops_from(partner, others).argmax()])]

    def _partners(self, node: int, without: list[int] | None = None) -> Array:
        if self._allowed.restricted:
            free = np.zeros(len(self._open), bool)
            free[self._allowed.partners(node)] = True
            free &= self._open
        else:
            free = self._open.copy()
        free[self._neighbours(node)] = False
        free[[node, *(without or [])]] = False
        return np.flatnonzero(free)

    def _neighbours(self, node: int) -> Array:
        own = self._graph.indices[self._graph.indptr[node] : self._graph.indptr[node + 1]]
        return np.append(own, np.array(self._linked.get(node, []), own.dtype))

    def _close(self, node: int) -> None:
        """Set aside a node with no partner. Where its kind alone is the cause, set aside all of that kind."""
        allowed, self._open[node] = self._allowed, False
        if allowed.sides is None or allowed.listed is not None or allowed.max_hops is not None:
            return
        if not self._open[allowed.partners(node)].any():
            alike = (allowed.sides == allowed.sides[node]).all(1)
            self._open[alike if allowed.groups is None else alike & (allowed.groups == allowed.groups[node])] = False

    def _hold(self, nodes: list[int]) -> None:
        held = self._sketch.held
        for node in nodes:  # None of them may give way to another.
            if node in held:
                self._worth[held.index(node)] = np.inf
        for node in nodes:
            if node not in held:
                slot = len(held) if len(held) < HELD_NODES else int(self._worth.argmin())
                self._sketch.hold(node, slot)
                self._worth[slot] = np.inf

    def _open_held_pairs(self) -> Array:
        held = np.array(self._sketch.held, np.int64)
        pairs = np.column_stack((held.repeat(len(held)), np.tile(held, len(held))))
        permitted = self._allowed.permits(pairs) & self._open[pairs].all(1)
        permitted = permitted.reshape(len(held), len(held))
        for slot, node in enumerate(held.tolist()):
            permitted[slot] &= ~np.isin(held, self._neighbours(node))
        return permitted
