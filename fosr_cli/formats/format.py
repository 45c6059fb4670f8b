"""What a file format declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass

from fosr_cli.formats.conversion import Conversion
from fosr_cli.formats.document import Document
from fosr_cli.formats.source import Source
from fosr_cli.formats.staging import Sink


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]  # The first is for files that fosr names itself.
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Document]
    # Writes another format's document. None if the format is only read.
    create: Callable[[Conversion, Sink], None] | None = None
    # Raises, before any work is done, if it cannot hold another format's document.
    check: Callable[[Document], None] = lambda document: None
    options: tuple[str, ...] = ()  # The `ReadOptions` that it honours.
    binary: bool = False
    # Whether it is several files, written through `Sink.members`: to a folder, or as a zip to a name with a suffix.
    folder: bool = False
