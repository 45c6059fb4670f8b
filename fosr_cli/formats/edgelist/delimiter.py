"""Work out an edge list's delimiter from its first lines."""

import re
from collections.abc import Iterator
from itertools import islice

from fosr_cli.formats.edgelist.cells import Cells
from fosr_cli.formats.edgelist.values import is_number
from fosr_cli.formats.source import DELIMITERS
from fosr_cli.tables.end_names import known_endpoints

SAMPLE_LINES = 60
SAMPLE_BYTES = 65_536
_HINT = re.compile(rb'"?sep=([ \t,;|:])"?[\r\n]')
_LEADING_COMMENTS = re.compile(rb"(?:\s*+[#%]+([^\r\n]*+))*+")
_DICT = re.compile(rb"(?<=[ \t,;|])\{(?:['\"][^\r\n]{0,2000})?\}(?=[ \t]*(?:[\r\n]|\Z))")
_QUOTED = re.compile(rb'(?<![^\s,;|])"((?:[^"]|"")*+)"(?![^\s,;|])')


def find_delimiter(data: bytes, comments: bool) -> str:
    if hint := _HINT.match(data):  # Excel's own hint.
        return hint[1].decode()
    leading = _LEADING_COMMENTS.match(data) if comments else None
    start = leading.end() if leading else 0
    sample = b"\n".join(islice(_plain_lines(data[start : start + SAMPLE_BYTES], comments), SAMPLE_LINES))
    present = [one for one in DELIMITERS.values() if one.encode() in sample]
    if len(present) < 2:
        return present[0] if present else " "
    last_comment = ((leading and leading[1]) or b"")[:SAMPLE_BYTES]
    # `max` keeps the first of equals, and DELIMITERS is in order of how seldom each occurs in names.
    return max(present, key=lambda one: _evidence(sample, last_comment, one))


def _plain_lines(text: bytes, comments: bool) -> Iterator[bytes]:
    """Yield the lines with quoted cells and dicts blanked, since what they hold separates nothing."""
    text = _QUOTED.sub(lambda cell: re.sub(rb'[\s,;|"#%]', b"_", cell[1]) or b"_", _DICT.sub(b"0", text))
    for line in text.splitlines():
        if line.strip(b" \t,;") and not (comments and line.lstrip()[:1] in b"#%"):
            yield line[:2000].decode(errors="ignore").encode()


def _evidence(sample: bytes, last_comment: bytes, delimiter: str) -> tuple[int, bool, int]:
    """Score a reading: how many rows it splits, a known header, and whether its cells behave like ids."""
    cells, comment = (Cells(text, delimiter, comments=False) for text in (sample, last_comment))
    rows = [cells.row(index) for index in range(len(cells))]
    body = rows[len(rows) // 2 :] if len(rows) < 20 else rows[10:]  # Past any titles and header.
    split = [row for row in body if len(row) > 1]
    if not split:
        return 0, False, 0
    headers = [*rows[:10], *(comment.row(index) for index in range(len(comment)))]
    header = any(len(row) <= len(split[-1]) + 1 and known_endpoints(row) for row in headers)
    sources = {row[0] for row in rows if row}
    # Sharing ids with the second column counts for more than with the third.
    linked = max(3 - index if sources & {row[index] for row in rows if len(row) > index} else 0 for index in (1, 2))
    numeric = all(is_number(cell) and "," not in cell for row in split for cell in row[:2])
    if delimiter == " ":  # Words recur in any text, so spaces count only if they cut every row alike.
        regular = len({len(row) for row in body}) == 1
        regular &= not any(row[0][-1:] in ",;|" or row[1] in ",;|" for row in split)
        header, linked = header and regular, linked if regular else 0
    return round(4 * len(split) / len(body)), header, 2 if numeric else linked


def delimiter_name(delimiter: str) -> str:
    return next((name for name, one in DELIMITERS.items() if one == delimiter), repr(delimiter))
