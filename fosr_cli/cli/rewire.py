"""`fosr rewire`"""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from fosr_cli.cli import options
from fosr_cli.errors import ConvergenceError, FosrError

if TYPE_CHECKING:
    from fosr_cli import Result


@click.command("rewire")
@options.inputs
@options.output(
    "-o", "--output", default="-", help="The file or folder/ to write, which may be IN.  [default: standard output]"
)
@options.edges("Edges to add, or with proxy-delete to remove; 0 only adds the relation, and so converts a file.")
@click.option(
    "--target-gap", type=float, metavar="G", help="Add edges until the gap reaches G: at most k, else at most n."
)
@options.method_flags
@options.components
@options.allowed_pairs
@options.seed
@options.weights
@options.new_weight
@options.fill
@click.option("--relation-name", metavar="NAME", help="The relation column.  [default: relation; edge_type in .npz]")
@click.option(
    "--relation-value", type=int, metavar="N", help="Its value on added edges.  [default: the largest plus 1]"
)
@options.no_relation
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

    IN is an edge list, GraphML, .npz or Matrix Market file, a TU or OGB dataset, or - for standard input.
    The summary goes to standard error.

    \b
    Examples:
      fosr rewire sample_graphs/karate.graphml -k 10 -o out.graphml
      fosr rewire sample_graphs/dumbbell.txt --target-gap 0.1 --trace trace.csv -o out.npz
      fosr rewire sample_graphs/rings -k 20% --max-hops 3 -o out/
      fosr rewire sample_graphs/dumbbell.txt -q | fosr gap - --json
    """
    from fosr_cli import rewire_many
    from fosr_cli.cli.records import json_lines
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.formats.output import outputs_for
    from fosr_cli.formats.staging import Staging
    from fosr_cli.rewiring.result import check_traceable
    from fosr_cli.rewiring.settings import Settings

    started, read = time.perf_counter(), options.reader(flags)
    settings = Settings.of(method, flags)  # A mistyped flag should not wait for a large file to be read.
    if trace:
        check_traceable(settings)
    inputs = [*paths, flags["allow"]] if flags["allow"] else paths
    with Staging() as staging:
        report_sink, trace_sink = (path and staging.file(path, protect=inputs) for path in (report, trace))
        picture = options.picture(staging, plot, inputs)
        with showing_progress(quiet):
            documents = [read(path) for path in paths]
            outputs = outputs_for(staging, documents, output, to)
            results = rewire_many(documents, method=method, **flags)
            run, summary, notes = results[0].run, None, []
            if not quiet:
                from fosr_cli.cli.rewire_summary import Summary

                try:
                    summary = Summary(documents, results)
                except ConvergenceError as error:  # The edges are still worth having.
                    notes.append(f"There is no summary: {error}.")
            records = [record for result in results for record in result.report()] if report else []
            steps = _trace_lines(results) if trace else None
            missed = run.missed
            if picture:
                from fosr_cli.cli.plots.rewiring import result_figure

                picture(result_figure(options.title(documents), results[0]))
        # Progress would garble a graph that goes to the same terminal.
        with showing_progress(quiet or (output == "-" and sys.stdout.isatty())):
            notes += [note for own, result in zip(outputs, results) for note in own.write(result.patch)]
        if report_sink:
            report_sink.write(json_lines(records))
        if trace_sink and steps:
            trace_sink.write(steps)
    if summary:
        summary.show(outputs[0].sink.name if len(outputs) == 1 else output, time.perf_counter() - started)
    warn(notes)  # Even when quiet: they are about data that the output lacks.
    if len(missed):
        where = f" in {len(missed):,} graphs, the lowest" if run.graph.num_members > 1 else ""
        raise FosrError(
            f"--target-gap {settings.target_gap:g} was missed{where} with a gap of {run.reached[missed].min():.6g}. "
            "The output is written; a larger -k allows more edges"
        )


def _trace_lines(results: "Sequence[Result]") -> Iterator[bytes]:
    from fosr_cli.cli.records import csv_lines

    run, steps = results[0].run, [row for result in results for row in result.trace()]
    columns = ["source", "target", "gap"]
    if run.graph.num_members > 1:
        columns.insert(0, "graph")
    if run.settings.method.name == "fosr":
        columns += ["dominant_term", "first_order", "true_change"]
    return csv_lines(columns, ([row[name] for name in columns] for row in steps))
