"""Refusing what cannot fit, before the system kills the process for trying."""

import contextlib
from pathlib import Path

_ALWAYS_FITS = 1 << 28
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def memory_ceiling() -> int:
    """The most that this process could have, even if nothing else ran."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return int(min(limits) + psutil.swap_memory().total)


def require_memory(size: int, what: str, advice: str) -> None:
    if size > _ALWAYS_FITS and size > (ceiling := memory_ceiling()):
        raise MemoryError(
            f"{what} would need {size / 1e9:,.1f} GB, and there are {ceiling / 1e9:,.1f}: {advice}"
        )
