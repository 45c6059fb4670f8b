"""The rewirings that `compare` and `evaluate` set side by side."""

from typing import Any

from fosr_cli.methods import METHODS
from fosr_cli.rewiring.settings import Settings

CONTENDERS = (*METHODS, "fosr-power")


def contender_settings(name: str, options: dict[str, Any]) -> Settings:
    """Return the settings of a method, or of Algorithm 1 as `fosr-power`."""
    if name == "fosr-power":
        return Settings.of("fosr", options | {"update": "power"})
    return Settings.of(name, options)
