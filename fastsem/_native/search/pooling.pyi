from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

_Floats = NDArray[np.float32]

class Pooler:
    def __init__(
        self,
        table: _Floats,
        weights: _Floats,
        by_weight: bool = False,
        direction: _Floats | None = None,
    ) -> None: ...
    def pool(
        self,
        rows: NDArray[np.int32],
        starts: NDArray[np.int64],
        out: _Floats,
        threads: int,
        control: Control,
    ) -> None: ...
    def pool_lists(self, sentences: list[list[Any]], key_to_row: dict[Any, int]) -> _Floats: ...
