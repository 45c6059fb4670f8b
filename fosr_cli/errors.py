"""The errors that fosr raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager

_in_command = False


class FosrError(Exception):
    """A run that cannot go on. The message names the cause and, where there is one, the fix."""

    member: int | None = None  # Which graph of a batch is at fault, if one is.


class DataError(FosrError, ValueError):
    """The graph or its file is malformed, ambiguous or past a limit."""


class OptionError(FosrError, ValueError):
    """An option is out of range, or does not apply."""


class ConvergenceError(FosrError):
    """The eigensolver did not reach the promised accuracy in bounded time."""


@contextmanager
def blaming(first_member: int) -> Iterator[None]:
    """Count an error's `member` from the start of the whole batch, for work on a part of it."""
    try:
        yield
    except FosrError as error:
        error.member = first_member + (error.member or 0)
        raise


def flag(name: str) -> str:
    """Spell a keyword as its command-line flag."""
    return "-k" if name == "k" else "--" + name.replace("_", "-")


@contextmanager
def speaking_of_flags() -> Iterator[None]:
    """Make messages name flags, not keywords, in every thread. The command line runs inside this."""
    global _in_command
    before, _in_command = _in_command, True
    try:
        yield
    finally:
        _in_command = before


def option(name: str, value: object = None) -> str:
    """Spell an option as the user would type it: `--merge sum` in a command, `merge='sum'` in Python."""
    if not _in_command:
        return name if value is None else f"{name}={value!r}"
    if value is None or isinstance(value, bool):
        return flag(f"no_{name}" if value is False else name)
    return f"{flag(name)} {','.join(map(str, value)) if isinstance(value, tuple) else value}"


def missing_extra(extra: str, feature: str) -> str:
    """Say how to install an optional part."""
    return f'{feature} needs the {extra} extra. In a checkout of fosr, run: pip install ".[{extra}]"'


def printable(text: str, limit: int = 200) -> str:
    """Return text from a file so that a terminal shows it and does not obey it."""
    if len(text) > limit:
        text = f"{text[: limit // 2]}...{text[-limit // 2 :]}"
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)
