import enum
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Weights = NDArray[np.float64]
_Arrays = tuple[NDArray[np.int64], NDArray[np.int32], _Weights]

class Local(enum.IntEnum):
    COUNT = 0
    BINARY = 1
    SHARE = 2
    LOG2 = 3
    DOUBLE_LOG2 = 4
    MEAN_LOG2 = 5
    AUGMENTED = 6
    LOG = 7
    LOG_OF_NEXT = 8
    SATURATED = 9

class Norm(enum.IntEnum):
    NONE = 0
    L1 = 1
    L2 = 2
    UNIQUE = 3
    CHARACTERS = 4

class Weighting:
    def __init__(
        self,
        local: Local,
        by_term: _Weights,
        norm: Norm,
        *,
        unknown: float = ...,
        least: float = -1,
        pivot: float = 0,
        slope: float = 1,
        term_lengths: _Weights | None = None,
        saturation: tuple[float, float, float] = ...,
    ) -> None: ...
    def document(self, pairs: Iterable[Any]) -> list[tuple[int, float]]: ...
    def batch(
        self,
        starts: NDArray[np.int64],
        ids: NDArray[np.int32],
        counts: _Weights,
        out: _Arrays | None = None,
    ) -> _Arrays: ...
