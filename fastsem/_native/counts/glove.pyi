from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

_Floats = NDArray[np.float32]
_Numbers = NDArray[np.int64]

def fill_tiles(
    parts: Any,
    rows: _Numbers,
    contexts: NDArray[np.int32],
    bits: int,
    room: _Numbers,
    cells: NDArray[np.uint64],
    seed: int,
    threads: int,
    control: Control,
) -> _Numbers: ...
def train_epoch(
    cells: NDArray[np.uint64],
    starts: _Numbers,
    word_vectors: _Floats,
    word_scalars: _Floats,
    context_vectors: _Floats,
    context_scalars: _Floats,
    word_order: _Numbers,
    context_order: _Numbers,
    dim: int,
    rate: float,
    x_max: float,
    power: float,
    threads: int,
    control: Control,
) -> float: ...
