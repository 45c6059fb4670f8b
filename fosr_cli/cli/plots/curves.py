"""Line plots: the gap and the energy."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fosr_cli.cli.plots import BLUE, GREY, RED, method_colour, new_figure, with_legend
from fosr_cli.experiments.gap_curves import GapCurve

# They tell apart the settings of one method, which all have its colour.
_LINES = ("-", "--", "-.", ":")
_MARKERS = ("o", "s", "^", "D")


def gap_figure(title: str, curves: Mapping[str, GapCurve], mean: bool) -> Figure:
    """Draw each method's gap against k: a line where it was followed, points where not, and a level with no k."""
    figure, (axes,) = new_figure(f"{title}: the gap against k")
    uses: Counter[str] = Counter()
    for name, (counts, gaps) in sorted(curves.items(), key=lambda item: -item[1].gaps[-1]):
        colour = method_colour(name)
        line, marker = _LINES[uses[colour] % len(_LINES)], _MARKERS[uses[colour] % len(_MARKERS)]
        uses[colour] += 1
        if not counts:
            axes.axhline(gaps[0], color=colour, linestyle=":", label=f"{name} (no k)")
        elif counts[0] == 0 and len(counts) > 1:
            axes.plot(counts, gaps, line, color=colour, label=name, linewidth=2)
        else:
            axes.plot(counts, gaps, marker, color=colour, label=name, markersize=8)
    axes.set_xlabel("k: edges changed in each graph" if mean else "k: edges changed")
    axes.set_ylabel("mean spectral gap" if mean else "spectral gap")
    axes.set_ylim(bottom=0)
    _whole_ticks(axes)
    return with_legend(figure)


def energy_figure(title: str, rows: Sequence[Mapping[str, Any]]) -> Figure:
    figure, (left, right) = new_figure(f"{title}: smoothing, layer by layer", panels=2)
    for row, colour, line in zip(rows, (GREY, RED, BLUE), ("-", "-", "--")):
        name = f"added edges × {row['added_weight']:g}" if row["graph"] == "reweighted" else row["graph"]
        energies = row["dirichlet_energy"]
        left.plot(energies, line, color=colour, linewidth=2, label=f"{name}: rate {row['smoothing_rate']:.3g}")
        right.plot([energy / (energies[0] or 1) for energy in energies], line, color=colour, linewidth=2)
    left.set(xlabel="layers", ylabel="Dirichlet energy")
    right.set(xlabel="layers", ylabel="share of the energy left")
    _whole_ticks(left)
    _whole_ticks(right)
    return with_legend(figure)


def _whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
