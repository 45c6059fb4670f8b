"""Choose a round's edges from the lowest modes, so that no two do the same job.

An edge lifts every mode that is large near its ends. So each end blocks a ball around it, of about the
volume that one edge can serve.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fosr_cli.core.allowed import Rules, passes
from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.core.graph import Graph, adjacent
from fosr_cli.methods.base import Job
from fosr_cli.methods.fosr.best_pair import best_partner, cost_bounds
from fosr_cli.methods.fosr.rule import Rule
from fosr_cli.spectral.lanczos import kernel_arrays
from fosr_cli.spectral.low_modes import Modes

# A ball's volume times the gap. Half or twice this loses 1 to 2% of the gap.
BALL_VOLUME = 15.0
# Modes count by 1 / (value - SHIFT × gap), which leaves little to those well above the gap.
SHIFT = 0.9
# A node passes on what an edge brings through a resistance of about END_RESISTANCE (1 + DAMPING / degree).
# Preferring well-connected ends so wins back most of what rough vectors lose. Proxy add has no such preference.
END_RESISTANCE, DAMPING = 0.2, 20.0
# One mode can have most of the highest peaks, so the others need spare ones to be seen.
SPARE_PEAKS = 100
# Past half its count, a round ends at a pair with less than this share of the best gain. Fresh vectors do better.
WORTHWHILE = 0.1


class _Balls(NamedTuple):
    indptr: Array
    indices: Array
    degrees: Array
    vectors: Array  # (nodes, modes)
    volume: float
    blocked: Array
    queue: Array


def _no_balls(graph: Graph, vectors: Array, volume: float) -> _Balls:
    n, (indptr, indices, _) = graph.num_nodes, kernel_arrays(graph)
    return _Balls(indptr, indices, graph.degrees, vectors, volume, np.zeros(n, bool), np.empty(n, np.int32))


def peak_pairs(job: Job, modes: Modes, count: int, rule: Rule) -> Array:
    """Return up to `count` edges between the peaks of the modes, the most useful first."""
    graph, rules, gap = job.graph, job.allowed.rules(), modes.values[0]
    importance = 1 / (modes.values - SHIFT * gap)
    resistances = END_RESISTANCE * (1 + (DAMPING if rule.damping else 0.0) / graph.degrees)
    # A mode on few nodes is cheap to lift, but only the lowest counts. Scaled to one height, none jumps the queue.
    scales = 1 / (np.square(modes.vectors) / resistances).max(1)
    vectors = np.ascontiguousarray(modes.vectors.T * (np.sqrt(scales) * importance / importance[0]))
    heights = np.einsum("ij,ij->i", vectors, vectors) / resistances
    # A mode on one community has all its peaks there, so their partners must be sought at its other end.
    lowest = vectors[:, 0] / np.sqrt(resistances)
    depths = -lowest * np.sign(lowest[np.abs(lowest).argmax()])
    heights[rules.capacity < 1] = -1.0
    usable, balls = np.flatnonzero(heights >= 0), _no_balls(graph, vectors, BALL_VOLUME / gap)
    find, found = _find_peaks.sized(20 * len(graph.indices)), []
    for ranking, wanted in ((heights, 3 * count + SPARE_PEAKS), (depths, count)):
        order = usable[np.argsort(-ranking[usable].astype(np.float32))]
        found.append(find(balls, rules.sides, order, heights, wanted))
    nodes, sites = (np.concatenate(parts) for parts in zip(*found))
    values = np.ascontiguousarray(modes.vectors[:, nodes])
    peaks = _Peaks(
        nodes, sites, resistances[nodes], values, values * importance[:, None], scales, np.ones(len(nodes), bool)
    )
    return _pair_peaks.sized(50 * count * len(nodes))(balls.indptr, balls.indices, rules, peaks, count)


@kernel
def _block(balls: _Balls, centre: int, direction: Array, low: float, high: float) -> Array:
    """Block and return a ball, grown through the free nodes whose values along a direction lie in a range."""
    indptr, blocked, queue = balls.indptr, balls.blocked, balls.queue
    queue[0], blocked[centre] = centre, True
    head, size, volume = 0, 1, balls.degrees[centre]
    while head < size and volume < balls.volume:
        node, head = queue[head], head + 1
        for near in balls.indices[indptr[node] : indptr[node + 1]]:
            if blocked[near]:
                continue
            along = 0.0
            for mode in range(len(direction)):
                along += direction[mode] * balls.vectors[near, mode]
            if low < along < high and volume < balls.volume:
                queue[size], blocked[near] = near, True
                size += 1
                volume += balls.degrees[near]
    return queue[:size]


@kernel
def _find_peaks(balls: _Balls, sides: Array, order: Array, heights: Array, wanted: int) -> tuple[Array, Array]:
    """Return the highest nodes outside each other's balls, and for each the centre of its ball.

    Where pairs must differ in side, a ball also offers its highest node of another side.
    """
    nodes, sites, count = np.empty(wanted + 1, np.int64), np.empty(wanted + 1, np.int64), 0
    for peak in order:
        if count >= wanted:
            break
        if balls.blocked[peak]:
            continue
        own, twin, squares = balls.vectors[peak], -1, 0.0
        for value in own:
            squares += value * value
        ball = _block(balls, peak, own, squares / 2, math.inf)
        for node in ball[: len(ball) if sides.shape[1] else 0]:
            if sides[node, 0] != sides[peak, 0] and heights[node] >= (heights[twin] if twin >= 0 else 0.0):
                twin = node
        nodes[count], sites[count] = peak, peak
        nodes[count + 1], sites[count + 1] = twin, peak
        count += 1 if twin < 0 else 2
    return nodes[:count], sites[:count]


class _Peaks(NamedTuple):
    """A model of the modes at the peaks. With G = (values - shift)^-1 and δ the modes' difference across a pair,
    its edge lowers the trace of G by |G δ|² / (resistances + δ G δ), and changes G by rank one.
    """

    nodes: Array
    sites: Array
    resistances: Array
    values: Array  # (modes, peaks)
    weighted: Array  # G times `values`.
    scales: Array  # How much each mode counts in the trace.
    free: Array


@kernel
def _pair_peaks(indptr: Array, indices: Array, rules: Rules, peaks: _Peaks, count: int) -> Array:
    """Link the peak with most to gain to its best partner, again and again."""
    edges, made, best = np.empty((count, 2), np.int64), 0, 0.0
    gains, divisors = np.empty(len(peaks.nodes)), np.empty(len(peaks.nodes))
    for _ in range(2 * count):
        _fill_gains(peaks, -1, gains, divisors)
        first = int(np.argmax(gains)) if len(gains) else -1
        if made == count or first < 0 or gains[first] < 0:
            break
        _take_site(peaks, first)
        _fill_gains(peaks, first, gains, divisors)
        u, second, gain = peaks.nodes[first], -1, -1.0
        for peak in range(len(gains)):
            v = peaks.nodes[peak]
            if gains[peak] > gain and passes(rules, u, v) and not adjacent(indptr, indices, u, v):
                second, gain = peak, gains[peak]
        if second < 0:
            continue
        best = max(best, gain)
        if 2 * made >= count and gain < WORTHWHILE * best:
            break
        _take_site(peaks, second)
        _link(peaks, first, second, divisors[second])
        edges[made, 0], edges[made, 1] = min(u, peaks.nodes[second]), max(u, peaks.nodes[second])
        made += 1
    return edges[:made]


@kernel
def _take_site(peaks: _Peaks, peak: int) -> None:
    for other in range(max(peak - 1, 0), min(peak + 2, len(peaks.sites))):
        if peaks.sites[other] == peaks.sites[peak]:
            peaks.free[other] = False


@kernel
def _fill_gains(peaks: _Peaks, other: int, gains: Array, divisors: Array) -> None:
    """Set each free peak's gain from an edge to another, or for -1 to a node where all modes are 0."""
    own = peaks.resistances[other] if other >= 0 else 0.0
    for peak in range(len(gains)):
        gains[peak], divisors[peak] = 0.0, own + peaks.resistances[peak]
    for mode in range(len(peaks.values)):
        values, weighted, scale = peaks.values[mode], peaks.weighted[mode], peaks.scales[mode]
        value_there, weighted_there = (values[other], weighted[other]) if other >= 0 else (0.0, 0.0)
        for peak in range(len(gains)):
            difference = weighted[peak] - weighted_there
            gains[peak] += scale * difference * difference
            divisors[peak] += difference * (values[peak] - value_there)
    for peak in range(len(gains)):
        gains[peak] = gains[peak] / divisors[peak] if peaks.free[peak] else -1.0


