"""Replacing a file only once its successor is whole.

The successor is written under a hidden name, and locked. A draft that nobody has locked is what a
killed process left, and the next save to that path clears it.
"""

import contextlib
import gc
import itertools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import IO

_NEW = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_WAITS = 0.01, 0.03, 0.1, 0.3, 1  # seconds, for another program to close a file on Windows


@contextlib.contextmanager
def replacing(given: str) -> Iterator[IO[bytes]]:
    path = os.path.realpath(given)  # a symbolic link stays one
    replaces = os.path.exists(path)
    try:
        # On Windows, opening it would collide with another save.
        if replaces and not (sys.platform == "win32" and os.access(path, os.W_OK)):
            open(path, "r+b").close()  # renaming would bypass a file's write protection
        draft, descriptor = _claim(path, 0o600 if replaces else 0o666)
    except OSError as error:
        raise OSError(error.errno, error.strerror, given) from None
    with contextlib.ExitStack() as lock:
        lock.callback(os.close, descriptor)
        try:
            with open(descriptor, "wb", closefd=False) as file:
                yield file
            if replaces:
                _copy_access(path, draft)
                os.fsync(descriptor)  # the old file must outlast a power cut until this is whole
            _unlock_on_windows(lock)
            _move(draft, path)
        except BaseException:
            _unlock_on_windows(lock)
            with contextlib.suppress(FileNotFoundError):
                os.remove(draft)
            raise


def _move(draft: str, path: str) -> None:
    try:
        os.replace(draft, path)
    except PermissionError:
        if sys.platform != "win32":
            raise
        _move_once_closed(draft, path)


def _move_once_closed(draft: str, path: str) -> None:
    """Windows replaces no file that is open or mapped. If it stays so, the new data is kept."""
    folder, name = os.path.split(path)
    descriptor, kept = tempfile.mkstemp(f".{name[-100:]}", "new-", folder)
    os.close(descriptor)
    os.replace(draft, kept)  # which no other save will clear
    gc.collect()  # a model that has been dropped may still map the file
    for seconds in _WAITS:
        time.sleep(seconds)
        with contextlib.suppress(PermissionError):
            return os.replace(kept, path)
    raise PermissionError(
        f"{path} is open or mapped, in this program or another, so Windows cannot replace it. "
        f"The new data is in {kept}. Load without mmap, or save under another name"
    )


def _copy_access(path: str, draft: str) -> None:
    """The owner, group, mode and access lists, as far as this user may give them."""
    old = os.stat(path)
    if sys.platform != "win32":
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):
            with contextlib.suppress(OSError):
                os.chown(draft, owner, group)
    shutil.copystat(path, draft)
    os.utime(draft)
    if os.stat(draft).st_gid != old.st_gid:  # another group may do only what everyone may
        os.chmod(draft, old.st_mode & 0o707 | (old.st_mode & 0o007) << 3)


def _unlock_on_windows(lock: contextlib.ExitStack) -> None:
    """There a file's being open is its lock, and stops its owner too from moving it."""
    if sys.platform == "win32":
        lock.close()


def _claim(path: str, mode: int) -> tuple[str, int]:
    folder, name = os.path.split(path)
    drafts = (os.path.join(folder, f".{name[:50]}.{n}.partial") for n in itertools.count())
    while True:
        _clear(draft := next(drafts))
        try:
            descriptor = os.open(draft, _NEW, mode)
        except FileExistsError:
            continue
        try:
            is_mine = _lock(descriptor, draft)
        except OSError:  # a file system without locks, where nobody clears drafts either
            is_mine = True
        if is_mine:
            for other in itertools.takewhile(os.path.lexists, drafts):
                _clear(other)
            return draft, descriptor
        os.close(descriptor)


def _clear(draft: str) -> None:
    with contextlib.suppress(OSError), contextlib.ExitStack() as lock:
        if os.path.isfile(draft) and not os.path.islink(draft):
            if sys.platform == "win32" and time.time() - os.path.getmtime(draft) < 60:
                return  # its owner may have closed it a moment ago, to move it
            descriptor = os.open(draft, os.O_WRONLY)
            lock.callback(os.close, descriptor)
            if _lock(descriptor, draft):
                _unlock_on_windows(lock)
                os.remove(draft)


def _lock(descriptor: int, name: str) -> bool:
    """Whether this process now holds the file, and it still has that name."""
    try:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), os.lstat(name))
    except (BlockingIOError, FileNotFoundError):
        return False
