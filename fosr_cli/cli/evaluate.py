"""`fosr evaluate`"""

import os
from typing import Any

import click

from fosr_cli.cli import options
from fosr_cli.experiments.gnn import choices


def _count(flag: str, help: str) -> options.Decorator:
    return click.option(flag, type=click.IntRange(1), metavar="N", help=help)


def _choice(flag: str, names: tuple[str, ...], help: str, multiple: bool = False) -> options.Decorator:
    return click.option(flag, type=click.Choice(names), metavar="NAME", multiple=multiple, help=help)


@click.command("evaluate")
@options.one_input
@click.option(
    "-m",
    "--method",
    multiple=True,
    metavar="NAME",
    help="Repeatable. Any method, with options as in sdrf:tau=1,remove-above=0.5; fosr-power for Algorithm 1; or a "
    f"baseline: {', '.join(choices.BASELINES)}.  [default: fosr and random]",
)
@options.repeatable_edges("Edges to add to each graph; repeatable.")
@_choice("--layer", choices.LAYERS, f"Repeatable: {', '.join(choices.LAYERS)}.  [default: r-gcn]", multiple=True)
@_choice(
    "--task",
    choices.TASKS,
    "graph or node; classification, multilabel or regression; or both, as in node-regression.  "
    "[default: by the labels]",
)
@_choice("--metric", choices.METRICS, f"One of {', '.join(choices.METRICS)}.  [default: by the task]")
@click.option("--labels", metavar="NAME", help="The node attribute to predict.  [default: the file's labels]")
@_count("--trials", "Networks to train for each row.  [default: 20, or one for each of the file's splits]")
@options.output("--resume", help="Keep each finished trial here, and skip those that it holds.")
@_choice("--network", choices.NETWORKS, "plain, as in the FoSR paper, or residual.  [default: by the task]")
@_count("--depth", "Hidden layers.  [default: 4]")
@_count("--width", "Their width.  [default: 64]")
@_count("--epochs", "The most epochs in a trial.  [default: 1000]")
@_count("--patience", "Stop after this many epochs without a better validation score.  [default: by the task]")
@_count("--batch-size", "Graphs in a training step.  [default: by the task]")
@click.option("--learning-rate", type=float, metavar="R", help="Adam's, at the start.  [default: by the task]")
@click.option("--dropout", type=float, metavar="P", help="The share of values dropped.  [default: by the task]")
@click.option("--device", default="cpu", show_default=True, metavar="NAME", help="A torch device, such as cuda.")
@options.seed
@options.jobs
@options.as_json
@options.plot("the score and the energy against k")
@options.reading
def command(
    path: str,
    method: tuple[str, ...],
    budgets: tuple[int | str, ...],
    layer: tuple[str, ...],
    as_json: bool,
    plot: str | None,
    **flags: Any,
) -> None:
    """Train GNNs with and without rewiring on the same splits, and say whether it helped.

    IN has graph or node labels, or is neighbors-match for the built-in oversquashing task.
    Needs the gnn extra. Ctrl-C prints the rows that are finished.

    \b
    Examples:
      fosr evaluate sample_graphs/rings -k 2 -k 5 --trials 2 --epochs 5
      fosr evaluate neighbors-match --layer r-gin --trials 2 --epochs 1 --json
    """
    from fosr_cli.api.evaluation import Evaluation, evaluate
    from fosr_cli.cli.evaluate_summary import show
    from fosr_cli.cli.records import json_lines
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.formats.staging import Staging

    read = options.reader(flags)
    reported: list[Evaluation] = []
    with Staging() as staging:
        stdout = staging.file("-") if as_json else None
        picture = options.picture(staging, plot, [path, *filter(None, [flags["resume"]])])
        try:
            with showing_progress():
                data = path if path == choices.NEIGHBORS_MATCH else read(path)
                rows = evaluate(
                    data, budgets or None, method or None, layer=layer or None, on_row=reported.append, **flags
                )
        finally:
            if reported and stdout:
                stdout.write(json_lines(reported[-1]))
            elif reported:
                show(reported[-1])
        if picture:
            from fosr_cli.cli.plots.accuracy import accuracy_figure

            picture(accuracy_figure(os.path.basename(os.path.abspath(rows.name)), rows))
    warn([*getattr(data, "notes", ()), *rows.notes])
