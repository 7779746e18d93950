import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

def multiply(
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    dense: NDArray[np.float32],
    out: NDArray[np.float32],
    keep: float,
    threads: int,
    control: Control,
) -> None: ...
def project(
    starts: NDArray[np.int64],
    ids: NDArray[np.int32],
    weights: NDArray[np.float64],
    dense: NDArray[np.floating],
    out: NDArray[np.floating],
    threads: int,
    control: Control,
) -> None: ...
