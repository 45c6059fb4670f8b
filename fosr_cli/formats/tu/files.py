"""Where a TU dataset's files are, and where they go."""

import glob
import re
from collections.abc import Container, Iterable
from pathlib import PurePosixPath

from fosr_cli.formats.folders.files import nearest_top, refuse_stale
from fosr_cli.formats.staging import Sink

SEPARATOR = ", "


def adjacency_files(paths: Iterable[PurePosixPath]) -> list[PurePosixPath]:
    """Return the NAME_A.txt files nearest the top."""
    return nearest_top([path for path in paths if path.name.endswith("_A.txt")])


def column_of(prefix: str, name: str) -> tuple[str, str] | None:
    """Return the domain and the column that a file holds, such as `edge` and `labels`."""
    match = re.fullmatch(rf"{re.escape(prefix)}_(edge|node|graph)_(.+)\.txt", name)
    return (match[1], match[2]) if match and match[2] != "indicator" else None


def folder_in(sink: Sink, prefix: str, names: Container[str]) -> str:
    """Return the path of the files within the destination, unless stale ones there would be misread."""
    if not sink.is_folder:
        return f"{prefix}/"
    refuse_stale(
        sink.name, f"{glob.escape(prefix)}_*", lambda name: name not in names and bool(column_of(prefix, name))
    )
    return ""
