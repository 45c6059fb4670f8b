"""The `fosr` command: finds a subcommand, and turns every failure into a line and an exit status."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

from fosr_cli import __version__
from fosr_cli.cli.interrupts import stop_on_signals
from fosr_cli.cli.streams import prepare_streams
from fosr_cli.errors import FosrError, OptionError, printable, speaking_of_flags

# Listed here so that `fosr --help` imports none of them.
COMMANDS = {
    "rewire": "Add edges that widen a graph's bottlenecks.",
    "gap": "Show the spectral gap, Cheeger bounds and bottleneck.",
    "measure": "Show resistance, distances and homophily, side by side.",
    "curvature": "Show the Forman or Ollivier curvature of the edges.",
    "compare": "Run the methods side by side, and measure each result.",
    "smoothing": "Show how rewiring speeds up oversmoothing.",
    "generate": "Make a bottleneck graph to experiment on.",
    "evaluate": "Train GNNs with and without rewiring, and compare.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"fosr_cli.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0].lower(), COMMANDS, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The commands are {', '.join(COMMANDS)}."
            ctx.fail(f"No such command {args[0]!r}. {hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _failures_as_statuses():  # --help and --version print from here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _failures_as_statuses(), speaking_of_flags():
            return super().invoke(ctx)


@contextmanager
def _failures_as_statuses() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OptionError as error:
        _fail(str(error), 2)
    except FosrError as error:
        _fail(str(error), 1)
    except MemoryError:
        _fail("out of memory", 1)
    except KeyboardInterrupt:
        raise click.exceptions.Exit(130) from None
    except OSError as error:
        # Python flushes standard output again on exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise click.exceptions.Exit(141) from None
        cause = error.strerror or error
        _fail(f"{error.filename}: {cause}" if error.filename else f"standard output: cannot be written ({cause})", 1)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {printable(message, 600)}", err=True)
    raise click.exceptions.Exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="fosr")
def fosr() -> None:
    """Rewire graphs so that graph neural networks stop oversquashing.

    Reads edge lists, GraphML, .npz, and TU and OGB datasets, and writes them back whole, plus the new
    edges and a relation column: 0 for original edges, 1 for added ones.

    \b
    Examples:
      fosr rewire in.graphml -k 50 -o out.graphml
      fosr gap out.graphml
    """


def main() -> None:
    # Work is spread by --jobs alone. This also keeps results independent of the number of cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Imports make many objects and little garbage.
    prepare_streams()
    stop_on_signals()
    try:
        fosr(prog_name="fosr")
    finally:
        gc.freeze()  # Spares the exit a search for garbage.
