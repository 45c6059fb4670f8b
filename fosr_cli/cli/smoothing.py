"""`fosr smoothing`"""

import math
from typing import TYPE_CHECKING, Any

import click

from fosr_cli.cli import options

if TYPE_CHECKING:
    from fosr_cli.formats.document import Document

LAYERS_SHOWN = 12  # The table then fits a screen.


@click.command("smoothing")
@options.one_input
@options.edges("Edges to add.")
@click.option(
    "--added-weight",
    type=click.FloatRange(0, 1),
    default=0.1,
    show_default=True,
    metavar="W",
    help="The factor by which added edges are turned down.",
)
@click.option(
    "--layers",
    type=click.IntRange(1, 10_000),
    default=8,
    show_default=True,
    metavar="N",
    help="Layers to follow the energy through.",
)
@click.option("--random-features", is_flag=True, help="Use seeded random features even if the file has its own.")
@options.method_flags
@options.components
@options.allowed_pairs
@options.seed
@options.weights
@options.new_weight
@options.as_json
@options.plot("the energy, layer by layer")
@options.jobs
@options.reading
def command(
    path: str,
    method: str,
    added_weight: float,
    layers: int,
    random_features: bool,
    as_json: bool,
    plot: str | None,
    **flags: Any,
) -> None:
    """Show the other side of the trade: how rewiring speeds up oversmoothing.

    Follows the Dirichlet energy of the node features through the layer I - L/2 on the input, on the
    rewired graph, and with the added edges turned down, as a relational GNN can.

    \b
    Examples:
      fosr smoothing sample_graphs/karate.graphml -k 10
      fosr smoothing sample_graphs/dumbbell.txt -k 20 --added-weight 0.2 --plot energy.svg
    """
    from fosr_cli import smoothing
    from fosr_cli.cli.records import json_lines
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.formats.staging import Staging
    from fosr_cli.rewiring.settings import Settings

    read = options.reader(flags)
    Settings.of(method, flags)  # A mistyped flag should not wait for a large file to be read.
    with Staging() as staging:
        stdout = staging.file("-") if as_json else None
        picture = options.picture(staging, plot, [path])
        with showing_progress():
            document = read(path)
            rows = smoothing(
                document,
                method=method,
                added_weight=added_weight,
                layers=layers,
                random_features=random_features,
                **flags,
            )
            if picture:
                from fosr_cli.cli.plots.curves import energy_figure

                picture(energy_figure(options.title([document]), rows))
        if stdout:
            stdout.write(json_lines(rows))
    if not as_json:
        _show(document, rows)
    warn(document.notes)


def _show(document: "Document", rows: list[dict[str, Any]]) -> None:
    from fosr_cli.cli.render import Page, figure, strong

    page, layers = Page(), len(rows[0]["dirichlet_energy"]) - 1
    page.introduce([document], len(document.ptr) - 1)
    shown = [*range(0, layers, math.ceil(layers / LAYERS_SHOWN)), layers]
    page.table(
        ("", "input", "rewired", f"added edges × {rows[2]['added_weight']:g}"),
        [
            [strong("Rate of smoothing"), *(strong(figure(row["smoothing_rate"])) for row in rows)],
            *(
                [f"Energy at layer {layer}", *(figure(row["dirichlet_energy"][layer]) for row in rows)]
                for layer in shown
            ),
        ],
    )
    columns = rows[0]["feature_columns"]
    features = f"the file's {columns:,}" if rows[0]["features"] == "own" else f"{columns} random"
    page.say(
        f"The energy of {features} features falls to 0 as neighbours become alike, in the long run at the rate of "
        "smoothing. Added edges raise that rate; a relational GNN can turn them down and keep the two apart.",
        "dim",
    )
    if document.dataset:
        page.say("Figures are means over the graphs.", "dim")
