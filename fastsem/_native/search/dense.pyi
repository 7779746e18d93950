import enum

import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

_Floats = NDArray[np.float32]
_Matrix = NDArray[np.floating]  # float32 or float16, in C order

class Metric(enum.IntEnum):
    COSINE = 0
    EUCLIDEAN = 1
    MAGNITUDE = 2

def score_rows(
    matrix: _Matrix, query: _Floats, metric: Metric, threads: int, control: Control
) -> _Floats: ...
def unit_rows(matrix: _Matrix, threads: int, control: Control) -> _Floats: ...

class Ranking:
    def __init__(self, queries: int, k: int, threads: int, control: Control) -> None: ...
    def best(self) -> tuple[NDArray[np.int64], _Floats]: ...
    def add_scores(self, scores: _Floats) -> None: ...
    def add_nearest(self, matrix: _Matrix, queries: _Floats, metric: Metric) -> None: ...
    def add_analogies(
        self, matrix: _Matrix, words: _Floats, questions: NDArray[np.int32], multiply: bool
    ) -> None: ...
