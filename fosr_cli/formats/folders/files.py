"""The files of a folder or zip, kept as they were when read."""

import io
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from xopen import xopen

from fosr_cli.errors import DataError
from fosr_cli.formats.archive import Archive
from fosr_cli.formats.source import Source

# A larger file is kept in a nameless temporary file, since the text of a dataset is several times its arrays.
MAX_BYTES_IN_MEMORY = 1 << 24


class File:
    """It stays as it is when the original changes, so a result can be saved in place and then elsewhere."""

    stored_bytes: int

    def open(self) -> IO[bytes]:
        raise NotImplementedError


class _InMemory(File):
    def __init__(self, content: bytes) -> None:
        self._content, self.stored_bytes = content, len(content)

    def open(self) -> IO[bytes]:
        return io.BytesIO(self._content)


class _InArchive(File):
    def __init__(self, archive: Archive, member: str) -> None:
        self._archive, self._member = archive, member
        self.stored_bytes = archive.zip.getinfo(member).compress_size

    def open(self) -> IO[bytes]:
        return self._archive.zip.open(self._member)


class _OnDisk(File):
    def __init__(self, path: Path) -> None:
        self._copy, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._copy.close)
        with path.open("rb") as original:
            shutil.copyfileobj(original, self._copy, 1 << 20)
        self.stored_bytes = self._copy.tell()

    def read_at(self, offset: int, buffer: Any) -> int:
        with self._lock:
            self._copy.seek(offset)
            return self._copy.readinto(buffer)

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Cursor(self), 1 << 16)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _InMemory, (self.open().read(),)


class _Cursor(io.RawIOBase):
    """Gives each reader of one temporary file a position of its own."""

    def __init__(self, file: _OnDisk) -> None:
        self._file, self._offset = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._file.read_at(self._offset, buffer)
        self._offset += size
        return size


def list_files(source: Source, below: PurePosixPath | None = None) -> dict[PurePosixPath, str]:
    """Return the path of each file that is not hidden, with its name in the folder or zip.

    A folder is searched three levels deep, since it may be anything, but all the way `below` a dataset in it.
    """
    if source.is_folder:
        found = [path for pattern in ("*", "*/*", "*/*/*") for path in sorted(source.path.glob(pattern))]
        found += [] if below is None else sorted((source.path / below).rglob("*"))
        names = [path.relative_to(source.path).as_posix() for path in found if path.is_file()]
    else:
        names = [name for name in source.archive.namelist() if not name.endswith("/")] if source.archive else []
    paths = {PurePosixPath(name.replace("\\", "/")): name for name in names}
    return {path: name for path, name in paths.items() if path.name and "/." not in f"/{path}"}


def nearest_top(paths: list[PurePosixPath]) -> list[PurePosixPath]:
    top = min((len(path.parts) for path in paths), default=0)
    return [path for path in paths if len(path.parts) == top]


def keep_files(source: Source, names: dict[str, str]) -> dict[str, File]:
    """Take hold of some files. `names` leads from what each is to be called to its name in `list_files`."""
    if source.is_folder:
        return {wanted: _copy_of(source.path / name) for wanted, name in names.items()}
    archive = Archive(source.content)
    return {wanted: _InArchive(archive, name) for wanted, name in names.items()}


def _copy_of(path: Path) -> File:
    return _InMemory(path.read_bytes()) if path.stat().st_size <= MAX_BYTES_IN_MEMORY else _OnDisk(path)


@contextmanager
def unpacked(name: str, file: File) -> Iterator[IO[bytes]]:
    """Open a file for its text, which is in gzip if the name says so."""
    with file.open() as stream:
        if name.endswith(".gz"):
            with xopen(stream, "rb", threads=0, format="gz") as text:
                yield text
        else:
            yield stream


def refuse_stale(folder: str, pattern: str, is_stale: Callable[[str], bool]) -> None:
    """Raise if the destination has a file that would be misread as part of the new dataset."""
    for path in sorted(Path(folder).glob(pattern)):
        if path.is_file() and is_stale(os.path.relpath(path, folder).replace(os.sep, "/")):
            raise DataError(f"{path} would no longer fit the dataset beside it; delete it or choose another folder")
