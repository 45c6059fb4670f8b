"""Which entries of the diffusion matrix are wanted."""

from typing import NamedTuple

from fosr_cli.errors import DataError

MAX_ADDED = 20_000_000


class Request(NamedTuple):
    """Entries of at least `eps`, or each node's `top_k`, or else the `k` largest that are no edge."""

    alpha: float
    eps: float | None
    top_k: int | None
    k: int

    @property
    def tolerance(self) -> float:
        """The error allowed in an approximate entry."""
        if self.eps is not None:
            return min(self.alpha / 100, self.eps / 10)
        return self.alpha / 100 / max(1, (self.top_k or 0) / 8)


def check_count(added: float) -> None:
    if added > MAX_ADDED:
        raise DataError(
            f"DIGL would add about {added:,.0f} edges, past its limit of {MAX_ADDED:,}; "
            "raise --eps, lower --top-k, or use -k"
        )
