"""Refuse the edge lists that could be read in two ways, naming the cause."""

import re

import numpy as np

from fosr_cli.errors import DataError, option
from fosr_cli.formats.edgelist.cells import Cells
from fosr_cli.formats.edgelist.evidence import FEWEST_ROWS, Pair, weigh_ends
from fosr_cli.formats.edgelist.numbering_row import refuse_numbering_row
from fosr_cli.formats.edgelist.parsed import ParsedEdgeList
from fosr_cli.formats.edgelist.values import is_number
from fosr_cli.formats.source import ReadOptions
from fosr_cli.tables.end_names import two_sided

SAMPLE_ROWS = 2_000
# With more words than this, the ids are simply of mixed kinds.
MAX_STRAYS = 2
_GAPS = ("na", "n/a", "nan", "null", "none", "\\n")
_SEPARATORS = re.compile(r"[ ,;|]+")


def refuse_ambiguity(table: ParsedEdgeList, options: ReadOptions) -> None:
    own = Pair.of(*table.ends.T)
    if options.comments is None:
        _check_comments(table)
    if options.bipartite is None and own.shared and (sign := _sign_of_two_sides(table, own)):
        raise DataError(
            f"{sign}, so the ends seem to be two id spaces, in which one id names two nodes; "
            f"pass {option('bipartite', True)}, or {option('bipartite', False)} if it names one"
        )
    if options.header is None and table.layout.header is None:
        refuse_numbering_row(table)
    if table.layout.header is None and table.width > 2 and table.dicts is None:
        _check_uneven_rows(table)
    if options.columns is None:
        _check_strays(table)
        if table.sides is None:
            _check_padding(table)
        if own.left == own.rows >= FEWEST_ROWS:
            _check_neighbour_lists(table)
    weigh_ends(table, own)


def _check_comments(table: ParsedEdgeList) -> None:
    cells, layout = table.cells, table.layout
    has_header_row = layout.header is not None and not layout.header_is_comment
    data_start = layout.header_stop if has_header_row else cells.row_start(layout.first)
    widths = set(np.flatnonzero(np.bincount(cells.widths[layout.first :])).tolist())
    for start in cells.comment_starts[cells.comment_starts >= layout.header_stop].tolist():
        line = cells.line(start)
        own = Cells(line, table.delimiter, comments=False)
        names = own.row(0) if len(own) else []
        if len(names) < 2 or own.widths[0] not in widths or not names[0].strip("#%"):
            continue
        # Before the data it is a comment, unless it links to a node of the graph.
        is_remark = line[1:2] == b" " and start < cells.row_start(layout.first)
        if not is_remark and (start > data_start or any(map(table.has_id, names[:2]))):
            raise DataError(
                f"line {table.text.line_at(start)}: cannot tell if this is a comment or an edge from "
                f"{names[0]!r}; pass {option('comments', True)} or {option('comments', False)}"
            )


def _sign_of_two_sides(table: ParsedEdgeList, own: Pair) -> str | None:
    cells, layout = table.cells, table.layout
    above = cells.comment_starts[cells.comment_starts < cells.row_start(layout.first)]
    if any(re.match(rb"%+\s*bip\b", cells.line(start)) for start in above.tolist()):
        return "the file declares `% bip`"
    source, target = (table.names[end] for end in layout.ends)
    if layout.header and two_sided(source, target):
        return f"the columns are named {source!r} and {target!r}"
    # Unrelated numberings meet in a row by chance, and the shorter lies within the longer.
    fewer, more = sorted((own.left, own.right))
    is_nested = own.shared == fewer and 1.2 * fewer < more < own.rows
    by_chance = own.chance_loops / 3 <= own.loops <= min(3 * own.chance_loops, fewer - 1)
    if is_nested and by_chance and own.loops > 1 and fewer >= FEWEST_ROWS and _each_counts_up(table):
        return f"one column numbers {own.left:,} things and the other {own.right:,}, and some rows pair equal numbers"
    return None


def _each_counts_up(table: ParsedEdgeList) -> bool:
    """Whether each end column holds every integer from 0 or 1 to its largest."""
    texts = table.cells.short_texts(table.id_spans)
    if texts is None or texts.itemsize > 18 or not np.strings.isdigit(texts).all():
        return False
    columns = (texts[np.bincount(nodes, minlength=len(texts)) > 0].astype(np.int64) for nodes in table.ends.T)
    return all(values.min() <= 1 and np.ptp(values) + 1 == len(values) for values in columns)


