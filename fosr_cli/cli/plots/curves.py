"""Line plots: the gap, the energy and the accuracy."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fosr_cli.cli.plots import BLUE, COLOURS, GREY, RED, new_figure


def gap_figure(title: str, curves: Mapping[str, tuple[Any, Any]], mean: bool) -> Figure:
    figure, (axes,) = new_figure(f"{title}: the gap as edges are added")
    coloured = sorted(zip(curves.items(), cycle(COLOURS)), key=lambda item: -item[0][1][1][-1])
    for (name, (counts, gaps)), colour in coloured:
        style = "*" if len(counts) == 1 else ":" if name == "random" else "-"
        axes.plot(counts, gaps, style, color=colour, label=name, linewidth=2, markersize=13)
    axes.set(xlabel="edges added" + " to each graph" * mean, ylabel="mean " * mean + "spectral gap")
    axes.set_ylim(bottom=0)
    _finish(axes)
    return figure


def energy_figure(title: str, rows: Sequence[Mapping[str, Any]]) -> Figure:
    figure, (left, right) = new_figure(f"{title}: smoothing, layer by layer", panels=2)
    for row, colour, line in zip(rows, (GREY, RED, BLUE), ("-", "-", "--")):
        name = f"added edges × {row['added_weight']:g}" if row["graph"] == "reweighted" else row["graph"]
        energies, style = row["dirichlet_energy"], {"color": colour, "linestyle": line, "linewidth": 2}
        left.plot(energies, label=name, **style)
        shares = [energy / (energies[0] or 1) for energy in energies]
        right.plot(shares, label=f"rate of smoothing {row['smoothing_rate']:.3g}", **style)
    left.set(xlabel="layers", ylabel="Dirichlet energy")
    right.set(xlabel="layers", ylabel="share of the energy left")
    _finish(left)
    _finish(right)
    return figure


def accuracy_figure(title: str, rows: Sequence[Any]) -> Figure:
    """Each line starts from its layer's control, at k = 0."""
    figure, (left, right) = new_figure(f"{title}: rewiring and accuracy", panels=2)
    controls = {row.layer: row for row in rows if row.method == "none"}
    lines = dict.fromkeys((row.layer, row.method) for row in rows if row.method != "none" or len(rows) == len(controls))
    for (layer, method), colour in zip(lines, cycle(COLOURS)):
        own = [controls[layer], *(row for row in rows if (row.layer, row.method) == (layer, method))]
        counts, style = ([row.k for row in own], {"color": colour, "marker": "o", "label": f"{layer}, {method}"})
        errors = [100 * (row.interval or 0) for row in own]
        left.errorbar(counts, [100 * row.accuracy for row in own], errors, capsize=3, **style)
        right.plot(counts, [row.dirichlet_energy for row in own], **style)
    left.set(xlabel="edges added (k)", ylabel="test accuracy (%), with 95% interval")
    left.set_ylim(max(left.get_ylim()[0], 0), min(left.get_ylim()[1], 102))
    right.set(xlabel="edges added (k)", ylabel="Dirichlet energy of the last hidden layer")
    _finish(left)
    _finish(right)
    return figure


def _finish(axes: Any) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
