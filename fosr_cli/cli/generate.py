"""`fosr generate`"""

import sys

import click

from fosr_cli.cli import options
from fosr_cli.experiments.generators import FAMILIES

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


def _write(family: str, sizes: list[float], seed: int | None, output: str, to: str | None) -> None:
    from fosr_cli import generate
    from fosr_cli.cli.terminal import showing_progress, warn
    from fosr_cli.core.arrays import NO_PAIRS
    from fosr_cli.experiments.generators import Generated
    from fosr_cli.formats.output import Output
    from fosr_cli.formats.staging import Staging
    from fosr_cli.tables.patch import Patch

    with Staging() as staging, showing_progress(output == "-" and sys.stdout.isatty()):
        document = Generated(generate(family, *sizes, seed=seed), family)
        notes = Output(staging, document, output, to).write(Patch(NO_PAIRS))
    warn(notes)


def _add_family(name: str, description: str, example: str) -> None:
    family = FAMILIES[name]

    def write(output: str, to: str | None, seed: int | None = None, **given: float | None) -> None:
        sizes = [value for size in family.sizes if (value := given[size.name]) is not None]
        _write(name, sizes, seed, output, to)

    flags = [
        click.argument(size.name, type=size.kind, required=place < family.required)
        for place, size in enumerate(family.sizes)
    ]
    if family.seeded:
        flags.append(options.seed)
    help = f"{description}\n\n\b\nExample:\n  fosr generate {name} {example}"
    command.command(name, help=help, short_help=description)(options.together(*flags, _destination)(write))


_add_family("dumbbell", "Two cliques of SIZE nodes and one edge between them.", "20")
_add_family("ring-of-cliques", "A regular ring of COUNT cliques of SIZE nodes (default 8 of 6).", "8 6")
_add_family("path-of-cliques", "A chain of COUNT cliques of SIZE nodes (default 3 of 10).", "3 10")
_add_family("tree", "A balanced tree (default: 2 children a node, depth 5).", "2 5")
_add_family("erdos-renyi", "A random graph; PROBABILITY defaults to 5 ln(NODES) / NODES.", "100 0.1")
