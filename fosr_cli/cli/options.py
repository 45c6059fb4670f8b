"""Flags that several commands share."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import click

from fosr_cli.errors import FosrError, OptionError, flag, missing_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fosr_cli.core.parameter import Parameter
    from fosr_cli.formats.staging import Staging
    from fosr_cli.tables.table import Table

Decorator = Callable[[Any], Any]
READING = ("delimiter", "header", "comments", "columns", "bipartite", "encoding", "num_nodes")


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


class _Budget(click.ParamType):
    """A count of edges, as an int, or a share such as 5%, as text. `Settings` checks the range."""

    name = "budget"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int | str:
        if isinstance(value, str) and value.endswith("%"):
            return value
        try:
            return int(value)
        except ValueError:
            self.fail(f"{value!r} is neither a whole number nor a share such as 5%.", param, ctx)


class _ListingFormats(click.Option):
    """Its help names the formats, which are imported only when it is shown."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        from fosr_cli.formats import FORMATS

        writable = [name for name, format in FORMATS.items() if format.create]
        self.help = str(self.help).format(readable=", ".join(sorted(FORMATS)), writable=", ".join(sorted(writable)))
        return super().get_help_record(ctx)


def _named_values(context: click.Context, parameter: click.Parameter, items: Sequence[str]) -> dict[str, str] | None:
    values: dict[str, str] = {}
    for item in items:
        name, equals, value = item.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"{item!r} is not of the form NAME=VALUE.")
        if name in values:
            raise click.BadParameter(f"{name!r} is given twice.")
        values[name] = value
    return values or None


def switch(name: str, help: str) -> Decorator:
    """A flag that is True or, like every option that is left out, None."""
    return click.option(name, is_flag=True, default=None, help=help)


BUDGET = _Budget()
_path = click.Path(allow_dash=True, readable=False)
one_input = click.argument("path", metavar="IN", type=_path)
inputs = click.argument("paths", metavar="IN...", nargs=-1, required=True, type=_path)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line instead of a table.")
seed = click.option("--seed", type=int, metavar="N", help="The seed of all randomness.  [default: 0]")
jobs = click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]")
to = click.option(
    "--to",
    cls=_ListingFormats,
    metavar="FORMAT",
    help="One of {writable}.  [default: by the suffix of -o, else as the input]",
)
components = click.option(
    "--components",
    type=click.Choice(["auto", "all", "largest"]),
    help="On a disconnected graph: join all components first, or work inside the largest.  "
    "[default: auto, which joins those that are large for k, or all if that takes few edges]",
)
weights = together(
    click.option("--weight", metavar="NAME", help="Use this edge column as weights.  [default: none]"),
    click.option("--merge", type=click.Choice(["sum", "max"]), help="Combine the weights of a pair listed twice."),
)
new_weight = click.option(
    "--new-weight", type=float, metavar="W", help="The weight of added edges.  [default: the median]"
)
fill = click.option(
    "--fill",
    multiple=True,
    callback=_named_values,
    metavar="NAME=VALUE",
    help="What added edges hold in an edge column; repeatable.",
)
labels = click.option(
    "--labels", metavar="NAME", help="The node attribute for homophily.  [default: the file's node labels]"
)
no_relation = switch("--no-relation", "Write the new edges in the file's own shape, with nothing to mark them.")
allowed_pairs = together(
    click.option("--allow", type=_path, metavar="FILE", help="Add only pairs in this edge list, by the graph's ids."),
    click.option("--max-hops", type=int, metavar="H", help="Add only pairs at most H apart in the input."),
    click.option("--max-per-node", type=int, metavar="N", help="Add at most N edges at any node."),
    click.option("--across", metavar="NAME", help="Add only pairs that differ in this node attribute."),
    click.option("--within", metavar="NAME", help="Add only pairs that agree in this node attribute."),
)
reading = together(
    click.option(
        "--from", "format", cls=_ListingFormats, metavar="FORMAT", help="One of {readable}.  [default: by content]"
    ),
    click.option("--delimiter", metavar="CHAR", help="Edge lists: a character, or tab, space, comma or semicolon."),
    click.option("--header/--no-header", default=None, help="Edge lists: whether the first row names the columns."),
    click.option("--comments/--no-comments", default=None, help="Edge lists: whether # and % start comment lines."),
    click.option("--columns", metavar="A,B", help="Edge lists: the ends' columns, by name or position from 1."),
    click.option(
        "--bipartite/--no-bipartite",
        default=None,
        help="Edge lists: whether the ends are separate id spaces; added edges then link one of each.",
    ),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1252.  [default: UTF-8]"),
    click.option("--num-nodes", type=int, metavar="N", help="Ids are indices below N; unlisted ones are isolated."),
)


