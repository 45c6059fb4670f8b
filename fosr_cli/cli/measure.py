"""`fosr measure`"""

from typing import Any, cast

import click

from fosr_cli.cli import options


@click.command("measure")
@options.inputs
@options.as_json
@options.labels
@options.weights
@options.jobs
@options.reading
def command(paths: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Show resistance, commute time, distances and homophily, for any graphs side by side.

    Effective resistance is low where many short paths link two nodes, and the commute time is the number of
    steps that a random walk takes there and back. Both are means over all pairs, and take --weight as
    conductance. Distances count hops. Homophily is the share of edges whose ends have one label.

    Up to 3,000 nodes all are exact. Above that, those marked as estimates are within 2%.

    \b
    Examples:
      fosr measure sample_graphs/karate.graphml --labels club
      fosr measure in.npz out.npz
      fosr measure sample_graphs/rings --json
    """
    from fosr_cli.api.measurements import measure
    from fosr_cli.cli.records import json_lines
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.formats.staging import Staging

    read = options.reader(flags)
    with showing_progress():
        documents = [read(path) for path in paths]
        records = cast(list[dict[str, Any]], measure(documents, **flags))
    if as_json:
        with Staging() as staging:
            staging.file("-").write(json_lines(records))
    else:
        from fosr_cli.cli import gap_summary, measure_summary
        from fosr_cli.cli.render import Page

        page = Page()
        measure_summary.show(page, documents, records)
        page.warn(gap_summary.unused_weights(documents, flags["weight"]))
    warn(note for document in documents for note in document.notes)
