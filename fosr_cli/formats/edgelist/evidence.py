"""Where no name says which columns hold the ends, weigh the evidence that the two taken really do.

The ends of edges draw on one set of ids, and seldom name the same node in one row. So the columns
taken are refused if another pair behaves much more like that, or if they hold what no id looks like.
"""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fosr_cli.core.arrays import Array, arc_keys
from fosr_cli.errors import DataError, option
from fosr_cli.formats.edgelist.parsed import ParsedEdgeList
from fosr_cli.formats.edgelist.values import is_number, whole_number
from fosr_cli.formats.source import DELIMITERS
from fosr_cli.tables.end_names import (
    are_coordinate_names,
    is_attribute_name,
    is_counter_name,
    is_time_name,
    named_ends,
    plain,
)

SAMPLE_ROWS = 50_000
SAMPLE_COLUMNS = 8
SAMPLE_TEXTS = 200
# Fewer rows show any pattern by chance.
FEWEST_ROWS = 6
# Two unrelated columns that should agree in this many rows agree in none less than once in a hundred times.
TELLING_LOOPS = 5
# Ratings, flags and types take no more values than this.
FEW_VALUES = 10
# Node numbers fill more of their range than this, even with some isolated. Weights seldom do.
DENSE = 0.85

_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?\b.*|\d\d?[-/.]\d\d?[-/.]\d{4}\b.*|\d\d?:\d\d:\d\d.*")
_YEAR = re.compile(r"(19|20)\d\d")
_FRACTION = re.compile(r"[.,][0-9]*[1-9]")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?")
_PUNCTUATION = " '\"()[]{},;:."


@dataclass(frozen=True)
class Pair:
    """How far two columns behave like the ends of edges."""

    rows: int
    left: int  # Distinct values in the first column,
    right: int  # in the second,
    shared: int  # and in both.
    loops: int  # Rows with one value in both,
    chance_loops: float  # and how many there would be if the columns were unrelated.

    @classmethod
    def of(cls, left: Array, right: Array) -> "Pair":
        size = int(max(left.max(), right.max())) + 1
        in_left, in_right = np.bincount(left, minlength=size), np.bincount(right, minlength=size)
        both = in_left * in_right
        return cls(
            rows=len(left),
            left=int(np.count_nonzero(in_left)),
            right=int(np.count_nonzero(in_right)),
            shared=int(np.count_nonzero(both)),
            loops=int(np.count_nonzero(left == right)),
            chance_loops=both.sum() / len(left),
        )

    @property
    def overlap(self) -> float:
        return self.shared / (self.left + self.right - self.shared)

    def far_above(self, other: "Pair") -> bool:
        """Whether it shares twice as much, and a third of all, as the ends of most graphs do."""
        return self.overlap > max(2 * other.overlap, 0.3)

    @property
    def avoids_loops(self) -> bool:
        return self.loops == 0 and self.chance_loops >= TELLING_LOOPS


def weigh_ends(table: ParsedEdgeList, own: Pair) -> None:
    """`own` is the pair of the columns taken."""
    if table.sides is None and own.loops == own.rows > 2:
        raise DataError(
            f"columns {_numbers(table.layout.ends)} are the same in every row, so this is a table of nodes, not of "
            f"edges; if other columns hold the ends, name them with {option('columns')}"
        )
    if table.sides is None and not own.shared:
        _check_ids_are_whole(table)
    if table.layout.named_ends:
        return
    if table.sides is None and table.width > 2 and table.dicts is None:
        rival = _better_pair(table, own) if own.shared else _any_linked_pair(table)
        if rival:
            taken = table.layout.ends
            raise DataError(
                f"columns {_numbers(rival)} look more like the ends of edges than columns {_numbers(taken)}; say "
                f"which hold them, with {_columns(rival)} or {_columns(taken)}"
            )
    if cause := _no_ids(table, own):
        raise DataError(f"{cause}; name the columns that hold the ends of edges with {option('columns')}")


def _numbers(columns: tuple[int, int]) -> str:
    return f"{columns[0] + 1},{columns[1] + 1}"


def _columns(columns: tuple[int, int]) -> str:
    return option("columns", (columns[0] + 1, columns[1] + 1))


