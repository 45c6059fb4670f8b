"""Time work without the imports and the compiling that only its first run in a process would do."""

import builtins
import sys
import threading
from time import perf_counter
from typing import Any

_NUMBA_BUSY = "numba:compiler_lock"  # Numba's event for compiling a kernel, or loading it from the cache.


class Stopwatch:
    """Context manager. Its clock stands still while any thread imports a module or waits for Numba."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._pauses = 0  # They nest, and overlap between threads.
        self._lock = threading.RLock()
        self._listener: object = None
        self._plain_import = builtins.__import__

    def __enter__(self) -> "Stopwatch":
        self._listen_to_numba()
        builtins.__import__ = self._import
        self._since = perf_counter()
        return self

    def __exit__(self, *exception: object) -> None:
        self._pause()
        builtins.__import__ = self._plain_import
        if self._listener is not None:
            sys.modules["numba.core.event"].unregister(_NUMBA_BUSY, self._listener)

    def _pause(self) -> None:
        with self._lock:
            if not self._pauses:
                self.seconds += perf_counter() - self._since
            self._pauses += 1

    def _resume(self) -> None:
        with self._lock:
            self._pauses -= 1
            self._since = perf_counter()

    def _import(self, *arguments: Any, **keywords: Any) -> Any:
        self._pause()
        try:
            return self._plain_import(*arguments, **keywords)
        finally:
            self._listen_to_numba()
            self._resume()

    def _listen_to_numba(self) -> None:
        """Start listening once Numba is there. Small jobs never import it."""
        event: Any = sys.modules.get("numba.core.event")
        with self._lock:
            if self._listener is not None or not hasattr(event, "unregister"):
                return
            pause, resume = self._pause, self._resume

            class Listener(event.Listener):
                def on_start(self, started: object) -> None:
                    pause()

                def on_end(self, ended: object) -> None:
                    resume()

            self._listener = Listener()
            event.register(_NUMBA_BUSY, self._listener)
