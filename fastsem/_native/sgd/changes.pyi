import numpy as np
from numpy.typing import NDArray

def take_steps(
    moved: NDArray[np.float32], base: NDArray[np.float32], part: int, parts: int, threads: int
) -> tuple[NDArray[np.int64], NDArray[np.uint16]]: ...
def merge_steps(
    steps: NDArray[np.uint16],
    order: NDArray[np.int64],
    starts: NDArray[np.int64],
    pulls: NDArray[np.float32],
    directions: NDArray[np.float32],
    curvatures: NDArray[np.float32],
    threads: int,
) -> NDArray[np.uint16]: ...
def add_steps(
    matrix: NDArray[np.float32], rows: NDArray[np.int64], steps: NDArray[np.uint16], threads: int
) -> None: ...
