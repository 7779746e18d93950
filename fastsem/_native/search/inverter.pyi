from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control

_Starts = NDArray[np.int64]
_Ids = NDArray[np.int32]
_Segment = tuple[_Starts, _Ids, NDArray[Any], int, int]

TALLY: np.dtype[Any]

def invert(
    tokens: _Ids,
    starts: _Starts,
    terms: _Ids,
    width: int,
    first: int,
    threads: int,
    control: Control,
) -> _Segment: ...
def add_frequencies(segment: _Segment, is_live: NDArray[np.bool_], out: _Starts) -> None: ...
def add_squares(
    segment: _Segment,
    weights: NDArray[np.float64],
    out: NDArray[np.float64],
    threads: int,
    control: Control,
) -> None: ...
def append_lists(
    segment: _Segment, numbers: _Ids | None, places: _Starts, documents: _Ids, stored: NDArray[Any]
) -> None: ...
def is_ordered(segment: _Segment) -> bool: ...
