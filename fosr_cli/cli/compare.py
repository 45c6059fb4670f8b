"""`fosr compare`"""

from typing import TYPE_CHECKING, Any

import click

from fosr_cli.cli import options

if TYPE_CHECKING:
    from fosr_cli.experiments.comparison import Entry

KEYS = ("method", "added", "gap", "conductance", "smoothing_rate", "seconds", "reason")


@click.command("compare")
@options.inputs
@options.edges("Edges that each method may add to each graph.")
@options.components
@options.seed
@options.weights
@options.new_weight
@options.as_json
@options.plot("the gap against the edges added")
@options.jobs
@options.reading
def command(paths: tuple[str, ...], as_json: bool, plot: str | None, **flags: Any) -> None:
    """Run every method with the same number of edges, beside Algorithm 1 and random edges.

    \b
    Examples:
      fosr compare sample_graphs/karate.graphml -k 10
      fosr compare sample_graphs/dumbbell.txt -k 20 --plot gaps.png
      fosr compare sample_graphs/rings -k 3 --json
    """
    from fosr_cli.cli.records import json_lines
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.core.graph import Edit
    from fosr_cli.experiments import comparison
    from fosr_cli.formats.staging import Staging
    from fosr_cli.methods import METHODS
    from fosr_cli.rewiring import pipeline
    from fosr_cli.rewiring.settings import Settings

    read = options.reader(flags)
    settings = Settings.of("fosr", flags)
    with Staging() as staging:
        stdout = staging.file("-") if as_json else None
        picture = options.picture(staging, plot, paths)
        with showing_progress():
            documents = [read(path) for path in paths]
            whole = pipeline.prepare(documents, settings).graph
            graph = comparison.common_scope(whole, settings)
            entries = list(comparison.compare(graph, settings))
            before = None if as_json else comparison.measure("input", graph, Edit(), settings.jobs)
            if picture:
                from fosr_cli.cli.plots.curves import gap_figure

                curves: dict[str, tuple[Any, Any]] = {}
                for entry in entries:
                    if entry.edit and (entry.method not in METHODS or METHODS[entry.method].incremental):
                        curves[entry.method] = comparison.gap_curve(graph, entry.edit.added, settings.jobs)
                    elif entry.edit:  # Its edges for a smaller k are others, so only the end is known.
                        curves[entry.method] = [min(settings.k or 0, graph.member_non_edges.max())], [entry.gap]
                picture(gap_figure(options.title(documents), curves, graph.num_members > 1))
        if stdout:
            stdout.write(json_lines({key: getattr(entry, key) for key in KEYS} for entry in entries))
    if before:
        _show(documents, graph, before, entries)
    confined = "Every method worked inside the largest component, and the figures are for it; see --components."
    warn([confined] * (graph.num_nodes < whole.num_nodes) + [note for one in documents for note in one.notes])


def _show(documents: list[Any], graph: Any, before: "Entry", entries: "list[Entry]") -> None:
    from fosr_cli.cli.render import Page, figure, ratio, strong
    from fosr_cli.cli.terminal import duration

    def row(entry: "Entry") -> list[Any]:
        if entry.gap is None:
            return [entry.method, *["-"] * 6]
        figures = (figure(value or 0) for value in (entry.conductance, entry.smoothing_rate))
        change = "" if entry is before else ratio(before.gap or 0, entry.gap)
        seconds = "" if entry.seconds is None else duration(entry.seconds)
        return [entry.method, f"{entry.added:,}", strong(figure(entry.gap)), change, *figures, seconds]

    page = Page()
    page.introduce(documents, graph.num_members)
    ranked = sorted(entries, key=lambda entry: 1 if entry.gap is None else -entry.gap)
    page.table(("method", "added", "gap", "change", "conductance", "smoothing", "time"), map(row, [before, *ranked]))
    page.warn(f"{entry.method}: {entry.reason}." for entry in entries if entry.reason)
    page.say(
        "Figures are means over the graphs. "
        * (graph.num_members > 1)
        + "A higher gap and conductance (of the best cut) mean less oversquashing; a higher smoothing rate means "
        "faster oversmoothing. fosr-power is the paper's Algorithm 1, and random is the control.",
        "dim",
    )
