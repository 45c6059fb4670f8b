"""Standard streams that can be relied on, however the command was started."""

import codecs
import io
import os
import sys

# The signs that fosr's own text uses.
_IN_ASCII = {"█": "#", "×": "x", "–": "-", "−": "-", "±": "+-", "…": "...", "λ": "lambda", "√": "sqrt ", "→": "->"}


def prepare_streams() -> None:
    # A closed descriptor would go to the next file opened. Data that is read or written there must fail, so those
    # two are opened the wrong way round. Messages are dropped.
    for name, mode, access in (("stdin", "r", os.O_WRONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY)):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, access)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode))
    codecs.register_error("fosr", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="fosr")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """Stand in for text that the stream's encoding lacks. Graphs and JSON are written as bytes, and never get here."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_IN_ASCII.get(sign) or ascii(sign)[1:-1] for sign in lacking), error.end
