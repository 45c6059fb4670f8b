"""The curvature of a graph's edges, as the API returns it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Column, Edit, Graph
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.patching import NewValues, make_patch
from fosr_cli.tables.table import Table


@dataclass(eq=False, repr=False)
class Curvature:
    """`values[i]` is the balanced Forman curvature of `edges[i]`. Each undirected edge appears once."""

    table: Table
    analysed: Graph
    values: Array

    @property
    def edges(self) -> Any:
        """A list of label pairs, or for arrays a (count, 2) array."""
        return self.table.label_pairs(self.analysed.pairs)

    def to_dict(self) -> dict[tuple[Any, Any], float]:
        edges = self.edges
        return dict(zip(edges if isinstance(edges, list) else map(tuple, edges.tolist()), self.values.tolist()))

    @cached_property
    def patch(self) -> Patch:
        return make_patch(
            self.table, Edit(columns={"curvature": Column(self.values, np.empty(0))}), NewValues(), self.analysed
        )

    @property
    def per_row(self) -> Array:
        """One value for each edge as the input lists it, such as each column of an `edge_index`. Loops get 0."""
        return next(iter(self.patch.created.values()))

    def most_negative(self, count: int, edges: slice = slice(0, None)) -> list[dict[str, Any]]:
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
        starts = (graph.indptr[graph.ptr] // 2).tolist()
        for index, nodes in enumerate(graph.member_nodes.tolist()):
            edges = slice(starts[index], starts[index + 1])
            values = self.values[edges]
            statistics: dict[str, Any] = {"min": np.min, "median": np.median, "mean": np.mean, "max": np.max}
            yield {
                "name": self.table.member_name(index),
                "nodes": nodes,
                "edges": len(values),
                "negative": int((values < -1e-12).sum()),
                **{name: float(of(values)) if len(values) else None for name, of in statistics.items()},
                "most_negative": [
                    {key: value for key, value in edge.items() if key != "graph"}
                    for edge in self.most_negative(top, edges)
                ],
            }

    def __repr__(self) -> str:
        return f"<Curvature of {len(self.values)} edges>"
