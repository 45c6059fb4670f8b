"""The file formats: each module declares one `FORMAT`."""

import os
from importlib import import_module
from os import PathLike
from typing import Any

from fosr_cli.core import progress
from fosr_cli.errors import OptionError, option
from fosr_cli.formats.document import Document
from fosr_cli.formats.format import Format
from fosr_cli.formats.source import ReadOptions, Source, reading

# In the order that they are tried on a file's content. The edge list takes whatever is left.
_MODULES = ("npz", "tu", "ogb", "graphml", "matrix_market", "edgelist")
FORMATS: dict[str, Format] = {
    format.name: format for format in (import_module(f"{__name__}.{module}").FORMAT for module in _MODULES)
}


def named(name: str, keyword: str) -> Format:
    if name not in FORMATS:
        raise OptionError(f"{_spelled(keyword)} must be one of {', '.join(FORMATS)}, not {name!r}")
    return FORMATS[name]


def _spelled(keyword: str) -> str:
    return option(keyword).replace("--format", "--from")


def read(path: str | PathLike[str], format: str | None = None, **options: Any) -> Document:
    """Read a file or folder, or standard input for `-`."""
    given = {name: value for name, value in options.items() if value is not None}
    chosen = named(format, "format") if format else None
    source = Source(os.fspath(path), ReadOptions.of(given))
    with reading(source.name), progress.task(f"Reading {source.name}"):
        chosen = chosen or next(format for format in FORMATS.values() if format.recognises(source))
        if given.get("bipartite") is False:
            del given["bipartite"]  # True of any format.
        if unused := sorted(given.keys() - set(chosen.options)):
            raise OptionError(f"{option(unused[0])} does not apply to {source.name}, whose format is {chosen.name}")
        document = chosen.read(source)
        document.name, document.format, document.read_options = source.name, chosen.name, chosen.options
        document.check_nodes()
    return document
