from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

_Starts = NDArray[np.int64]
_Ids = NDArray[np.int32]
_Queries = tuple[_Starts, _Ids, NDArray[np.float64]]
_Segment = tuple[_Starts, _Ids, NDArray[Any], int, int]

class Searcher:
    def __init__(
        self,
        segments: Iterable[_Segment],
        factors: NDArray[np.float32] | None = None,
        saturated: bool = False,
    ) -> None: ...
    def add_scores(
        self, queries: _Queries, out: NDArray[np.float32], threads: int, control: Control
    ) -> None: ...
    def best(
        self, queries: _Queries, k: int, among: _Ids | None, threads: int, control: Control
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]: ...

def add_wide_scores(
    starts: _Starts,
    documents: _Ids,
    values: NDArray[np.float64],
    queries: _Queries,
    out: NDArray[np.float64],
    threads: int,
    control: Control,
) -> None: ...
