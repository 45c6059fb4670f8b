"""The rewiring methods: each module declares one `METHOD`."""

from importlib import import_module

from fosr_cli.methods.base import REGISTRY as METHODS

_MODULES = (
    "fosr",
    "exchange",
    "fosr.proxy_add",
    "fosr.proxy_delete",
    "gtr",
    "sdrf",
    "digl",
    "borf",
    "laser",
    "random",
)
for _module in _MODULES:
    _method = import_module(f"{__name__}.{_module}").METHOD
    METHODS[_method.name] = _method

__all__ = ["METHODS"]
