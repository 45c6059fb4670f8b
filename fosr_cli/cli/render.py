"""The pieces that summaries are made of. Every string is shown as plain text, never as markup."""

from collections.abc import Iterable, Sequence

import numpy as np
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from fosr_cli.core.arrays import Array
from fosr_cli.errors import printable
from fosr_cli.formats.document import Document
from fosr_cli.measures.diagnosis import Bounds

MAX_WIDTH = 100  # Longer lines are hard to read.


class Page:
    def __init__(self, stderr: bool = False) -> None:
        self._console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
        self._console.width = min(self._console.width, MAX_WIDTH)
        self._console.on_broken_pipe = _raise_broken_pipe  # type: ignore[method-assign]
        self._after_table = False

    def heading(self, title: str, detail: str = "") -> None:
        line = Text.assemble((printable(title), "bold"))
        if detail:
            line.append(f"  {printable(detail)}", "dim")
        self._console.print(line)

    def introduce(self, documents: Sequence[Document], graphs: int) -> None:
        """Name the input, and say how it was understood."""
        one = len(documents) == 1
        details = [documents[0].description] if one else []
        if graphs > 1:
            details.append(count(graphs, "graph"))
        self.heading(documents[0].name if one else count(len(documents), "file"), ", ".join(details))

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[str | Text]],
        left: Sequence[int] = (0,),
        tight: bool = False,
    ) -> None:
        """`left` lists the columns that are aligned left. A `tight` table has less space between its columns."""
        table = Table(
            box=box.SIMPLE_HEAD,
            show_header=any(header),
            pad_edge=False,
            show_edge=False,
            header_style="bold cyan",
            padding=(0, 1, 0, 0 if tight else 1),
        )
        for index, name in enumerate(header):
            table.add_column(Text(name), justify="left" if index in left else "right", overflow="fold")
        for row in rows:
            table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell, 80)) for cell in row))
        self._console.print(Padding(table, (0 if self._after_table else 1, 0, 1, 1), expand=False))
        self._after_table = True

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Padding(Text(printable(text, 1000), style), (0, 0, 0, 1), expand=False))

    def warn(self, notes: Iterable[str]) -> None:
        for note in notes:
            grid = Table.grid(padding=(0, 1))
            grid.add_column()
            grid.add_column(overflow="fold")
            grid.add_row(Text(" !", "bold yellow"), Text(printable(note, 1000), "yellow"))
            self._console.print(grid)


def _raise_broken_pipe() -> None:
    raise BrokenPipeError  # Rich would exit with status 1.


def strong(text: str, colour: str = "") -> Text:
    return Text(text, f"bold {colour}")


def figure(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if value >= 10**digits else f"{value:.{digits}g}"


def gap_figure(gap: float) -> str:
    return f"{gap:#.6g}" if gap else "0"


def interval(bounds: Bounds) -> str:
    return f"{figure(bounds.lower, 3)} to {figure(bounds.upper, 3)}"


def count(number: int | np.integer, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def ratio(before: float, after: float) -> Text:
    if before == 0:
        return strong("connected", "green") if after > 0 else Text("")
    if after == before:
        return strong("1.00×")
    return strong(f"{after / before:,.2f}×", "green" if after > before else "red")


SPREAD = ("mean", "min", "25%", "median", "75%", "max")


def spread(values: Array) -> list[str]:
    """Return the figures that `SPREAD` names."""
    if not len(values):
        return ["-"] * len(SPREAD)
    return [figure(value, 3) for value in (values.mean(), *np.percentile(values, (0, 25, 50, 75, 100)))]
