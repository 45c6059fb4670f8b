"""Exact swaps of one edge for another, judged by the trace of G = (D - A - shift D)^-1.

An edge changes that matrix by W = [[1 - shift, -1], [-1, 1 - shift]] on its two ends, so Woodbury's
formula needs only 2 × 2 blocks of G and of its square. The determinant of I + W G changes sign exactly
when an eigenvalue crosses the shift, which tells whether a replacement undoes the crossing of a removal.
"""

import math

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel


@kernel
def _drop(
    g_u: float, g_uv: float, g_v: float, q_u: float, q_uv: float, q_v: float, shift: float
) -> tuple[float, float]:
    """Return the numerator and the determinant of the fall in the trace when uv is added."""
    stay, twist = 1 - shift, shift * shift - 2 * shift
    return (
        stay * (q_u + q_v) - 2 * q_uv + twist * (g_v * q_u + g_u * q_v - 2 * g_uv * q_uv),
        1 + stay * (g_u + g_v) - 2 * g_uv + twist * (g_u * g_v - g_uv * g_uv),
    )


@kernel
def sweep(green: Array, square: Array, taken: Array, edges: Array, shift: float, sweeps: int) -> None:
    """Take out each edge in turn and put in the best one, which may be the same. Upper triangles count."""
    size, unmoved = len(green), 0
    g, q = np.empty(size), np.empty(size)
    for turn in range(sweeps * len(edges)):
        edge, unmoved = turn % len(edges), unmoved + 1
        if unmoved > len(edges):
            break
        s, t = edges[edge, 0], edges[edge, 1]
        # Negating G gives the determinant for taking the edge out.
        kept = _drop(-green[s, s], -green[s, t], -green[t, t], 0.0, 0.0, 0.0, shift)[1]
        if abs(kept) < 1e-7:  # Without it an eigenvalue sits on the shift, and G has no inverse.
            continue
        _update(green, square, s, t, shift, -1.0)
        taken[s, t], sign = False, math.copysign(1.0, kept)
        for u in range(size):
            g[u], q[u] = green[u, u], square[u, u]
        drop, determinant = _drop(g[s], green[s, t], g[t], q[s], square[s, t], q[t], shift)
        best = drop / determinant + 1e-9 * abs(drop / determinant)
        for u in range(size):
            g_u, q_u, better = g[u], q[u], 0
            for v in range(np.uintp(u + 1), np.uintp(size)):  # Counting vectorises, and few rows hold anything.
                drop, determinant = _drop(g_u, green[u, v], g[v], q_u, square[u, v], q[v], shift)
                better += 1 if min(sign * determinant, sign * (drop - best * determinant)) > 0 else 0
            for v in range(u + 1, size if better else 0):
                drop, determinant = _drop(g_u, green[u, v], g[v], q_u, square[u, v], q[v], shift)
                if sign * determinant > 0 and drop / determinant > best and not taken[u, v]:
                    best, s, t = drop / determinant + 1e-9 * abs(drop / determinant), u, v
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
    g_ss, g_st, g_tt, q_ss, q_st, q_tt = (work[0, s], work[0, t], work[1, t], work[2, s], work[2, t], work[3, t])
    determinant = 1 + stay * (g_ss + g_tt) - 2 * sign * g_st + twist * (g_ss * g_tt - g_st * g_st)
    k_ss, k_st, k_tt = (
        (stay + twist * g_tt) / determinant,
        (-sign - twist * g_st) / determinant,
        (stay + twist * g_ss) / determinant,
    )
    for u in range(size):
        a, b = k_ss * work[0, u] + k_st * work[1, u], k_st * work[0, u] + k_tt * work[1, u]
        work[4, u], work[5, u] = a, b
        work[6, u], work[7, u] = (work[2, u] - (q_ss * a + q_st * b) / 2, work[3, u] - (q_st * a + q_tt * b) / 2)
    first, second, left, right = work[4], work[5], work[6], work[7]
    for u in range(size):
        g_s, g_t, a, b, c, d = work[0, u], work[1, u], first[u], second[u], left[u], right[u]
        # Unsigned indices let these loops vectorise. They start on a vector's boundary, below the diagonal.
        for v in range(np.uintp(u - u % 8), np.uintp(size)):
            green[u, v] -= g_s * first[v] + g_t * second[v]
        for v in range(np.uintp(u - u % 8), np.uintp(size)):
            square[u, v] -= c * first[v] + d * second[v] + a * left[v] + b * right[v]
