"""A zip archive that a document keeps."""

import io
import zipfile
from functools import cached_property


class Archive:
    """The bytes of a zip that `Source.archive` has checked. Unlike a `ZipFile`, it can be pickled."""

    def __init__(self, content: bytes) -> None:
        self._content = content

    @cached_property
    def zip(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(io.BytesIO(self._content))

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Archive, (self._content,)
