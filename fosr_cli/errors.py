"""The errors that fosr raises on purpose."""


class FosrError(Exception):
    """A run that cannot go on. The message names the cause and, where there is one, the fix."""


class DataError(FosrError, ValueError):
    """The graph or its file is malformed, ambiguous or past a limit."""


class OptionError(FosrError, ValueError):
    """An option is out of range, or does not apply."""


class ConvergenceError(FosrError):
    """The eigensolver did not reach the promised accuracy in bounded time."""


def flag(option: str) -> str:
    """Spell a keyword argument as its command-line flag."""
    return "-k" if option == "k" else "--" + option.replace("_", "-")


def missing_extra(extra: str, feature: str) -> str:
    """Say how to install an optional part."""
    return f'{feature} needs the {extra} extra. In a checkout of fosr, run: pip install ".[{extra}]"'


def printable(text: str, limit: int = 200) -> str:
    """Return text from a file so that a terminal shows it and does not obey it."""
    if len(text) > limit:
        text = f"{text[: limit // 2]}...{text[-limit // 2 :]}"
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)
