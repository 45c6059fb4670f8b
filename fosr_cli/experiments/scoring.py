"""The measures of a rewired graph that `compare` sets side by side. No graph is measured twice."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fosr_cli.core.arrays import Array, pair_keys
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.core.parallel import map_chunks
from fosr_cli.errors import ConvergenceError
from fosr_cli.measures.diagnosis import diagnose_graph, member_gaps
from fosr_cli.measures.distances import diameter
from fosr_cli.measures.homophily import homophily
from fosr_cli.measures.resistance import mean_resistance
from fosr_cli.measures.smoothing import smoothing_rates


@dataclass
class Scores:
    """For a dataset, each is a mean over its graphs. None stands for one that is undefined, or was not found."""

    gap: float | None = None
    conductance: float | None = None  # Of the best cut along the eigenvector.
    smoothing_rate: float | None = None
    mean_resistance: float | None = None
    diameter: float | None = None
    homophily: float | None = None
    estimated: list[str] = field(default_factory=list)
    reason: str | None = None  # Why one is missing.


class Scorer:
    """Measures edits of a graph, whose weights are in `units` and whose nodes have `classes`."""

    def __init__(
        self, graph: Graph, jobs: int | None, units: Array | None = None, classes: Array | None = None
    ) -> None:
        self._graph, self._jobs, self._units, self._classes = graph, jobs, units, classes
        self._scores: dict[tuple[bytes, bytes], Scores] = {}
        # Only a connected graph has a resistance and a diameter. Means are fair only if over the same graphs.
        connected = _connected(graph)
        self._counted = connected if connected.any() else np.ones_like(connected)

    def scores(self, edit: Edit) -> Scores:
        key = _identity(edit)
        if key not in self._scores:
            rewired, scores = self._graph.edited(edit), Scores()
            for measure in (self._spectrum, partial(self._pairs, self._bounding(edit)), self._homophily):
                try:
                    measure(rewired, scores)
                except ConvergenceError as error:
                    scores.reason = str(error)
            self._scores[key] = scores
        return self._scores[key]

    def gap(self, edit: Edit) -> float:
        """Return the mean gap alone."""
        known = self._scores.get(_identity(edit), Scores()).gap
        return float(member_gaps(self._graph.edited(edit), self._jobs).of_whole.mean()) if known is None else known

    def _spectrum(self, rewired: Graph, scores: Scores) -> None:
        chunks, _ = map_chunks(_spectral_figures, rewired, self._jobs, "Finding spectral gaps")
        scores.gap, scores.conductance, scores.smoothing_rate = np.concatenate(chunks).mean(0).tolist()

    def _bounding(self, edit: Edit) -> Scores:
        """Return the input's scores where its diameter bounds the edit's, which spares most of a long search."""
        if len(edit.removed) or self._graph.num_members > 1:
            return Scores()
        return self._scores.get(_identity(Edit()), Scores())

    def _pairs(self, bound: Scores, rewired: Graph, scores: Scores) -> None:
        if not _connected(rewired)[self._counted].all():
            return
        work = partial(_pair_figures, at_most=None if bound.diameter is None else int(bound.diameter))
        chunks, _ = map_chunks(work, rewired, self._jobs, "Measuring resistance and distance")
        resistances, rough_resistances, diameters, rough_diameters = np.concatenate(chunks)[self._counted].T
        if self._units is not None:
            resistances = resistances / self._units[self._counted]
        scores.mean_resistance = float(resistances.mean())
        scores.diameter = float(diameters.mean()) if rewired.num_members > 1 else int(diameters[0])
        rough = {"mean_resistance": rough_resistances, "diameter": rough_diameters}
        scores.estimated = [key for key, estimated in rough.items() if estimated.any() or key in bound.estimated]

    def _homophily(self, rewired: Graph, scores: Scores) -> None:
        if self._classes is not None:
            shares = homophily(rewired, self._classes)
            scores.homophily = None if np.isnan(shares).all() else float(np.nanmean(shares))


def _identity(edit: Edit) -> tuple[bytes, bytes]:
    """Edits that make the same graph have the same identity."""
    return np.sort(pair_keys(edit.added)).tobytes(), np.sort(pair_keys(edit.removed)).tobytes()


def _connected(graph: Graph) -> Array:
    """Mark the members that have pairs of nodes, and a path for each."""
    return (Components.of(graph).counts == 1) & (graph.member_nodes > 1)


def _spectral_figures(graph: Graph) -> Array:
    """Return each member's gap, conductance and rate of smoothing, from one eigensolve of each component."""
    figures = np.zeros((graph.num_members, 3))
    for index, connected in enumerate(_connected(graph)):
        member = graph.member(index)
        if connected:
            found = diagnose_graph(member, "", enumerate_cuts=False)
            figures[index] = found.gap, found.conductance.best_cut, found.gap / 2
        else:
            figures[index] = 0.0, 0.0, smoothing_rates(member)[0]
    return figures


def _pair_figures(graph: Graph, at_most: int | None) -> Array:
    """Return each connected member's mean resistance and diameter, each followed by whether it is an estimate."""
    figures = np.full((graph.num_members, 4), np.nan)
    for index in np.flatnonzero(_connected(graph)).tolist():
        member = graph.member(index)
        figures[index] = *mean_resistance(member), *diameter(member, at_most)
    return figures
