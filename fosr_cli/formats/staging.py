"""Outputs that replace their targets together, and only on success."""

import os
import shutil
import stat
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path, PurePosixPath
from typing import IO

from xopen import xopen

from fosr_cli.core.stopping import note_temporary
from fosr_cli.errors import FosrError, OptionError
from fosr_cli.formats.source import COMPRESSION_SUFFIXES


class Staging:
    """Temporary files beside their targets. Leaving the block moves them in, or on an error deletes them."""

    def __init__(self) -> None:
        self._moves: dict[Path, Path] = {}  # From each target to its temporary file.
        self._made_folders: list[Path] = []
        self._stdout_taken = False
        self.discarded: list[Path] = []  # Files that the outputs make stale.

    def __enter__(self) -> "Staging":
        return self

    def __exit__(self, error: object, *details: object) -> None:
        try:
            if error is None:
                try:
                    self._move_in()
                except (KeyboardInterrupt, SystemExit):
                    self._move_in()  # To stop halfway would leave a dataset half old and half new.
                    raise
        finally:
            for temporary in self._moves.values():
                with suppress(OSError):
                    temporary.unlink()
            for folder in reversed(self._made_folders):
                with suppress(OSError):
                    folder.rmdir()  # Succeeds only if nothing was moved in.

    def _move_in(self) -> None:
        while self.discarded:
            stale = self.discarded[-1]
            with writing(str(stale)):
                stale.unlink(missing_ok=True)
            with suppress(OSError):
                stale.parent.rmdir()  # Succeeds once it is empty.
            self.discarded.pop()
        for target, temporary in self._moves.items():
            with writing(str(target)):
                if temporary.exists() or not target.exists():  # Otherwise it was moved before an interrupt.
                    os.replace(temporary, target)

    def file(self, path: str, protect: Iterable[str] = ()) -> "Sink":
        """Reserve a file, or standard output for `-`, so that a bad destination shows before any work.

        `protect` names the inputs, files or folders, that it must not replace.
        """
        if path == "-":
            if self._stdout_taken:
                raise OptionError("only one output can go to standard output; name a file with -o")
            self._stdout_taken = True
            return Sink(self, "standard output", None)
        given, target = Path(path), Path(os.path.realpath(path))
        for other in protect:
            if _is_within(given, other):
                what = f"a file of the input {other}" if os.path.isdir(other) else "an input"
                raise OptionError(f"{path} is {what}, and this output would replace it")
        with writing(path):
            if given.is_dir():
                raise FosrError(f"{path}: cannot be written (it is a folder)")
            if given.exists() and not os.access(given, os.W_OK):
                raise FosrError(f"{path}: cannot be written (it is read-only)")
            if given.exists() and (not given.is_file() or given.parts[:2] == ("/", "dev") and given.is_symlink()):
                return Sink(self, path, given, append=True)  # A device or a pipe cannot be replaced.
            if target in self._moves:
                raise OptionError(f"{path} is named for two outputs")
            temporary = target.with_name(f".fosr-{os.urandom(6).hex()}.tmp")
            self._moves[target] = temporary
            note_temporary(temporary)
            temporary.touch(exist_ok=False)
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
        return Sink(self, path, temporary)

    def folder(self, path: str) -> "Sink":
        with writing(path):
            if not Path(path).is_dir():
                note_temporary(Path(path))
                Path(path).mkdir()
                self._made_folders.append(Path(path))
            if not os.access(path, os.W_OK):
                raise FosrError(f"{path}: cannot be written (it is read-only)")
        return Sink(self, path, Path(path), is_folder=True)


def _is_within(file: Path, input_path: str) -> bool:
    """Whether an existing file is the input, or one of the files in the input's folder, under any name."""
    with suppress(OSError):
        if not file.is_file():
            return False
        if input_path == "-":
            return os.path.samestat(file.stat(), os.fstat(0))
        members = Path(input_path).rglob("*") if os.path.isdir(input_path) else [Path(input_path)]
        return any(member.is_file() and member.samefile(file) for member in members)
    return False


