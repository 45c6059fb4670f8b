"""Where a document goes and in which format, settled before the work starts."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from fosr_cli.core import progress
from fosr_cli.errors import OptionError
from fosr_cli.formats import FORMATS, foreign, named
from fosr_cli.formats.conversion import Conversion
from fosr_cli.formats.document import Document
from fosr_cli.formats.format import Format
from fosr_cli.formats.source import format_suffix, reading
from fosr_cli.formats.staging import Staging
from fosr_cli.tables.patch import Patch
from fosr_cli.tables.table import Table

__all__ = ["Output", "Staging", "outputs_for"]


class Output:
    """A folder takes the files of a dataset. Otherwise, or if it is `shared`, it takes a file of the same name."""

    def __init__(
        self, staging: Staging, document: Table, path: str | os.PathLike[str], to: str | None, shared: bool = False
    ) -> None:
        if not isinstance(document, Document):
            raise OptionError("only a graph that was read from a file can be saved; use `graph` instead")
        self.document, path = document, os.fspath(path)
        self._notes: list[str] = []
        is_folder = path != "-" and (shared or _is_folder(path))
        if not is_folder:
            _check_compression(Path(path))
        if to is not None:
            format = _writable(named(to, "to"))
        elif is_folder:
            format = _own_format(document) if shared else _format_for_folder(document)
        else:
            format = _format_for_file(document, Path(path))
        if format.create is None:
            self._notes.append(f"fosr does not write {format.name}, so the output is an edge list.")
            format = FORMATS["edgelist"]
        self._converts = format.name != document.format or not (is_folder or document.suits(format_suffix(Path(path))))
        with reading(document.name):
            document.check_writable()
            if self._converts:
                format.check(document)
        if path == "-" and format.binary and sys.stdout.isatty():
            raise OptionError(f"{format.name} is binary; name a file with -o, or redirect standard output")
        self.format = format
        if format.folder and not shared and path != "-" and (is_folder or not Path(path).suffix):
            self.sink = staging.folder(path)
        elif is_folder:
            self.sink = staging.folder(path).inside(_file_name(document, format))
        else:
            # An output may replace its input whole, but not one file of it.
            self.sink = staging.file(path, protect=filter(os.path.isdir, [document.name]))

    def write(self, patch: Patch) -> list[str]:
        """Write the patched document, and return notes on what a change of format did to it."""
        with reading(self.document.name), progress.task(f"Writing {self.sink.name}"):
            if not self._converts:
                self.document.write(patch, self.sink)
                return self._notes + self.document.notes_on(patch, self.sink) + self.document.notes_for(self.sink)
            assert self.format.create is not None
            conversion = Conversion(self.document, patch)
            self.format.create(conversion, self.sink)
            return self._notes + conversion.all_notes()


def outputs_for(staging: Staging, documents: Sequence[Table], path: str, to: str | None) -> list[Output]:
    several = len(documents) > 1
    if several and (path == "-" or not (_is_folder(path) or not Path(path).suffix)):
        raise OptionError("several inputs go to a folder, each in its own format; pass -o FOLDER/")
    return [Output(staging, document, path, to, several) for document in documents]


def _is_folder(path: str) -> bool:
    return path.endswith(("/", os.sep)) or os.path.isdir(path)


def _own_format(document: Document) -> Format:
    return FORMATS[document.format or "edgelist"]


def _format_for_folder(document: Document) -> Format:
    """A dataset in a single file becomes the first format that is a folder."""
    own = _own_format(document)
    if own.folder or not document.dataset:
        return own
    return next(format for format in FORMATS.values() if format.folder)


def _format_for_file(document: Document, path: Path) -> Format:
    """Go by the suffix. Of formats that share one, the document's own comes first."""
    own, suffix = _own_format(document), format_suffix(path)
    for format in (own, *FORMATS.values()):
        if suffix in format.suffixes:
            return _writable(format)
    # An edge list that came under such a name, as `links.net` may, can go out under it.
    if suffix in foreign.SUFFIXES and suffix != format_suffix(Path(document.name)):
        raise OptionError(f"{path}: {suffix} names a format that fosr does not write; {_choices()}")
    return own


def _writable(format: Format) -> Format:
    if format.create is None:
        raise OptionError(f"fosr reads {format.name} and does not write it; {_choices()}")
    return format


def _choices() -> str:
    suffixes = dict.fromkeys(format.suffixes[0] for format in FORMATS.values() if format.create)
    return f"use {', '.join(suffixes)} or .csv"


def _check_compression(path: Path) -> None:
    if path.suffix.lower() in foreign.COMPRESSIONS:
        raise OptionError(f"{path}: fosr does not compress as {path.suffix}; use .gz, .bz2 or .xz")


def _file_name(document: Document, format: Format) -> str:
    path = Path("stdin" if document.name == "<stdin>" else os.path.abspath(document.name))
    if format.name == document.format and path.suffix.lower() not in ("", *foreign.COMPRESSIONS) and not path.is_dir():
        return path.name
    suffix = format_suffix(path)
    return (path.name[: path.name.lower().rindex(suffix)] if suffix else path.name) + format.suffixes[0]
