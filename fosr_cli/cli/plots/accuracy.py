"""The picture of `fosr evaluate`: the score and the energy against k."""

from collections import Counter
from collections.abc import Sequence

from matplotlib.figure import Figure

from fosr_cli.cli.plots import method_colour, new_figure, with_legend
from fosr_cli.experiments.gnn.choices import ERROR_METRICS, METRIC_TITLES
from fosr_cli.experiments.gnn.requests import budget_order
from fosr_cli.experiments.gnn.verdict import Record

MARKERS = "osD^vPX"  # They tell apart the lines of one colour: other layers, or other options of a method.
# The lines are shifted sideways across this share of a step, so that no interval hides another.
SPREAD = 0.3


def accuracy_figure(title: str, rows: Sequence[Record]) -> Figure:
    """Each line starts from its layer's row without rewiring. Rows that have no k stand apart, on the right."""
    metric = rows[0]["metric"]
    is_error = metric in ERROR_METRICS
    figure, (scores, energies) = new_figure(f"{title}: rewiring and {METRIC_TITLES[metric]}", panels=2)
    budgets = sorted({row["k"] for row in rows}, key=budget_order)
    lines = list(dict.fromkeys((row["layer"], row["method"]) for row in rows))
    controls = {row["layer"]: row for row in rows if row["method"] == "none"}
    scale, uses = 1 if is_error else 100, Counter[str]()
    for index, (layer, method) in enumerate(lines):
        own = [row for row in rows if (row["layer"], row["method"]) == (layer, method)]
        shift = 0 if method == "none" else SPREAD * ((index + 0.5) / len(lines) - 0.5)
        places = [budgets.index(row["k"]) + shift for row in own]
        colour, label = method_colour(method), f"{layer}, {method}" if len(controls) > 1 else method
        marker = MARKERS[uses[colour] % len(MARKERS)]
        uses[colour] += 1
        for axes, key, factor in ((scores, metric, scale), (energies, "dirichlet_energy", 1)):
            values = [factor * row[key] for row in own]
            errors = [scale * (row["interval"] or 0) for row in own] if axes is scores else None
            axes.errorbar(places, values, errors, color=colour, marker=marker, linestyle="", capsize=3, label=label)
            if own[0]["k"]:
                axes.plot([0, *places], [factor * controls[layer][key], *values], color=colour, zorder=1)
    low, high = scores.get_ylim()
    scores.set_ylim(max(low, 0), high if is_error else min(high, 102))
    scores.set(ylabel=f"test {METRIC_TITLES[metric]}" + (", lower is better" if is_error else " (%)"))
    scores.set_title("mean and 95% interval", fontsize="medium")
    energies.set(ylabel="Dirichlet energy")
    energies.set_title("last hidden layer", fontsize="medium")
    for axes in (scores, energies):
        axes.set_xticks(range(len(budgets)), ["no k" if k is None else str(k) for k in budgets])
        axes.set(xlabel="edges (k)")
    return with_legend(figure)
