"""The options of a rewiring, checked once before any work."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from fosr_cli.core.parameter import Parameter
from fosr_cli.errors import OptionError, option
from fosr_cli.methods import METHODS
from fosr_cli.methods.base import Method
from fosr_cli.rewiring.budget import Share
from fosr_cli.rewiring.shared_options import SHARED, check_shared
from fosr_cli.tables.patching import ValueOptions

DEFAULT_EDGES = 10
RESTRICTIONS = ("allow", "max_hops", "max_per_node", "across", "within")


@dataclass(eq=False)
class Settings:
    method: Method
    parameters: dict[str, Any] = field(default_factory=dict)
    k: int | Share | None = DEFAULT_EDGES  # None when a target gap, a parameter or the method decides how many.
    seed: int = 0
    jobs: int | None = None
    target_gap: float | None = None
    components: str = "auto"
    weight: str | None = None
    merge: str | None = None
    new_weight: float | None = None
    fill: Mapping[str, Any] = field(default_factory=dict)
    relation_name: str | None = None
    relation_value: int | None = None
    no_relation: bool = False
    allow: object = None
    max_hops: int | None = None
    max_per_node: int | None = None
    across: str | None = None
    within: str | None = None

    @classmethod
    def of(cls, method: str, options: Mapping[str, Any]) -> "Settings":
        """Check keyword options. None stands for an option left out."""
        try:
            return _remembered(method, **options)
        except TypeError:  # An option such as `fill` cannot be hashed.
            return _checked(method, **options)

    @cached_property
    def joins(self) -> bool:
        return not self.method.local and self.method.joins(self.parameters)

    @cached_property
    def removes_edges(self) -> bool:
        return self.method.removes_edges(self.parameters)

    @property
    def changes_nothing(self) -> bool:
        return self.k == 0 and not self.removes_edges

    @cached_property
    def restrictions(self) -> list[str]:
        """The names of the options given that limit which pairs are added."""
        return [name for name in RESTRICTIONS if getattr(self, name) is not None]

    @cached_property
    def value_options(self) -> ValueOptions:
        return ValueOptions(
            weight=self.weight,
            new_weight=self.new_weight,
            relation_name=self.relation_name,
            relation_value=self.relation_value,
            no_relation=self.no_relation,
            fill=self.fill,
            relations=self.method.relations(self.parameters),
        )

    def check_obeys(self, restriction: str) -> None:
        """Refuse a limit on the added pairs that the method would ignore."""
        if not self.method.obeys_allowed:
            others = ", ".join(name for name, method in METHODS.items() if method.obeys_allowed)
            raise OptionError(
                f"{option(restriction)} does not apply to {option('method', self.method.name)}; it goes with {others}"
            )


def _checked(method: str, /, **options: Any) -> Settings:
    if not isinstance(method, str) or method not in METHODS:
        raise OptionError(f"{option('method')} must be one of {', '.join(METHODS)}, not {method!r}")
    if options.get("k") is None:
        options["k"] = options.pop("edges", None)  # The long name of -k.
    given = {name: value for name, value in options.items() if value is not None and not _switched_off(name, value)}
    settings = Settings(METHODS[method], **check_shared(given))
    for parameter in settings.method.parameters:
        _take(settings, parameter, given)
    if "k" not in given and (settings.target_gap is not None or settings.method.budget == "none"):
        settings.k = None
    _refuse_foreign(settings, given)
    settings.method.check(settings.parameters)
    _check_combination(settings, given)
    return settings


# Checking takes longer than rewiring a molecule, and loaders ask with the same options every time.
_remembered = lru_cache(32, typed=True)(_checked)


def _declared(name: str) -> dict[str, Parameter]:
    """Return the methods that have a parameter of this name, each with its own."""
    return {method.name: own for method in METHODS.values() for own in method.parameters if own.name == name}


def _switched_off(name: str, value: Any) -> bool:
    """A switch that is False was left out. Any other option that is False is a mistake."""
    return value is False and any(parameter.kind is bool for parameter in _declared(name).values())


def _take(settings: Settings, parameter: Parameter, given: Mapping[str, Any]) -> None:
    name, needed = parameter.name, parameter.requires
    if needed and settings.parameters[needed[0]] != needed[1]:
        if name in given:
            raise OptionError(f"{option(name)} applies only with {option(*needed)}")
    elif name not in given:
        settings.parameters[name] = parameter.default
    else:
        settings.parameters[name] = parameter.checked(given[name])
        if excluded := [other for other in parameter.excludes if other in given]:
            raise OptionError(f"{option(name)} and {option(excluded[0])} exclude each other")
        if "k" in parameter.excludes:
            settings.k = None


def _refuse_foreign(settings: Settings, given: Mapping[str, Any]) -> None:
    if foreign := sorted(given.keys() - SHARED.keys() - settings.parameters.keys()):
        users = " or ".join(option("method", name) for name in _declared(foreign[0]))
        hint = f"; it goes with {users}" if users else ", or to any other"
        raise OptionError(f"{option(foreign[0])} does not apply to {option('method', settings.method.name)}{hint}")


def _check_combination(settings: Settings, given: Mapping[str, Any]) -> None:
    method, chosen = settings.method, option("method", settings.method.name)
    if "k" in given and method.budget == "none":
        raise OptionError(f"{option('k')} does not apply to {chosen}, whose own parameters decide how many edges")
    if settings.weight is not None and not method.weighted:
        raise OptionError(f"{option('weight')} does not apply to {chosen}, which is defined without weights")
    one_by_one = method.incremental and method.budget == "add" and not settings.removes_edges
    if settings.target_gap is not None and not one_by_one:
        raise OptionError(f"{option('target_gap')} needs a method that only adds edges, one at a time")
    if settings.restrictions:
        settings.check_obeys(settings.restrictions[0])
    if settings.across is not None and settings.across == settings.within:
        raise OptionError(f"{option('across')} and {option('within')} name the same attribute, which allows no pair")
    if settings.no_relation and (settings.relation_name or settings.relation_value):
        named = option("relation_name" if settings.relation_name else "relation_value")
        raise OptionError(f"{option('no_relation')} and {named} exclude each other")
