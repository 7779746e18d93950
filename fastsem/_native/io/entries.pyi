from typing import Any

import numpy as np
from numpy.typing import NDArray

def parse_entries(
    data: Any, start: int, count: int, words: int
) -> tuple[NDArray[np.uint8], NDArray[np.int64], int]: ...
def format_entries(spellings: bytes, counts: NDArray[np.int64], words: int) -> bytearray: ...