@kernel
def _link(peaks: _Peaks, first: int, second: int, divisor: float) -> None:
    modes, size = peaks.values.shape
    change, overlaps = np.empty(modes), np.zeros(size)
    for mode in range(modes):
        change[mode] = peaks.weighted[mode, first] - peaks.weighted[mode, second]
        for peak in range(size):
            overlaps[peak] += change[mode] * peaks.values[mode, peak]
    for mode in range(modes):
        share = change[mode] / divisor
        for peak in range(size):
            peaks.weighted[mode, peak] -= share * overlaps[peak]


def near_pairs(job: Job, modes: Modes, count: int) -> Array:
    """Return up to `count` allowed edges of the best proxy scores, each for the mode that is then the lowest."""
    graph, rules, values = job.graph, job.allowed.rules(), modes.values.copy()
    # A short edge lifts little, so a bottleneck may need several, and all the balls must fit in the graph.
    volume = min(BALL_VOLUME / values[0], graph.degrees.sum() / (8 * count))
    balls = _no_balls(graph, np.ascontiguousarray(modes.vectors.T), volume)
    penalty, steps = max(1 - values[0], 0.0) / 2, 20 * len(graph.indices)
    scores, marks, nothing = modes.vectors.copy(), np.full(graph.num_nodes, -1, np.int32), np.empty((0, 2), np.int64)
    rankings: dict[int, Iterator[int]] = {}
    edges: list[tuple[int, int]] = []
    while len(edges) < count and values.min() < math.inf:
        mode = int(values.argmin())
        if mode not in rankings:
            bounds = cost_bounds.sized(steps)(rules, 0, scores[mode], penalty)
            rankings[mode] = iter(np.argsort(bounds)[: np.isfinite(bounds).sum()].tolist())
        u = next((node for node in rankings[mode] if not balls.blocked[node]), None)
        if u is None:
            values[mode] = math.inf
            continue
        v = best_partner.sized(steps)(balls.indptr, balls.indices, nothing, scores[mode], penalty, marks, rules, 0, u)[
            1
        ]
        if v < 0:
            continue
        edges.append((min(u, v), max(u, v)))
        drops = modes.vectors[:, u] - modes.vectors[:, v]
        # About half of the first-order gain is real, and a rough vector stands for many modes.
        values += np.minimum(drops**2 / 2, values / count)
        for end in (u, v):
            level, reach = modes.vectors[mode, end], abs(drops[mode]) / 4
            scores[:, _block.sized(steps)(balls, end, np.eye(len(values))[mode], level - reach, level + reach)] = np.nan
    return np.array(edges, np.int64).reshape(-1, 2)
