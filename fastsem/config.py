"""What this build can do on this machine."""

import functools
import os

from fastsem._native.common import kernels
from fastsem._native.common.control import has_openmp
from fastsem._util.checks import whole_number

#: Bytes of working data, such as token ids, kept in memory. Weights and mapped files are extra.
DEFAULT_MEMORY_LIMIT = 1 << 30


@functools.cache
def machine_cores() -> int:
    """The cores left by CPU affinity and a container's quota."""
    import joblib  # slow to import, and seldom needed when the caller names a number

    return int(joblib.cpu_count())


@functools.cache
def usable_cores() -> int:
    """Those, or fewer if OMP_NUM_THREADS says so."""
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(machine_cores(), int(limit) if limit.isdecimal() and int(limit) else machine_cores())


def resolve_workers(workers: int | None) -> int:
    """The number of workers meant: None and -1 stand for all usable cores."""
    if workers is None or workers == -1:
        return usable_cores()
    return whole_number("workers (or -1 for all cores)", workers, least=1)


def thread_count(workers: int | None) -> int:
    """The number of threads that will really run."""
    return resolve_workers(workers)


def show_config() -> None:
    """Print the SIMD kernel and the number of threads in use."""
    print(f"kernel:  {kernels.active()} (this CPU can run {', '.join(kernels.supported())})")
    print(f"threads: {usable_cores()} ({'OpenMP' if has_openmp() else 'without OpenMP'})")
