"""Arrays shaped for the kernels."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

LINE = 16  # floats in a cache line


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Floats that start on a cache line: loads that straddle two cost double."""
    spare = np.zeros(math.prod(shape) + LINE, np.float32)
    start = -spare.ctypes.data // 4 % LINE
    return spare[start : start + math.prod(shape)].reshape(shape)


def whole_lines(floats: int) -> int:
    return -(-floats // LINE) * LINE


def offsets(sizes: NDArray[np.integer | np.bool_]) -> NDArray[np.int64]:
    """Where each of some consecutive pieces starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)]).astype(np.int64, copy=False)


def cuts(starts: NDArray[np.int64], most: int) -> list[slice]:
    """Runs of consecutive pieces with at most `most` items together, or else of one piece."""
    runs, first = [], 0
    while first < len(starts) - 1:
        last = max(first + 1, int(np.searchsorted(starts, starts[first] + most, "right")) - 1)
        runs.append(slice(first, last))
        first = last
    return runs


def doubling(first: int, most: int) -> Iterator[int]:
    """Batch sizes: small at first, so that the next stage starts early, then efficient."""
    while True:
        yield min(first, most)
        first = min(2 * first, most)
