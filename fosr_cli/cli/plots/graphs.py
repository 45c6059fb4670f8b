"""Drawings of a graph, or where it is too large, of the figures behind them."""

from typing import Any

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure

from fosr_cli.cli.plots import BLUE, GREY, ORANGE, RED, new_figure
from fosr_cli.core.arrays import Array
from fosr_cli.core.components import Components
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.measures.diagnosis import Diagnosis
from fosr_cli.spectral.eigensolver import fiedler

MAX_NODES = 400
MAX_EDGES = 5_000


def drawable(graph: Graph) -> bool:
    return graph.num_members == 1 and graph.num_nodes <= MAX_NODES and graph.num_edges <= MAX_EDGES


def _draw_nodes(axes: Any, graph: Graph, colours: Any = "#333333") -> Array:
    """Draw the nodes, and return where they are."""
    drawn = nx.empty_graph(graph.num_nodes)
    drawn.add_edges_from(graph.pairs.tolist())
    start = nx.kamada_kawai_layout(drawn) if nx.is_connected(drawn) and graph.num_edges else None
    places = np.array(list(nx.spring_layout(drawn, pos=start, seed=0, iterations=30 if start else 100).values()))
    places = places @ np.linalg.eigh(places.T @ places)[1][:, ::-1]  # The long way across.
    axes.scatter(*places.T, s=min(70, 4000 / graph.num_nodes), c=colours, edgecolors="white", linewidths=0.6, zorder=3)
    axes.set_axis_off()
    return places


def _draw_edges(axes: Any, places: Array, pairs: Array, **style: Any) -> Any:
    return axes.add_collection(LineCollection(list(places[pairs]), **style)) if len(pairs) else None


def rewired_figure(title: str, graph: Graph, edit: Edit, before: float, after: float) -> Figure:
    figure, (axes,) = new_figure(f"{title}: gap {before:.3g} before, {after:.3g} after")
    places, kept = _draw_nodes(axes, graph), graph.edited(Edit(removed=edit.removed)).pairs
    _draw_edges(axes, places, kept, color=GREY, linewidth=0.8, alpha=0.7, label="original")
    _draw_edges(axes, places, edit.removed, color=BLUE, linestyle=":", label=f"removed ({len(edit.removed)})")
    _draw_edges(axes, places, edit.added, color=RED, linewidth=1.6, label=f"added ({len(edit.added)})")
    return _with_legend(figure, axes)


def cut_figure(title: str, graph: Graph, diagnosis: Diagnosis) -> Figure:
    if diagnosis.largest_component:
        graph, diagnosis = graph.subgraph(Components.of(graph).in_largest()), diagnosis.largest_component
        title += ", largest component"
    figure, (axes,) = new_figure(f"{title}: the bottleneck, of conductance {diagnosis.conductance.best_cut:.3g}")
    if drawable(graph):
        places = _draw_nodes(axes, graph, np.where(diagnosis.side, ORANGE, BLUE))
        crossing = diagnosis.side[graph.pairs[:, 0]] != diagnosis.side[graph.pairs[:, 1]]
        _draw_edges(axes, places, graph.pairs[~crossing], color=GREY, linewidth=0.8, alpha=0.7)
        _draw_edges(axes, places, graph.pairs[crossing], color=RED, linewidth=2, label=f"cut edges ({crossing.sum()})")
        return _with_legend(figure, axes)
    vector, small = fiedler(graph).vector, int(diagnosis.side.sum())
    vector = np.sort(vector * np.sign(vector[diagnosis.side].mean() - vector.mean()))[::-1]
    ranks = np.unique(np.geomspace(1, len(vector), 2000).astype(int))
    axes.plot(ranks, vector[ranks - 1], color=BLUE, linewidth=2)
    axes.axvline(small + 0.5, color=RED, label=f"best cut: nodes {small:,}, edges across {diagnosis.cut_edges:,}")
    axes.set(xscale="log", xlabel="nodes, in order along the eigenvector", ylabel="eigenvector / √degree")
    return _with_legend(figure, axes)


def curvature_figure(title: str, graph: Graph | None, values: Array) -> Figure:
    if graph is None or not drawable(graph) or not len(values):
        return histogram_figure(f"{title}: balanced Forman curvature", values, "curvature", "edges")
    figure, (axes,) = new_figure(f"{title}: balanced Forman curvature")
    order = np.argsort(-values)  # The negative edges go on top.
    style = {"cmap": "coolwarm_r", "norm": TwoSlopeNorm(0, -2, 1.5), "linewidths": 1.2 - np.minimum(values[order], 0)}
    lines = _draw_edges(axes, _draw_nodes(axes, graph), graph.pairs[order], array=values[order], **style)
    figure.colorbar(lines, ax=axes, shrink=0.7, label="curvature")
    return figure


def histogram_figure(title: str, values: Array, measure: str, things: str) -> Figure:
    figure, (axes,) = new_figure(title)
    axes.hist(values.round(12), bins=40, color=BLUE)
    axes.set(xlabel=measure, ylabel=things)
    return figure


def _with_legend(figure: Figure, axes: Any) -> Figure:
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
