"""The curvature of a graph's edges, as the API returns it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Column, Edit, Graph
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.patching import NewValues, make_patch
from fosr_cli.tables.table import Table

ROUNDING = 1e-12  # A curvature this close to 0 is 0.
BAND = 0.25


class Kind(NamedTuple):
    title: str
    highest: float  # No curvature of either kind is as low as -2.


KINDS = {"forman": Kind("balanced Forman curvature", 1.5), "ollivier": Kind("Ollivier curvature", 1.0)}


@dataclass(eq=False, repr=False)
class Curvature:
    """`values[i]` is the curvature of `edges[i]`. Each undirected edge appears once."""

    table: Table
    analysed: Graph
    values: Array
    kind: str
    idleness: float | None  # None unless the kind has one.

    @property
    def edges(self) -> Any:
        """A list of label pairs, or for arrays a (count, 2) array."""
        return self.table.label_pairs(self.analysed.pairs)

    def to_dict(self) -> dict[tuple[Any, Any], float]:
        edges = self.edges
        return dict(zip(edges if isinstance(edges, list) else map(tuple, edges.tolist()), self.values.tolist()))

    @cached_property
    def patch(self) -> Patch:
        edit = Edit(columns={"curvature": Column(self.values, np.empty(0))})
        return make_patch(self.table, edit, NewValues(), self.analysed)

    @property
    def per_row(self) -> Array:
        """One value for each edge as the input lists it, such as each column of an `edge_index`. Loops get 0."""
        return next(iter(self.patch.created.values()))

    def most_negative(self, count: int, edges: slice = slice(0, None)) -> list[dict[str, Any]]:
        """Return the graph, ends and curvature of the least curved edges, lowest first."""
        lowest = edges.start + np.argsort(self.values[edges], kind="stable")[:count]
        pairs = self.analysed.pairs[lowest]
        rows = zip(
            self.analysed.member_of(pairs[:, 0]).tolist(), self.table.label_pairs(pairs), self.values[lowest].tolist()
        )
        return [
            {"graph": self.table.member_name(member), "source": source, "target": target, "curvature": value}
            for member, (source, target), value in rows
        ]

    def records(self, top: int = 10) -> Iterator[dict[str, Any]]:
        """Yield the record that `fosr curvature --json` prints for each graph."""
        graph = self.analysed
        statistics: dict[str, Any] = {"min": np.min, "median": np.median, "mean": np.mean, "max": np.max}
        starts = (graph.indptr[graph.ptr] // 2).tolist()
        for index, nodes in enumerate(graph.member_nodes.tolist()):
            edges = slice(starts[index], starts[index + 1])
            values = self.values[edges]
            yield {
                "name": self.table.member_name(index),
                "kind": self.kind,
                "idleness": self.idleness,
                "nodes": nodes,
                "edges": len(values),
                "negative": _count_negative(values),
                **{name: float(of(values)) if len(values) else None for name, of in statistics.items()},
                "most_negative": [
                    {key: value for key, value in edge.items() if key != "graph"}
                    for edge in self.most_negative(top, edges)
                ],
            }

    def __repr__(self) -> str:
        return f"<Curvature of {len(self.values)} edges>"


@dataclass(eq=False)
class Overview:
    """The curvatures of several inputs, all of one kind, taken together."""

    parts: Sequence[Curvature]

    @property
    def kind(self) -> Kind:
        return KINDS[self.parts[0].kind]

    @property
    def num_graphs(self) -> int:
        return sum(part.analysed.num_members for part in self.parts)

    @cached_property
    def values(self) -> Array:
        return np.concatenate([part.values for part in self.parts])

    @property
    def negative(self) -> int:
        return _count_negative(self.values)

    def bands(self) -> list[tuple[float, float, int]]:
        """Return the ends of each band from the lowest in use to the highest, and how many edges it holds."""
        if not len(self.values):
            return []
        band = np.floor((self.values + ROUNDING) / BAND).astype(int)
        counts = enumerate(np.bincount(band - band.min()).tolist(), int(band.min()))
        return [(step * BAND, (step + 1) * BAND, count) for step, count in counts]

    def most_negative(self, count: int) -> list[dict[str, Any]]:
        edges = (edge for part in self.parts for edge in part.most_negative(count))
        return sorted(edges, key=lambda edge: edge["curvature"])[:count]


def _count_negative(values: Array) -> int:
    return int((values < -ROUNDING).sum())