def _check_uneven_rows(table: ParsedEdgeList) -> None:
    """Rows of different lengths are fine if some lack attributes, but not if the rest is more targets."""
    cells, first, last_end = table.cells, table.layout.first, max(table.layout.ends)
    widths = cells.widths[first:]
    shortest = int(widths.min())
    longer = first + np.flatnonzero(widths > shortest)[:SAMPLE_ROWS]
    extras = [(row, text) for row in longer.tolist() for text in cells.row(row)[shortest:] if text]
    if not extras:
        return
    ids, named = set(table.labels(np.arange(table.num_nodes))), table.layout.named_ends
    words = [(row, text) for row, text in extras if not is_number(text)]
    suspects = [row for row, text in words if text in ids]
    could_be_cut_id = shortest == last_end + 1 and (last_end > 1 or (table.delimiter == " " and not named))
    if words and not suspects and could_be_cut_id:
        suspects = [words[0][0]]
    elif not named and not suspects and all(text.isdecimal() for _, text in extras):
        # Attributes make two or three lengths. Neighbours make more, or at least give each source one row.
        lengths, one_row_each = len(np.unique(widths)), np.bincount(table.ends[:, 0]).max() == 1
        if lengths > 3 or (one_row_each and (lengths > 2 or all(text in ids for _, text in extras))):
            suspects = [extras[0][0]]
    if suspects:
        hint = "" if words else f", or pass {option('columns', (1, 2))} if the rest are attributes"
        raise DataError(
            f"{table.line_of(suspects[0] - first)}: this row seems to hold several targets, as in an adjacency list, "
            f"or an id with the delimiter in it; write one edge a row, with quotes around such ids{hint}"
        )


def _check_neighbour_lists(table: ParsedEdgeList) -> None:
    """Each source has one row. Refuse it if that lists neighbours, in further cells or packed into one."""
    source, target = table.layout.ends
    rows = [table.cells.row(row) for row in range(table.layout.first, len(table.cells))[:SAMPLE_ROWS]]
    further = [] if table.layout.named_ends else [row[source:] for row in rows]
    packed = [_SEPARATORS.split(row[target]) for row in rows]
    if any(len(row) > 3 for row in further) and all(len(set(row)) == len(row) for row in further):
        listed = {text for row in further for text in row[2:]}
    else:
        listed = {text for row in packed if len(row) > 1 for text in row}
    if 2 * len(listed) > len(rows) and listed <= set(table.labels(np.arange(table.num_nodes))):
        raise DataError(
            "each row seems to hold a node and several targets, as in an adjacency list; write one edge a row, "
            f"or pass {option('columns', (source + 1, target + 1))} if these are the ends"
        )


def _check_padding(table: ParsedEdgeList) -> None:
    """Refuse numbers that have leading zeros in one end column alone, so that each node would be two."""
    columns = [set(table.top_texts(end, SAMPLE_ROWS)) for end in table.layout.ends]
    for padded, bare in (columns, columns[::-1]):
        if len(set(map(len, padded))) > 1:
            continue
        twins = sorted(text for text in padded - bare if text.isdecimal() and text.lstrip("0") in bare)
        if len(twins) >= FEWEST_ROWS and not any(text[:1] == "0" and text != "0" for text in bare):
            raise DataError(
                f"one end column has leading zeros and the other has none, as in {twins[0]!r} and "
                f"{twins[0].lstrip('0')!r}; spell each node one way, or if those are two nodes name the ends with "
                f"{option('columns')}"
            )


def _check_strays(table: ParsedEdgeList) -> None:
    """Refuse the odd word among numeric ids where it marks a gap, or stands in a last row such as `Total 78`."""
    initials = table.cells.bytes[table.cells.unquoted(table.id_spans)[0]]
    words = np.flatnonzero(initials > ord("9"))
    if not 0 < len(words) <= MAX_STRAYS < table.num_nodes - FEWEST_ROWS:
        return
    for node, word in zip(words.tolist(), table.labels(words)):
        row = int((table.ends == node).any(1).argmax())
        if word.lower() in _GAPS or row == len(table.ends) - 1:
            raise DataError(
                f"{table.line_of(row)}: {word!r} stands among numeric ids, like a missing value or a footer; "
                f"delete such rows, or if it is a node name the ends with {option('columns')}"
            )
