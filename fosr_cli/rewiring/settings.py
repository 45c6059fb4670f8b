"""The options of a rewiring, checked once before any work."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from fosr_cli.errors import OptionError, flag
from fosr_cli.methods import METHODS
from fosr_cli.methods.base import Method, Parameter
from fosr_cli.tables.patching import ValueOptions

DEFAULT_EDGES = 10


def _whole(name: str, least: int, most: float = math.inf) -> Parameter:
    expected = f"a whole number, {least} or more" + (f" and at most {most:,}" if most < math.inf else "")
    return Parameter(name, int, valid=lambda value: least <= value <= most, expected=expected)


SHARED = {
    parameter.name: parameter
    for parameter in (
        _whole("k", 0, 2**62),
        _whole("seed", 0),
        _whole("jobs", 1),
        _whole("relation_value", 0, 2**31 - 1),
        Parameter("target_gap", float, valid=lambda gap: 0 < gap <= 2, expected="above 0 and at most 2"),
        Parameter("new_weight", float, valid=lambda value: 1e-100 < value < 1e100, expected="finite and positive"),
        Parameter("components", str, choices=("auto", "all", "largest")),
        Parameter("no_relation", bool),
        Parameter("fill", dict, expected="a dict from column names to values"),
        Parameter("merge", str, choices=("sum", "max")),
        Parameter("weight", str, valid=bool, expected="a column's name"),
        Parameter(
            "relation_name",
            str,
            valid=lambda name: name.isprintable() and name == name.strip() != "",
            expected="a printable name",
        ),
    )
}


@dataclass(eq=False)
class Settings:
    method: Method
    parameters: dict[str, Any] = field(default_factory=dict)
    k: int | None = DEFAULT_EDGES  # None when a target gap or a parameter decides how many.
    seed: int = 0
    target_gap: float | None = None
    components: str = "auto"
    weight: str | None = None
    merge: str | None = None
    new_weight: float | None = None
    relation_name: str | None = None
    relation_value: int | None = None
    no_relation: bool = False
    fill: Mapping[str, Any] = field(default_factory=dict)
    jobs: int | None = None

    @classmethod
    def of(cls, method: str, options: dict[str, Any]) -> "Settings":
        """Check keyword options. None stands for an option left out."""
        try:
            return _remembered(method, **options)
        except TypeError:  # An option that cannot be hashed is refused with its name.
            return cls._checked(method, **options)

    @classmethod
    def _checked(cls, method: str, /, **options: Any) -> "Settings":
        if method not in METHODS:
            raise OptionError(f"--method must be one of {', '.join(METHODS)}, not {method!r}")
        chosen = METHODS[method]
        if options.get("k") is None:
            options["k"] = options.pop("edges", None)  # The long name of -k.
        given = {name: value for name, value in options.items() if value is not None and value is not False}
        settings = cls(chosen, **check_shared(given))
        if settings.target_gap is not None and "k" not in given:
            settings.k = None
        for parameter in chosen.parameters:
            settings._take(parameter, given)
        for name in given.keys() - SHARED.keys() - settings.parameters.keys():
            users = [other.name for other in METHODS.values() if any(p.name == name for p in other.parameters)]
            hint = f"; it goes with --method {' or '.join(users)}" if users else ", or to any other"
            raise OptionError(f"{flag(name)} does not apply to --method {method}{hint}")
        chosen.check(settings.parameters)
        if settings.weight is not None and not chosen.weighted:
            raise OptionError(f"--weight does not apply to --method {method}, which is defined without weights")
        if settings.target_gap is not None and not (chosen.incremental and not settings.removes_edges):
            raise OptionError("--target-gap needs a method that only adds edges, one at a time; use -k")
        return settings

    def _take(self, parameter: Parameter, given: dict[str, Any]) -> None:
        name, needed = parameter.name, parameter.requires
        if needed and self.parameters[needed[0]] != needed[1]:
            if name in given:
                raise OptionError(f"{flag(name)} applies only with {flag(needed[0])} {needed[1]}")
        elif name not in given:
            self.parameters[name] = parameter.default
        else:
            self.parameters[name] = parameter.checked(given[name])
            for other in given.keys() & parameter.excludes:
                raise OptionError(f"{flag(name)} and {flag(other)} exclude each other")
            if "k" in parameter.excludes:
                self.k = None

    @cached_property
    def joins(self) -> bool:
        return not self.method.local and self.method.joins(self.parameters)

    @property
    def removes_edges(self) -> bool:
        return self.method.removes_edges(self.parameters)

    @cached_property
    def value_options(self) -> ValueOptions:
        relations = self.method.relations(self.parameters)
        return ValueOptions(
            self.weight,
            self.new_weight,
            self.relation_name,
            self.relation_value,
            self.no_relation,
            self.fill,
            relations,
        )


# Checking takes longer than rewiring a molecule, and loaders ask with the same options every time.
_remembered = lru_cache(32, typed=True)(Settings._checked)


def check_shared(options: dict[str, Any]) -> dict[str, Any]:
    """Return the given options that every method shares, checked."""
    shared = {
        name: SHARED[name].checked(value) for name, value in options.items() if name in SHARED and value is not None
    }
    if "merge" in shared and "weight" not in shared:
        raise OptionError("--merge applies only with --weight")
    return shared
