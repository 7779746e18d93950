from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

_Ids = NDArray[np.int32]
_Offsets = NDArray[np.int64]
_Entries = NDArray[np.uint32]

class Engine:
    def __init__(self, network: Any, layers: Any, pace: Any, frozen: bool) -> None: ...
    @property
    def threads(self) -> int: ...
    def take_tags(self, tags: tuple[_Offsets, _Ids] | None) -> None: ...
    def train(
        self,
        ids: _Ids,
        ends: _Offsets,
        entries: _Entries,
        first_rate: float,
        last_rate: float,
        seed: int,
        start: int,
        stop: int,
        control: Control,
    ) -> tuple[int, int, float, float]: ...
    def losses(
        self, ids: _Ids, ends: _Offsets, entries: _Entries, control: Control
    ) -> NDArray[np.float64]: ...
    def infer(
        self,
        ids: _Ids,
        ends: _Offsets,
        entries: _Entries,
        tag_count: int,
        rates: NDArray[np.float64],
        seed: int,
        control: Control,
    ) -> NDArray[np.float32]: ...
