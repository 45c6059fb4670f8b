"""Tell an edge list's titles and header from its data, and find the columns that hold the ends."""

from dataclasses import dataclass

import numpy as np

from fosr_cli.core import limits
from fosr_cli.errors import DataError, OptionError, option
from fosr_cli.formats.edgelist.cells import Cells
from fosr_cli.formats.edgelist.values import is_number, whole_number
from fosr_cli.formats.source import ReadOptions, Text
from fosr_cli.tables.end_names import is_counter_name, known_endpoints, named_ends, plain

MAX_TITLES = 20
# This few rows make no habit that a first row could break.
FEW_ROWS = 4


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

    @property
    def titles(self) -> int:
        """How many rows above the data are no header."""
        return self.first - (self.header is not None and not self.header_is_comment)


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
                raise OptionError(f"{option('columns')} takes two different positions, counted from 1")
            if max(self.chosen) >= self.width:
                raise DataError(f"{option('columns')} names column {max(self.chosen) + 1}, and there are {self.width}")

    def find(self) -> Layout:
        layout = None if self.options.header is False else self._known_header()
        if layout is None and self.options.columns and not self.chosen:
            names = " and ".join(map(repr, self.options.columns))
            raise DataError(f"no header has the columns {names}; {option('columns')} also takes positions, such as 1,3")
        layout = layout or self._unnamed()
        if layout.header is not None and not layout.header_is_comment:
            self._fit_rows(layout)
            self._skip_index(layout)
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
        ends, header = self.chosen or (0, 1), self.options.header
        lone = [sum(map(bool, names)) < 2 for names in self.top]
        if all(lone):
            raise self.fail(0, f"a row needs two ids; name the separator with {option('delimiter')}")
        row = lone.index(False)
        if any(self._recurs(above, ends, row) for above in range(row)):
            row = 0  # No titles, but edges that lack an end.
        if header is False:
            return Layout(row)
        if self._has_corner(row):
            return self._headed(row)
        if layout := self._above_integers(row, ends):
            return layout
        if header or self._names_columns(row, ends):
            return self._headed(row)
        if all(map(is_number, self._ids(row, ends))):
            if reason := self._doubt_of_numbers(row, ends):
                raise self._ambiguous(row, reason)
            return Layout(row)
        kinds = {tuple(map(is_number, self._ids(below, ends))) for below in range(row, len(self.top))}
        is_like_the_rest = kinds in ({(True, False)}, {(False, True)})  # A number and a word, as in every row.
        if row + 1 == len(self.cells) or is_like_the_rest or self._recurs(row, ends, row + 1):
            return Layout(row)
        raise self._ambiguous(row, "neither of its ids occurs again")

    def _above_integers(self, row: int, ends: tuple[int, int]) -> Layout | None:
        """Where all ids are integers from some row on, the rows above are of another kind, unless their words recur."""
        first = len(self.top)
        while first > row and self._has_integers(first - 1, ends):
            first -= 1
        if first in (row, len(self.top)) or not self._all_integers(ends, first):
            return None
        if any(all(map(is_number, filter(None, self.top[above]))) for above in range(row, first)):
            return None  # A faulty edge, which must not pass for a title.
        last, width = self.top[first - 1], self.width_from(first)
        fit_in = all(len(self.top[above]) <= width for above in range(row, first))
        if fit_in and any(self._recurs(above, ends, above + 1, words_only=True) for above in range(row, first)):
            return None
        if len(last) > width:
            return Layout(first)
        if not any(map(is_number, self._ids(first - 1, ends))) or self._names_columns(first - 1, ends):
            return self._headed(first - 1)
        # Such as `Nodes 22`, which may also be an edge from the only node that has a name.
        count = len(self.cells) - first
        states_count = any({str(count), str(count // 2)} & set(self.top[above]) for above in range(row, first))
        is_unlike = not fit_in or len(last) < self.cells.widths[first:].min()
        if self.options.header or is_unlike or (states_count and count > FEW_ROWS):
            return Layout(first)
        raise self._ambiguous(row, "it has a word where the rows below have integers")

    def _names_columns(self, row: int, ends: tuple[int, int]) -> bool:
        """Whether a row without known names for the ends is a header all the same."""
        names, below = self.top[row], self.top[row + 1 :]
        if self._is_numbering(row):
            return bool(below) and not any(is_number(cells[end]) for cells in below for end in ends if end < len(cells))
        has_names = self._heads_numbers(row, ends) or named_ends(names) is not None
        is_numeric = all(map(is_number, self._ids(row, ends)))
        return has_names and not is_numeric and not self._recurs(row, ends, row + 1)

    def _has_corner(self, row: int) -> bool:
        """Whether a row names the columns beside an index or a matrix's labels, and leaves the corner empty."""
        corner, *names = self.top[row]
        numberings = (list(map(str, range(base, base + len(names)))) for base in (0, 1))
        are_names = len(names) > 1 and (names in numberings or not any(map(is_number, names)))
        below = self.top[row + 1 :]
        is_as_wide = not below or len(below[0]) <= len(names) + 1
        return not corner and are_names and is_as_wide and 2 * sum(not cells[0] for cells in below) <= len(below)

    def _is_numbering(self, row: int) -> bool:
        """Whether a row is 0, 1, 2 and so on, as pandas names columns that have no names."""
        return self.top[row] == list(map(str, range(len(self.top[row]))))

    def _doubt_of_numbers(self, row: int, ends: tuple[int, int]) -> str | None:
        """Say why a first row of numbers may be no edge."""
        if self._counts_rows(row, ends):
            return "it looks like the counts of nodes and edges"
        below = self.top[row + 1 :]
        if len(below) <= FEW_ROWS:
            return None
        ids = [name for index in range(row + 1, len(self.top)) for name in self._ids(index, ends)]
        if not any(map(is_number, ids)) and not self._recurs(row, ends, row + 1):
            return "it has numbers where the rows below have words"
        if self._is_numbering(row) and self.delimiter != " ":
            others = zip(*(cells[2 : len(self.top[row])] for cells in below))
            stands_apart = not self._recurs(row, ends, row + 1) and len(set(ids)) < len(ids)
            if stands_apart or any(not any(map(str.isdecimal, column)) for column in others):
                return "it numbers the columns and is unlike the rows below"
        return None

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
            choices = f"{option('columns', (2, 3))} or {option('columns', (1, 2))}"
            raise self.fail(layout.first, f"the first column may hold row names; pass {choices}")
        else:
            layout.row_names = quoted and all(map(str.isdecimal, names))
        if layout.row_names:
            layout.ends = layout.ends[0] + 1, layout.ends[1] + 1

    def _skip_index(self, layout: Layout) -> None:
        """Pass over the row numbers that pandas and R write first, under no name."""
        assert layout.header is not None
        index = 0
        while index + 2 < len(layout.header) and is_counter_name(layout.header[index]):
            rows = self.top[layout.first :]
            if 2 * sum(len(row) > index and is_number(row[index]) for row in rows) < len(rows):
                break
            index += 1
        if index and not layout.named_ends and not layout.row_names:
            layout.ends = index, index + 1

    def _ids(self, row: int, ends: tuple[int, int]) -> list[str]:
        return [self.top[row][end] for end in ends if end < len(self.top[row]) and self.top[row][end]]

    def _recurs(self, row: int, ends: tuple[int, int], below: int, words_only: bool = False) -> bool:
        columns = [self.cells.column(end, slice(below, None)) for end in ends]
        names = [name for name in self._ids(row, ends) if not (words_only and is_number(name))]
        return any(len(self.cells.find(name, column)) for name in names for column in columns)

    def _refuse_repeat(self, row: int, ends: tuple[int, int]) -> None:
        """Refuse a header that stands again further down, as in files joined end to end."""
        found = [self.cells.find(self.top[row][end], self.cells.column(end, slice(row + 1, None))) for end in ends]
        again = np.intersect1d(found[0], found[1])
        if len(again):
            raise self.fail(
                row + 1 + again[0],
                f"the header stands here again; delete it, or pass {option('header', False)} if it is an edge",
            )

    def _has_integers(self, row: int, ends: tuple[int, int]) -> bool:
        ids = self._ids(row, ends)
        return len(ids) == 2 and None not in map(whole_number, ids)

    def _all_integers(self, ends: tuple[int, int], below: int) -> bool:
        """Whether the ids are all made as integers are, even if printed as floats."""
        columns = (self.cells.short_texts(self.cells.column(end, slice(below, None))) for end in ends)
        return all(ids is not None and not ids.tobytes().translate(None, b"\0+-.0123456789e") for ids in columns)

    def _heads_numbers(self, row: int, ends: tuple[int, int]) -> bool:
        """Whether a word in this row stands above a column of numbers."""
        below = self.top[row + 1 :]
        return bool(below) and any(
            name[:1].isalpha()
            and name.lower() not in ("na", "nan", "null", "none", "inf")
            and all(index < len(cells) and is_number(cells[index]) for cells in below)
            for index, name in enumerate(self.top[row])
            if index not in ends or len(below) > FEW_ROWS
        )

    def _counts_rows(self, row: int, ends: tuple[int, int]) -> bool:
        """Whether a row holds the number of nodes, and that of the edges below, listed one way or both."""
        cells, first, rest = self.cells, self.top[row], slice(row + 1, None)
        count = len(cells) - row - 1
        edges = {str(count), str(count // 2)} if count % 2 == 0 and count > 2 * FEW_ROWS else {str(count)}
        if not 2 <= len(first) <= 3 or count < 3 or not all(map(str.isdecimal, first)):
            return False
        nodes, stated = first[::-1] if len(first) == 2 and first[1] not in edges else (first[0], first[1])
        stated = first[-1] if first[-1] in edges else stated  # As in `rows columns entries`.
        if stated not in edges:
            return False
        ids = set(cells.texts(cells.number(*(cells.column(end, rest) for end in ends))[1]))
        is_unlike = len(first) != len(self.top[row + 1]) or not ids >= set(first)
        # Isolated nodes make the count larger than that of the ids. A tree's last node would pass for it, though.
        is_bound = all(one.isdecimal() and (len(one), one) <= (len(nodes), nodes) for one in ids)
        may_be_more = is_bound and count > FEW_ROWS and count + 1 != len(ids) and set(first) == {nodes, stated}
        return is_unlike and (nodes == str(len(ids)) or may_be_more)

    def _ambiguous(self, row: int, reason: str) -> DataError:
        choices = f"{option('header', True)} or {option('header', False)}"
        return self.fail(row, f"cannot tell if this is a header or an edge, as {reason}; pass {choices}")
