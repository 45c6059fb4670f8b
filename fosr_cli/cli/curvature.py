"""`fosr curvature`"""

import sys
from typing import TYPE_CHECKING, Any

import click

from fosr_cli.cli import options

if TYPE_CHECKING:
    from fosr_cli.measures.curvature import Curvature


@click.command("curvature")
@options.inputs
@options.output("-o", "--output", help="Write the graph with a curvature column to this file or folder/.")
@click.option(
    "--top",
    type=click.IntRange(0),
    default=10,
    show_default=True,
    metavar="N",
    help="How many of the most negative edges to list.",
)
@options.as_json
@options.plot("the edges by curvature, or for a large graph a histogram")
@options.jobs
@options.to
@options.reading
def command(
    paths: tuple[str, ...],
    output: str | None,
    top: int,
    as_json: bool,
    plot: str | None,
    jobs: int | None,
    to: str | None,
    **flags: Any,
) -> None:
    """Show the balanced Forman curvature of the edges; the most negative ones are the bottlenecks.

    \b
    Examples:
      fosr curvature sample_graphs/karate.graphml
      fosr curvature sample_graphs/dumbbell.txt -o curved.txt --plot curved.png
      fosr curvature sample_graphs/rings --json
    """
    import numpy as np

    from fosr_cli import curvature as curvature_of
    from fosr_cli.cli.records import json_lines
    from fosr_cli.cli.render import Page
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.formats.output import Staging, outputs_for

    if to and not output:
        raise click.UsageError("--to applies only with -o")
    read = options.reader(flags)
    with Staging() as staging:
        stdout = staging.file("-") if as_json else None
        picture = options.picture(staging, plot, paths)
        with showing_progress():
            documents = [read(path) for path in paths]
            outputs = outputs_for(staging, documents, output, to) if output else []
            found = [curvature_of(document, jobs=jobs) for document in documents]
            values = np.concatenate([curvature.values for curvature in found])
            if picture:
                from fosr_cli.cli.plots.graphs import curvature_figure

                picture(
                    curvature_figure(options.title(documents), found[0].analysed if len(found) == 1 else None, values)
                )
        with showing_progress(output == "-" and sys.stdout.isatty()):
            notes = [note for own, curvature in zip(outputs, found) for note in own.write(curvature.patch)]
        if stdout:
            stdout.write(json_lines(record for curvature in found for record in curvature.records(top)))
    if not as_json:
        _show(Page(stderr=output == "-"), documents, found, values, top)
    warn([*(note for one in documents for note in one.notes), *notes])


def _show(page: Any, documents: list[Any], found: "list[Curvature]", values: Any, top: int) -> None:
    import numpy as np
    from rich.text import Text

    from fosr_cli.cli.render import SPREAD, count, figure, spread

    several = len(documents) > 1 or documents[0].dataset
    page.introduce(documents, sum(one.analysed.num_members for one in found))
    page.table(("", *SPREAD), [("Curvature", *spread(values))])
    if len(values):
        # Curvature lies above -2 and at most 3/2. The nudge keeps a rounded 0 out of the negative bins.
        heights = np.bincount(np.floor((values + 2) * 4 + 1e-9).astype(int))
        page.table(
            ("curvature", "edges", ""),
            (
                (
                    f"{step / 4 - 2:+.2f} to {step / 4 - 1.75:+.2f}",
                    f"{height:,}",
                    Text("█" * -(-30 * height // heights.max()), "red" if step < 8 else "cyan"),
                )
                for step, height in enumerate(heights.tolist())
                if step >= heights.nonzero()[0][0]
            ),
            left=(0, 2),
        )
    lowest = sorted((edge for one in found for edge in one.most_negative(top)), key=lambda edge: edge["curvature"])[
        :top
    ]
    if lowest:
        page.table(
            ("graph", "most negative edges", "curvature")[not several :],
            (
                (edge["graph"], f"{edge['source']}–{edge['target']}", figure(edge["curvature"]))[not several :]
                for edge in lowest
            ),
            left=(0, int(several)),
        )
    page.say(f"{count(len(values), 'edge')}, of which {int((values < -1e-12).sum()):,} are negative.")
    page.say("An edge near -2 is a bridge between hubs; one near 1 lies in a clique; a grid has 0.", "dim")
