"""The one way to run native work: on a runner thread, watched by the caller.

The caller stays free to take Ctrl-C, draw progress or read more input. And the threads of parallel
loops belong to the thread that started them, so they end with an idle runner.
"""

import os
import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

from fastsem._native.common.control import Control
from fastsem.config import thread_count

Result = TypeVar("Result")

_POLL_SECONDS = 0.05
_BRIEF_OPERATIONS = 1 << 21
_IDLE_SECONDS = 0.5  # runners linger, because opening a pool can take milliseconds


class _Runners:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._jobs: queue.SimpleQueue[Job[Any]] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)

    def submit(self, job: "Job[Any]") -> None:
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, name="fastsem", daemon=True).start()
        self._jobs.put(job)

    def _serve(self) -> None:
        while True:
            try:
                self._jobs.get(timeout=_IDLE_SECONDS).run(self._idle.release)
            except queue.Empty:
                if self._idle.acquire(blocking=False):  # or else a job is on its way
                    return


_runners = _Runners()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_runners.reset)


class Job(Generic[Result]):
    """Runs `work` during a `with` block. Leaving the block stops it, and waits until it has."""

    def __init__(self, work: Callable[[Control], Result]) -> None:
        self._work = work
        self._control = Control()
        self._done = threading.Event()
        self._error: BaseException | None = None

    def __enter__(self) -> "Job[Result]":
        try:
            _runners.submit(self)
        except BaseException:  # Ctrl-C, perhaps with the job already queued
            self._control.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._control.stop()
        self._done.wait()

    def run(self, on_idle: Callable[[], None]) -> None:
        try:
            self._result = self._work(self._control)
        except BaseException as error:
            self._error = error
        on_idle()  # first, so that the caller's next job finds this runner and its pool
        self._done.set()

    def result(self, on_progress: Callable[[int], None] | None = None) -> Result:
        """Wait for the work, passing on how far it has come."""
        while not self._done.wait(_POLL_SECONDS):
            if on_progress:
                on_progress(self._control.position)
        if self._error:
            raise self._error
        return self._result


def run_job(
    work: Callable[[Control], Result], on_progress: Callable[[int], None] | None = None
) -> Result:
    """A Job, for a caller with nothing else to do."""
    with Job(work) as job:
        return job.result(on_progress)


def run_sized(work: Callable[[int, Control], Result], operations: int) -> Result:
    """Run `work(threads, control)` on all cores, or on this thread if it is over in a moment."""
    if operations < _BRIEF_OPERATIONS:
        return work(1, Control())
    return run_job(partial(work, thread_count(None)))
