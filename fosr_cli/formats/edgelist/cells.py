"""Split delimited text into cells, as byte offsets, so that a writer can leave every byte in place."""

import re

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.compiled import kernel
from fosr_cli.formats.edgelist.interning import intern

TAB, LF, CR, SPACE, QUOTE, HASH, PERCENT, OPEN_BRACE, CLOSE_BRACE = b'\t\n\r "#%{}'
Spans = tuple[Array, Array]


class Cells:
    """Rows of cells. Blank rows and comment lines are no rows. A space delimiter means any run of blanks."""

    def __init__(self, data: bytes, delimiter: str, comments: bool = True) -> None:
        self.data, self.bytes = data, np.frombuffer(data, np.uint8)
        lines = 2 + sum(data.count(end) for end in (b"\n", b"\r") if end in data)
        separators = (b" ", b"\t") if delimiter == " " else (delimiter.encode(),)
        cells = np.empty((2, lines + sum(data.count(one) for one in separators if one in data)), np.int32)
        marks = np.empty((3, lines), np.int32)
        rows, remarks, self.open_quote = _split.sized(2 * len(data))(data, ord(delimiter), comments, *cells, *marks)
        self._ptr = marks[0, : rows + 1]
        self._starts, self._stops = cells[:, : self._ptr[-1]]
        self.row_stops = marks[1, :rows]  # Where one more cell would go.
        self.comment_starts = marks[2, :remarks]
        self.widths = np.diff(self._ptr)
        self.has_quotes = b'"' in data

    def __len__(self) -> int:
        return len(self.widths)

    def row_start(self, row: int) -> int:
        return int(self._starts[self._ptr[row]])

    def row(self, row: int) -> list[str]:
        """Return a row's texts, without empty ones at the end."""
        cells = slice(self._ptr[row], self._ptr[row + 1])
        texts = self.texts((self._starts[cells], self._stops[cells]))
        while texts and not texts[-1]:
            texts.pop()
        return texts

    def column(self, index: int, rows: slice) -> Spans:
        """Return a column's spans, quotes included. A row too short for it gets an empty span."""
        present = self.widths[rows] > index
        if present.all():
            cells = self._ptr[:-1][rows] + index
            return self._starts[cells], self._stops[cells]
        cells, empty = np.where(present, self._ptr[:-1][rows] + index, 0), self.row_stops[rows]
        return np.where(present, self._starts[cells], empty), np.where(present, self._stops[cells], empty)

    def unquoted(self, spans: Spans) -> Spans:
        if not self.has_quotes:
            return spans
        starts, stops = spans
        first, last = self.bytes.take(starts, mode="clip"), self.bytes.take(stops - 1, mode="clip")
        quoted = (stops - starts > 1) & (first == QUOTE) & (last == QUOTE)
        return starts + quoted, stops - quoted

    def texts(self, spans: Spans) -> list[str]:
        raw = [self.data[start:stop].decode() for start, stop in zip(spans[0].tolist(), spans[1].tolist())]
        if not self.has_quotes:
            return raw
        return [text[1:-1].replace('""', '"') if text[:1] == '"' == text[1:][-1:] else text for text in raw]

    def short_texts(self, spans: Spans) -> Array | None:
        """Return the cells as one bytes array, or None if any is too long to be a number."""
        starts, stops = self.unquoted(spans)
        lengths = stops - starts
        width = int(lengths.max(initial=1))
        if width > 40:
            return None
        letters = np.empty((len(starts), width), np.uint8)
        for place in range(width):
            letters[:, place] = self.bytes.take(starts + place, mode="clip") * (place < lengths)
        return letters.view(f"S{width}")[:, 0]

    def find(self, text: str, spans: Spans) -> Array:
        """Return the positions of the cells that hold exactly this text."""
        (starts, stops), matches = self.unquoted(spans), []
        for wanted in {text.encode(), text.replace('"', '""').encode()}:
            found = (stops - starts == len(wanted)).nonzero()[0]
            for place, letter in enumerate(wanted[:1000]):
                found = found[self.bytes[starts[found] + place] == letter]
            matches.append(found)
        return np.concatenate(matches)

    def number(self, *columns: Spans) -> tuple[Array, Spans]:
        """Number the distinct texts in order of appearance. Return (rows, columns) codes and each text's span."""
        raw = (np.column_stack([starts for starts, _ in columns]), np.column_stack([stops for _, stops in columns]))
        starts, stops = self.unquoted((raw[0].ravel(), raw[1].ravel()))
        codes, firsts = intern(self.data, starts, stops)
        spans = raw[0].ravel()[firsts], raw[1].ravel()[firsts]
        if self.has_quotes and b'""' in self.data:  # A quote can be spelled doubled or bare.
            seen: dict[str, int] = {}
            merged = np.array([seen.setdefault(text, len(seen)) for text in self.texts(spans)], np.int32)
            kept = np.unique(merged, return_index=True)[1]
            codes, spans = merged[codes], (spans[0][kept], spans[1][kept])
        return codes.reshape(-1, len(columns)), spans

    def line(self, offset: int) -> bytes:
        """Return the rest of the line from an offset."""
        return _REST_OF_LINE.match(self.data, offset)[0]  # type: ignore[index]

    def line_start(self, offset: int) -> int:
        while offset and self.data[offset - 1] not in b"\r\n":
            offset -= 1
        return offset

    def next_line(self, offset: int) -> int:
        end = offset + len(self.line(offset))
        return min(len(self.data), end + 1 + (self.data[end : end + 2] == b"\r\n"))


