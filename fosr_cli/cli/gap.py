"""`fosr gap`"""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import click

from fosr_cli.cli import options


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

    IN is an edge list, GraphML, .npz or Matrix Market file, a TU dataset, or - for standard input.

    \b
    Examples:
      fosr gap sample_graphs/karate.graphml
      fosr gap sample_graphs/dumbbell.txt --cut sides.csv --plot cut.png
      fosr gap sample_graphs/rings --json
    """
    from fosr_cli.api.diagnostics import diagnose_members
    from fosr_cli.cli.records import csv_lines, json_lines
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.formats.staging import Staging
    from fosr_cli.measures.diagnosis import member_gaps
    from fosr_cli.tables.analysed import graph_of

    read = options.reader(flags)
    with Staging() as staging:
        stdout = staging.file("-") if as_json else None
        cut_sink = staging.file(cut, protect=paths) if cut else None
        picture = options.picture(staging, plot, paths)
        with showing_progress():
            documents = [read(path) for path in paths]
            graph = graph_of(documents, weight, merge)
            several = graph.num_members > 1
            # A dataset's summary needs only the gaps, which cost far less than the cuts.
            in_brief = several and any(document.dataset for document in documents)
            found = diagnose_members(documents, graph, jobs) if as_json or cut or not in_brief else []
            gaps = member_gaps(graph, jobs) if (in_brief and not as_json) or (several and plot) else None
            if picture:
                from fosr_cli.cli.plots.graphs import cut_figure, histogram_figure

                title = options.title(documents)
                picture(
                    histogram_figure(title, gaps.of_whole, "spectral gap", "graphs")
                    if gaps
                    else cut_figure(title, graph, found[0], documents[0])
                )
        if cut_sink:
            rows = (row[not several :] for row in _sides(documents, iter(found)))
            cut_sink.write(csv_lines(("graph", "node", "side")[not several :], rows))
        if stdout:
            stdout.write(json_lines(diagnosis.to_dict() for diagnosis in found))
    if not as_json:
        from fosr_cli.cli import gap_summary
        from fosr_cli.cli.render import Page

        page = Page(stderr=cut == "-")
        if in_brief and gaps:
            gap_summary.show_dataset(page, documents, graph, gaps)
        elif several:
            gap_summary.show_several(page, found)
        else:
            gap_summary.show_one(page, documents[0], found[0])
        page.warn(gap_summary.unused_weights(documents, weight))
    warn(note for document in documents for note in document.notes)


def _sides(documents: list[Any], diagnoses: Iterator[Any]) -> Iterator[tuple[str, str, int]]:
    import numpy as np

    for document in documents:
        for first, diagnosis in zip(document.ptr[:-1], diagnoses):
            ids = document.labels(np.arange(first, first + diagnosis.nodes))
            yield from zip(repeat(diagnosis.name), ids, diagnosis.side.astype(int).tolist())
