"""The `fosr` command: finds a subcommand, and turns every failure into a line and an exit status."""

import gc
import os
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import Any, NoReturn

import click

from fosr_cli import __version__
from fosr_cli.errors import FosrError, OptionError, printable, speaking_of_flags

# Listed here so that `fosr --help` imports none of them.
COMMANDS = {
    "rewire": "Add edges that widen a graph's bottlenecks.",
    "gap": "Show the spectral gap, Cheeger bounds and bottleneck.",
    "curvature": "Show the balanced Forman curvature of the edges.",
    "compare": "Run every method with the same number of edges.",
    "smoothing": "Show how rewiring speeds up oversmoothing.",
    "generate": "Make a bottleneck graph to experiment on.",
    "evaluate": "Train GNNs with and without rewiring, and compare.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"fosr_cli.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                with speaking_of_flags():
                    return super().invoke(ctx)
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
            _fail(f"{error.filename or 'standard output'}: {error.strerror or error}", 1)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {printable(message, 600)}", err=True)
    raise click.exceptions.Exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="fosr")
def fosr() -> None:
    """Rewire graphs so that graph neural networks stop oversquashing.

    Reads edge lists, GraphML, .npz and TU datasets, and writes them back whole, plus the new edges and
    a relation column: 0 for original edges, 1 for added ones.

    \b
    Examples:
      fosr rewire in.graphml -k 50 -o out.graphml
      fosr gap out.graphml
    """


def _unwind(number: int, frame: FrameType | None) -> None:
    """Stop by an exception, which unlike dying removes temporary files."""
    while frame is not None and not frame.f_globals.get("__name__", "").startswith("llvmlite"):
        frame = frame.f_back
    if frame is None:
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
    from threading import Timer

    # Numba's bindings to LLVM would swallow the exception or crash on it, so try again soon.
    Timer(0.01, signal.raise_signal, (number,)).start()


def main() -> None:
    # Work is spread by --jobs alone. This also keeps results independent of the number of cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Imports make many objects and little garbage.
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _unwind)
    try:
        fosr(prog_name="fosr")
    finally:
        gc.freeze()  # Spares the exit a search for garbage.
