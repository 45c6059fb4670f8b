"""What a rewiring method declares. Its flags, keywords and report fields follow from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from fosr_cli.core.arrays import Array
from fosr_cli.core.graph import Edit, Graph
from fosr_cli.errors import OptionError, blaming, flag

_ACCEPTED: dict[type, Any] = {int: (int, Integral), float: (float, Real), bool: bool, str: str}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: type
    default: Any = None
    help: str = ""
    valid: Callable[[Any], bool] = lambda value: True
    expected: str = ""  # Completes "must be ...".
    choices: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()  # Options that cannot go with this one.
    requires: tuple[str, Any] | None = None  # Another parameter, and the value it must have.
    removes_edges: bool = False

    def checked(self, value: Any) -> Any:
        fits = isinstance(value, _ACCEPTED[self.kind]) and isinstance(value, bool) == (self.kind is bool)
        if not (fits and (value in self.choices if self.choices else self.valid(value))):
            expected = " or ".join(self.choices) or self.expected or f"a {self.kind.__name__}"
            raise OptionError(f"{flag(self.name)} must be {expected}, not {value!r}")
        return self.kind(value)


@dataclass(frozen=True)
class Method:
    """`run(graph, budgets, seed, **parameters)` adds up to `budgets[i]` edges to member i.

    Budgets never exceed the room. Weights are scaled so that an added edge weighs 1. A member's edges
    must not depend on the other members.
    """

    name: str
    title: str
    run: Callable[..., Edit]
    parameters: tuple[Parameter, ...] = ()
    # If so, components are joined before `run`, which then sees only connected members with a budget.
    joins: Callable[[Mapping[str, Any]], bool] = lambda parameters: True
    local: bool = False  # It never links two components.
    weighted: bool = True
    incremental: bool = True  # The edges for k begin the edges for k + 1, as --target-gap needs.
    check: Callable[[Mapping[str, Any]], None] = lambda parameters: None  # Refuses a bad combination.
    caveats: Callable[[Graph, Mapping[str, Any]], list[str]] = lambda graph, parameters: []  # For the summary.


def member_by_member(run: Callable[..., Edit]) -> Callable[..., Edit]:
    """Turn `run(graph, k, seed, **parameters)` for one graph into a `Method.run`."""

    def run_each(graph: Graph, budgets: Array, seed: int, **parameters: Any) -> Edit:
        edits = []
        for index, k in enumerate(budgets.tolist()):
            with blaming(index):
                edits.append(run(graph.member(index), k, seed, **parameters))
        return Edit.concatenate(edits, graph.ptr.tolist())

    return run_each
