"""Find a TU dataset's files in a folder or zip, and write their lines."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.formats.document import spell
from fosr_cli.formats.source import Source
from fosr_cli.formats.staging import Sink

BLOCK = 262_144


def extended(old: IO[bytes], keep: Array | None, tail: Array) -> Iterator[bytes]:
    """Yield a file's lines, less the removed ones, and then the new ones with the same line end."""
    newline = b"\r\n" if old.readline().endswith(b"\r\n") else b"\n"
    old.seek(0)
    chunks = iter(partial(old.read, 1 << 22), b"") if keep is None else compress(filter(bytes.strip, old), keep)
    held = None  # The white space at the end, held back in case it is the file's last.
    for chunk in chunks:
        if body := chunk.rstrip():
            yield (held or b"") + body
            held = b""
        held = None if held is None else held + chunk[len(body) :]
    yield newline * (held is not None)
    yield from (block.replace(b"\n", newline) for block in lines(tail))


def lines(values: Array) -> Iterator[bytes]:
    table = values[:, None] if values.ndim == 1 else values.reshape(len(values), int(np.prod(values.shape[1:])))
    template = ", ".join(["%s"] * table.shape[1]) + "\n"
    for start in range(0, len(table), BLOCK):
        block = table[start : start + BLOCK]
        repeats = len(block) if (block == block[0]).all() else 1
        block = block[: len(block) // repeats].ravel()
        items = block.tolist() if block.dtype.kind in "iu" else spell(block * 1)
        yield (template * (len(items) // table.shape[1]) % tuple(items)).encode() * repeats


def folder_in(sink: Sink, prefix: str, names: set[str]) -> str:
    """Return the path of the files within the destination, unless stale ones there would be misread."""
    if not sink.is_folder:
        return f"{prefix}/"
    for path in sorted(Path(sink.name).iterdir()):
        if re.fullmatch(rf"{re.escape(prefix)}_(edge|node|graph)_.+\.txt", path.name) and path.name not in names:
            raise DataError(f"{path} would no longer fit the dataset beside it; delete it or choose another folder")
    return ""


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def list_files(source: Source) -> dict[PurePosixPath, Callable[[], IO[bytes]]]:
    if source.is_folder:
        paths = [path for pattern in ("*", "*/*", "*/*/*") for path in sorted(source.path.glob(pattern))]
        return {
            PurePosixPath(path.relative_to(source.path).as_posix()): partial(_open, path)
            for path in paths
            if path.is_file() and not path.name.startswith(".")
        }
    archive = source.archive
    if archive is None:
        return {}
    files: dict[PurePosixPath, Callable[[], IO[bytes]]] = {}
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if not member.is_dir() and path.name and not path.name.startswith("."):
            if path.name.endswith(("_A.txt", "_graph_indicator.txt")):
                limits.check_expansion(member.file_size, member.compress_size)
            files[path] = partial(archive.open, member)
    return files


def adjacency_files(files: dict[PurePosixPath, Callable[[], IO[bytes]]]) -> list[PurePosixPath]:
    """Return the NAME_A.txt files nearest the top."""
    found = [path for path in files if path.name.endswith("_A.txt")]
    top = min((len(path.parts) for path in found), default=0)
    return [path for path in found if len(path.parts) == top]