def _is_candidate(table: ParsedEdgeList, index: int) -> bool:
    """Whether a column could hold an end, to judge by its place, its name and its first values."""
    name, values = table.names[index], table.top_texts(index, SAMPLE_TEXTS)
    is_index = index < table.layout.ends[0]
    is_measure = _all(_DATE, values) or _all(_YEAR, values) or _has_fractions(values)
    return not (is_index or is_measure or is_attribute_name(name) or table.is_named(name, table.relation_name))


def _any_linked_pair(table: ParsedEdgeList) -> tuple[int, int] | None:
    """The ends share no id, as in a two-sided graph. Return the pair of columns that shares most, if any does."""
    indices = [index for index in range(min(table.width, SAMPLE_COLUMNS)) if _is_candidate(table, index)]
    texts = {index: table.top_texts(index, SAMPLE_ROWS) for index in {*indices, *table.layout.ends}}
    values = {index: set(own) - {""} for index, own in texts.items()}
    few = np.clip(max(len(values[end]) for end in table.layout.ends) / 2, FEW_VALUES / 2, FEW_VALUES)
    shared = {}
    for left, right in combinations(indices, 2):
        common = values[left] & values[right]
        fewer, more = sorted((len(values[left]), len(values[right])))
        # Ratings, flags and types agree with each other in some rows, and small numbers with numeric ids too.
        agree = any(map(str.__eq__, texts[left], texts[right]))
        if all(map(is_number, common)):
            is_scale = fewer <= few and (agree or 2 * fewer <= more)
            by_chance = is_scale or len(common) < min(more / 10, SAMPLE_ROWS / 100)
        else:
            by_chance = more <= few and agree
        if common and not by_chance:
            shared[left, right] = len(common)
    return max(shared, key=lambda pair: shared[pair], default=None)


def _better_pair(table: ParsedEdgeList, own: Pair) -> tuple[int, int] | None:
    """The ends share ids, but so may a counter, a time or a type. Return a pair that is far more like ends."""
    first, second = table.layout.ends
    third, is_key = second + 1, own.left == own.rows
    if own.rows < FEWEST_ROWS:
        return None
    named = named_ends(table.layout.header or [])
    if is_key and named and named.columns != (first, second) and _is_candidate(table, named.columns[0]):
        return named.columns
    is_evident = own.overlap >= 0.5 and not own.loops and not is_key
    if is_evident or third >= table.width or not _is_candidate(table, third) or _is_surely_weights(table, third):
        return None
    codes, spans = table.cells.number(*(table.cells.column(index, table.rows) for index in (first, second, third)))
    later, outer = Pair.of(codes[:, 1], codes[:, 2]), Pair.of(codes[:, 0], codes[:, 2])
    top = codes[:SAMPLE_ROWS]
    distinct = len(np.unique(arc_keys(top[:, 1], top[:, 2]))) / len(top)
    is_tree = is_key and not own.loops and own.right - own.shared == 1
    # A time or a layer first: the next two avoid each other as only ends do, or share far more.
    if later.avoids_loops and (own.loops or later.overlap > own.overlap):
        return second, third
    # Not so a tree's parents and weights, nor its children and the numbers of its edges.
    is_of_tree = (is_tree and (later.loops > 0 or distinct < 1)) or later.left == later.right == own.rows
    if later.far_above(own) and distinct > 0.5 and not is_of_tree:
        return second, third
    # A key first counts the rows, or lists a tree's children. But parents and weights make loops, repeats and gaps.
    is_simple_graph = distinct == 1 and not later.loops and later.shared > 1 and 2 * later.right >= later.left
    if is_key and own.right < own.rows and is_simple_graph:
        is_dense = _density(table.cells.short_texts(spans), codes[:, 1:]) > DENSE
        if later.overlap > own.overlap or own.loops or is_dense:
            return second, third
    # A type in the middle, as in a knowledge graph's triples.
    if outer.far_above(own) and not is_key and outer.loops <= own.loops:
        return first, third
    return None


def _is_surely_weights(table: ParsedEdgeList, index: int) -> bool:
    """Whether a large file can be spared the numbering of this column, as it varies far less than either end."""
    step = len(table.ends) // SAMPLE_ROWS
    if step < 2:
        return False
    codes, _ = table.cells.number(table.cells.column(index, slice(table.layout.first, None, step)))
    return 3 * (codes.max() + 1) < min(np.count_nonzero(np.bincount(nodes)) for nodes in table.ends[::step].T)


