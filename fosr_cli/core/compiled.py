"""Hot loops that Numba compiles once there is enough work to pay for loading it.

Loading Numba takes over half a second, so tiny jobs run the same functions as plain Python. Kernels
use neither fastmath nor BLAS, which makes the two ways agree to the last bit. They are serial and
release the GIL, because `parallel=True` breaks the forked workers of data loaders.
"""

import functools
import os
import threading
from collections.abc import Callable
from types import CodeType
from typing import Any

from fosr_cli.core import progress

# About as many loop steps as Python runs in half the time that Numba takes to load.
interpreted_steps_left = 1_000_000.0
_lock = threading.RLock()
_kernels_loaded = 0


class kernel:
    """Decorator for a hot loop. Kernels call each other directly; other code goes through `sized`."""

    inlined = False
    counts_references = True

    def __init__(self, function: Callable[..., Any]) -> None:
        self.plain = function
        self._dispatcher: Any = None
        self._callee: Any = None
        functools.update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return self.plain(*arguments)

    def sized(self, steps: float) -> Callable[..., Any]:
        """Return the quickest form of the function for a call of about `steps` loop steps."""
        global interpreted_steps_left
        interpreted_steps_left -= steps
        return self.plain if interpreted_steps_left > 0 else self._dispatcher or self._load()

    @property
    def _numba_type_(self) -> Any:
        # Numba asks for this when one kernel calls another. Without an entry for Python it compiles sooner.
        if self._callee is None:
            self._callee = _numba_decorator()(
                self.plain, no_cpython_wrapper=True, forceinline=self.inlined, _nrt=self.counts_references
            )
        return self._callee._numba_type_

    @functools.cached_property
    def _fingerprint(self) -> str:
        """A digest of all that is compiled in: the code, the kernels that it calls and the constants that it reads."""
        import hashlib

        return hashlib.sha256(repr(self._compiled_in(self.plain.__code__)).encode()).hexdigest()[:12]

    def _compiled_in(self, code: CodeType) -> list[object]:
        # A comprehension is a constant whose repr holds its address, which no other process shares.
        constants = tuple(self._compiled_in(one) if isinstance(one, CodeType) else one for one in code.co_consts)
        parts: list[object] = [code.co_code, constants, code.co_names, os.environ.get("NUMBA_BOUNDSCHECK")]
        for name in code.co_names:
            used = self.plain.__globals__.get(name)
            if isinstance(used, kernel):
                parts.append(used._fingerprint)
            elif isinstance(used, (int, float, bytes, tuple)):
                parts.append(used)
            elif isinstance(used, type):
                parts.append(getattr(used, "_fields", None))
        return parts

    def _load(self) -> Any:
        global _kernels_loaded
        with _lock:
            if self._dispatcher is None:
                _kernels_loaded += 1
                compile_lazily = _numba_decorator()
                # Numba names its cache files after the function, and checks only that function's own file.
                self.plain.__qualname__ = f"{self.plain.__name__}_{self._fingerprint}"
                try:
                    self._dispatcher = compile_lazily(self.plain, cache=True)
                except RuntimeError:  # No cache folder is writable.
                    self._dispatcher = compile_lazily(self.plain)
        return self._dispatcher


class inlined_kernel(kernel):
    """A kernel whose callers copy it in. That shows on tiny graphs, and costs time to compile."""

    inlined = True


class borrowing_kernel(inlined_kernel):
    """An inlined kernel that makes no array and returns only numbers, and so need not count references.

    Counting costs two atomic steps a call for each array, which doubles the time of a small step with many.
    """

    counts_references = False


def loaded() -> int:
    """Return a value that changes whenever a kernel is first loaded."""
    return _kernels_loaded


@functools.cache
def _numba_decorator() -> Callable[..., Any]:
    import numba
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, started: Any) -> None:
            for announce in progress.on_compile:
                announce(started.data["dispatcher"].stats.cache_path is not None)

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
    return functools.partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
