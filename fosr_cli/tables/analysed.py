"""From tables to the simple undirected graph that is analysed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import offsets
from fosr_cli.core.graph import UNWEIGHTED, Graph
from fosr_cli.errors import FosrError
from fosr_cli.tables.table import Table
from fosr_cli.tables.weights import weighted_pairs


def graph_of(tables: Sequence[Table], weight: str | None = None, merge: str | None = None) -> Graph:
    """Return the simple undirected graph that is analysed, with every table's members in order."""
    if len(tables) == 1:
        return Graph.from_pairs(tables[0].ptr, *weighted_pairs(tables[0], weight, merge))
    pairs, weights = zip(*(weighted_pairs(table, weight, merge) for table in tables))
    firsts = offsets([table.num_nodes for table in tables])
    ptr = firsts
    if any(table.dataset for table in tables):
        ptr = np.concatenate([[0], *(table.ptr[1:] + first for table, first in zip(tables, firsts))])
    limits.check_size(int(ptr[-1]), limits.MAX_NODES, "nodes")
    ends = np.concatenate([own.T for own in pairs], axis=1) + np.repeat(firsts[:-1], list(map(len, pairs)))
    return Graph.from_pairs(ptr, ends.T, np.concatenate(weights) if weight else UNWEIGHTED)


def member_names(tables: Sequence[Table]) -> Iterator[str]:
    return (table.member_name(index) for table in tables for index in range(len(table.ptr) - 1))


@contextmanager
def naming_the_culprit(tables: Sequence[Table]) -> Iterator[None]:
    """Begin the message of an error in work on the tables' graph with the name of the member at fault."""
    try:
        yield
    except FosrError as error:
        culprit = tables[0].name if error.member is None else next(islice(member_names(tables), error.member, None))
        raise type(error)(f"{culprit}: {error}") from None
