"""Stop promptly on a signal, whatever the command is doing, and leave nothing behind.

A signal becomes an exception, so that the command unwinds as from any error. But Python hears no signal inside a
native call, and a thread cannot help, since LAPACK and others keep the GIL. So the command runs in a child process.
Its parent only waits, kills a child that does not hear, and removes the temporary files that it was told of.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import NoReturn

from fosr_cli.core import stopping

# A command that has not heard by then is in a native call.
HEARING_SECONDS = 0.4
# One that has heard needs far less, but may have results to print on a busy machine.
UNWINDING_SECONDS = 3.0
# The child's messages are lines: a temporary path in hexadecimal, or this.
_HEARD = b"heard\n"
_STOPS = (KeyboardInterrupt, SystemExit)
_ERASE_LINE_AND_SHOW_CURSOR = b"\r\x1b[K\x1b[?25h"


def stop_on_signals() -> None:
    """Call it before any thread starts. Where processes can fork, it returns only in the child."""
    known = (getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name))
    numbers = [number for number in known if signal.getsignal(number) != signal.SIG_IGN]  # As under nohup.
    if not hasattr(os, "fork"):
        _handle(numbers, partial(_unwind, numbers, None))
        return
    (from_child, to_parent), (lifeline, held_by_parent) = os.pipe(), os.pipe()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it is ignored, the child's status is lost.
    signal.pthread_sigmask(signal.SIG_BLOCK, numbers)  # Until each process has its handlers.
    if child := os.fork():
        os.close(to_parent)
        _supervise(child, from_child, numbers)
    os.close(from_child)
    os.close(held_by_parent)
    stopping.on_temporary.append(lambda path: _tell(to_parent, os.fsencode(path.absolute()).hex().encode() + b"\n"))
    _handle(numbers, partial(_unwind, numbers, to_parent))
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)


def _handle(numbers: Iterable[int], handler: Callable[[int, FrameType | None], object]) -> None:
    for number in numbers:
        signal.signal(number, handler)


def _tell(parent: int, message: bytes) -> None:
    with suppress(BrokenPipeError):
        os.write(parent, message)


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)  # Nothing is ever written, so this returns when the parent has been killed.
    os.kill(os.getpid(), signal.SIGTERM)


def _unwind(numbers: list[int], parent: int | None, number: int, frame: FrameType | None) -> NoReturn:
    _handle(numbers, lambda number, frame: None)  # Ctrl-C arrives twice: from the terminal and from the parent.
    if parent is not None:
        _tell(parent, _HEARD)
        # A callback from native code, as in Numba's compiler, would swallow the exception and carry on.
        sys.unraisablehook = lambda lost: os._exit(128 + number) if isinstance(lost.exc_value, _STOPS) else None
    _tidy_terminal()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Some libraries turn the exception into one of their own.
    if multiprocessing := sys.modules.get("multiprocessing.process"):
        for worker in multiprocessing.active_children():
            worker.terminate()
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


def _tidy_terminal() -> None:
    if os.isatty(2):
        with suppress(OSError):  # It may have hung up.
            os.write(2, _ERASE_LINE_AND_SHOW_CURSOR)


def _supervise(child: int, messages: int, numbers: list[int]) -> NoReturn:
    received: list[int] = []

    def pass_on(number: int, frame: FrameType | None) -> None:
        if not received:
            received.append(number)
            os.kill(child, number)
            signal.setitimer(signal.ITIMER_REAL, HEARING_SECONDS)

    _handle(numbers, pass_on)
    _handle([signal.SIGALRM], lambda number, frame: os.kill(child, signal.SIGKILL))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)
    temporaries = []
    with open(messages, "rb") as lines:
        for line in lines:
            if line == _HEARD:
                signal.setitimer(signal.ITIMER_REAL, UNWINDING_SECONDS)
            else:
                temporaries.append(bytes.fromhex(line.decode()))
    # The pipe closes as the child ends, and once that is collected its id may be another's.
    _handle([*numbers, signal.SIGALRM], lambda number, frame: None)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status:
        _remove(temporaries)
    os._exit(_final_status(status, received))


def _remove(paths: list[bytes]) -> None:
    for path in reversed(paths):
        with suppress(OSError):  # Most are gone already, and a folder that holds anything stays.
            os.rmdir(path) if os.path.isdir(path) else os.unlink(path)


def _final_status(status: int, received: list[int]) -> int:
    """`status` is the child's, or minus the signal that killed it."""
    if status < 0:
        _tidy_terminal()
    if status and received:
        return 128 + received[0]
    if status < 0:
        cause = "; the machine may be out of memory" if status == -signal.SIGKILL else ""
        with suppress(OSError):
            os.write(2, f"Error: stopped by signal {-status} ({signal.strsignal(-status)}){cause}\n".encode())
        return 128 - status
    return status
