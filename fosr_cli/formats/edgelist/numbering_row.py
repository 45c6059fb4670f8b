"""pandas names unnamed columns 0, 1 and so on. Above integer ids, that header is also a well-formed edge.

It shows only by breaking a habit of all the other rows. In a sorted list with each edge once, nothing tells.
"""

import numpy as np

from fosr_cli.core.arrays import Array, arc_keys
from fosr_cli.errors import DataError, option
from fosr_cli.formats.edgelist.parsed import ParsedEdgeList
from fosr_cli.formats.edgelist.values import whole_number

HABIT_ROWS = 20
# Ids that are given out as they appear stay far below this for those rows.
FAR_ID = 5 * HABIT_ROWS


def refuse_numbering_row(table: ParsedEdgeList) -> None:
    first = table.cells.row(table.layout.first)
    if table.delimiter == " " or len(table.ends) <= HABIT_ROWS or first != list(map(str, range(len(first)))):
        return
    if _are_mirrored(table.ends[1:], table.num_nodes):
        habit = "the rows below list every edge both ways"
    elif _goes_on_far_away(table):
        habit = "the rows below are in no order that starts there"
    else:
        return
    raise DataError(
        f"{table.line_of(0)}: cannot tell if this is a header or an edge, as it numbers the columns and {habit}; "
        f"pass {option('header', True)} or {option('header', False)}"
    )


def _are_mirrored(ends: Array, count: int) -> bool:
    sources, targets = ends.T
    if not np.array_equal(np.bincount(sources, minlength=count), np.bincount(targets, minlength=count)):
        return False  # This spares most files the sorting.
    return np.array_equal(np.sort(arc_keys(sources, targets)), np.sort(arc_keys(targets, sources)))


def _goes_on_far_away(table: ParsedEdgeList) -> bool:
    """Whether most of the next rows hold only large ids, and in no order."""
    columns = (table.top_texts(end, HABIT_ROWS + 1)[1:] for end in table.layout.ends)
    rows = [[whole_number(text) or 0 for text in row] for row in zip(*columns)]
    is_sorted = any(list(ids) == sorted(ids) for ids in (*zip(*rows), [*map(min, rows)], [*map(max, rows)]))
    return not is_sorted and min(rows[0]) > 1 and 2 * sum(min(row) > FAR_ID for row in rows) > len(rows)
