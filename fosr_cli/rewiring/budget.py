"""How many edges each graph gets."""

import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Graph

# These digits keep a share of the most edges that a graph may have within 64 bits.
_SHARE = re.compile(r"\s*([0-9]{1,4}(?:\.[0-9]{0,6})?|\.[0-9]{1,6})\s*%\s*")


@dataclass(frozen=True)
class Share:
    """A budget such as 5%: that share of each graph's own edges, rounded up."""

    percent: Fraction

    @classmethod
    def parse(cls, text: str) -> "Share | None":
        match = _SHARE.fullmatch(text)
        return cls(Fraction(match[1])) if match else None

    def of(self, edges: Array) -> Array:
        # In whole numbers, since 7% of 100 is 7.000000000000001 in floating point.
        return -(-edges.astype(np.int64) * self.percent.numerator // (100 * self.percent.denominator))

    def __str__(self) -> str:
        return f"{float(self.percent):f}".rstrip("0").rstrip(".") + "%"

    def __repr__(self) -> str:
        return repr(str(self))


def edges_asked(graph: Graph, k: int | Share) -> Array:
    """Return k for each member, whether or not that many fit."""
    return k.of(graph.member_edges) if isinstance(k, Share) else np.full(graph.num_members, k)
