"""An input as bytes, as a zip archive or as text."""

import codecs
import io
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import webencodings
from xopen import xopen

from fosr_cli.core import limits
from fosr_cli.errors import DataError, OptionError, flag

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
COMPRESSION_SUFFIXES = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".graphmlz": "gz"}


@dataclass
class ReadOptions:
    delimiter: str | None = None
    header: bool | None = None
    comments: bool | None = None
    columns: tuple[str, ...] | None = None
    encoding: str | None = None
    num_nodes: int | None = None

    @classmethod
    def of(cls, given: dict[str, Any]) -> "ReadOptions":
        for name in given.keys() - {field.name for field in fields(cls)}:
            raise OptionError(f"{flag(name)} is no option for reading")
        options = cls(**given)
        if options.delimiter is not None:
            options.delimiter = one = (DELIMITERS | {"\\t": "\t"}).get(options.delimiter, options.delimiter)
            if len(one) != 1 or not one.isascii() or one in '"\r\n':
                raise OptionError(f"--delimiter must be one ASCII character, or one of {', '.join(DELIMITERS)}")
        if options.columns is not None:
            parts = options.columns.split(",") if isinstance(options.columns, str) else options.columns
            options.columns = tuple(str(part).strip() for part in parts)
            if len(options.columns) != 2 or not all(options.columns):
                raise OptionError("--columns takes two names, or two positions counted from 1, such as 1,3")
        if options.num_nodes is not None and not 0 < options.num_nodes <= limits.MAX_NODES:
            raise OptionError(f"--num-nodes must be from 1 to the limit of {limits.MAX_NODES:,}")
        try:
            "".encode(options.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise OptionError(f"--encoding {options.encoding!r} is no known text encoding") from None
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
        packed = sys.stdin.buffer.read() if self.is_stdin else self.path.read_bytes()
        stream = io.BytesIO(packed)
        with xopen(stream, "rb", threads=0) as unpacked:
            if unpacked is stream:
                return packed
            allowance = min(limits.expansion_allowance(len(packed)), limits.MAX_TEXT_BYTES)
            content = io.BytesIO()
            try:
                while content.tell() <= allowance and (block := unpacked.read(1 << 22)):
                    content.write(block)
            except MemoryError:
                raise
            except Exception as error:  # Each decompressor has errors of its own.
                raise DataError(f"the compressed data is truncated or corrupt ({error})") from None
        limits.check_expansion(content.tell(), len(packed))
        limits.check_size(content.tell(), limits.MAX_TEXT_BYTES, "bytes of text")
        return content.getvalue()

    @cached_property
    def archive(self) -> zipfile.ZipFile | None:
        if self.is_folder or not self.content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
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
        return webencodings.decode(self.content[:4096], _codec(self.options.encoding or "utf-8"))[0].lstrip()

    def text(self, declared: str = "utf-8") -> Text:
        """Decode by the byte-order mark, else by `--encoding`, else as the file declares."""
        limits.check_size(len(self.content), limits.MAX_TEXT_BYTES, "bytes of text")
        try:
            text, used = webencodings.decode(self.content, _codec(self.options.encoding or declared), "strict")
            data = text.encode()
        except LookupError:
            raise DataError(f"its encoding {declared!r} is unknown; name another with --encoding") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise DataError(
                f"line {line}: not {error.encoding} text; name the encoding, such as --encoding cp1252"
            ) from None
        except UnicodeError as error:
            raise DataError(f"cannot be decoded ({error}); name another --encoding") from None
        if b"\0" in data:
            raise DataError("it holds NUL bytes, so it is binary or needs --encoding, such as utf-16-le")
        limits.check_size(len(data), limits.MAX_TEXT_BYTES, "bytes of text")
        mark = "\ufeff".encode(used.codec_info.name, "ignore")
        data = self.content if data == self.content else data  # One copy, not two.
        return Text(data, used.codec_info.name, mark if self.content.startswith(mark) else b"")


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
