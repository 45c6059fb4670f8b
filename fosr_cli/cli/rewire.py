"""`fosr rewire`"""

import sys
import time
from typing import Any

import click

from fosr_cli.cli import options
from fosr_cli.errors import ConvergenceError, FosrError


@click.command("rewire")
@options.inputs
@options.output(
    "-o", "--output", default="-", help="The file or folder/ to write, which may be IN.  [default: standard output]"
)
@options.edges("Edges to add; 0 only adds the relation, and so converts a file.")
@click.option(
    "--target-gap", type=float, metavar="G", help="Add edges until the gap reaches G: at most k, else at most n."
)
@options.method_flags
@options.components
@options.seed
@options.weights
@options.new_weight
@click.option("--relation-name", metavar="NAME", help="The relation column.  [default: relation; edge_type in .npz]")
@click.option(
    "--relation-value", type=int, metavar="N", help="Its value on added edges.  [default: the largest plus 1]"
)
@options.output("--report", help="Write the summary as JSON, one line a graph.")
@options.output("--trace", help="Write the gap after each added edge as CSV.")
@options.plot("the graph with the added edges marked, or for a large one the gap curve")
@options.jobs
@click.option("-q", "--quiet", is_flag=True, help="No summary, which also saves computing the gaps.")
@options.to
@options.reading
def command(
    paths: tuple[str, ...],
    output: str,
    to: str | None,
    method: str,
    report: str | None,
    trace: str | None,
    plot: str | None,
    quiet: bool,
    **flags: Any,
) -> None:
    """Add edges that widen a graph's bottlenecks, and write it back with a relation column.

    IN is an edge list, GraphML, .npz or Matrix Market file, a TU dataset, or - for standard input.
    The summary goes to standard error.

    \b
    Examples:
      fosr rewire sample_graphs/karate.graphml -k 10 -o out.graphml
      fosr rewire sample_graphs/dumbbell.txt --target-gap 0.1 --trace trace.csv -o out.npz
      fosr rewire sample_graphs/rings -k 5 -o out/
      fosr rewire sample_graphs/dumbbell.txt -q | fosr gap - --json
    """
    from fosr_cli.cli.records import csv_lines, json_lines
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.formats.output import Staging, outputs_for
    from fosr_cli.rewiring import pipeline
    from fosr_cli.rewiring.result import check_traceable
    from fosr_cli.rewiring.settings import Settings

    started, read = time.perf_counter(), options.reader(flags)
    settings = Settings.of(method, flags)
    if trace:
        check_traceable(settings)
    with Staging() as staging:
        report_sink, trace_sink = (path and staging.file(path, protect=paths) for path in (report, trace))
        picture = options.picture(staging, plot, paths)
        with showing_progress(quiet):
            documents = [read(path) for path in paths]
            outputs = outputs_for(staging, documents, output, to)
            results = pipeline.rewire_tables(documents, settings)
            run, summary, notes = results[0].run, None, []
            if not quiet:
                from fosr_cli.cli.rewire_summary import summarise

                try:
                    summary = summarise(documents, results)
                except ConvergenceError as error:  # The edges are still worth having.
                    notes.append(f"There is no summary: {error}.")
            records = [record for result in results for record in result.report()] if report else []
            steps = [row for result in results for row in result.trace()] if trace else []
            missed = run.missed
            if picture:
                picture(_figure(options.title(documents), run))
        # Progress would garble a graph that goes to the same terminal.
        with showing_progress(quiet or (output == "-" and sys.stdout.isatty())):
            notes += [note for own, result in zip(outputs, results) for note in own.write(result.patch)]
        if report_sink:
            report_sink.write(json_lines(records))
        if trace_sink:
            columns = ["graph"] * (run.graph.num_members > 1) + ["source", "target", "gap"]
            columns += ["dominant_term", "first_order", "true_change"] * (method == "fosr")
            trace_sink.write(csv_lines(columns, ([row[name] for name in columns] for row in steps)))
    if summary:
        summary(outputs[0].sink.name if len(outputs) == 1 else output, time.perf_counter() - started)
    warn(notes)  # Even when quiet: they are about data that the output lacks.
    if len(missed):
        reached = run.working_gaps(run.gaps_after)[missed].min()
        where = f" in {len(missed):,} graphs, the lowest" if run.graph.num_members > 1 else ""
        raise FosrError(
            f"--target-gap {settings.target_gap:g} was missed{where} with a gap of {reached:.6g}. "
            "The output is written; a larger -k allows more edges"
        )


def _figure(title: str, run: Any) -> Any:
    from fosr_cli.cli.plots import curves, graphs
    from fosr_cli.core.components import Components
    from fosr_cli.core.graph import Edit
    from fosr_cli.experiments.comparison import gap_curve
    from fosr_cli.rewiring.plan import scope

    if graphs.drawable(run.rewired):
        before, after = (run.working_gaps(gaps)[0] for gaps in (run.gaps_before, run.gaps_after))
        return graphs.rewired_figure(title, run.graph, run.edit, before, after)
    inside = scope(Components.of(run.graph), run.settings)
    graph = run.graph.edited(Edit(removed=run.edit.removed)).subgraph(inside)
    curve = gap_curve(graph, (inside.cumsum() - 1)[run.edit.added], run.settings.jobs)
    return curves.gap_figure(title, {run.settings.method.name: curve}, graph.num_members > 1)
