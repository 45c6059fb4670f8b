"""`fosr curvature`"""

import math
import sys
from typing import TYPE_CHECKING, Any, Literal

import click

from fosr_cli.cli import options

if TYPE_CHECKING:
    from fosr_cli.api.curvatures import Overview
    from fosr_cli.cli.render import Page
    from fosr_cli.formats.document import Document

BAR_WIDTH = 30


@click.command("curvature")
@options.inputs
@options.output("-o", "--output", help="Write the graph with a curvature column to this file or folder/.")
@click.option(
    "--kind",
    type=click.Choice(("forman", "ollivier")),
    default="forman",
    show_default=True,
    help="Balanced Forman curvature, as SDRF uses, or Ollivier's, as BORF does.",
)
@click.option(
    "--idleness",
    type=float,
    metavar="A",
    help="With --kind ollivier, the share of a node's mass that stays on it.  [default: 0]",
)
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
    kind: Literal["forman", "ollivier"],
    idleness: float | None,
    top: int,
    as_json: bool,
    plot: str | None,
    jobs: int | None,
    to: str | None,
    **flags: Any,
) -> None:
    """Show the curvature of the edges; the most negative ones are the bottlenecks.

    \b
    Examples:
      fosr curvature sample_graphs/karate.graphml
      fosr curvature sample_graphs/dumbbell.txt -o curved.txt --plot curved.png
      fosr curvature sample_graphs/rings --kind ollivier --idleness 0.5 --json
    """
    from fosr_cli.api.curvatures import Overview, check_kind, curvature
    from fosr_cli.cli.records import json_lines
    from fosr_cli.cli.render import Page
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.formats.output import Staging, outputs_for

    if to and not output:
        raise click.UsageError("--to applies only with -o")
    check_kind(kind, idleness)
    read = options.reader(flags)
    with Staging() as staging:
        stdout = staging.file("-") if as_json else None
        picture = options.picture(staging, plot, paths)
        with showing_progress():
            documents = [read(path) for path in paths]
            outputs = outputs_for(staging, documents, output, to) if output else []
            found = [curvature(document, kind=kind, idleness=idleness, jobs=jobs) for document in documents]
            overview = Overview(found)
            if picture:
                from fosr_cli.cli.plots.graphs import curvature_figure

                graph = found[0].analysed if len(found) == 1 else None
                picture(curvature_figure(options.title(documents), graph, overview.values, documents[0], overview.kind))
        with showing_progress(output == "-" and sys.stdout.isatty()):
            notes = [note for own, part in zip(outputs, found) for note in own.write(part.patch)]
        if stdout:
            stdout.write(json_lines(record for part in found for record in part.records(top)))
    if not as_json:
        _show(Page(stderr=output == "-"), documents, overview, top)
    warn([*(note for one in documents for note in one.notes), *notes])


def _show(page: "Page", documents: "list[Document]", overview: "Overview", top: int) -> None:
    from fosr_cli.cli.render import SPREAD, count, spread

    page.introduce(documents, overview.num_graphs)
    page.table(("", *SPREAD), [("Curvature", *spread(overview.values))])
    if len(overview.values):
        _show_bands(page, overview.bands())
    if lowest := overview.most_negative(top):
        _show_edges(page, lowest, with_graph=len(documents) > 1 or documents[0].dataset)
    edges = count(len(overview.values), "edge")
    page.say(f"{edges}, of which {overview.negative:,} are negative by {overview.kind.title}.")
    page.say("The most negative edges are bridges between hubs; the highest lie in cliques; a grid has 0.", "dim")


def _show_bands(page: "Page", bands: list[tuple[float, float, int]]) -> None:
    from rich.text import Text

    fullest, rows = max(edges for _, _, edges in bands), []
    for low, high, edges in bands:
        bar = Text("█" * math.ceil(BAR_WIDTH * edges / fullest), "red" if low < 0 else "cyan")
        rows.append((f"{low:+.2f} to {high:+.2f}", f"{edges:,}", bar))
    page.table(("curvature", "edges", ""), rows, left=(0, 2))


def _show_edges(page: "Page", edges: list[dict[str, Any]], with_graph: bool) -> None:
    from fosr_cli.cli.render import figure

    names = ("graph", "most negative edges", "curvature")
    rows = [(edge["graph"], f"{edge['source']}–{edge['target']}", figure(edge["curvature"])) for edge in edges]
    if with_graph:
        page.table(names, rows, left=(0, 1))
    else:
        page.table(names[1:], [row[1:] for row in rows], left=(0,))