class Sink:
    """One destination. Its methods turn a failed write into an error that names it."""

    def __init__(
        self, staging: Staging, name: str, path: Path | None, is_folder: bool = False, append: bool = False
    ) -> None:
        self._staging, self.name, self._path, self.is_folder = staging, name, path, is_folder
        self._append = append
        self.compression = COMPRESSION_SUFFIXES.get(Path(name).suffix.lower())

    @contextmanager
    def stream(self, compress: bool = True) -> Iterator[IO[bytes]]:
        """Open the destination, compressed if its suffix says so."""
        with writing(self.name), ExitStack() as stack:
            if self._path is None:
                raw: IO[bytes] = sys.stdout.buffer
            else:
                raw = stack.enter_context(self._path.open("ab" if self._append else "wb"))
            if compress and self.compression:
                with xopen(raw, "wb", threads=0, format=self.compression) as packed:  # type: ignore[call-overload]
                    yield packed
            else:
                yield raw
            raw.flush()

    def write(self, chunks: Iterable[bytes]) -> None:
        with self.stream() as stream:
            for chunk in chunks:
                stream.write(chunk)

    @contextmanager
    def members(self) -> Iterator["Members"]:
        """Open the destination as a folder, or else as a zip archive."""
        if self.is_folder:
            yield Members(self, None)
            return
        with self.stream() as stream:
            # A zip is written by seeking back. Built apart, it has the same bytes down a pipe as in a file.
            direct = self._path is not None and not self._append and self.compression is None
            with nullcontext(stream) if direct else tempfile.TemporaryFile() as seekable:
                with zipfile.ZipFile(seekable, "w", compresslevel=1) as archive:
                    yield Members(self, archive)
                if not direct:
                    seekable.seek(0)
                    shutil.copyfileobj(seekable, stream)

    def discard(self, name: str) -> None:
        """Have a file in this folder deleted, but only if the outputs are moved in."""
        self._staging.discarded.append(Path(self.name, name))

    def inside(self, name: str) -> "Sink":
        """Reserve a file in this folder. Its name may hold further folders, which are made."""
        folder = self.name
        for part in PurePosixPath(name).parts[:-1]:
            folder = self._staging.folder(os.path.join(folder, part)).name
        return self._staging.file(os.path.join(folder, PurePosixPath(name).name))


class Members:
    """Named files in a folder or a zip archive."""

    def __init__(self, sink: Sink, archive: zipfile.ZipFile | None) -> None:
        self._sink, self._archive = sink, archive

    @contextmanager
    def open(self, name: str, deflate: bool = True) -> Iterator[IO[bytes]]:
        """Open a member such as `raw/edge.csv.gz`. It gets the bytes as they are, whatever its suffix."""
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise FosrError(f"{self._sink.name}: the member {name!r} would lie outside it")
        if self._archive is None:
            with self._sink.inside(name).stream(compress=False) as stream:
                yield stream
        else:
            self._archive.compression = zipfile.ZIP_DEFLATED if deflate else zipfile.ZIP_STORED
            with self._archive.open(name, "w", force_zip64=True) as stream:
                yield stream

    def copy(self, name: str, source: IO[bytes], deflate: bool = True) -> None:
        with source, self.open(name, deflate) as stream:
            shutil.copyfileobj(source, stream, 1 << 20)


@contextmanager
def writing(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except FileNotFoundError:
        raise FosrError(f"{name}: cannot be written (its folder does not exist)") from None
    except OSError as error:
        raise FosrError(f"{name}: cannot be written ({error.strerror or error})") from None
    except UnicodeEncodeError as error:
        text = error.object[error.start : error.end]
        raise FosrError(f"{name}: {text!r} cannot be written in {error.encoding}") from None
