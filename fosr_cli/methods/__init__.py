"""The rewiring methods: each module declares one `METHOD`."""

from importlib import import_module

from fosr_cli.methods.base import Method

_MODULES = ("fosr", "sdrf", "digl", "gtr", "proxy_add", "exchange")
METHODS: dict[str, Method] = {
    method.name: method for method in (import_module(f"{__name__}.{module}").METHOD for module in _MODULES)
}
