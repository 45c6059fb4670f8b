"""The file of `--resume`: finished trials, each under a digest of all that its result depends on.

It is JSON lines: `HEADER`, and then a trial a line. Lines are only ever appended, so a crash can tear at most the
last one, and that trial is simply run again.
"""

import hashlib
import json
import os
from dataclasses import fields, is_dataclass
from os import PathLike

import numpy as np
from scipy import sparse

from fosr_cli.errors import DataError, FosrError, option
from fosr_cli.experiments.gnn.training import Trial

FORMAT, VERSION = "fosr-evaluate-trials", 1
HEADER = json.dumps({"format": FORMAT, "version": VERSION}).encode() + b"\n"
MAX_HEADER_BYTES = 1000  # A file given by mistake is refused without being read.


def digest(*parts: object) -> str:
    """Return a hash of values, arrays, sparse matrices, and any nesting of them in sequences and dataclasses."""
    return hashlib.sha256(b"".join(map(_digest_of, parts))).hexdigest()


def _digest_of(part: object) -> bytes:
    if isinstance(part, np.ndarray):
        # Indices are as wide as each platform likes, which must not change the key.
        values = np.ascontiguousarray(part, np.int64 if part.dtype.kind in "iu" else part.dtype)
        return _digest_of(f"{values.dtype.str}{values.shape}") + hashlib.sha256(values.data).digest()
    if isinstance(part, sparse.csr_array):
        return _digest_of((part.shape, part.indptr, part.indices, part.data))
    if is_dataclass(part):
        return _digest_of((type(part).__name__, *(getattr(part, own.name) for own in fields(part))))
    text = digest(*part) if isinstance(part, list | tuple) else repr(part)
    return hashlib.sha256(text.encode()).digest()


class Journal:
    """Without a path, trials are kept in memory alone."""

    def __init__(self, path: str | PathLike[str] | None) -> None:
        self.trials: dict[str, Trial] = {}
        self._path = path
        self._lacking = b"" if path is None else self._read(path)

    def start(self) -> None:
        """Write for the first time, so that a file that cannot be written is found before any training."""
        self._append(self._lacking)
        self._lacking = b""

    def keep(self, key: str, trial: Trial) -> None:
        self.trials[key] = trial
        self._append(json.dumps({"key": key, **trial._asdict()}).encode() + b"\n")

    def _read(self, path: str | PathLike[str]) -> bytes:
        """Take in the file's trials, and return what it lacks to end in a whole line."""
        if not os.path.exists(path):
            return HEADER
        if not os.path.isfile(path):
            raise DataError(f"{option('resume', os.fspath(path))} is not a regular file")
        with open(path, "rb") as file:
            line = file.readline(MAX_HEADER_BYTES)
            if line != HEADER and HEADER.startswith(line):
                return HEADER[len(line) :]
            header = _parsed(line)
            if header.get("format") != FORMAT:
                raise DataError(
                    f"{path} is not a file of trials, and was left alone; give {option('resume')} a new name"
                )
            if header.get("version") != VERSION:
                raise DataError(f"{path} has version {header.get('version')}, and this fosr reads version {VERSION}")
            for line in file:
                self._take(_parsed(line))
        return b"" if line.endswith(b"\n") else b"\n"

    def _take(self, entry: dict[str, object]) -> None:
        """Pass over a line that is torn or damaged."""
        key = entry.pop("key", None)
        if isinstance(key, str) and entry.keys() == set(Trial._fields):
            given = (value for name, value in entry.items() if value is not None or name not in Trial._field_defaults)
            if all(isinstance(value, int | float) and np.isfinite(value) for value in given):
                self.trials[key] = Trial(**entry)  # type: ignore[arg-type]

    def _append(self, text: bytes) -> None:
        if self._path is None:
            return
        try:
            with open(self._path, "ab") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise FosrError(f"cannot write {self._path}: {error.strerror}") from None


def _parsed(line: bytes) -> dict[str, object]:
    try:
        value = json.loads(line)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
