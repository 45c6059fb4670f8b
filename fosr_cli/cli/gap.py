"""`fosr gap`"""

from typing import TYPE_CHECKING, Any

import click

from fosr_cli.cli import options

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fosr_cli.api.diagnostics import Diagnoses


@click.command("gap")
@options.inputs
@options.as_json
@options.output("--cut", help="Write each node's side of the best cut as CSV; 1 is the smaller side.")
@options.plot("the bottleneck cut, or for several graphs their gaps")
@options.weights
@options.jobs
@options.reading
def command(
    paths: tuple[str, ...],
    as_json: bool,
    cut: str | None,
    plot: str | None,
    weight: str | None,
    merge: str | None,
    jobs: int | None,
    **flags: Any,
) -> None:
    """Show the spectral gap, Cheeger bounds and bottleneck of each graph.

    IN is a graph file, a dataset, or - for standard input.

    The spectral gap is 0 for a disconnected graph and near 1 for a well-mixed one. The smaller it is, the more
    a GNN must squeeze through a few edges. Conductance is the least share of a side's edge ends that cross a
    cut, and edge expansion the least number of crossing edges per node.

    \b
    Examples:
      fosr gap sample_graphs/karate.graphml
      fosr gap sample_graphs/dumbbell.txt --cut sides.csv --plot cut.png
      fosr gap sample_graphs/rings --json
    """
    from fosr_cli.api.diagnostics import Diagnoses
    from fosr_cli.cli.records import csv_lines, json_lines
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.formats.staging import Staging

    read = options.reader(flags)
    with Staging() as staging:
        stdout = staging.file("-") if as_json else None
        cut_sink = staging.file(cut, protect=paths) if cut else None
        picture = options.picture(staging, plot, paths)
        with showing_progress():
            documents = [read(path) for path in paths]
            found = Diagnoses(documents, weight, merge, jobs)
            several = found.graph.num_members > 1
            in_brief = several and any(document.dataset for document in documents) and not as_json
            diagnoses = found.each if cut or not in_brief else []
            gaps = found.gaps if in_brief else None
            if picture:
                picture(_figure(options.title(documents), found))
        if cut_sink and several:
            cut_sink.write(csv_lines(("graph", "node", "side"), found.sides()))
        elif cut_sink:
            cut_sink.write(csv_lines(("node", "side"), (row[1:] for row in found.sides())))
        if stdout:
            stdout.write(json_lines(diagnosis.to_dict() for diagnosis in diagnoses))
    if not as_json:
        from fosr_cli.cli import gap_summary
        from fosr_cli.cli.render import Page

        page = Page(stderr=cut == "-")
        if gaps:
            gap_summary.show_dataset(page, documents, found.graph, gaps)
        elif several:
            gap_summary.show_several(page, diagnoses)
        else:
            gap_summary.show_one(page, documents[0], diagnoses[0])
        page.warn(gap_summary.unused_weights(documents, weight))
    warn(note for document in documents for note in document.notes)


def _figure(title: str, found: "Diagnoses") -> "Figure":
    from fosr_cli.cli.plots.graphs import cut_figure, histogram_figure

    if found.graph.num_members > 1:
        return histogram_figure(title, found.gaps.of_whole, "spectral gap", "graphs")
    return cut_figure(title, found.graph, found.each[0], found.tables[0])
