"""Tell an edge list's titles and header from its data, and find the columns that hold the ends."""

from dataclasses import dataclass

import numpy as np

from fosr_cli.core import limits
from fosr_cli.errors import DataError, OptionError
from fosr_cli.formats.edgelist.cells import Cells
from fosr_cli.formats.source import ReadOptions, Text
from fosr_cli.tables.end_names import is_number, known_endpoints, plain

MAX_TITLES = 20


@dataclass
class Layout:
    first: int = 0  # The first data row.
    ends: tuple[int, int] = (0, 1)
    header: list[str] | None = None
    header_stop: int = 0  # Where one more name would go.
    header_width: int = 0
    header_is_comment: bool = False
    named_ends: bool = False  # Whether the header or the user said which columns hold the ends.
    row_names: bool = False  # R's habit: a first column that the header leaves out.


class LayoutFinder:
    def __init__(self, text: Text, cells: Cells, delimiter: str, options: ReadOptions) -> None:
        self.text, self.cells, self.delimiter, self.options = text, cells, delimiter, options
        self.top = [cells.row(index) for index in range(min(len(cells), MAX_TITLES + 1))]
        self.width = int(cells.widths.max())
        limits.check_size(self.width, limits.MAX_COLUMNS, "columns")
        self.chosen: tuple[int, int] | None = None
        if options.columns and all(name.isdecimal() for name in options.columns):
            self.chosen = int(options.columns[0]) - 1, int(options.columns[1]) - 1
            if min(self.chosen) < 0 or self.chosen[0] == self.chosen[1]:
                raise OptionError("--columns takes two different positions, counted from 1")
            if max(self.chosen) >= self.width:
                raise DataError(f"--columns names column {max(self.chosen) + 1}, and there are {self.width}")

    def find(self) -> Layout:
        layout = None if self.options.header is False else self._known_header()
        if layout is None and self.options.columns and not self.chosen:
            names = " and ".join(map(repr, self.options.columns))
            raise DataError(f"no header has the columns {names}; --columns also takes positions, such as 1,3")
        layout = layout or self._unnamed()
        if layout.header is not None and not layout.header_is_comment:
            self._fit_rows(layout)
        if self.chosen:
            layout.ends, layout.named_ends = self.chosen, True
        return layout

    def fail(self, row: int, message: str) -> DataError:
        return DataError(f"line {self.text.line_at(self.cells.row_start(row))}: {message}")

    def _ends_in(self, names: list[str]) -> tuple[int, int] | None:
        if not self.options.columns or self.chosen:
            return known_endpoints(names)
        for spell in (str, plain):
            own, (source, target) = list(map(spell, names)), map(spell, self.options.columns)
            if source in own and target in own and source != target:
                return own.index(source), own.index(target)
        return None

    def _known_header(self) -> Layout | None:
        usual, comment = int(self.cells.widths[-1]), self._comment_header()
        for row, names in enumerate(self.top):
            ends = self._ends_in(names)
            if ends is None or max(ends) >= usual or (self.delimiter == " " and len(names) > usual):
                continue
            if not self._only_titles_above(row, ends):
                break  # Rows above it are data, so these are ids.
            if self.options.header or self._heads_numbers(row, ends):
                return self._headed(row, ends)
            if comment and (row or comment.header != names):
                break
            if self._recurs(row, ends, row + 1):
                self._refuse_repeat(row, ends)
                raise self._ambiguous(row, "it has the names of a header, but they are also ids below")
            return self._headed(row, ends)
        return comment

    def _comment_header(self) -> Layout | None:
        """Find a header in the last comment above the data, which title rows may precede."""
        cells = self.cells
        counts = np.searchsorted(cells.comment_starts, [cells.row_start(row) for row in range(len(self.top))])
        for row in np.flatnonzero(np.diff(counts, prepend=0)).tolist():
            start = int(cells.comment_starts[counts[row] - 1])
            line = cells.line(start)
            for delimiter in (self.delimiter, " "):
                own = Cells(line.lstrip(b"#%"), delimiter, comments=False)
                names = own.row(0) if len(own) else []
                ends = self._ends_in(names)
                if ends and len(names) <= self.width and self._only_titles_above(row, ends):
                    stop = start + len(line.rstrip(b" "))
                    return Layout(row, ends, names, stop, int(own.widths[0]), True, True)
        return None

    def _only_titles_above(self, row: int, ends: tuple[int, int]) -> bool:
        is_edge = (len(ids := self._ids(above, ends)) == 2 and all(map(is_number, ids)) for above in range(row))
        return not any(is_edge) and not any(self._recurs(above, ends, row) for above in range(row))

    def _unnamed(self) -> Layout:
        """Settle a file without known names."""
        cells, ends, header = self.cells, self.chosen or (0, 1), self.options.header
        lone = [sum(map(bool, names)) < 2 for names in self.top]
        if all(lone):
            raise self.fail(0, "a row needs two ids; name the separator with --delimiter")
        row = lone.index(False)
        if any(self._recurs(above, ends, row) for above in range(row)):
            row = 0  # No titles, but edges that lack an end.
        words = next((i for i in range(row, len(self.top)) if any(map(is_number, self._ids(i, ends)))), row)
        above_integers = header is not False and words > row and self._all_integers(ends, words)
        if above_integers and not any(self._recurs(above, ends, above + 1) for above in range(row, words)):
            is_title = len(self.top[words - 1]) > self.width_from(words)
            return Layout(words) if is_title else self._headed(words - 1)
        if header is not None:
            return self._headed(row) if header else Layout(row)
        if all(map(is_number, self._ids(row, ends))):
            if self._counts_rows(row, ends):
                raise self._ambiguous(row, "it looks like the counts of nodes and edges")
            return Layout(row)
        if self._heads_numbers(row, ends) and not self._recurs(row, ends, row + 1):
            return self._headed(row)
        if row + 1 == len(cells) or self._recurs(row, ends, row + 1):
            return Layout(row)
        raise self._ambiguous(row, "neither of its ids occurs again")

    def width_from(self, row: int) -> int:
        return int(self.cells.widths[row:].max(initial=0))

    def _headed(self, row: int, ends: tuple[int, int] | None = None) -> Layout:
        cells = self.cells
        stop, width = int(cells.row_stops[row]), int(cells.widths[row])
        return Layout(row + 1, ends or (0, 1), self.top[row], stop, width, named_ends=ends is not None)

    def _fit_rows(self, layout: Layout) -> None:
        """Account for rows that have more cells than the header has names."""
        cells, rows = self.cells, slice(layout.first, None)
        beyond = np.zeros(len(cells) - layout.first, bool)
        for index in range(layout.header_width, self.width_from(layout.first)):
            starts, stops = cells.column(index, rows)
            beyond |= stops > starts
        if not beyond.any():
            return
        if not beyond.all():
            raise self.fail(
                layout.first + int(beyond.argmax()),
                f"more cells than the header's {layout.header_width}; put quotes around any that holds the delimiter",
            )
        first = cells.column(0, rows)
        names = cells.texts(first)
        numbered = any(names == list(map(str, range(base, base + len(names)))) for base in (0, 1))
        quoted = cells.data.startswith(b'"', first[0][0]) and len(set(names)) == len(names)
        if self.chosen:
            layout.row_names = 0 not in self.chosen
        elif numbered and not quoted:
            raise self.fail(layout.first, "the first column may hold row names; pass --columns 2,3 or --columns 1,2")
        else:
            layout.row_names = quoted and all(map(str.isdecimal, names))
        if layout.row_names:
            layout.ends = layout.ends[0] + 1, layout.ends[1] + 1

    def _ids(self, row: int, ends: tuple[int, int]) -> list[str]:
        return [self.top[row][end] for end in ends if end < len(self.top[row]) and self.top[row][end]]

    def _recurs(self, row: int, ends: tuple[int, int], below: int) -> bool:
        columns = [self.cells.column(end, slice(below, None)) for end in ends]
        return any(len(self.cells.find(name, column)) for name in self._ids(row, ends) for column in columns)

    def _refuse_repeat(self, row: int, ends: tuple[int, int]) -> None:
        """Refuse a header that stands again further down, as in files joined end to end."""
        found = [self.cells.find(self.top[row][end], self.cells.column(end, slice(row + 1, None))) for end in ends]
        for again in np.intersect1d(found[0], found[1])[:1]:
            raise self.fail(
                row + 1 + again, "the header stands here again; delete it, or pass --no-header if it is an edge"
            )

    def _all_integers(self, ends: tuple[int, int], below: int) -> bool:
        columns = (self.cells.short_texts(self.cells.column(end, slice(below, None))) for end in ends)
        return all(ids is not None and np.strings.isdigit(np.strings.lstrip(ids, b"-")).all() for ids in columns)

    def _heads_numbers(self, row: int, ends: tuple[int, int]) -> bool:
        """Whether a word in this row stands above a column of numbers."""
        below = self.top[row + 1 :]
        return bool(below) and any(
            name[:1].isalpha()
            and name.lower() not in ("na", "nan", "null", "none", "inf")
            and all(index < len(cells) and is_number(cells[index]) for cells in below)
            for index, name in enumerate(self.top[row])
            if index not in ends
        )

    def _counts_rows(self, row: int, ends: tuple[int, int]) -> bool:
        cells, first, rest = self.cells, self.top[row], slice(row + 1, None)
        if len(first) > 3 or first[-1] != str(len(cells) - row - 1) or len(cells) - row < 4:
            return False
        ids = set(cells.texts(cells.number(*(cells.column(end, rest) for end in ends))[1]))
        return first[0] == str(len(ids)) and (len(first) != len(self.top[row + 1]) or not ids >= set(first))

    def _ambiguous(self, row: int, reason: str) -> DataError:
        return self.fail(row, f"cannot tell if this is a header or an edge, as {reason}; pass --header or --no-header")
