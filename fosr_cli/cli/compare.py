"""`fosr compare`"""

from typing import Any

import click

from fosr_cli.cli import options
from fosr_cli.experiments.contenders import CONTENDERS


@click.command("compare")
@options.inputs
@click.option(
    "-m",
    "--method",
    "methods",
    multiple=True,
    metavar="METHOD",
    help=f"Any of {', '.join(CONTENDERS)}, perhaps with options, as in sdrf:tau=1,remove-above=0.5; repeatable.  "
    "[default: all]",
)
@options.repeatable_edges("Edges that each method may add to each graph, or remove; repeatable.")
@options.labels
@options.components
@options.allowed_pairs
@options.seed
@options.weights
@options.new_weight
@options.as_json
@options.plot("the gap against k")
@options.jobs
@options.reading
def command(
    paths: tuple[str, ...],
    methods: tuple[str, ...],
    budgets: tuple[int | str, ...],
    labels: str | None,
    as_json: bool,
    plot: str | None,
    **flags: Any,
) -> None:
    """Run methods side by side, and measure the input and each result.

    fosr-power is the FoSR paper's Algorithm 1, and random is the control. No single measure predicts a GNN's
    accuracy; `fosr evaluate` trains one.

    \b
    Examples:
      fosr compare sample_graphs/karate.graphml -k 10
      fosr compare sample_graphs/dumbbell.txt -k 5 -k 20% --plot gaps.png
      fosr compare sample_graphs/rings -m fosr -m fosr:max-hops=3 -m sdrf:tau=1 -k 3 --json
    """
    from fosr_cli.api.experiments import Comparison, Lineup
    from fosr_cli.cli.records import json_lines
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.formats.staging import Staging

    read = options.reader(flags)
    lineup = Lineup.of(methods, budgets, flags)
    with Staging() as staging:
        stdout = staging.file("-") if as_json else None
        picture = options.picture(staging, plot, paths)
        with showing_progress():
            documents = [read(path) for path in paths]
            comparison = Comparison(documents, lineup, labels)
            if picture:
                from fosr_cli.cli.plots.curves import gap_figure

                picture(gap_figure(options.title(documents), comparison.gap_curves(), comparison.graph.num_members > 1))
        if stdout:
            stdout.write(json_lines(comparison.records()))
    if not as_json:
        from fosr_cli.cli.compare_summary import show

        show(documents, comparison.graph.num_members, comparison.records())
    notes = [note for document in documents for note in document.notes]
    if comparison.nodes_left_out:
        notes.append(
            "Every method worked inside the largest component, with any that k is enough to join to it. The figures "
            f"leave out the other {comparison.nodes_left_out:,} nodes; see --components."
        )
    warn(notes)
