import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

_Starts = NDArray[np.int64]
_Ids = NDArray[np.int32]
_Queries = tuple[_Starts, _Ids, NDArray[np.float64]]

def score(
    starts: _Starts,
    documents: _Ids,
    values: NDArray[np.floating],
    queries: _Queries,
    out: NDArray[np.floating],
    threads: int,
    control: Control,
) -> None: ...
def best(
    starts: _Starts,
    documents: _Ids,
    values: NDArray[np.float32],
    queries: _Queries,
    count: int,
    k: int,
    threads: int,
    control: Control,
) -> tuple[NDArray[np.int64], NDArray[np.float32]]: ...
