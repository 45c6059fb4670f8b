"""`fosr generate`"""

import sys
from typing import Any

import click

from fosr_cli.cli import options

_destination = options.together(
    options.output(
        "-o", "--output", default="-", help="The file to write.  [default: an edge list on standard output]"
    ),
    options.to,
)


@click.group("generate")
def command() -> None:
    """Make a bottleneck graph to experiment on.

    \b
    Examples:
      fosr generate dumbbell 20 | fosr rewire - -k 10 --method sdrf --to graphml > out.graphml
      fosr generate ring-of-cliques 8 6 -o ring.npz
      fosr generate erdos-renyi 500 --seed 1 -o random.csv
    """


def _write(output: str, to: str | None, **arguments: Any) -> None:
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.core.arrays import NO_PAIRS
    from fosr_cli.experiments import generators
    from fosr_cli.formats.output import Output, Staging
    from fosr_cli.tables.patch import Patch

    family = str(click.get_current_context().info_name)
    with Staging() as staging, showing_progress(output == "-" and sys.stdout.isatty()):
        graph = getattr(generators, family.replace("-", "_"))(**arguments)
        notes = Output(staging, generators.Generated(graph, family), output, to).write(Patch(NO_PAIRS))
    warn(notes)


def _family(name: str, description: str, example: str, *arguments: options.Decorator) -> None:
    def write(**given: Any) -> None:
        _write(**given)

    help = f"{description}\n\n\b\nExample:\n  fosr generate {name} {example}"
    command.command(name, help=help, short_help=description)(options.together(*arguments, _destination)(write))


def _whole(name: str, least: int, default: int | None = None) -> options.Decorator:
    given: dict[str, Any] = {} if default is None else {"default": default}
    return click.argument(name, type=click.IntRange(least), **given)


_family("dumbbell", "Two cliques of SIZE nodes and one edge between them.", "20", _whole("size", 2))
_family(
    "ring-of-cliques",
    "A regular ring of COUNT cliques of SIZE nodes (default 8 of 6).",
    "8 6",
    _whole("count", 2, 8),
    _whole("size", 3, 6),
)
_family(
    "path-of-cliques",
    "A chain of COUNT cliques of SIZE nodes (default 3 of 10).",
    "3 10",
    _whole("count", 1, 3),
    _whole("size", 2, 10),
)
_family(
    "tree",
    "A balanced tree (default: 2 children a node, depth 5).",
    "2 5",
    _whole("branching", 1, 2),
    _whole("depth", 1, 5),
)
_family(
    "erdos-renyi",
    "A random graph; PROBABILITY defaults to 5 ln(NODES) / NODES.",
    "100 0.1",
    _whole("nodes", 2),
    click.argument("probability", type=float, required=False),
    click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The seed of the edges."),
)
