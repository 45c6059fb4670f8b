"""The arrays in an .npz file, loaded one at a time and never unpickled."""

import math
import tokenize
import warnings
import zipfile
from typing import NamedTuple

import numpy as np
from numpy.lib import format as npy

from fosr_cli.core import limits
from fosr_cli.core.arrays import Array
from fosr_cli.errors import DataError
from fosr_cli.formats.archive import Archive
from fosr_cli.formats.staging import Sink


class Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype


class Arrays:
    def __init__(self, archive: Archive) -> None:
        self._kept = archive
        names = archive.zip.namelist()
        self.other_files = [name for name in names if not name.endswith(".npy")]
        self.headers = {name[:-4]: self._header(name) for name in names if name.endswith(".npy")}

    @property
    def _archive(self) -> zipfile.ZipFile:
        return self._kept.zip

    def is_pickled(self, name: str) -> bool:
        return self.headers[name].dtype.hasobject

    def __contains__(self, name: str) -> bool:
        return name in self.headers

    def _header(self, member: str) -> Header:
        with self._archive.open(member) as stream, warnings.catch_warnings(action="ignore"):
            try:
                read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
                shape, _, dtype = read(stream)
            # Python 3.13's tokenizer turns a null byte into a SystemError.
            except (ValueError, TypeError, SyntaxError, SystemError, tokenize.TokenError) as error:
                raise DataError(f"{member} is no valid array ({error})") from None
            stored = self._archive.getinfo(member).file_size - stream.tell()
        if min(shape, default=0) < 0 or (not dtype.hasobject and math.prod(shape) * dtype.itemsize > stored):
            raise DataError(f"{member} declares the shape {shape} but holds only {stored:,} bytes")
        return Header(shape, dtype)

    def load(self, name: str) -> Array:
        if name not in self:
            raise DataError(f"the array {name} is missing")
        if self.is_pickled(name):
            raise DataError(f"{name} is pickled, and unpickling can run code; save it as a plain array")
        member = self._archive.getinfo(f"{name}.npy")
        limits.check_expansion(member.file_size, member.compress_size)
        with self._archive.open(member) as stream, warnings.catch_warnings(action="ignore"):
            try:
                return npy.read_array(stream, allow_pickle=False)
            except ValueError as error:
                raise DataError(f"{name} is no valid array ({error})") from None

    def integers(self, name: str, ndim: int | None = 1) -> Array:
        """Load indices, which some programs save as floats."""
        values = self.load(name)
        if ndim is not None and values.ndim != ndim:
            raise DataError(f"{name} has the shape {values.shape}, not a {ndim}-dimensional one")
        if values.dtype.kind == "i":
            return values
        if values.dtype.kind not in "uf" or not ((abs(values) < np.float64(2**53)).all() and (values % 1 == 0).all()):
            raise DataError(f"{name} must hold integers, not these {values.dtype} values")
        return values.astype(np.int64)

    def write(self, changed: dict[str, Array | None], sink: Sink) -> None:
        """Write the archive again with some arrays replaced, added or (None) dropped. The rest are copied."""
        infos = {info.filename: info for info in self._archive.infolist()}
        deflate = any(info.compress_type == zipfile.ZIP_DEFLATED for info in infos.values())
        with sink.members() as members:
            for member in dict.fromkeys([*infos, *(f"{name}.npy" for name in changed)]):
                if not member.endswith(".npy") or member[:-4] not in changed:
                    members.copy(member, self._archive.open(member), deflate)
                elif (values := changed[member[:-4]]) is not None:
                    with members.open(member, deflate) as stream:
                        npy.write_array(stream, values, allow_pickle=False)


def widened(values: Array, like: np.dtype) -> Array:
    """Return indices in their original type, or a wider one if they no longer fit."""
    top = np.iinfo(like).max if like.kind in "iu" else 2 ** np.finfo(like).nmant
    return values.astype(like if values.max(initial=0) <= top else np.int64, copy=False)
