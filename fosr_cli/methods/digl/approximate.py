"""The diffusion of a large graph: every row to the stated error, then closer where the values are small beside it.

Around hubs, in dense graphs and across light edges, the values that a count must choose among can all be below
that error. Such rows are pushed again with less: always while pairs are missing, and otherwise while it is cheap.
"""

import math

import numpy as np

from fosr_cli.core.arrays import Array, arc_keys
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Graph
from fosr_cli.methods.digl.passes import MAX_STEPS, SAMPLE_ROWS, Entries, Pass, Pusher
from fosr_cli.methods.digl.request import Request, check_count

MARGIN = 10  # A row is sharp once its error is this many times below the least value chosen.
REFINING_STEPS = 500_000_000  # A second or two, for sharpening rows that have their pairs.
TIGHTENING = 4  # A round's work then outweighs that of the rounds before it, which it repeats.
SMALLEST_ERROR = 1e-290  # Floats end not far below.


def diffuse(graph: Graph, request: Request) -> tuple[Array, Array, Array]:
    """Return the values on the graph's edges, and pairs that include the chosen ones, with their values."""
    others = _others_in_component(graph)
    if request.by_count:  # Nothing diffuses between components.
        request = request._replace(k=min(request.k, int(others.sum()) // 2 - graph.num_edges))
        check_count(request.k)
    pusher = Pusher(graph, request)
    found = _first_pass(pusher, graph.num_nodes, request)
    if request.top_k or (request.by_count and request.k):
        found = _refined(pusher, request, found, others)
    entries, degrees = pusher.diffusion.on_entries, pusher.diffusion.degrees
    backward = np.empty(graph.num_edges)
    backward[np.argsort(arc_keys(graph.pairs[:, 1], graph.pairs[:, 0]))] = entries[~graph.forward]
    from_first = degrees[graph.pairs[:, 0]] > degrees[graph.pairs[:, 1]]
    return np.where(from_first, entries[graph.forward], backward), *found


def _first_pass(pusher: Pusher, num_nodes: int, request: Request) -> Entries:
    # The bound needs only that residuals end up small. Pushing too much halves the work on meshes, and on
    # expanders multiplies it, so a sample decides. The most is what suits a rate of 0.9 (1 - alpha) a sweep.
    most = 2 / (1 + math.sqrt(1 - (0.9 * (1 - request.alpha)) ** 2))
    every_row, forecasts, least_steps = Pass(np.arange(num_nodes), np.full(num_nodes, request.tolerance)), {}, MAX_STEPS
    for relaxation in (most, (1 + most) / 2, 1.0):
        forecasts[relaxation] = pusher.forecast(every_row._replace(relaxation=relaxation), least_steps)
        least_steps = min(least_steps, forecasts[relaxation].steps)
    relaxation = min(forecasts, key=lambda tried: forecasts[tried].steps)
    if request.eps is not None:
        check_count(forecasts[relaxation].pairs / 2)  # Halved, since a small sample can mislead.
    return pusher.run(every_row._replace(relaxation=relaxation), forecasts[relaxation].steps)


def _refined(pusher: Pusher, request: Request, found: Entries, others: Array) -> Entries:
    errors, last_step, rounds = pusher.diffusion.errors, pusher.steps + REFINING_STEPS, 0
    while True:
        if request.by_count:
            found = found.largest(request.k)
        least = _least_chosen(request, found, others)
        vague = np.flatnonzero((MARGIN * errors > least) & (errors > SMALLEST_ERROR))
        if not len(vague):
            return found
        rounds += 1
        # Where values fall by a factor a hop, as on a path, only a growing step gets down to them in few rounds.
        tolerances = np.maximum(errors[vague] / max(TIGHTENING, 2.0 ** min(rounds, 100)), least[vague] / (2 * MARGIN))
        whole = Pass(vague, tolerances)
        if (least[vague] == 0).any():
            planned, steps = _for_missing_pairs(pusher, request, whole.part(least[vague] == 0))
        else:
            planned, steps = _for_sharpness(pusher, request, whole, found, last_step - pusher.steps)
        if not len(planned.sources):
            return found
        kept = found.where(~np.isin(found.pairs[:, 0], planned.sources, kind="table"))
        found = Entries.joined([kept, pusher.run(planned, steps)])


def _others_in_component(graph: Graph) -> Array:
    labels = Components.of(graph).labels
    return np.bincount(labels)[labels] - 1


def _least_chosen(request: Request, found: Entries, others: Array) -> Array:
    """Return the value that each row's choice turns on, which is 0 while pairs are missing."""
    if request.by_count:
        return np.full(len(others), found.values.min() if len(found.values) == request.k else 0.0)
    least = np.ones(len(others))
    np.minimum.at(least, found.pairs[:, 0], found.values)
    least[np.bincount(found.pairs[:, 0], minlength=len(others)) < np.minimum(others, request.top_k or 0)] = 0
    return least


def _for_missing_pairs(pusher: Pusher, request: Request, whole: Pass) -> tuple[Pass, float]:
    """Return the rows to push for missing pairs, and their steps.

    Each node needs its own `top_k`. But any rows can supply k pairs, so if all cost too much, the vaguest go first.
    """
    if not request.by_count:
        return whole, pusher.forecast(whole, MAX_STEPS - pusher.steps).steps
    vaguest_first = whole.part(np.argsort(whole.tolerances, kind="stable")[::-1])
    steps = pusher.forecast(vaguest_first, REFINING_STEPS).steps
    if steps <= REFINING_STEPS:
        return vaguest_first, steps
    few = vaguest_first.part(slice(SAMPLE_ROWS))
    steps_a_row = pusher.forecast(few, MAX_STEPS - pusher.steps).steps / len(few.sources)
    some = vaguest_first.part(slice(max(SAMPLE_ROWS, int(REFINING_STEPS / 4 / steps_a_row))))
    return some, steps_a_row * len(some.sources)


def _for_sharpness(
    pusher: Pusher, request: Request, whole: Pass, found: Entries, steps_left: float
) -> tuple[Pass, float]:
    """Return the rows that the steps left can sharpen, and their steps.

    That is all or none, since values grow as they sharpen and would win unfairly. Rows that have won can still go.
    """
    choices = [whole]
    if request.by_count:
        choices.append(whole.part(np.isin(whole.sources, found.pairs[:, 0])))
    for planned in choices:
        if len(planned.sources) and (steps := pusher.forecast(planned, steps_left).steps) <= steps_left:
            return planned, steps
    return whole.part(slice(0)), 0.0