_REST_OF_LINE = re.compile(rb"[^\r\n]*")


@kernel
def _split(
    data: bytes,
    delimiter: int,
    comments: bool,
    starts: Array,
    stops: Array,
    ptr: Array,
    row_stops: Array,
    comment_starts: Array,
) -> tuple[int, int, int]:
    """Return the counts of rows and comments, and the offset of a quote that never closes, or -1."""
    size, rows, remarks, cells, at = len(data), 0, 0, 0, 0
    loose = delimiter == SPACE
    other = TAB if loose else delimiter
    ptr[0] = 0
    while at < size:
        filled, row_stop = False, at
        while True:
            while at < size and (data[at] == SPACE or (data[at] == TAB and delimiter != TAB)):
                at += 1
            letter, column = data[at] if at < size else LF, cells - ptr[rows]
            if loose and (letter == LF or letter == CR):
                break
            if comments and column == 0 and (letter == HASH or letter == PERCENT):
                comment_starts[remarks] = at
                remarks += 1
                break
            if comments and loose and column > 1 and letter == HASH and (at + 1 == size or data[at + 1] <= SPACE):
                break  # A remark after the edge.
            start = at
            if letter == QUOTE:
                at = _past_quotes(data, at, delimiter)
                if at < 0:
                    return rows, remarks, start
            elif letter == OPEN_BRACE and column > 1:
                at = _past_braces(data, at)
            while at < size and data[at] != delimiter and data[at] != other and data[at] != LF and data[at] != CR:
                at += 1
            stop = row_stop = at
            while stop > start and (data[stop - 1] == SPACE or data[stop - 1] == TAB):
                stop -= 1
            starts[cells], stops[cells] = start, stop
            cells += 1
            filled = filled or stop - start > 2 or (stop > start and letter != QUOTE)
            if at == size or data[at] == LF or data[at] == CR:
                break
            at += 1
        if filled:
            row_stops[rows] = row_stop
            rows += 1
            ptr[rows] = cells
        cells = int(ptr[rows])
        while at < size and data[at] != LF and data[at] != CR:
            at += 1
        at += 1
    return rows, remarks, -1


@kernel
def _past_quotes(data: bytes, start: int, delimiter: int) -> int:
    """Return the offset after a quoted cell, `start` if the quote is part of a plain cell, or -1."""
    at, size, one_line = start + 1, len(data), True
    while at < size and (data[at] != QUOTE or (at + 1 < size and data[at + 1] == QUOTE)):
        one_line = one_line and data[at] != LF and data[at] != CR
        at += 2 if data[at] == QUOTE else 1
    after = at + 1
    while after < size and data[after] == SPACE and delimiter != SPACE:
        after += 1
    if at < size and (after == size or data[after] == delimiter or data[after] < SPACE):
        return at + 1
    return start if one_line and at < size else -1


@kernel
def _past_braces(data: bytes, start: int) -> int:
    """Return the offset after a dict that ends the line, or `start` if there is none."""
    at = start
    while at < len(data) and data[at] != LF and data[at] != CR:
        at += 1
    while data[at - 1] == SPACE or data[at - 1] == TAB:
        at -= 1
    return at if data[at - 1] == CLOSE_BRACE else start
