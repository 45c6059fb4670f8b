"""The options that every method shares. The diagnostics check some of them too, so this imports no method."""

import math
from collections.abc import Mapping
from typing import Any

from fosr_cli.core.parameter import Parameter
from fosr_cli.errors import OptionError, option
from fosr_cli.rewiring.budget import Share


def _whole(name: str, least: int, most: float = math.inf) -> Parameter:
    expected = f"a whole number from {least} to {most:,}" if most < math.inf else f"a whole number, {least} or more"
    return Parameter(name, int, valid=lambda value: least <= value <= most, expected=expected)


SHARED = {
    parameter.name: parameter
    for parameter in (
        Parameter(
            "k", int, valid=lambda k: 0 <= k <= 2**62, expected="a whole number, 0 or more, or a share such as 5%"
        ),
        _whole("seed", 0),
        _whole("jobs", 1),
        Parameter("target_gap", float, valid=lambda gap: 0 < gap <= 2, expected="above 0 and at most 2"),
        Parameter("components", str, choices=("auto", "all", "largest")),
        Parameter("weight", str, valid=bool, expected="a column's name"),
        Parameter("merge", str, choices=("sum", "max")),
        Parameter("new_weight", float, valid=lambda value: 1e-100 < value < 1e100, expected="finite and positive"),
        Parameter("fill", dict, expected="a dict from column names to values"),
        Parameter(
            "relation_name",
            str,
            valid=lambda name: name.isprintable() and name == name.strip() != "",
            expected="a printable name",
        ),
        _whole("relation_value", 1, 2**31 - 1),  # 0 would pass for an original edge.
        Parameter("no_relation", bool, expected="True or False"),
        Parameter("allow", object, valid=lambda pairs: not isinstance(pairs, (int, float)), expected="a file or pairs"),
        _whole("max_hops", 2, 2**31 - 1),  # Nodes one hop apart are linked already.
        _whole("max_per_node", 1, 2**31 - 1),
        Parameter("across", str, valid=bool, expected="a node attribute's name"),
        Parameter("within", str, valid=bool, expected="a node attribute's name"),
    )
}


def check_shared(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the given options that every method shares, checked."""
    shared = {name: _shared(name, value) for name, value in options.items() if name in SHARED and value is not None}
    if "merge" in shared and "weight" not in shared:
        raise OptionError(f"{option('merge')} applies only with {option('weight')}")
    return shared


def _shared(name: str, value: Any) -> Any:
    if name == "k" and isinstance(value, (str, Share)) and (share := Share.parse(str(value))):
        return share
    return SHARED[name].checked(value)
