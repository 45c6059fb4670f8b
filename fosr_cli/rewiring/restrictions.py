"""From options that name ids and attributes to the `AllowedPairs` that a method sees."""

from collections.abc import Sequence
from os import PathLike

import numpy as np

from fosr_cli.core.allowed import AllowedPairs
from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph
from fosr_cli.errors import DataError, OptionError, option
from fosr_cli.rewiring.settings import Settings
from fosr_cli.tables.adapters import adapt
from fosr_cli.tables.table import Table


def allowed_pairs(tables: Sequence[Table], graph: Graph, settings: Settings) -> AllowedPairs:
    two_sided = any(table.sides is not None for table in tables)
    if not (settings.restrictions or two_sided):
        return AllowedPairs(graph)
    sides = []
    if two_sided:
        settings.check_obeys("bipartite")
        # In a table with one id space, every node is a side of its own.
        sides.append(np.concatenate([np.arange(one.num_nodes) if one.sides is None else one.sides for one in tables]))
    if settings.across is not None:
        sides.append(_attribute_codes(tables, settings.across, "across"))
    return AllowedPairs(
        graph,
        listed=None if settings.allow is None else _listed(tables, graph, settings.allow),
        max_hops=settings.max_hops,
        groups=None if settings.within is None else _attribute_codes(tables, settings.within, "within"),
        sides=np.column_stack(sides) if sides else None,
        capacity=None if settings.max_per_node is None else np.full(graph.num_nodes, settings.max_per_node),
    )


def _attribute_codes(tables: Sequence[Table], name: str, asked_by: str) -> Array:
    """Number the values of a node attribute. Pairs never span tables, so each table counts from 0."""
    return np.concatenate([_codes(table, name, asked_by) for table in tables])


def _codes(table: Table, name: str, asked_by: str) -> Array:
    spellings = [own for own in (name, f"node_{name}", name.removeprefix("node_")) if own in table.node_names]
    if not spellings:
        known = ", ".join(table.node_names) or "none"
        raise DataError(f"{table.name}: no node attribute is named {name!r} ({option(asked_by)}); it has {known}")
    values = table.node_column(spellings[0]).reshape(table.num_nodes, -1)
    missing = (np.equal(values, np.array(None)) if values.dtype == object else False) | (values != values)
    if missing.any():
        (node,) = table.labels(missing.any(1).nonzero()[0][:1])
        raise DataError(f"{table.name}: the node {node} has no value for {name!r} ({option(asked_by)})")
    if values.dtype == object:
        seen: dict[object, int] = {}
        keys = (tuple(one if one.__hash__ else repr(one) for one in row) for row in values.tolist())
        return np.array([seen.setdefault(key, len(seen)) for key in keys])
    return np.unique(values, axis=0 if values.shape[1] > 1 else None, return_inverse=True)[1].ravel()


def _listed(tables: Sequence[Table], graph: Graph, allow: object) -> Graph:
    if graph.num_members > 1:
        raise OptionError(f"{option('allow')} names the nodes of one graph, so it does not apply to several")
    table = tables[0]
    listing = _listing(allow, two_sided=table.sides is not None)
    rows = np.arange(0) if listing is None else np.flatnonzero(listing.pairs[:, 0] != listing.pairs[:, 1])
    pairs = np.empty((len(rows), 2), np.int64)
    if listing is None:
        return Graph.from_pairs(graph.ptr, pairs)
    for end in (0, 1):
        used, which = np.unique(listing.ends[rows, end], return_inverse=True)
        ids = listing.labels(used)
        pairs[:, end] = table.nodes_named(ids, None if table.sides is None else end)[which]
        if (unknown := pairs[:, end] < 0).any():
            row = unknown.argmax()
            raise DataError(
                f"{listing.place(rows[row])}: {table.name} has no node {str(ids[which[row]])!r} ({option('allow')})"
            )
    return Graph.from_pairs(graph.ptr, pairs)


def _listing(allow: object, two_sided: bool) -> Table | None:
    """Return the allowed pairs as a table, or None if there are none."""
    if isinstance(allow, Table):
        return allow
    if isinstance(allow, (str, PathLike)):
        return _read_listing(allow, two_sided)
    if isinstance(allow, (set, frozenset)) or hasattr(allow, "__next__"):
        allow = list(allow)  # type: ignore[call-overload]
    if 0 in getattr(allow, "shape", ()) or (isinstance(allow, (list, tuple)) and not allow):
        return None
    return adapt(allow, None, option("allow"), bipartite=two_sided)


def _read_listing(path: str | PathLike[str], two_sided: bool) -> Table:
    from fosr_cli.formats import read

    try:
        return read(path)
    except DataError as error:
        # A short list often gives no sign of what its rows are. The graph's own ids then vouch for the plain reading.
        try:
            return read(path, header=False, columns=(1, 2))
        except (DataError, OptionError):
            raise error from None
