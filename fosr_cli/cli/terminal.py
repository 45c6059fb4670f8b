"""Progress on standard error, for work that lasts and only on a terminal."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from fosr_cli.core import progress
from fosr_cli.errors import printable

DELAY_SECONDS = 0.8  # Shorter work is over before a progress line could be read.


@contextmanager
def showing_progress(quiet: bool = False) -> Iterator[None]:
    """Show the library's running tasks. Nothing else may print inside the block."""

    def announce_compiling(cached: bool) -> None:
        progress.on_compile.clear()
        later = "later runs skip this" if cached else "to keep the result, set NUMBA_CACHE_DIR to a writable folder"
        erase_progress = "\r\x1b[K" if sys.stderr.isatty() else ""
        print(f"{erase_progress}Compiling for this machine; {later}.", file=sys.stderr)

    progress.on_compile[:] = [] if quiet else [announce_compiling]
    with progress.watch() as tasks:
        if quiet or not sys.stderr.isatty():
            yield
            return
        finished = threading.Event()
        painter = threading.Thread(target=_paint, args=(tasks, finished), daemon=True)
        painter.start()
        try:
            yield
        finally:
            finished.set()
            painter.join()


def _paint(tasks: list[progress.Task], finished: threading.Event) -> None:
    if finished.wait(DELAY_SECONDS):
        return
    from rich.console import Console, RenderableType
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    spinner = Spinner("dots", style="cyan")

    def line() -> Table:
        running = tasks.copy()
        task = next((task for task in running if task.total), running[0] if running else None)
        cells: list[RenderableType] = [
            spinner,
            Text(printable(task.description, 60) if task else "Working", no_wrap=True),
        ]
        if task and task.total:
            done, elapsed = min(task.done, task.total), time.monotonic() - task.started
            left = f", about {duration(elapsed * (task.total - done) / done)} left" if done else ""
            cells += [ProgressBar(task.total, done, width=20), Text(f"{done:,}/{task.total:,}{left}", no_wrap=True)]
        grid = Table.grid(padding=(0, 1))
        grid.add_row(*cells)
        return grid

    console = Console(stderr=True)
    with Live(
        console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
    ) as live:
        while not finished.wait(0.1):
            live.update(line(), refresh=True)


def duration(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.0f} min"
    if seconds >= 10:
        return f"{seconds:.0f} s"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def warn(notes: Iterable[str]) -> None:
    """Print notes on standard error, each once. Rich is imported only if there are any."""
    if distinct := list(dict.fromkeys(notes)):
        from fosr_cli.cli.render import Page

        Page(stderr=True).warn(distinct)
