"""Appending to arrays in amortised constant time, while they stay ordinary arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class _Reserve(np.ndarray[Any, Any]):
    """Memory whose first `used` rows have been handed out."""

    used: int


def grown(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """`array`, followed by zeros up to so many rows."""
    reserve = array.base
    if not (
        isinstance(reserve, _Reserve)
        and array.__array_interface__ == reserve[: reserve.used].__array_interface__
        and rows <= len(reserve)
    ):
        reserve = _Reserve((max(rows, len(array) * 9 // 8 + 8), *array.shape[1:]), array.dtype)
        reserve[: len(array)] = array
    reserve[len(array) : rows] = 0
    reserve.used = rows
    return np.ndarray((rows, *array.shape[1:]), array.dtype, reserve)
