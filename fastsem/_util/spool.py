"""Arrays that grow in memory up to a budget, and in a mapped temporary file past it."""

import mmap
import tempfile
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class _Mapping(mmap.mmap):
    """Read-only, so its pages can be dropped at any time."""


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
        data = np.ascontiguousarray(values, self._dtype).view(np.uint8).data
        if self._file:
            self._write(data)
        else:
            self._memory += data
        self.size += len(values)

    def spill(self) -> None:
        """Move to a file with no name, which even a killed process cannot leave behind."""
        self._write(self._memory)
        self._memory = bytearray()

    def _write(self, data: bytearray | memoryview) -> None:
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="fastsem-")  # noqa: SIM115
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise OSError(
                error.errno,
                f"{error.strerror}: data over memory_limit cannot be written to "
                f"{tempfile.gettempdir()}. Set TMPDIR, or raise memory_limit",
            ) from error

    def finish(self) -> NDArray[Any]:
        """The values; read-only if they are in a file."""
        buffer: _Mapping | bytearray = self._memory
        if self._file:
            with self._file:
                if self.size:
                    buffer = _Mapping(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.ndarray((self.size,), self._dtype, buffer)


def _owner(array: Any) -> Any:
    return _owner(array.base) if isinstance(array, np.ndarray) else array


def is_mapped(array: NDArray[Any]) -> bool:
    return isinstance(_owner(array), mmap.mmap)


def release_pages(array: NDArray[Any]) -> None:
    """Hand a spilled array's pages back to the file cache, so that the process does not grow."""
    if isinstance(_owner(array), _Mapping) and hasattr(mmap, "MADV_DONTNEED"):
        _owner(array).madvise(mmap.MADV_DONTNEED)
