"""What this build can do on this machine."""

import functools
import warnings

from fastsem._native.common import kernels
from fastsem._native.common.control import openmp_threads
from fastsem._util.checks import whole_number

#: Bytes of working data, such as token ids, kept in memory. Weights and mapped files are extra.
DEFAULT_MEMORY_LIMIT = 1 << 30

_NO_OPENMP = "fastsem was built without OpenMP, so it runs on one thread"


@functools.cache
def machine_cores() -> int:
    """The cores left by CPU affinity and a container's quota."""
    import joblib  # slow to import, and seldom needed when the caller names a number

    return int(joblib.cpu_count())


@functools.cache
def usable_cores() -> int:
    """Those, or fewer if OMP_NUM_THREADS says so."""
    if not openmp_threads():
        warnings.warn(_NO_OPENMP, RuntimeWarning, stacklevel=1)
        return 1
    return min(machine_cores(), openmp_threads())


def resolve_workers(workers: int | None) -> int:
    """The number of workers meant: None and -1 stand for all usable cores."""
    if workers is None or workers == -1:
        return usable_cores()
    return whole_number("workers (or -1 for all cores)", workers, least=1)


def thread_count(workers: int | None) -> int:
    """The number of threads that will really run."""
    count = resolve_workers(workers)
    return count if count == 1 or openmp_threads() else usable_cores()


def show_config() -> None:
    """Print the SIMD kernel and the number of threads in use."""
    print(f"kernel:  {kernels.active()} (this CPU can run {', '.join(kernels.supported())})")
    print("threads:", f"{usable_cores()} (OpenMP)" if openmp_threads() else f"1 ({_NO_OPENMP})")
