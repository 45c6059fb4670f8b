"""What the library tells whoever may stop it from outside, such as the command line."""

from collections.abc import Callable
from pathlib import Path

on_temporary: list[Callable[[Path], None]] = []


def note_temporary(path: Path) -> None:
    """Say that a file or folder is about to be made, which must go if the process is killed."""
    for listener in on_temporary:
        listener(path)
