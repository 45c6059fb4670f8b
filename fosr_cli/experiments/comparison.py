"""Every method side by side, on the same nodes and with the same number of edges."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from fosr_cli.core import compiled, progress
from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.core.parallel import map_chunks
from fosr_cli.errors import FosrError
from fosr_cli.experiments.contenders import CONTENDERS, contender_settings
from fosr_cli.measures.diagnosis import diagnose_each, member_gaps
from fosr_cli.measures.smoothing import smoothing_rates
from fosr_cli.rewiring.plan import default_scope, plan_edit
from fosr_cli.rewiring.settings import Settings

CURVE_POINTS = 25
# A run this short that had to load or compile something is timed again.
RETIME_SECONDS = 20


@dataclass
class Entry:
    """One row. For a dataset, `added` and `seconds` are totals and the rest are means."""

    method: str
    added: int | None = None
    gap: float | None = None
    conductance: float | None = None
    smoothing_rate: float | None = None
    seconds: float | None = None
    reason: str | None = None  # Why the method could not run.
    edit: Edit | None = field(default=None, repr=False)


def common_scope(graph: Graph, settings: Settings) -> Graph:
    """Return the part of the graph that the default method would rewire. Every method gets the same."""
    return graph.subgraph(default_scope(graph, settings))


def compare(graph: Graph, settings: Settings) -> Iterator[Entry]:
    options = {"k": settings.k, "seed": settings.seed, "weight": settings.weight, "jobs": settings.jobs}
    with progress.task("Comparing methods", len(CONTENDERS)) as task:
        for name in CONTENDERS:
            try:
                edit, seconds = _timed(graph, contender_settings(name, options | {"components": "all"}))
                yield replace(measure(name, graph, edit, settings.jobs), seconds=seconds)
            except FosrError as error:
                yield Entry(name, reason=str(error))
            task.done += 1


def _timed(graph: Graph, settings: Settings, again: bool = True) -> tuple[Edit, float]:
    loaded, started = compiled.loaded(), time.perf_counter()
    edit, seconds = plan_edit(graph, settings), time.perf_counter() - started
    if again and compiled.loaded() != loaded and seconds < RETIME_SECONDS:
        return _timed(graph, settings, again=False)
    return edit, seconds


def measure(name: str, graph: Graph, edit: Edit, jobs: int | None) -> Entry:
    rewired = graph.edited(edit)
    chunks, _ = map_chunks(partial(diagnose_each, enumerate_cuts=False), rewired, jobs, "Diagnosing graphs")
    found = [diagnosis for chunk in chunks for diagnosis in chunk]
    gap = float(np.mean([one.gap for one in found]))
    connected = all(one.components == 1 for one in found)
    rate = gap / 2 if connected else float(smoothing_rates(rewired, jobs).mean())
    return Entry(
        name, len(edit.added), gap, float(np.mean([one.conductance.best_cut for one in found])), rate, edit=edit
    )


def gap_curve(graph: Graph, added: Array, jobs: int | None) -> tuple[Array, Array]:
    """Return some counts of added edges, and the mean gap once each member has that many of its own."""
    members = graph.member_of(added[:, 0])
    ranks = np.arange(len(added)) - np.searchsorted(members, members)
    counts = np.unique(np.linspace(0, ranks.max(initial=-1) + 1, CURVE_POINTS + 1).round().astype(int))
    gaps = []
    with progress.task("Following the gap", len(counts)) as task:
        for task.done, count in enumerate(counts):
            gaps.append(member_gaps(graph.with_edges(added[ranks < count]), jobs).of_whole.mean())
    return counts, np.array(gaps)
