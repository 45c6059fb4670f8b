"""Exact swaps of one edge for another, judged by the trace of G M, with G = (L - shift M)^-1.

L is a model's Laplacian and M its masses. An edge changes L - shift M by W = [[1 - shift, -1], [-1, 1 - shift]]
on its two ends, so Woodbury's formula needs only 2 × 2 blocks of G and of Q = G M G. The determinant of
I + W G changes sign exactly when an eigenvalue crosses the shift, which tells whether a replacement undoes
the crossing of a removal. Trying an edge costs a few rows, and only a swap that is made costs a whole matrix.
"""

import math
from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import inlined_kernel, kernel

# Below this determinant, taking an edge out leaves an eigenvalue on the shift, and G has no inverse.
SINGULAR = 1e-7
# A replacement must be better by this share, which is above rounding, so that ties do not swap for ever.
MARGIN = 1e-7


class State(NamedTuple):
    """What a swap reads and changes."""

    green: Array  # G. Only the upper triangle is kept current.
    square: Array  # Q, likewise.
    shift: float
    edges: Array
    vacant: Array  # Marks the pairs that are allowed and not yet edges.
    capacity: Array  # How many more edges each node may get.


class Change(NamedTuple):
    """One edge's effect: G loses U Xᵀ, and Q loses X Yᵀ + Y Xᵀ. Each has a row for either end."""

    u: Array
    x: Array
    y: Array


class Without(NamedTuple):
    """G and Q as they would be without one edge, worked out only where they are read."""

    change: Change
    diagonals: Array  # G's, then Q's.
    rows: Array  # Scratch for one node's row of each.


@kernel
def sweep(state: State, turns: Array, scouts: Array, slack: Array) -> None:
    """Replace the edge of each turn by the best other one found, unless that raises the trace by over `slack`.

    The search sets out from each end of the edge, and from that turn's scout.
    """
    size = len(state.green)
    change = Change(np.empty((2, size)), np.empty((2, size)), np.empty((2, size)))
    without = Without(change, np.empty((2, size)), np.empty((2, size)))
    for turn, edge in enumerate(turns):
        s, t = state.edges[edge, 0], state.edges[edge, 1]
        determinant = _find_change(state, s, t, -1.0, change)
        if not abs(determinant) > SINGULAR:
            continue
        state.capacity[s] += 1
        state.capacity[t] += 1
        u, v = _replacement(state, without, s, t, scouts[turn], math.copysign(1.0, determinant), slack[turn])
        state.capacity[u] -= 1
        state.capacity[v] -= 1
        if u != s or v != t:
            _apply(state, change)
            _find_change(state, u, v, 1.0, change)
            _apply(state, change)
            state.vacant[s, t] = state.vacant[t, s] = True
            state.vacant[u, v] = state.vacant[v, u] = False
            state.edges[edge, 0], state.edges[edge, 1] = u, v


@kernel
def _replacement(
    state: State, without: Without, s: int, t: int, scout: int, sign: float, slack: float
) -> tuple[int, int]:
    """Return the pair to put in for st, or st. `sign` is that of the determinant for taking it out."""
    _find_diagonals(state, without)
    _find_rows(state, without, s)
    fall, determinant = _fall(without, s, t, state.shift)
    best, u, v = fall / determinant + MARGIN * abs(fall / determinant) - slack, s, t
    for start, node in enumerate((s, t, scout)):
        # Go on from a node to its best partner for as long as that gains. A scout's first pair may be any.
        reached = best if start < 2 else -math.inf
        while state.capacity[node] > 0:
            _find_rows(state, without, node)
            reached, partner = _best_partner(state, without, node, sign, reached)
            if partner < 0:
                break
            if reached > best:
                best, u, v = reached, min(node, partner), max(node, partner)
            node, reached = partner, reached + MARGIN * abs(reached)
    return u, v


