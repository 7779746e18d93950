"""Arrays that grow in memory up to a budget, and in a mapped temporary file past it."""

import mmap
import tempfile
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Spool:
    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = dtype
        self._memory = bytearray()  # grows by realloc, so it is never held twice
        self._file: IO[bytes] | None = None
        self.size = 0

    @property
    def bytes_in_memory(self) -> int:
        return len(self._memory)

    def append(self, values: NDArray[Any]) -> None:
        self._memory += values.data
        self.size += len(values)
        if self._file:
            self.spill()

    def spill(self) -> None:
        """Move to a file with no name, which even a killed process cannot leave behind."""
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="fastsem-")  # noqa: SIM115
            self._file.write(self._memory)
            self._file.flush()
        except OSError as error:
            raise OSError(
                error.errno,
                f"{error.strerror}: the encoded corpus is over memory_limit and cannot be written "
                f"to {tempfile.gettempdir()}. Set TMPDIR, or raise memory_limit",
            ) from error
        self._memory = bytearray()

    def finish(self) -> NDArray[Any]:
        """The values, read-only."""
        buffer: mmap.mmap | memoryview = memoryview(self._memory).toreadonly()
        if self._file:
            with self._file:
                if self.size:
                    buffer = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.ndarray((self.size,), self._dtype, buffer)


def release_pages(array: NDArray[Any]) -> None:
    """Hand a mapped array's pages back to the file cache, so that the process does not grow."""
    if isinstance(array.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        array.base.madvise(mmap.MADV_DONTNEED)
