from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.control import Control

class Engine:
    def __init__(
        self,
        *,
        words: Any,
        targets: Any,
        nodes: Any,
        noise: NDArray[np.uint32] | None,
        paths: Any,
        locks: NDArray[np.float32],
        negative: int,
        window: int,
        shrink_windows: bool,
        pooled: bool,
        average: bool,
        span_size: int,
        threads: int,
    ) -> None: ...
    def train(
        self,
        ids: NDArray[np.int32],
        ends: NDArray[np.int64],
        entries: NDArray[np.uint32],
        first_rate: float,
        last_rate: float,
        seed: int,
        control: Control,
    ) -> tuple[int, int, int, float]: ...
    def losses(
        self,
        ids: NDArray[np.int32],
        ends: NDArray[np.int64],
        entries: NDArray[np.uint32],
        control: Control,
    ) -> NDArray[np.float64]: ...
