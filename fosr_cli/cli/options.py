"""Flags that several commands share."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from typing import Any

import click

from fosr_cli.errors import FosrError, OptionError, flag, missing_extra

Decorator = Callable[[Any], Any]
READING = ("delimiter", "header", "comments", "columns", "encoding", "num_nodes")


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


_path = click.Path(allow_dash=True, readable=False)
one_input = click.argument("path", metavar="IN", type=_path)
inputs = click.argument("paths", metavar="IN...", nargs=-1, required=True, type=_path)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line instead of a table.")
seed = click.option("--seed", type=int, metavar="N", help="The seed of all randomness.  [default: 0]")
jobs = click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]")
to = click.option(
    "--to", metavar="FORMAT", help="edgelist, graphml, npz or tu.  [default: by the suffix of -o, else as the input]"
)
components = click.option(
    "--components",
    type=click.Choice(["auto", "all", "largest"]),
    help="Work on all of a disconnected graph, or inside its largest component.  "
    "[default: auto, which is all unless k is too small to connect it]",
)
weights = together(
    click.option("--weight", metavar="NAME", help="Use this edge column as weights.  [default: none]"),
    click.option("--merge", type=click.Choice(["sum", "max"]), help="Combine the weights of a pair listed twice."),
)
reading = together(
    click.option(
        "--from", "format", metavar="FORMAT", help="edgelist, graphml, npz, tu or mtx.  [default: by content]"
    ),
    click.option("--delimiter", metavar="CHAR", help="Edge lists: a character, or tab, space, comma or semicolon."),
    click.option("--header/--no-header", default=None, help="Edge lists: whether the first row names the columns."),
    click.option("--comments/--no-comments", default=None, help="Edge lists: whether # and % start comment lines."),
    click.option("--columns", metavar="A,B", help="Edge lists: the ends' columns, by name or position from 1."),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1252.  [default: UTF-8]"),
    click.option("--num-nodes", type=int, metavar="N", help="Ids are indices below N; unlisted ones are isolated."),
)


new_weight = click.option(
    "--new-weight", type=float, metavar="W", help="The weight of added edges.  [default: the median]"
)


def edges(help: str) -> Decorator:
    return click.option("-k", "--edges", "k", type=int, metavar="N", help=f"{help}  [default: 10]")


def title(documents: list[Any]) -> str:
    """Name the input in a picture."""
    return os.path.basename(os.path.abspath(documents[0].name)) if len(documents) == 1 else f"{len(documents)} files"


def output(*names: str, help: str, default: str | None = None) -> Decorator:
    return click.option(*names, type=_path, metavar="FILE", default=default, help=help)


def method_flags(command: Any) -> Any:
    """Add --method, and a flag for each parameter that any method declares."""
    from fosr_cli.methods import METHODS

    flags = [
        click.option(
            "-m",
            "--method",
            type=click.Choice(list(METHODS)),
            default="fosr",
            show_default=True,
            help="How edges are chosen.",
        )
    ]
    for method in METHODS.values():
        for parameter in method.parameters:
            default = f"  [default: {parameter.default}]" * (parameter.default not in (None, False))
            kind = click.Choice(parameter.choices) if parameter.choices else parameter.kind
            details: dict[str, Any] = {"is_flag": True} if kind is bool else {"type": kind}
            flags.append(
                click.option(flag(parameter.name), help=f"{method.title}: {parameter.help}{default}", **details)
            )
    return together(*flags)(command)


def reader(options: dict[str, Any]) -> Callable[[str], Any]:
    """Take the flags of `reading` out of a command's options, and return a function that reads with them."""
    format, given = options.pop("format"), {name: options.pop(name) for name in READING}

    def read(path: str) -> Any:
        import fosr_cli

        return fosr_cli.read(path, format, **given)

    return read


def plot(what: str) -> Decorator:
    return output("--plot", help=f"Draw {what}, as PNG, SVG or PDF. Needs the plot extra.")


def picture(staging: Any, path: str | None, inputs: Iterable[str]) -> Callable[[Any], None] | None:
    """Reserve the file of `--plot` before any work, and return a function that saves a figure to it."""
    if path is None:
        return None
    kind = path.rpartition(".")[2].lower()
    if kind not in ("png", "svg", "pdf"):
        raise OptionError("--plot needs a file name that ends in .png, .svg or .pdf")
    if not find_spec("matplotlib"):
        raise FosrError(missing_extra("plot", "--plot"))
    from fosr_cli.cli.plots import save

    return partial(save, sink=staging.file(path, protect=inputs), kind=kind)