def _density(texts: Array | None, codes: Array) -> float:
    """Return how much of their range the values fill, if they are integers."""
    used = None if texts is None else texts[np.bincount(codes.ravel(), minlength=len(texts)) > 0]
    if used is None or np.strings.str_len(used).max() > 18 or not np.strings.isdigit(used).all():
        return 0
    return len(used) / (int(np.ptp(used.astype(np.int64))) + 1)


def _has_fractions(texts: list[str]) -> bool:
    return all(map(is_number, texts)) and any(whole_number(text) is None and _FRACTION.search(text) for text in texts)


def _no_ids(table: ParsedEdgeList, own: Pair) -> str | None:
    """Say why one of the columns taken holds no ids, if that is so."""
    first, second = table.layout.ends
    names = table.names[first], table.names[second]
    if table.layout.header and table.width > 2 and (is_time_name(names[0]) or _counts_rows(names[0], own)):
        return f"column {first + 1}, {names[0]!r}, numbers or dates the rows"
    if table.layout.header and table.width > 2 and are_coordinate_names(table.layout.header[first:]):
        return f"{names[0]!r} and {names[1]!r} are the coordinates of one point"
    describes = is_attribute_name(names[1]) or plain(names[1]) in ("name", "title", "x")
    if table.layout.header and describes and own.left == own.rows and not is_attribute_name(names[0]):
        return f"each row has its own {names[0]!r} and a {names[1]!r}, so this looks like a table of nodes"
    if own.rows < FEWEST_ROWS or (own.shared and table.sides is None):
        return None
    texts = [table.top_texts(end, SAMPLE_TEXTS) for end in (first, second)]
    for end, values in zip((first, second), texts):
        if _all(_DATE, values) or (table.width > 2 and _all(_UNIX_TIME, values) and values == sorted(values)):
            return f"column {end + 1} holds times"
        if _has_fractions(values):
            return f"column {end + 1} holds fractions, as in a table of nodes or a matrix"
    numeric = [all(map(is_number, values)) for values in texts]
    # The leaves of a few stars count the rows too.
    is_counter = table.width > 2 and own.right > FEW_VALUES and table.counts_rows(first)
    if own.left == own.rows and own.right > 1 and (numeric[0] != numeric[1] or is_counter):
        return f"column {first + 1} only names the rows, as in a table of nodes, a matrix or a list with a counter"
    return None


def _counts_rows(name: str, own: Pair) -> bool:
    return bool(plain(name)) and is_counter_name(name) and own.left == own.rows


def _all(pattern: re.Pattern[str], texts: list[str]) -> bool:
    return all(map(pattern.fullmatch, texts))


def _check_ids_are_whole(table: ParsedEdgeList) -> None:
    """The ends share no id. Refuse if they would, but for punctuation or a second separator."""
    if table.delimiter_settled:
        return
    sources, targets = (table.top_texts(end, SAMPLE_TEXTS) for end in table.layout.ends)
    bare = [{text.strip(_PUNCTUATION) for text in texts} for texts in (sources, targets)]
    marked = [texts for texts, own in zip((sources, targets), bare) if not own & set(texts)]
    if marked and bare[0] & bare[1]:
        raise DataError(
            f"{table.line_of(0)}: punctuation would end up in ids such as {marked[0][0]!r}; write two bare ids a row, "
            f"or if it is part of them pass {option('delimiter')}"
        )
    if not table.layout.named_ends and len(sources) > 1 and not table.cells.has_quotes:
        _check_one_separator(table, sources, targets)


def _check_one_separator(table: ParsedEdgeList, sources: list[str], targets: list[str]) -> None:
    for name, other in DELIMITERS.items():
        rows = [[*source.split(other), *target.split(other)] for source, target in zip(sources, targets)]
        if other == table.delimiter or len({len(row) for row in rows}) > 1 or len(rows[0]) == 2:
            continue
        are_numbers = all(is_number(row[0]) and is_number(row[1]) for row in rows)
        are_linked = len({row[0] for row in rows} & {row[1] for row in rows}) > len(rows) / 10
        # Spaces and commas before a space are usual in names, and between tabs anything is.
        is_prose = other == " " or all(f"{other} " in source + target for source, target in zip(sources, targets))
        if are_numbers or are_linked or not (is_prose or table.delimiter == "\t"):
            raise DataError(
                f"every row splits evenly on both {table.delimiter!r} and {other!r}; "
                f"name the separator, as with {option('delimiter', name)}"
            )
