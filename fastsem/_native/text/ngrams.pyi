import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

def hash_bytes(data: bytes) -> int: ...
def hash_words(
    words: list[bytes], min_n: int, max_n: int, buckets: int, threads: int, control: Control
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]: ...
def add_rows(
    out: NDArray[np.float32],
    starts: NDArray[np.int64],
    rows: NDArray[np.int64],
    matrix: NDArray[np.float32],
    seed: int,
    threads: int,
    control: Control,
) -> None: ...
def find_rows(
    buckets: NDArray[np.int64], count: int, slots: NDArray[np.int32] | None
) -> NDArray[np.int64]: ...