def edges(help: str) -> Decorator:
    """`-k`, passed on as `k`: an int, a share as text, or None."""
    return _budget_flag("k", help, multiple=False)


def repeatable_edges(help: str) -> Decorator:
    """`-k` any number of times, passed on as the tuple `budgets`, which is empty by default."""
    return _budget_flag("budgets", help, multiple=True)


def _budget_flag(keyword: str, help: str, multiple: bool) -> Decorator:
    help = f"{help} 5% is a share of each graph's edges.  [default: 10]"
    return click.option("-k", "--edges", keyword, type=BUDGET, multiple=multiple, metavar="N", help=help)


def title(documents: "Sequence[Table]") -> str:
    """Name the input in a picture."""
    return os.path.basename(os.path.abspath(documents[0].name)) if len(documents) == 1 else f"{len(documents)} files"


def output(*names: str, help: str, default: str | None = None) -> Decorator:
    return click.option(*names, type=_path, metavar="FILE", default=default, help=help)


def method_flags(command: Any) -> Any:
    """Add --method, and one flag for each name that any method has for a parameter."""
    from fosr_cli.methods import METHODS

    users: dict[str, dict[str, Parameter]] = {}  # From a name, and the title of a method, to its parameter.
    for method in METHODS.values():
        for parameter in method.parameters:
            users.setdefault(parameter.name, {})[method.title] = parameter
    choice = click.Choice(list(METHODS))
    chooser = click.option("-m", "--method", type=choice, default="fosr", help="How edges are chosen.  [default: fosr]")
    return together(chooser, *(_parameter_flag(name, by_title) for name, by_title in users.items()))(command)


def _parameter_flag(name: str, by_title: "dict[str, Parameter]") -> Decorator:
    """Each method that shares a flag has its own default and range for it, which `Settings` applies."""
    kinds = {parameter.kind for parameter in by_title.values()}
    (kind,) = {number} if kinds == {int, float} else kinds
    help = " ".join(f"{title}: {_with_default(parameter)}" for title, parameter in by_title.items())
    if kind is bool:
        return switch(flag(name), help)
    choices = [choice for parameter in by_title.values() for choice in parameter.choices]
    return click.option(flag(name), type=click.Choice(dict.fromkeys(choices)) if choices else kind, help=help)


def number(text: str) -> float:
    """An int if the text is one. Click shows this function's name as the type."""
    try:
        return int(text)
    except ValueError:
        return float(text)


def _with_default(parameter: "Parameter") -> str:
    if parameter.default is None or parameter.kind is bool:
        return parameter.help
    return f"{parameter.help}  [default: {parameter.default}]"


def reader(options: dict[str, Any]) -> Callable[[str], Any]:
    """Take the flags of `reading` out of a command's options, and return a function that reads with them."""
    format, given = options.pop("format"), {name: options.pop(name) for name in READING}

    def read(path: str) -> Any:
        import fosr_cli

        return fosr_cli.read(path, format, **given)

    return read


def plot(what: str) -> Decorator:
    return output("--plot", help=f"Draw {what}, as PNG, SVG or PDF. Needs the plot extra.")


def picture(staging: "Staging", path: str | None, inputs: Iterable[str]) -> "Callable[[Figure], None] | None":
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
