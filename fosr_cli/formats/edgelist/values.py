"""The values in an edge list's other columns, and in NetworkX's dict column."""

import ast
import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.formats.edgelist.cells import Cells, Spans
from fosr_cli.tables.table import as_column

_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
# How programs print a float that is whole. Without the exponent's sign, 2E10 is more likely a name.
_PRINTED_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?(?:[eE]\+[01]?[0-9])?")
_SIMPLE_ITEM = re.compile(
    r"""\s*(?:'([^'\\]*)'|"([^"\\]*)"): *(-?(?:0|[1-9][0-9]{0,17})(\.[0-9]+(?:e[-+]?[0-9]+)?)?) *[,}]"""
)
# What separates thousands, besides a comma or a point: spaces, no-break spaces and apostrophes.
_SPACERS = " '\u00a0\u202f".encode()
_STYLES = {
    mark.encode(): re.compile(
        f"[-+]?(?:[0-9]*|[1-9][0-9]{{0,2}}(?:(?:[{other} ']|\u00a0|\u202f)[0-9]{{3}})+)"
        f"(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?".encode()
    )
    for mark, other in (".,", ",.")
}


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def whole_number(text: str) -> int | None:
    """Return the integer that a text spells, as `100000`, `100000.0` or `1e+05`."""
    if text.isascii() and text.isdecimal() and len(text) < 19:
        return int(text)
    value = Decimal(text) if _PRINTED_FLOAT.fullmatch(text) else None
    return int(value) if value is not None and value == int(value) else None


def unify_integers(cells: Cells, codes: Array, ids: Spans) -> tuple[Array, Spans]:
    """Make one id of an integer's spellings, as R and pandas write where one column holds floats.

    Ids such as 1.5 or 007 show that the spelling matters, and then every id stays as it is.
    """
    texts = cells.short_texts(ids) if _may_hold_floats(cells, ids) else None
    if texts is None:
        return codes, ids
    is_plain = np.strings.isdigit(np.strings.lstrip(texts, b"-"))
    is_numeric = np.strings.isdigit(np.strings.lstrip(texts, b"-").astype("S1"))
    respelled = np.flatnonzero(is_numeric & ~is_plain)
    if not len(respelled) or (is_plain & np.strings.startswith(texts, b"0") & (texts != b"0")).any():
        return codes, ids
    canonical = texts.astype("S40")
    for code, text in zip(respelled.tolist(), texts[respelled].tolist()):
        value = whole_number(text.decode())
        if value is None:
            return codes, ids
        canonical[code] = b"%d" % value
    # Each id takes its plain spelling where the file has one, and the ids keep their order.
    order = np.argsort(~is_plain, kind="stable")
    _, first, group = np.unique(canonical[order], return_index=True, return_inverse=True)
    chosen = np.empty(len(texts), np.int64)
    chosen[order] = order[first][group]
    kept, renumbered = np.unique(chosen, return_inverse=True)
    return renumbered.astype(codes.dtype)[codes], (ids[0][kept], ids[1][kept])


def _may_hold_floats(cells: Cells, ids: Spans) -> bool:
    """A quick test: some id ends like 7.0 or 1e+05, or the first row has a point, as under a fixed format."""
    stops = cells.unquoted(ids)[1]
    endings = (cells.bytes.take(stops - back, mode="clip") == ord(sign) for back, sign in ((2, "."), (3, "+")))
    return any(map(np.any, endings)) or any("." in text for text in cells.texts((ids[0][:2], ids[1][:2])))


def typed_column(cells: Cells, spans: Spans, delimiter: str) -> tuple[Array, bool]:
    """Return numbers if every filled cell is one, else text; and whether the numbers had decimal commas."""
    texts = cells.short_texts(spans)
    if texts is not None:
        filled = texts != b""
        numbers, commas = _numbers(texts[filled], delimiter)
        if numbers is not None and filled.all():
            return numbers, commas
        if numbers is not None:
            column = np.full(len(texts), None, object)
            column[filled] = numbers
            return column, commas
    return as_column([text or None for text in cells.texts(spans)]), False


def _numbers(texts: Array, delimiter: str) -> tuple[Array | None, bool]:
    letters = texts.view(np.uint8).reshape(len(texts), texts.itemsize)
    used = bytes(np.flatnonzero(np.bincount(letters.ravel())).astype(np.uint8))
    if used.strip(b"\0+,-.0123456789Ee" + _SPACERS):
        return None, False
    if texts.itemsize > 1 and ((letters[:, 0] == ord("0")) & (letters[:, 1] - ord("0") < 10)).any():
        return None, False  # 007 is a code.
    mark = b"."
    if used.translate(None, b"\0+-.0123456789Ee"):
        distinct = set(texts.tolist())
        marks = [mark for mark, style in _STYLES.items() if all(map(style.fullmatch, distinct))]
        # 1,234 fits both. Only a semicolon delimiter, which goes with decimal commas, settles that.
        if not marks or (len(marks) == 2 and b"," in used and delimiter != ";"):
            return None, False
        mark = marks[-1] if b"," in used else marks[0]
        separators, to_point = (_SPACERS + b",.").replace(mark, b""), bytes.maketrans(mark, b".")
        texts = np.array([text.translate(to_point, separators) for text in texts.tolist()])
    try:
        return texts.astype(float if set(used) & set(mark + b"Ee") else np.int64), mark == b","
    except (ValueError, OverflowError):
        return None, False


@lru_cache(maxsize=4096)
def parse_dict(text: str) -> dict[str, Any] | None:
    """Read a dict as NetworkX prints it, without running anything. Odd values stay as their text."""
    items, at = {}, 1
    while match := _SIMPLE_ITEM.match(text, at):  # Twenty times quicker than the parser.
        items[match[1] or match[2] or ""], at = float(match[3]) if match[4] else int(match[3]), match.end()
    if at == len(text) > 1:
        return items
    try:
        tree = ast.parse(text, mode="eval").body
        if not isinstance(tree, ast.Dict) or None in tree.keys:
            return None
        return {str(_value(key)): _value(value) for key, value in zip(tree.keys, tree.values)}
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _value(node: Any) -> Any:
    if isinstance(node, ast.Call) and len(node.args) == 1 and ast.unparse(node.func).startswith("np."):
        node = node.args[0]  # NumPy 2 prints np.float64(0.5).
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return ast.unparse(node)
    return value if value is None or isinstance(value, (int, float, str)) else ast.unparse(node)
