from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Starts = NDArray[np.int64]
_Ids = NDArray[np.int32]
_Weights = NDArray[np.float64]

def pack(documents: Iterator[Any], most: int) -> tuple[_Starts, _Ids, _Weights]: ...
def unpack(
    starts: _Starts, ids: _Ids, weights: _Weights, whole: bool = False
) -> Iterator[list[tuple[int, float]]]: ...
def sparsify(dense: NDArray[np.floating], least: float) -> tuple[_Starts, _Ids, _Weights]: ...
def densify(starts: _Starts, ids: _Ids, weights: _Weights, out: NDArray[np.floating]) -> None: ...
def add_by_id(ids: _Ids, weights: _Weights | None, sums: _Weights) -> None: ...
