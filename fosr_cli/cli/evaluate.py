"""`fosr evaluate`"""

from dataclasses import asdict
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import click

from fosr_cli.cli import options
from fosr_cli.errors import FosrError, OptionError, missing_extra
from fosr_cli.experiments.contenders import CONTENDERS, contender_settings

if TYPE_CHECKING:
    from fosr_cli.experiments.gnn.evaluation import Row

_POSITIVE = click.IntRange(1)


@click.command("evaluate")
@options.one_input
@click.option(
    "--layer",
    "layers",
    type=click.Choice(["gcn", "gin", "r-gcn", "r-gin"]),
    multiple=True,
    default=["r-gcn"],
    help="Repeatable.  [default: r-gcn]",
)
@click.option(
    "-m",
    "--method",
    "methods",
    type=click.Choice(["none", *CONTENDERS]),
    multiple=True,
    default=["fosr"],
    help="Repeatable; fosr-power is Algorithm 1.  [default: fosr]",
)
@click.option(
    "-k",
    "--edges",
    "budgets",
    type=click.IntRange(0),
    multiple=True,
    default=[10],
    metavar="N",
    help="Edges to add to each graph; repeatable.  [default: 10]",
)
@click.option(
    "--trials", type=_POSITIVE, default=20, show_default=True, metavar="N", help="Random splits for each row."
)
@click.option("--depth", type=_POSITIVE, default=4, show_default=True, metavar="N", help="Hidden layers.")
@click.option("--width", type=_POSITIVE, default=64, show_default=True, metavar="N", help="Their width.")
@click.option(
    "--epochs", type=_POSITIVE, default=1000, show_default=True, metavar="N", help="The most epochs in a trial."
)
@click.option(
    "--patience",
    type=_POSITIVE,
    default=100,
    show_default=True,
    metavar="N",
    help="Stop after this many epochs without a better validation accuracy.",
)
@click.option(
    "--dropout", type=click.FloatRange(0, 0.99), metavar="P", help="[default: 0.5, and 0 for neighbors-match]"
)
@click.option("--device", default="cpu", show_default=True, metavar="NAME", help="A torch device, such as cuda.")
@options.seed
@options.jobs
@options.as_json
@options.plot("accuracy and energy against k")
def command(
    path: str,
    layers: tuple[str, ...],
    methods: tuple[str, ...],
    budgets: tuple[int, ...],
    trials: int,
    seed: int | None,
    jobs: int | None,
    as_json: bool,
    plot: str | None,
    **training: Any,
) -> None:
    """Train GNNs with and without rewiring on the same splits, and compare their test accuracy.

    IN is a dataset with graph labels, or neighbors-match for the built-in oversquashing task.
    Needs the gnn extra. Ctrl-C prints the rows that are finished.

    \b
    Examples:
      fosr evaluate sample_graphs/rings -k 2 -k 5 --trials 2 --epochs 5
      fosr evaluate neighbors-match --layer r-gin -k 5 --trials 2 --epochs 1 --json
    """
    from fosr_cli.cli.records import json_lines
    from fosr_cli.cli.terminal import showing_progress
    from fosr_cli.experiments.gnn import tasks
    from fosr_cli.formats import read
    from fosr_cli.formats.staging import Staging
    from fosr_cli.rewiring.settings import check_shared

    check_shared({"seed": seed})
    rewirings = [
        (method, contender_settings(method, {"k": k, "seed": seed, "jobs": jobs}))
        for method in dict.fromkeys(methods)
        for k in sorted(set(budgets) - {0})
        if method != "none"
    ]
    if not (find_spec("torch") and find_spec("torch_geometric")):
        raise FosrError(missing_extra("gnn", "fosr evaluate"))
    rows: list[Row] = []
    with Staging() as staging:
        stdout = staging.file("-") if as_json else None
        picture = options.picture(staging, plot, [path])
        try:
            with showing_progress():
                task = (
                    tasks.neighbors_match(seed or 0) if path == "neighbors-match" else tasks.from_document(read(path))
                )
                from fosr_cli.experiments.gnn.evaluation import evaluate, recommend
                from fosr_cli.experiments.gnn.training import Training

                _check_device(training["device"])
                for row in evaluate(
                    task, list(dict.fromkeys(layers)), rewirings, Training(**training), trials, seed or 0, jobs
                ):
                    rows.append(row)
        finally:
            if rows:
                recommend(rows)
                if stdout:
                    stdout.write(json_lines(map(asdict, rows)))
                else:
                    _show(task.name, task.graph.num_members, rows)
        if picture:
            from fosr_cli.cli.plots.curves import accuracy_figure

            picture(accuracy_figure(task.name, rows))


def _check_device(device: str) -> None:
    import torch

    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise OptionError(f"--device {device} cannot be used ({str(error).splitlines()[0]})") from None


def _show(name: str, graphs: int, rows: "list[Row]") -> None:
    from fosr_cli.cli.render import Page, count, figure, strong

    def percent(value: float, interval: float | None, sign: str = "") -> str:
        return f"{100 * value:{sign}.1f}" + ("" if interval is None else f" ± {100 * interval:.1f}")

    def difference(row: "Row") -> Any:
        if row.difference is None:
            return ""
        text = percent(row.difference, row.difference_interval, "+")
        return f"~ {text}" if row.within_noise else strong(text, "green" if row.difference > 0 else "red")

    page = Page()
    page.heading(name, f"{count(graphs, 'graph')}, {count(rows[0].trials, 'trial')} a row")
    page.table(
        ("layer", "method", "k", "test %", "difference", "val. %", "gap", "energy"),
        (
            (
                *(row.layer, row.method, str(row.k), percent(row.accuracy, row.interval), difference(row)),
                *(percent(row.validation_accuracy, None), figure(row.gap, 2), figure(row.dirichlet_energy, 2)),
            )
            for row in rows
        ),
        left=(0, 1),
    )
    for row in (row for row in rows if row.recommended):
        choice = "no rewiring" if row.difference is None else f"{row.method} with k = {row.k}"
        verdict = "may be noise" if row.within_noise else "are beyond noise"
        tested = (
            "" if row.difference is None else f" Its {100 * row.difference:+.1f} points on the test sets {verdict}."
        )
        page.say(f"For {row.layer}, validation accuracy recommends {choice}.{tested}")
    page.say(
        "± is a 95% interval over the splits. Differences from none are paired, and ~ marks one within noise. Test "
        "accuracy is taken at the best validation epoch. Low energy in the last hidden layer means oversmoothing.",
        "dim",
    )
