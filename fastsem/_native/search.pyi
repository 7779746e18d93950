import enum

import numpy as np
from numpy.typing import NDArray

from fastsem._native.control import Control

_Floats = NDArray[np.float32]

class Metric(enum.IntEnum):
    COSINE = 0
    EUCLIDEAN = 1
    MAGNITUDE = 2

def cosines(matrix: _Floats, query: _Floats, threads: int, control: Control) -> _Floats: ...

class Ranking:
    def __init__(self, queries: int, k: int, threads: int, control: Control) -> None: ...
    def best(self) -> tuple[NDArray[np.int64], _Floats]: ...
    def add_scores(self, scores: _Floats) -> None: ...
    def add_nearest(self, matrix: _Floats, queries: _Floats, metric: Metric) -> None: ...
    def add_analogies(
        self, matrix: _Floats, words: _Floats, questions: NDArray[np.int32], multiply: bool
    ) -> None: ...

def unit_rows(
    matrix: NDArray[np.floating], threads: int, control: Control
) -> NDArray[np.float32]: ...
