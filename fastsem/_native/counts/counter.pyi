from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

class WordIndex:
    def __init__(
        self,
        ids: NDArray[np.int32],
        ends: NDArray[np.int64],
        entries: NDArray[np.uint32],
        word_count: int,
        start: int,
        stop: int,
        window: int,
        seed: int,
        control: Control,
    ) -> None: ...
    @property
    def occurrences(self) -> NDArray[np.int64]: ...

class RowCounter:
    def __init__(
        self,
        columns: int,
        threads: int,
        index: WordIndex | None = None,
        left: NDArray[np.float64] | None = None,
        right: NDArray[np.float64] | None = None,
        runs: Sequence[tuple[Any, float]] = (),
        documents: tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int32]] | None = None,
    ) -> None: ...
    def rows(
        self,
        first: int,
        room: NDArray[np.int64],
        columns: NDArray[np.int32],
        values: NDArray[np.float64],
        divisor: float,
        control: Control,
    ) -> NDArray[np.int64]: ...
