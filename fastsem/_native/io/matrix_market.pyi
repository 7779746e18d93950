import numpy as np
from numpy.typing import NDArray

_Longs = NDArray[np.int64]

def parse(text: bytes) -> tuple[_Longs, _Longs, NDArray[np.float64], int]: ...
def render(
    first_row: int, starts: _Longs, ids: NDArray[np.int32], values: NDArray[np.float64]
) -> tuple[NDArray[np.int8], _Longs]: ...
