"""Progress reports from the library to whoever listens, such as the command line."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Task:
    description: str
    total: int | None
    done: int = 0
    started: float = field(default_factory=time.monotonic)


# A context variable, so that worker threads stay silent and their parent speaks for them.
_running: ContextVar[list[Task] | None] = ContextVar("running", default=None)
on_compile: list[Callable[[bool], None]] = []  # Each is told whether the result can be cached.


@contextmanager
def watch() -> Iterator[list[Task]]:
    """Yield a live list of the running tasks, outermost first."""
    tasks: list[Task] = []
    token = _running.set(tasks)
    try:
        yield tasks
    finally:
        _running.reset(token)


class task:
    """Context manager that shows a `Task` to the watcher while the block runs."""

    def __init__(self, description: str, total: int | None = None) -> None:
        self._task = Task(description, total)
        self._tasks = _running.get()

    def __enter__(self) -> Task:
        if self._tasks is not None:
            self._tasks.append(self._task)
        return self._task

    def __exit__(self, *exception: object) -> None:
        if self._tasks is not None:
            self._tasks.pop()
