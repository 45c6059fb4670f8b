"""Rows of the diffusion by local pushes (Andersen, Chung and Lang, FOCS 2006).

With d the degrees plus 1, pushing from u until every residual r_w is within t d_w / d_u puts S_uv
within t sqrt(d_v / d_u). So each pair is read from its end of higher degree, where that is at most t.
"""

import math
from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import borrowing_kernel, inlined_kernel, kernel

RESIDUAL, ESTIMATE = range(2)
UNTOUCHED, TOUCHED, QUEUED = range(3)


class Diffusion(NamedTuple):
    """The graph, and what is recorded of each row when it is pushed."""

    indptr: Array
    indices: Array
    weights: Array
    degrees: Array
    alpha: float
    on_entries: Array  # S at each entry of `indices`.
    errors: Array  # The least t that each row meets.


class Choice(NamedTuple):
    """Which of a row's values to list."""

    floor: float
    most: int
    skip_edges: bool
    whole_rows: bool  # Else only those of which this row's node is the end of higher degree.


class Row(NamedTuple):
    """The row being pushed, so that a later call can go on with it."""

    state: Array  # Each node's residual and estimate.
    status: Array
    queue: Array  # A ring.
    touched: Array
    marks: Array  # The queue's head and tail, and how many nodes are touched. That is 0 between rows.

    @classmethod
    def empty(cls, n: int) -> "Row":
        queue, touched = np.empty(n + 1, np.uint32), np.empty(n, np.uint32)
        return cls(np.zeros((n, 2)), np.zeros(n, np.uint8), queue, touched, np.zeros(3, np.int64))


@kernel
def push_rows(
    diffusion: Diffusion,
    sources: Array,
    tolerances: Array,
    relaxation: float,
    choice: Choice,
    row: Row,
    pairs: Array,
    values: Array,
    most_steps: int,
) -> tuple[int, int, int]:
    """Push rows until the steps or the space for pairs run out. Return the rows finished, the pairs and the steps."""
    done, count, steps = 0, 0, 0
    while done < len(sources) and steps < most_steps and count + choice.most <= len(values):
        source = sources[done]
        if row.marks[2] == 0:
            row.queue[0] = row.touched[0] = source
            row.state[source, RESIDUAL], row.status[source] = 1.0, QUEUED
            row.marks[0], row.marks[1], row.marks[2] = 0, 1, 1
        steps += _push(diffusion, row, tolerances[done] / diffusion.degrees[source], relaxation, most_steps - steps)
        if row.marks[0] == row.marks[1]:
            _record(diffusion, row, source)
            count = _list_largest(diffusion, row, source, choice, pairs, values, count)
            done += 1
    return done, count, steps


@borrowing_kernel
def _push(diffusion: Diffusion, row: Row, limit: float, relaxation: float, most_steps: int) -> int:
    """Push until no residual is above `limit` times its node's degree, or the steps run out. Return the steps."""
    indptr, indices, weights, degrees, alpha, _, _ = diffusion
    state, status, queue, touched, marks = row
    head, tail, size, steps, last = marks[0], marks[1], marks[2], 0, len(queue) - 1
    while head != tail and steps < most_steps:
        u, head = queue[head], head + 1 if head < last else 0
        loop = (1 - alpha) / degrees[u]
        moved = relaxation * state[u, RESIDUAL] / (1 - loop)  # With all that would come back around the loop.
        state[u, RESIDUAL] *= 1 - relaxation
        state[u, ESTIMATE] += moved
        status[u] = TOUCHED
        steps += int(indptr[u + 1] - indptr[u]) + 1
        for entry in range(indptr[u], indptr[u + 1] + 1):  # One extra turn for u itself.
            v = u
            if entry < indptr[u + 1]:
                v = indices[entry]
                state[v, RESIDUAL] += moved * loop * (weights[entry] if len(weights) else 1.0)
            if status[v] == UNTOUCHED:
                touched[size], status[v] = v, TOUCHED
                size += 1
            if status[v] == TOUCHED and abs(state[v, RESIDUAL]) > limit * degrees[v]:
                queue[tail], status[v] = v, QUEUED
                tail = tail + 1 if tail < last else 0
    marks[0], marks[1], marks[2] = head, tail, size
    return steps


@borrowing_kernel
def _record(diffusion: Diffusion, row: Row, source: int) -> None:
    """Turn a finished row's estimates into values of S, and note its error and its values on edges."""
    indptr, indices, _, degrees, alpha, on_entries, errors = diffusion
    state, error = row.state, 0.0
    for v in row.touched[: row.marks[2]]:
        ratio = degrees[source] / degrees[v]
        error = max(error, abs(state[v, RESIDUAL]) * ratio)
        state[v, ESTIMATE] = max(0.0, alpha * (state[v, RESIDUAL] + state[v, ESTIMATE]) * math.sqrt(ratio))
    errors[source] = error
    for entry in range(indptr[source], indptr[source + 1]):
        on_entries[entry] = state[indices[entry], ESTIMATE]


@inlined_kernel
def _list_largest(
    diffusion: Diffusion, row: Row, source: int, choice: Choice, pairs: Array, values: Array, count: int
) -> int:
    """List the chosen values of a finished row after the first `count`, clear the row, and return the new count."""
    state, touched, degrees = row.state, row.touched, diffusion.degrees
    if choice.skip_edges:
        for v in diffusion.indices[diffusion.indptr[source] : diffusion.indptr[source + 1]]:
            state[v, ESTIMATE] = 0.0
    eligible, size = np.empty(row.marks[2]), 0
    for at in range(row.marks[2]):
        v, value = touched[at], state[touched[at], ESTIMATE]
        state[v, RESIDUAL], state[v, ESTIMATE], row.status[v] = 0.0, 0.0, UNTOUCHED
        if value >= choice.floor and value > 0 and v != source:
            lower = degrees[v] < degrees[source] or (degrees[v] == degrees[source] and v < source)
            touched[size], eligible[size] = v, value
            size += 1 if lower or choice.whole_rows else 0
    row.marks[2] = 0
    least, ties_left = 0.0, choice.most
    if size > choice.most:
        least = np.partition(eligible[:size], size - choice.most)[size - choice.most]
    for at in range(size):
        ties_left -= 1 if eligible[at] > least else 0
    for at in range(size):
        if eligible[at] > least or (eligible[at] == least and ties_left > 0):
            pairs[count, 0], pairs[count, 1], values[count] = source, touched[at], eligible[at]
            ties_left -= 1 if eligible[at] == least else 0
            count += 1
    return count
