from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

_Floats = NDArray[np.float32]

def fit(sample: NDArray[Any], part_size: int, threads: int, control: Control) -> _Floats: ...
def encode(
    rows: NDArray[Any], centroids: _Floats, part_size: int, threads: int, control: Control
) -> NDArray[np.uint8]: ...
def decode(matrix: Any, threads: int, control: Control) -> _Floats: ...
