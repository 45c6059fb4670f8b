"""An input as bytes, as a zip archive or as text."""

import codecs
import io
import os
import re
import stat
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import IO, Any

import webencodings
from xopen import xopen

from fosr_cli.core import limits
from fosr_cli.errors import DataError, OptionError, option
from fosr_cli.formats import foreign

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
COMPRESSION_SUFFIXES = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".graphmlz": "gz"}
HEAD_BYTES = 4096
BLOCK_BYTES = 1 << 22
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
# gzip, bzip2, xz and Zstandard. bzip2's first three bytes alone could start an id.
_COMPRESSED = re.compile(rb"\x1f\x8b|BZh[1-9](1AY&SY|\x17rE8P)|\xfd7zXZ\0|\x28\xb5\x2f\xfd")
_OPTION_TYPES: dict[str, tuple[type, str]] = {
    **dict.fromkeys(("header", "comments", "bipartite"), (bool, "True or False")),
    **dict.fromkeys(("delimiter", "encoding"), (str, "text")),
    "columns": (Iterable, "two names or positions"),
    "num_nodes": (Integral, "a whole number"),
}


@dataclass
class ReadOptions:
    delimiter: str | None = None
    header: bool | None = None
    comments: bool | None = None
    columns: tuple[str, ...] | None = None
    bipartite: bool | None = None
    encoding: str | None = None
    num_nodes: int | None = None

    @classmethod
    def of(cls, given: dict[str, Any]) -> "ReadOptions":
        if unknown := sorted(given.keys() - {field.name for field in fields(cls)}):
            raise OptionError(f"{option(unknown[0])} is no option for reading")
        for name, value in given.items():
            kinds, wanted = _OPTION_TYPES[name]
            if not isinstance(value, kinds) or (name == "num_nodes" and isinstance(value, bool)):
                raise OptionError(f"{option(name)} must be {wanted}, not {value!r}")
        options = cls(**given)
        if options.delimiter is not None:
            options.delimiter = one = (DELIMITERS | {"\\t": "\t"}).get(options.delimiter, options.delimiter)
            if len(one) != 1 or not one.isascii() or one in '"\r\n':
                raise OptionError(
                    f"{option('delimiter')} must be one ASCII character, or one of {', '.join(DELIMITERS)}"
                )
        if options.columns is not None:
            parts = options.columns.split(",") if isinstance(options.columns, str) else options.columns
            options.columns = tuple(str(part).strip() for part in parts)
            if len(options.columns) != 2 or not all(options.columns):
                raise OptionError(f"{option('columns')} takes two names, or two positions counted from 1, such as 1,3")
        if options.num_nodes is not None and not 0 < options.num_nodes <= limits.MAX_NODES:
            raise OptionError(f"{option('num_nodes')} must be from 1 to the limit of {limits.MAX_NODES:,}")
        try:
            "".encode(options.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise OptionError(f"{option('encoding', options.encoding)} is no known text encoding") from None
        return options


@dataclass(eq=False)
class Text:
    """A text held as UTF-8, with what it takes to write it back as it was."""

    data: bytes
    encoding: str
    byte_order_mark: bytes

    def line_at(self, offset: int) -> int:
        data = self.data
        return 1 + data.count(b"\n", 0, offset) + data.count(b"\r", 0, offset) - data.count(b"\r\n", 0, offset)

    @cached_property
    def newline(self) -> bytes:
        end = self.data.find(b"\n")
        if end < 0:
            return b"\r" if b"\r" in self.data else b"\n"
        return b"\r\n" if self.data[end - 1 : end] == b"\r" else b"\n"

    def encode(self, chunks: Iterable[bytes], errors: str = "strict") -> Iterator[bytes]:
        yield self.byte_order_mark
        if self.encoding == "utf-8":
            yield from chunks
        else:
            yield from codecs.iterencode((chunk.decode() for chunk in chunks), self.encoding, errors)


class Source:
    def __init__(self, path: str, options: ReadOptions) -> None:
        self.path, self.options = Path(path), options
        self.is_stdin = path == "-"
        self.name = "<stdin>" if self.is_stdin else path
        self.is_folder = not self.is_stdin and self.path.is_dir()

    @cached_property
    def content(self) -> bytes:
        """The bytes, decompressed. They are held whole, so that the output may replace the input."""
        if self.is_stdin:
            packed = _read_within_limit(sys.stdin.buffer)
        else:
            with self.path.open("rb") as stream:
                packed = _read_within_limit(stream)
        return _unpacked(packed) if _COMPRESSED.match(packed) else packed

    @cached_property
    def archive(self) -> zipfile.ZipFile | None:
        if self.is_folder or not self.content.startswith(_ZIP_STARTS):
            return None
        try:
            archive = zipfile.ZipFile(io.BytesIO(self.content))
        except (NotImplementedError, ValueError) as error:
            raise zipfile.BadZipFile(error) from None
        # Deflate cannot expand further than this; more takes overlapping or exotic members.
        limits.check_expansion(sum(member.file_size for member in archive.infolist()), 6 * len(self.content))
        for member in archive.infolist():
            if member.header_offset < 0:
                raise zipfile.BadZipFile(f"{member.filename} lies before the start")
            if member.flag_bits & 0x61 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise DataError(f"{member.filename} is encrypted or not deflated; unpack the archive first")
        return archive

    @cached_property
    def head(self) -> str:
        """The first characters, good enough to tell formats apart."""
        return webencodings.decode(self.content[:HEAD_BYTES], _codec(self.options.encoding or "utf-8"))[0].lstrip()

    def text(self, declared: str = "utf-8") -> Text:
        """Decode by the byte-order mark, else by the option, else as the file declares."""
        limits.check_size(len(self.content), limits.MAX_TEXT_BYTES, "bytes of text")
        foreign.refuse_known_binary(self.content[:HEAD_BYTES])
        try:
            text, used = webencodings.decode(self.content, _codec(self.options.encoding or declared), "strict")
            data = text.encode()
        except LookupError:
            raise DataError(f"its encoding {declared!r} is unknown; name another with {option('encoding')}") from None
        except UnicodeDecodeError as error:
            self._refuse_binary()
            line = error.object.count(b"\n", 0, error.start) + 1
            raise DataError(
                f"line {line}: not {error.encoding} text; name the encoding, such as {option('encoding', 'cp1252')}"
            ) from None
        except UnicodeError as error:
            raise DataError(f"cannot be decoded ({error}); name another {option('encoding')}") from None
        if b"\0" in data:
            self._refuse_binary()
            raise DataError(
                f"it holds NUL bytes, so it is binary or needs {option('encoding', 'utf-16-le')} or the like"
            )
        limits.check_size(len(data), limits.MAX_TEXT_BYTES, "bytes of text")
        mark = "\ufeff".encode(used.codec_info.name, "ignore")
        data = self.content if data == self.content else data  # One copy, not two.
        return Text(data, used.codec_info.name, mark if self.content.startswith(mark) else b"")

    def _refuse_binary(self) -> None:
        if foreign.is_binary(self.content[:HEAD_BYTES]):
            raise DataError("this is a binary file of a kind that fosr does not read") from None


def _read_within_limit(stream: IO[bytes]) -> bytes:
    """Read it all, but stop at the limit on text, or before starting if the size is known. An archive has no limit."""
    size = None
    with suppress(OSError):  # A stream in memory has no descriptor.
        status = os.fstat(stream.fileno())
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
    if size is not None and size <= limits.MAX_TEXT_BYTES:
        return stream.read()
    head = stream.read(HEAD_BYTES)
    is_archive = head.startswith(_ZIP_STARTS)
    if size is not None and not is_archive:
        foreign.refuse_known_binary(head)
        limits.check_size(size, limits.MAX_TEXT_BYTES, "bytes of text")
    content = io.BytesIO()
    content.write(head)
    while block := stream.read(BLOCK_BYTES):
        content.write(block)
        if not is_archive:
            limits.check_size(content.tell(), limits.MAX_TEXT_BYTES, "bytes of text")
    return content.getvalue()


def _unpacked(packed: bytes) -> bytes:
    allowance = min(limits.expansion_allowance(len(packed)), limits.MAX_TEXT_BYTES)
    # gzip ends with the size, modulo 4 GB. In a file that is cut short, those bytes are chance.
    stated = int.from_bytes(packed[-4:], "little") if packed.startswith(b"\x1f\x8b") else 0
    if allowance == limits.MAX_TEXT_BYTES < stated:
        raise DataError(f"it unpacks past the limit of {limits.MAX_TEXT_BYTES:,} bytes of text, or is truncated")
    content = io.BytesIO()
    try:
        with xopen(io.BytesIO(packed), "rb", threads=0) as stream:
            while content.tell() <= allowance and (block := stream.read(BLOCK_BYTES)):
                content.write(block)
    except MemoryError:
        raise
    except ImportError:
        raise DataError("this is compressed with Zstandard, which fosr does not read; unpack it first") from None
    except Exception as error:  # Each decompressor has errors of its own.
        raise DataError(f"the compressed data is truncated or corrupt ({error})") from None
    limits.check_expansion(content.tell(), len(packed))
    limits.check_size(content.tell(), limits.MAX_TEXT_BYTES, "bytes of text")
    return content.getvalue()


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever goes wrong with an input into an error that names it. Archives are read piece by piece."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from None
    except (EOFError, zipfile.BadZipFile, zlib.error, UnicodeDecodeError) as error:
        raise DataError(f"{name}: the file is truncated or corrupt ({error})") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"{name}: cannot be read ({error.strerror or error})") from None


def _codec(name: str) -> Any:
    "".encode(name)  # Refuses codecs that are no text encoding, such as zlib.
    return webencodings.Encoding(name, codecs.lookup(name))


def format_suffix(path: Path) -> str:
    """Return the suffix that names the format, looking past one that names a compression."""
    compressed = path.suffix.lower() in (".gz", ".bz2", ".xz")
    return (Path(path.stem) if compressed else path).suffix.lower()