@inlined_kernel
def _fall(without: Without, u: int, v: int, shift: float) -> tuple[float, float]:
    """Return the numerator and the determinant of the fall in the trace when uv is added. The rows must be u's."""
    _, diagonals, rows = without
    g_u, g_uv, g_v = diagonals[0, u], rows[0, v], diagonals[0, v]
    q_u, q_uv, q_v = diagonals[1, u], rows[1, v], diagonals[1, v]
    stay, twist = 1 - shift, shift * shift - 2 * shift
    return (
        stay * (q_u + q_v) - 2 * q_uv + twist * (g_v * q_u + g_u * q_v - 2 * g_uv * q_uv),
        1 + stay * (g_u + g_v) - 2 * g_uv + twist * (g_u * g_v - g_uv * g_uv),
    )


@kernel
def _best_partner(state: State, without: Without, u: int, sign: float, best: float) -> tuple[float, int]:
    """Return the greatest fall above `best` that keeps the gap above the shift, and its partner or -1."""
    partner = -1
    for v in range(len(state.capacity)):
        fall, determinant = _fall(without, u, v, state.shift)
        better = min(sign * determinant, sign * (fall - best * determinant)) > 0
        if better and state.vacant[u, v] and state.capacity[v] > 0 and fall / determinant > best:
            best, partner = fall / determinant, v
    return best, partner


@kernel
def _read_row(triangle: Array, node: int, row: Array) -> None:
    for v in range(node):
        row[v] = triangle[v, node]
    for v in range(np.uintp(node), np.uintp(len(row))):
        row[v] = triangle[node, v]


@kernel
def _find_change(state: State, s: int, t: int, sign: float, change: Change) -> float:
    """Fill in the effect of adding `sign` times the edge, and return the determinant of I + W G."""
    u, x, y = change
    for end, node in enumerate((s, t)):
        _read_row(state.green, node, u[end])
        _read_row(state.square, node, y[end])
    stay, twist = sign * (1 - state.shift), state.shift * state.shift - 2 * state.shift
    g_s, g_st, g_t, q_s, q_st, q_t = u[0, s], u[0, t], u[1, t], y[0, s], y[0, t], y[1, t]
    determinant = 1 + stay * (g_s + g_t) - 2 * sign * g_st + twist * (g_s * g_t - g_st * g_st)
    # X = U K, with K the inverse of W^-1 plus G's block on the ends.
    k_s, k_t = (stay + twist * g_t) / determinant, (stay + twist * g_s) / determinant
    k_st = (-sign - twist * g_st) / determinant
    for v in range(u.shape[1]):
        x[0, v] = k_s * u[0, v] + k_st * u[1, v]
        x[1, v] = k_st * u[0, v] + k_t * u[1, v]
        y[0, v] -= (q_s * x[0, v] + q_st * x[1, v]) / 2
        y[1, v] -= (q_st * x[0, v] + q_t * x[1, v]) / 2
    return float(determinant)


@kernel
def _find_diagonals(state: State, without: Without) -> None:
    (u, x, y), diagonals, _ = without
    for v in range(u.shape[1]):
        diagonals[0, v] = state.green[v, v] - (u[0, v] * x[0, v] + u[1, v] * x[1, v])
        diagonals[1, v] = state.square[v, v] - 2 * (x[0, v] * y[0, v] + x[1, v] * y[1, v])


@kernel
def _find_rows(state: State, without: Without, node: int) -> None:
    change, _, rows = without
    _read_row(state.green, node, rows[0])
    _read_row(state.square, node, rows[1])
    _change_rows(change, node, 0, rows[0], rows[1])


@kernel
def _apply(state: State, change: Change) -> None:
    for node in range(len(state.green)):
        # Starting on a vector's boundary, a little below the diagonal, is quicker.
        _change_rows(change, node, node - node % 8, state.green[node], state.square[node])


@inlined_kernel
def _change_rows(change: Change, node: int, start: int, green: Array, square: Array) -> None:
    u, x, y = change
    u_s, u_t, x_s, x_t, y_s, y_t = u[0, node], u[1, node], x[0, node], x[1, node], y[0, node], y[1, node]
    # Unsigned indices let these loops vectorise.
    for v in range(np.uintp(start), np.uintp(len(green))):
        green[v] -= u_s * x[0, v] + u_t * x[1, v]
    for v in range(np.uintp(start), np.uintp(len(green))):
        square[v] -= y_s * x[0, v] + y_t * x[1, v] + x_s * y[0, v] + x_t * y[1, v]
