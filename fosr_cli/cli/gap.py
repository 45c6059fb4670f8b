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
@options.weights
@options.jobs
@options.reading
def command(
    paths: tuple[str, ...],
    as_json: bool,
    cut: str | None,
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
      fosr gap sample_graphs/dumbbell.txt --cut sides.csv
      fosr gap sample_graphs/*.npz --json
    """
    from fosr_cli import api
    from fosr_cli.cli.records import csv_lines, json_lines
    from fosr_cli.cli.terminal import showing_progress
    from fosr_cli.formats.staging import Staging
    from fosr_cli.spectral.diagnosis import member_gaps

    read = options.reader(flags)
    with Staging() as staging:
        stdout = staging.file("-") if as_json else None
        cut_sink = staging.file(cut, protect=paths) if cut else None
        with showing_progress():
            documents = [read(path) for path in paths]
            several = len(documents) > 1 or documents[0].dataset
            has_dataset = any(document.dataset for document in documents)
            in_full = as_json or cut or not has_dataset
            found = [api.diagnose_members(document, weight, merge, jobs) for document in documents if in_full]
            graph = api.graph_of(documents, weight, merge) if has_dataset and not as_json else None
            gaps = graph and member_gaps(graph, jobs)
        if cut_sink:
            rows = (row for pair in zip(documents, found) for row in _sides(*pair))
            cut_sink.write(
                csv_lines(("graph", "node", "side")[not several :], (row[not several :] for row in rows))
            )
        if stdout:
            stdout.write(json_lines(diagnosis.to_dict() for own in found for diagnosis in own))
        if not as_json or any(document.notes for document in documents):
            from fosr_cli.cli import gap_summary
            from fosr_cli.cli.render import Page

            page = Page(stderr=as_json or cut == "-")
            if graph and gaps:
                gap_summary.show_dataset(page, documents, graph, gaps)
            elif not as_json and several:
                gap_summary.show_several(page, [own[0] for own in found])
            elif not as_json:
                gap_summary.show_one(page, documents[0], found[0][0], weight)
            Page(stderr=True).warn(note for document in documents for note in document.notes)


def _sides(document: Any, diagnoses: list[Any]) -> Iterator[tuple[str, str, int]]:
    import numpy as np

    for first, diagnosis in zip(document.ptr, diagnoses):
        ids = document.labels(np.arange(first, first + diagnosis.nodes))
        yield from zip(repeat(diagnosis.name), ids, diagnosis.side.astype(int).tolist())
