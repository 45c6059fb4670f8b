"""The rows that were asked for, checked before any data is read."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from fosr_cli.errors import OptionError, option
from fosr_cli.experiments.contenders import CONTENDERS, Contender
from fosr_cli.experiments.gnn.choices import BASELINES
from fosr_cli.rewiring.budget import Share
from fosr_cli.rewiring.settings import Settings
from fosr_cli.rewiring.shared_options import check_shared


class Request(NamedTuple):
    name: str
    k: int | str | None = None
    settings: Settings | None = None  # None for no rewiring, and for the baselines.
    has_own_seed: bool = False  # As in `fosr:seed=3`, which asks about that one set of edges.


def requests_for(methods: Sequence[str], budgets: Sequence[int | str], shared: Mapping[str, Any]) -> list[Request]:
    """Return no rewiring, and then each method at each budget that it takes."""
    ordered = sorted({check_shared({"k": k}).get("k", 0) for k in budgets} - {0}, key=budget_order)
    requests = [Request("none", 0)]
    for spec in dict.fromkeys(methods):
        name = str(spec).partition(":")[0]
        if name in CONTENDERS:
            contender = Contender.parse(spec)
            for k in ordered if contender.takes_k else [None]:
                settings = contender.settings({**shared, "k": k})
                budget = str(settings.k) if isinstance(settings.k, Share) else settings.k
                requests.append(Request(spec, budget, settings, "seed" in contender.options))
        elif spec in BASELINES:
            requests.append(Request(spec))
        elif name in ("none", *BASELINES) and name != spec:
            raise OptionError(f"{option('method', spec)}: {name} has no options")
        elif spec != "none":
            names = ", ".join(("none", *CONTENDERS, *BASELINES))
            raise OptionError(f"{option('method')} must be one of {names}, not {spec!r}")
    return requests


def budget_order(k: int | str | Share | None) -> tuple[int, int | Fraction]:
    """A key that sorts counts, then shares, then no budget at all."""
    if isinstance(k, int):
        return 0, k
    share = Share.parse(str(k))
    return (2, 0) if share is None else (1, share.percent)
