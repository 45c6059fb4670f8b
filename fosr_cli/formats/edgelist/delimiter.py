"""Work out an edge list's delimiter from its first lines."""

import re
from itertools import islice

from fosr_cli.errors import DataError
from fosr_cli.formats.edgelist.cells import Cells
from fosr_cli.formats.edgelist.names import is_number, known_endpoints
from fosr_cli.formats.source import DELIMITERS

SAMPLE_LINES = 60
_DICT = re.compile(rb"(?<=[ \t,;|])\{(?:['\"].*|[0-9]+:.*)?\}[ \t]*$")
_HINT = re.compile(rb'"?sep=(.)"?[\r\n]')


def find_delimiter(data: bytes, comments: bool) -> str:
    if (hint := _HINT.match(data)) and hint[1] != b'"':  # Excel's own hint.
        return hint[1].decode()
    lines = (match[0] for match in re.finditer(rb"[^\r\n]+", data))
    lines = (line for line in lines if line.strip(b" \t,;") and not (comments and line.lstrip()[:1] in b"#%"))
    sample = b"\n".join(_DICT.sub(b"0", line[:2000]) for line in islice(lines, SAMPLE_LINES))
    present = [one for one in DELIMITERS.values() if one.encode() in sample]
    if len(present) < 2:
        return present[0] if present else " "
    # `max` keeps the first of equals, and DELIMITERS is in order of how seldom each occurs in names.
    return max(present, key=lambda one: _evidence(Cells(sample, one, comments=False), one))


def _evidence(cells: Cells, delimiter: str) -> tuple[bool, int, bool]:
    """Score a reading: a known header, how many rows it splits, and whether its cells behave like ids."""
    rows = [cells.row(index) for index in range(len(cells))]
    body = rows[len(rows) // 2 :] if len(rows) < 20 else rows[10:]  # Past any titles and header.
    split = [row for row in body if len(row) > 1]
    if not split:
        return False, 0, False
    header = any(len(row) <= len(split[-1]) + 1 and known_endpoints(row) for row in rows[:10])
    linked = {row[0] for row in rows if row} & {cell for row in rows for cell in row[1:3]}
    numeric = all(is_number(row[0]) and is_number(row[1]) for row in split)
    # Words recur in any text, so spaces count only if they cut every row alike.
    regular = delimiter != " " or len({len(row) for row in body}) == 1
    cuts_cleanly = delimiter != " " or not any(row[0][-1:] in ",;|" or row[1] in ",;|" for row in split)
    return (
        header and cuts_cleanly,
        round(4 * len(split) / len(body)),
        numeric or (bool(linked) and regular and cuts_cleanly),
    )


def delimiter_name(delimiter: str) -> str:
    return next((name for name, one in DELIMITERS.items() if one == delimiter), repr(delimiter))


_OTHER_FORMATS = {
    "Pajek": r"(?im)^\*(vertices|network)\b",
    "GML": r"(?m)^\s*graph\s*\[",
    "DOT": r"(?m)^\s*(strict\s+)?(di)?graph\b[^\n]*\{\s*$",
    "JSON": r'\A(\{\s*"[^"\n]*"\s*:|\[\s*[\[{])',
    "DIMACS": r"(?m)^p \w+ \d+ \d+\s*$",
}


def refuse_other_formats(head: str) -> None:
    for name, pattern in _OTHER_FORMATS.items():
        if re.search(pattern, head):
            raise DataError(f"this looks like {name}, which fosr does not read; convert it to GraphML first")
