"""The picture of one rewiring: the graph if it can be drawn, and otherwise the course of its gap."""

from matplotlib.figure import Figure

from fosr_cli.cli.plots import graphs
from fosr_cli.cli.plots.curves import gap_figure
from fosr_cli.experiments.gap_curves import gap_curve
from fosr_cli.experiments.scoring import Scorer
from fosr_cli.rewiring.result import Result


def result_figure(title: str, result: Result) -> Figure:
    """It shows the whole run that the result is part of."""
    run = result.run
    if graphs.drawable(run.rewired):
        before = run.working_gaps(run.gaps_before)[0]
        return graphs.rewired_figure(title, run.graph, run.edit, before, run.reached[0], result.table)
    graph, edit = run.in_scope()
    curve = gap_curve(graph, edit, Scorer(graph, run.settings.jobs).gap)
    return gap_figure(title, {run.settings.method.name: curve}, graph.num_members > 1)
