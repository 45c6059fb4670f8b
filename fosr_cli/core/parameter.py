"""An option's name, type and range, from which its check and its error follow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from fosr_cli.errors import OptionError, option

_ACCEPTED: dict[type, Any] = {int: (int, Integral), float: (float, Real), dict: Mapping}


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
        fits = isinstance(value, _ACCEPTED.get(self.kind, self.kind)) and isinstance(value, bool) == (self.kind is bool)
        if not (fits and (value in self.choices if self.choices else self.valid(value))):
            expected = " or ".join(self.choices) or self.expected or f"a {self.kind.__name__}"
            raise OptionError(f"{option(self.name)} must be {expected}, not {value!r}")
        return value if self.kind is object else self.kind(value)
