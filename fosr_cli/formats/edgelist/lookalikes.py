"""Tables that look like an edge list and hold a graph in another way. Each test sees only the rows at the top."""

from collections import Counter
from itertools import combinations

import numpy as np

from fosr_cli.errors import DataError, option
from fosr_cli.formats.edgelist.cells import Cells
from fosr_cli.formats.edgelist.values import is_number

SAMPLE_ROWS = 50
SAMPLE_COLUMNS = 200
FEW_COLUMNS = 8
FEWEST_FACES, SAMPLE_FACES = 8, 1_000


def top_rows(cells: Cells, first: int = 0) -> list[list[str]]:
    return [cells.row(row) for row in range(first, min(len(cells), first + SAMPLE_ROWS))]


def refuse_brackets(cells: Cells) -> None:
    """Refuse printed tuples and lists, whose brackets the delimiter would cut into the ids."""
    rows = top_rows(cells)
    cut = list(filter(None, map(_cut_id, rows)))
    if 2 * len(cut) > len(rows):
        raise DataError(
            f"the rows are printed tuples or lists, so brackets would end up in ids such as {cut[0]!r}; write two "
            f"bare or quoted ids a row, or if these are the ids pass {option('delimiter')}"
        )


def _cut_id(row: list[str]) -> str | None:
    """Return the first of two cells that opens a bracket which a later cell closes."""
    for left, right in ("()", "[]", "{}"):
        opened = [cell.count(left) - cell.count(right) for cell in row]
        if sum(opened) == 0 and max(opened[:2], default=0) > 0:
            return row[0] if opened[0] > 0 else row[1]
    return None


def refuse_multiline_adjacency(cells: Cells) -> None:
    """NetworkX's has a row with a node and its degree, and then a row for each neighbour, with a dict."""
    if any(len(row) > 1 and row[1].startswith(("{}", "{'")) for row in top_rows(cells)):
        raise DataError(
            "a dict stands where a target should, as in NetworkX's multiline adjacency list; write one edge a row"
        )


def refuse_faces(cells: Cells, first: int) -> None:
    """Refuse the triangles of a mesh. No side lies in more than two of them, and most lie in two."""

    def is_face(row: list[str]) -> bool:
        return len(set(row)) == len(row) == 3 and all(map(str.isdecimal, row))

    if len(cells) - first < FEWEST_FACES or not all(map(is_face, top_rows(cells, first))):
        return
    faces = [cells.row(row) for row in range(first, len(cells))[:SAMPLE_FACES]]
    sides = Counter(side for face in faces for side in combinations(sorted(face), 2))
    # Edges that are listed both ways share a side too, but with the same third number, their weight.
    are_distinct = len(set(map(frozenset, faces))) == len(faces)
    if are_distinct and all(map(is_face, faces)) and max(sides.values()) == 2 and len(sides) < 2 * len(faces):
        raise DataError(
            "the rows look like the triangles of a mesh; write one edge a row, "
            f"or pass {option('columns', (1, 2))} if the third column is an attribute"
        )


def refuse_metis(cells: Cells) -> None:
    """METIS has `nodes edges [format [weights]]` and then a row for each node, in which every edge stands twice."""
    counts = cells.row(0)
    if not 2 <= len(counts) <= 4 or not all(text.isdecimal() and len(text) < 12 for text in counts):
        return
    nodes, edges, code, node_weights = [*map(int, counts), 0, 0][:4]
    sizes, has_node_weights, has_edge_weights = code // 100, code // 10 % 10, code % 10
    expected = 2 * edges * (1 + has_edge_weights) + nodes * (sizes + has_node_weights * max(node_weights, 1))
    # An isolated node's row is blank, and so no row. Even rows that fit by chance are edges.
    rows = len(cells) - 1
    fits = rows == nodes or (rows < nodes and len(np.unique(cells.widths[1:])) > 1)
    if fits and rows > 2 and cells.widths[1:].sum() == expected:
        raise DataError(
            "this looks like a METIS file, with the counts and then each node's neighbours; write one edge a row"
        )


def refuse_matrix(cells: Cells, first: int) -> None:
    """Refuse an adjacency, incidence or feature matrix, with or without labels, and a (2, E) array."""
    count, top = len(cells) - first, top_rows(cells, first)
    if len({len(row) for row in top}) > 1 or len(top[0]) < 3 or count < 2:
        return
    # The first column may hold labels, and so may the last.
    if not all(is_number(text) for row in top for text in row[1 : max(2, len(row) - 1)][:SAMPLE_COLUMNS]):
        return
    is_edge_index = count == 2 and len(top[0]) > 4 and all(text.isdecimal() for text in top[0])
    if is_edge_index or _is_adjacency(top, count) or _is_mostly_flags(top):
        raise DataError(
            "this looks like a matrix, not one edge a row; save it as an edge list or .npz, "
            f"or pass {option('columns', (1, 2))}"
        )


def _values(rows: list[list[str]]) -> np.ndarray:
    return np.array([[float(text.replace(",", ".")) if is_number(text) else np.nan for text in row] for row in rows])


def _is_adjacency(top: list[list[str]], count: int) -> bool:
    """Whether the table is square, but for labels above or to the left, and symmetric or with an empty diagonal."""
    width = len(top[0])
    for above, left in ((0, 0), (0, 1), (1, 0), (1, 1)):
        if count - above == width - left > 2:
            corner = _values([row[left : left + len(top) - above] for row in top[above:]])
            if not corner.diagonal().any() or np.array_equal(corner, corner.T):
                return True
    return False


def _is_mostly_flags(top: list[list[str]]) -> bool:
    """Whether the second column, like those after it, is all 0 and 1 or mostly 0, as no column of ids is."""
    block = _values([row[1:SAMPLE_COLUMNS] for row in top])
    if block.shape[1] < 3 or len(block) < 3:
        return False
    if block.shape[1] <= FEW_COLUMNS and len(np.unique(block[:, 0])) == 1:
        return False  # The hub of a star, and some flags.
    flags = (block == 0) | (block == 1) | np.isnan(block)
    return bool(flags.all() or (block == 0).mean() > 0.5 and (block[:, 0] == 0).mean() > 0.3)


def is_sif(cells: Cells) -> bool:
    """Whether the rows are a node, one of a few types and more nodes. It only explains a refusal, so it is loose."""
    rows = [row for row in top_rows(cells) if len(row) > 1]
    if not rows or min(map(len, rows)) < 3:
        return False
    sources, types = {row[0] for row in rows}, {row[1] for row in rows}
    targets = {cell for row in rows for cell in row[2:]}
    are_types = 3 * len(types) <= len(rows) and not any(map(is_number, types)) and not types & (sources | targets)
    return are_types and bool(sources & targets)
