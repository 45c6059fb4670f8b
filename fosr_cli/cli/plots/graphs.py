"""Drawings of a graph, or where it is too large, of the figures behind them."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from fosr_cli.cli.plots import BLACK, BLUE, GREY, ORANGE, RED, new_figure, with_legend
from fosr_cli.core.arrays import Array
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.errors import printable
from fosr_cli.measures.curvature import Kind
from fosr_cli.measures.diagnosis import Diagnosis
from fosr_cli.spectral.eigensolver import fiedler
from fosr_cli.tables.table import Table

# Beyond these a drawing is a hairball, and its layout takes many seconds.
MAX_NODES = 400
MAX_EDGES = 5_000
# Beyond this the labels would hide the edges.
MAX_LABELLED_NODES = 50
LABEL_LETTERS = 14
CURVE_POINTS = 2_000  # More than the picture has pixels across.


def drawable(graph: Graph) -> bool:
    return graph.num_members == 1 and graph.num_nodes <= MAX_NODES and graph.num_edges <= MAX_EDGES


def rewired_figure(title: str, graph: Graph, edit: Edit, before: float, after: float, table: Table) -> Figure:
    figure, (axes,) = new_figure(f"{title}: gap {before:.3g} before, {after:.3g} after")
    places = _draw_nodes(axes, graph, _labels(table, np.arange(graph.num_nodes)))
    kept = graph.edited(Edit(removed=edit.removed)).pairs
    _draw_edges(axes, places, kept, color=GREY, linewidth=0.8, alpha=0.7, label="original")
    _draw_edges(axes, places, edit.removed, color=BLUE, linestyle=":", label=f"removed ({len(edit.removed)})")
    _draw_edges(axes, places, edit.added, color=RED, linewidth=1.6, label=f"added ({len(edit.added)})")
    return with_legend(figure)


def cut_figure(title: str, graph: Graph, diagnosis: Diagnosis, table: Table) -> Figure:
    nodes = np.arange(graph.num_nodes)
    if diagnosis.largest_component:
        inside = Components.of(graph).in_largest()
        graph, nodes, diagnosis = graph.subgraph(inside), nodes[inside], diagnosis.largest_component
        title += ", largest component"
    figure, (axes,) = new_figure(f"{title}: the bottleneck, of conductance {diagnosis.conductance.best_cut:.3g}")
    if drawable(graph):
        _draw_cut(axes, graph, diagnosis.side, _labels(table, nodes))
    else:
        _draw_eigenvector(axes, graph, diagnosis)
    return with_legend(figure)


def curvature_figure(title: str, graph: Graph | None, values: Array, table: Table, kind: Kind) -> Figure:
    if graph is None or not drawable(graph) or not len(values):
        return histogram_figure(f"{title}: {kind.title}", values, "curvature", "edges")
    figure, (axes,) = new_figure(f"{title}: {kind.title}")
    places = _draw_nodes(axes, graph, _labels(table, np.arange(graph.num_nodes)))
    order = np.argsort(-values)  # The negative edges go on top.
    widths, scale = 1.2 - np.minimum(values[order], 0), TwoSlopeNorm(0, -2, kind.highest)
    lines = LineCollection(
        list(places[graph.pairs[order]]), array=values[order], cmap="coolwarm_r", norm=scale, linewidths=widths
    )
    figure.colorbar(axes.add_collection(lines), ax=axes, shrink=0.7, label="curvature")
    return figure


def histogram_figure(title: str, values: Array, measure: str, things: str) -> Figure:
    figure, (axes,) = new_figure(title)
    axes.hist(values.round(12), bins=40, color=BLUE)  # Values that differ only by rounding cannot be binned.
    axes.set(xlabel=measure, ylabel=things)
    return figure


def _draw_cut(axes: Axes, graph: Graph, side: Array, labels: Sequence[str]) -> None:
    places = _draw_nodes(axes, graph, labels, np.where(side, ORANGE, BLUE))
    crossing = side[graph.pairs[:, 0]] != side[graph.pairs[:, 1]]
    _draw_edges(axes, places, graph.pairs[~crossing], color=GREY, linewidth=0.8, alpha=0.7)
    _draw_edges(axes, places, graph.pairs[crossing], color=RED, linewidth=2, label=f"cut edges ({crossing.sum()})")


def _draw_eigenvector(axes: Axes, graph: Graph, diagnosis: Diagnosis) -> None:
    """The smaller side of the cut comes first, where the logarithmic axis has room for it."""
    vector, small = fiedler(graph).vector, int(diagnosis.side.sum())
    vector = np.sort(vector * np.sign(vector[diagnosis.side].mean() - vector.mean()))[::-1]
    ranks = np.unique(np.geomspace(1, len(vector), CURVE_POINTS).astype(int))
    axes.plot(ranks, vector[ranks - 1], color=BLUE, linewidth=2)
    axes.axvline(small + 0.5, color=RED, label=f"best cut: nodes {small:,}, edges across {diagnosis.cut_edges:,}")
    axes.set(xscale="log", xlabel="nodes, in order along the eigenvector", ylabel="eigenvector / √degree")


def _labels(table: Table, nodes: Array) -> list[str]:
    if len(nodes) > MAX_LABELLED_NODES:
        return []
    return [printable(str(label), LABEL_LETTERS) for label in table.labels(nodes)]


def _layout(graph: Graph) -> Array:
    drawn = nx.empty_graph(graph.num_nodes)
    drawn.add_edges_from(graph.pairs.tolist())
    start = nx.kamada_kawai_layout(drawn) if nx.is_connected(drawn) and graph.num_edges else None
    places = np.array(list(nx.spring_layout(drawn, pos=start, seed=0, iterations=30 if start else 100).values()))
    return places @ np.linalg.eigh(places.T @ places)[1][:, ::-1]  # The long way across.


def _draw_nodes(axes: Axes, graph: Graph, labels: Sequence[str], colours: str | Array = BLACK) -> Array:
    """Draw the nodes, and return where they are."""
    places = _layout(graph)
    area = min(70, 4000 / graph.num_nodes)
    axes.scatter(places[:, 0], places[:, 1], s=area, c=colours, edgecolors="white", linewidths=0.6, zorder=3)
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for label, place in zip(labels, places):
        axes.annotate(label, place, (4, 4), textcoords="offset points", size=7.5, path_effects=halo, parse_math=False)
    axes.set_axis_off()
    return places


def _draw_edges(axes: Axes, places: Array, pairs: Array, **style: Any) -> None:
    if len(pairs):
        axes.add_collection(LineCollection(list(places[pairs]), **style))
