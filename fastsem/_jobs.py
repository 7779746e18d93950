"""The one way to run native work: on a fresh thread, watched by the caller.

The caller stays free to take Ctrl-C, draw progress or read more input. And GCC's OpenMP pool ends
with the thread that opened it, so a forked child never waits for threads that it does not have.
"""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from fastsem._native.control import Control

Result = TypeVar("Result")
_POLL_SECONDS = 0.05


class Job(Generic[Result]):
    """Runs `work` during a `with` block. Leaving the block stops it and waits until it has."""

    def __init__(self, work: Callable[[Control], Result]) -> None:
        self._work = work
        self._control = Control()
        self._done = threading.Event()
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._run, name="fastsem")

    def _run(self) -> None:
        try:
            self._result = self._work(self._control)
        except BaseException as error:
            self._error = error
        finally:
            self._done.set()

    def __enter__(self) -> "Job[Result]":
        try:
            self._thread.start()
        except BaseException:  # Ctrl-C can arrive while start() waits for the thread
            self._control.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._control.stop()
        self._thread.join()

    def result(self, on_progress: Callable[[int], None] | None = None) -> Result:
        """Wait for the work, passing on how far it has come."""
        while not self._done.wait(_POLL_SECONDS):
            if on_progress:
                on_progress(self._control.position)
        if self._error:
            raise self._error
        return self._result


