"""The rewirings that `compare` and `evaluate` set side by side, each named by a short text.

That text is a method's name, then perhaps its options: `gtr`, `fosr:max-hops=3`, `sdrf:tau=1,remove-above=0.5`.
An option that is only on or off may stand alone, as in `digl:replace`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fosr_cli.core.parameter import Parameter
from fosr_cli.errors import OptionError, option
from fosr_cli.methods import METHODS
from fosr_cli.methods.base import Method
from fosr_cli.rewiring.settings import Settings
from fosr_cli.rewiring.shared_options import SHARED

# Names for a method with some options set. This one is the FoSR paper's Algorithm 1.
VARIANTS = {"fosr-power": ("fosr", {"update": "power"})}
CONTENDERS = (*METHODS, *VARIANTS)


class Contender(NamedTuple):
    name: str  # As it was typed, with its options.
    method: Method
    options: dict[str, Any]

    @classmethod
    def parse(cls, spec: str) -> "Contender":
        name, _, listed = spec.partition(":") if isinstance(spec, str) else ("", "", "")
        if name not in CONTENDERS:
            raise OptionError(f"{option('method')} must be one of {', '.join(CONTENDERS)}, not {spec!r}")
        method_name, preset = VARIANTS.get(name, (name, {}))
        method, options = METHODS[method_name], dict[str, Any](preset)
        known = SHARED | {parameter.name: parameter for parameter in method.parameters}
        for item in listed.split(",") if listed else ():
            typed, equals, text = (part.strip() for part in item.partition("="))
            key = typed.replace("-", "_")
            if key not in known:
                own = ", ".join(parameter.name.replace("_", "-") for parameter in method.parameters) or "none"
                raise OptionError(f"{option('method', spec)}: {name} has no option {typed!r} (its own: {own})")
            if key in options:
                raise OptionError(f"{option('method', spec)} sets {typed} twice")
            if not equals and known[key].kind is not bool:
                raise OptionError(f"{option('method', spec)}: {typed} needs a value, as in {typed}=VALUE")
            options[key] = _value(known[key], text) if equals else True
        return cls(spec, method, options)

    @property
    def takes_k(self) -> bool:
        """False if the method has no budget, or if its own options settle how many edges it changes."""
        replacing_k = {"k", "target_gap"} | {own.name for own in self.method.parameters if "k" in own.excludes}
        return self.method.budget != "none" and replacing_k.isdisjoint(self.options)

    def settings(self, shared: Mapping[str, Any]) -> Settings:
        """Check its own options together with the `shared` ones, which give way to them."""
        options = {name: value for name, value in shared.items() if name != "k" or self.takes_k}
        return Settings.of(self.method.name, options | self.options)


def _value(parameter: Parameter, text: str) -> object:
    """Convert what can be converted. `Settings` takes the rest, such as 5%, or says what it expects."""
    if parameter.kind is bool:
        return {"true": True, "false": False}.get(text.lower(), text)
    try:
        return parameter.kind(text) if parameter.kind in (int, float) else text
    except ValueError:
        return text
