"""Push many rows: in short calls, on all cores, and only after a sample shows what that will cost."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fosr_cli.core import progress
from fosr_cli.core.arrays import Array, pair_keys
from fosr_cli.core.graph import Graph
from fosr_cli.core.parallel import spread
from fosr_cli.errors import DataError, option
from fosr_cli.methods.digl.push import Choice, Diffusion, Row, push_rows
from fosr_cli.methods.digl.request import Request, check_count, rounded

MAX_STEPS = 1e11  # About five minutes on one core.
STEPS_PER_CALL = 20_000_000  # About a tenth of a second.
PAIRS_PER_CALL = 1_000_000
SAMPLE_ROWS = 48
FEWEST_BLOCKS = 16  # So that all cores get some.
# A sample may run this far ahead of a limit, since its first row may be a hub's, which sweeps the graph many times.
SLACK_STEPS, SLACK_SWEEPS = 50_000_000, 100


class Entries(NamedTuple):
    """Values of S. Each pair starts with the node whose row it was read from."""

    pairs: Array
    values: Array

    @classmethod
    def joined(cls, parts: "Sequence[Entries]") -> "Entries":
        return cls(np.concatenate([part.pairs for part in parts]), np.concatenate([part.values for part in parts]))

    def where(self, chosen: Array) -> "Entries":
        return Entries(self.pairs[chosen], self.values[chosen])

    def largest(self, count: int) -> "Entries":
        """Keep the largest, and of equals those whose pairs sort first."""
        if len(self.values) <= count:
            return self
        values = rounded(self.values)
        least = np.partition(values, -count)[-count] if count else np.inf
        above, tied = np.flatnonzero(values > least), np.flatnonzero(values == least)
        return self.where(np.append(above, tied[np.argsort(pair_keys(self.pairs[tied]))[: count - len(above)]]))


class Pass(NamedTuple):
    """Some rows to push. A `relaxation` above 1 pushes more than a node's residual."""

    sources: Array
    tolerances: Array
    relaxation: float = 1.0

    def part(self, rows: slice | Array) -> "Pass":
        return Pass(self.sources[rows], self.tolerances[rows], self.relaxation)


class Forecast(NamedTuple):
    steps: float
    pairs: float


class Pusher:
    """Runs passes over one graph, and refuses once all of them together go past `MAX_STEPS`."""

    def __init__(self, graph: Graph, request: Request) -> None:
        rows = graph.indptr.view(np.uint32), graph.indices.view(np.uint32)  # Unsigned indices are quicker in Numba.
        n, self._graph, self._request, self.steps = graph.num_nodes, graph, request, 0.0
        records = np.zeros(len(graph.indices)), np.zeros(n)
        self.diffusion = Diffusion(*rows, graph.weights, graph.degrees + 1, request.alpha, *records)
        most = max(1, min(request.k, n)) if request.by_count else request.top_k or n
        self._choice = Choice(request.eps or 0.0, most, request.by_count, bool(request.top_k))
        self._push = push_rows.sized(1e3 * n)

    def forecast(self, planned: Pass, most_steps: float) -> Forecast:
        """Estimate a pass from evenly spaced rows. The steps are infinite once it is clear that they pass a limit."""
        stride = max(1, len(planned.sources) // SAMPLE_ROWS)
        sample = range(stride // 2, len(planned.sources), stride)
        slack = min(most_steps / 4, SLACK_STEPS + SLACK_SWEEPS * len(self._graph.indices))
        unrecorded = self.diffusion._replace(
            on_entries=np.empty_like(self.diffusion.on_entries), errors=np.empty_like(self.diffusion.errors)
        )
        row, steps, pairs = Row.empty(self._graph.num_nodes), 0.0, 0
        for done, at in enumerate(sample, 1):
            allowed = slack + most_steps * done / len(planned.sources) - steps
            found, taken = self._rows(unrecorded, planned.part(slice(at, at + 1)), self._choice, row, allowed)
            steps, pairs = steps + taken, pairs + len(found.values)
            if steps == math.inf:
                break
        return Forecast(steps * len(planned.sources) / len(sample), pairs * len(planned.sources) / len(sample))

    def run(self, planned: Pass, expected_steps: float) -> Entries:
        """Push some rows, and return entries that include the chosen ones among them."""
        self._check_steps(expected_steps)
        request, choice, total = self._request, self._choice, len(planned.sources)
        size = max(1, int(total / max(FEWEST_BLOCKS, expected_steps / STEPS_PER_CALL)))
        blocks = [planned.part(slice(start, start + size)) for start in range(0, total, size)]

        def push_block(block: Pass) -> tuple[Entries, float]:
            return self._rows(self.diffusion, block, choice, Row.empty(self._graph.num_nodes), MAX_STEPS - self.steps)

        found, count = [], 0
        with progress.task("Diffusing", total) as task:
            for block, (entries, steps) in zip(blocks, spread(push_block, blocks, len(blocks))):
                self._check_steps(self.steps + steps)
                self.steps, count = self.steps + steps, count + len(entries.values)
                found.append(entries)
                if request.by_count and count > 2 * request.k:  # Later blocks need only beat the k-th best so far.
                    found, count = [Entries.joined(found).largest(request.k)], request.k
                    choice = choice._replace(floor=float(found[0].values.min(initial=1.0)) * (1 - 1e-6))
                elif request.eps is not None:
                    check_count(count - self._graph.num_edges)
                task.done += len(block.sources)
        return Entries.joined(found)

    def _rows(
        self, diffusion: Diffusion, block: Pass, choice: Choice, row: Row, most_steps: float
    ) -> tuple[Entries, float]:
        """Return the rows' entries and the steps taken, which are infinite if it gave up."""
        space = min(choice.most + PAIRS_PER_CALL, choice.most * len(block.sources))
        pairs, values = np.empty((space, 2), np.int32), np.empty(space)
        found, steps = [], 0.0
        while len(block.sources) and steps < math.inf:
            allowed = int(min(STEPS_PER_CALL, most_steps - steps))
            done, count, taken = self._push(diffusion, *block, choice, row, pairs, values, allowed)
            found.append(Entries(pairs[:count].copy(), values[:count].copy()))
            block, steps = block.part(slice(done, None)), steps + taken if allowed > 0 else math.inf
        return Entries.joined(found), steps

    def _check_steps(self, steps: float) -> None:
        if steps > MAX_STEPS:
            fix = f"raise {option('alpha')}"
            if self._request.eps is not None:
                fix += f" or {option('eps')}"
            elif self._request.top_k:
                fix += f", or use {option('k')}"
            raise DataError(
                f"this diffusion spreads too far for a graph of this size, "
                f"past DIGL's limit of {MAX_STEPS:.0g} steps; {fix}"
            )
