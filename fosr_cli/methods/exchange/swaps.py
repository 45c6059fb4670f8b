"""Exact swaps of one edge for another, judged by the trace of G = (D - A - shift D)^-1.

An edge changes that matrix by W = [[1 - shift, -1], [-1, 1 - shift]] on its two ends, so Woodbury's
formula needs only 2 × 2 blocks of G and of its square. The determinant of I + W G changes sign exactly
when an eigenvalue crosses the shift, which tells whether a replacement undoes the crossing of a removal.
"""

import math

import numpy as np

from fosr_cli.arrays import Array
from fosr_cli.compiled import kernel


@kernel
def sweep(green: Array, square: Array, taken: Array, edges: Array, shift: float, sweeps: int) -> None:
    """Take out each edge in turn and put in the best one, which may be the same. Upper triangles count."""
    size = len(green)
    work = np.empty((3, size))
    own_green, own_square, gains = work[0], work[1], work[2]
    stay, twist = 1 - shift, shift * shift - 2 * shift
    unmoved = 0
    for turn in range(sweeps * len(edges)):
        edge, unmoved = turn % len(edges), unmoved + 1
        if unmoved > len(edges):
            break
        s, t = edges[edge, 0], edges[edge, 1]
        kept = (
            1
            - stay * (green[s, s] + green[t, t])
            + 2 * green[s, t]
            + twist * (green[s, s] * green[t, t] - green[s, t] * green[s, t])
        )
        if abs(kept) < 1e-7:  # Without it an eigenvalue sits on the shift, and G has no inverse.
            continue
        _update(green, square, s, t, shift, -1.0)
        taken[s, t] = False
        for u in range(size):
            own_green[u], own_square[u] = green[u, u], square[u, u]
        best = -math.inf
        for u in range(size):
            row_green, row_square, row_gains = green[u, u + 1 :], square[u, u + 1 :], gains[u + 1 :]
            far_green, far_square = own_green[u + 1 :], own_square[u + 1 :]
            g, q, better = own_green[u], own_square[u], 0
            for v in range(len(row_green)):
                determinant = (
                    1
                    + stay * (g + far_green[v])
                    - 2 * row_green[v]
                    + twist * (g * far_green[v] - row_green[v] * row_green[v])
                )
                drop = (
                    stay * (q + far_square[v])
                    - 2 * row_square[v]
                    + twist * (far_green[v] * q + g * far_square[v] - 2 * row_green[v] * row_square[v])
                )
                row_gains[v] = drop / determinant if determinant * kept > 0 else -math.inf
                better += 1 if row_gains[v] > best else 0
            for v in range(len(row_green) if better else 0):
                if row_gains[v] > best and not taken[u, u + 1 + v]:
                    best, s, t = row_gains[v] + 1e-9 * abs(row_gains[v]), u, u + 1 + v
        _update(green, square, s, t, shift, 1.0)
        unmoved = unmoved if s == edges[edge, 0] and t == edges[edge, 1] else 0
        edges[edge, 0], edges[edge, 1], taken[s, t] = s, t, True


@kernel
def _update(green: Array, square: Array, s: int, t: int, shift: float, sign: float) -> None:
    """Add `sign` times the edge: G loses U K Uᵀ, with U its two columns and K = (W^-1 + G_ends)^-1."""
    size = len(green)
    work = np.empty((8, size))
    for u in range(size):
        work[0, u], work[1, u] = green[min(u, s), max(u, s)], green[min(u, t), max(u, t)]
        work[2, u], work[3, u] = square[min(u, s), max(u, s)], square[min(u, t), max(u, t)]
    stay, twist = sign * (1 - shift), shift * shift - 2 * shift
    g_ss, g_st, g_tt, q_ss, q_st, q_tt = (
        work[0, s],
        work[0, t],
        work[1, t],
        work[2, s],
        work[2, t],
        work[3, t],
    )
    determinant = 1 + stay * (g_ss + g_tt) - 2 * sign * g_st + twist * (g_ss * g_tt - g_st * g_st)
    k_ss, k_st, k_tt = (
        (stay + twist * g_tt) / determinant,
        (-sign - twist * g_st) / determinant,
        (stay + twist * g_ss) / determinant,
    )
    for u in range(size):
        a, b = k_ss * work[0, u] + k_st * work[1, u], k_st * work[0, u] + k_tt * work[1, u]
        work[4, u], work[5, u] = a, b
        work[6, u], work[7, u] = (
            work[2, u] - (q_ss * a + q_st * b) / 2,
            work[3, u] - (q_st * a + q_tt * b) / 2,
        )
    for u in range(size):
        row_green, row_square = green[u, u:], square[u, u:]
        first, second, left, right = work[4, u:], work[5, u:], work[6, u:], work[7, u:]
        g_s, g_t, a, b, c, d = work[0, u], work[1, u], work[4, u], work[5, u], work[6, u], work[7, u]
        for v in range(len(row_green)):
            row_green[v] -= g_s * first[v] + g_t * second[v]
        for v in range(len(row_green)):
            row_square[v] -= c * first[v] + d * second[v] + a * left[v] + b * right[v]
