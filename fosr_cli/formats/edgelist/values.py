"""The values in an edge list's other columns, and in NetworkX's dict column."""

import ast
import re
from functools import lru_cache
from typing import Any

import numpy as np

from fosr_cli.arrays import Array
from fosr_cli.formats.edgelist.cells import Cells, Spans
from fosr_cli.table import as_column

_SIMPLE_ITEM = re.compile(
    r"""\s*(?:'([^'\\]*)'|"([^"\\]*)"): *(-?(?:0|[1-9][0-9]{0,17})(\.[0-9]+(?:e[-+]?[0-9]+)?)?) *[,}]"""
)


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
    if used.strip(b"\0+,-.0123456789Ee"):
        return None, False
    if texts.itemsize > 1 and ((letters[:, 0] == ord("0")) & (letters[:, 1] - ord("0") < 10)).any():
        return None, False  # 007 is a code.
    commas = b"," in used
    if commas:
        decimals = (np.strings.str_len(texts) - np.strings.find(texts, b","))[
            np.strings.find(texts, b",") >= 0
        ] - 1
        if b"." in used or (delimiter != ";" and (decimals == 3).all()):
            return None, False  # They may separate thousands.
        texts = np.strings.replace(texts, b",", b".")
    try:
        return texts.astype(float if used.strip(b"\0+-0123456789") else np.int64), commas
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
