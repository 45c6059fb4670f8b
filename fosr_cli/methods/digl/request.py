"""Which entries of the diffusion matrix are wanted."""

from typing import NamedTuple

import numpy as np

from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError, option

MAX_ADDED = 20_000_000
DROPPED_BITS = 29  # Of a float's 52, which leaves about 7 digits.


class Request(NamedTuple):
    """Entries of at least `eps`, or each node's `top_k`, or else the `k` largest that are no edge."""

    alpha: float
    eps: float | None
    top_k: int | None
    k: int

    @property
    def by_count(self) -> bool:
        return self.eps is None and not self.top_k

    @property
    def tolerance(self) -> float:
        """The error allowed in an approximate entry. The largest entries are near alpha, so it goes with that."""
        if self.eps is not None:
            return min(self.alpha / 100, self.eps / 10)
        return self.alpha / 100 / max(1, (self.top_k or 0) / 8)  # A longer list reaches down to smaller values.


def rounded(values: Array) -> Array:
    """Round values of any size to about 7 digits, so that the order of nodes, not of arithmetic, settles ties."""
    bits = np.ascontiguousarray(values).view(np.int64) + 2 ** (DROPPED_BITS - 1)
    bits &= -(2**DROPPED_BITS)
    return bits.view(np.float64)


def check_count(added: float) -> None:
    if added > MAX_ADDED:
        raise DataError(
            f"DIGL would add about {added:,.0f} edges, past its limit of {MAX_ADDED:,}; "
            f"raise {option('eps')}, or use a lower {option('top_k')} or {option('k')}"
        )
