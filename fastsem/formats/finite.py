"""One NaN among the vectors spoils every search and mean, so no file of vectors may hold one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_AT_ONCE = 1 << 18  # numbers


def first_not_finite(matrix: NDArray[Any], dtype: DTypeLike | None = None) -> int | None:
    """The first row with NaN or an infinity, or with a number too large for `dtype`."""
    step = max(_AT_ONCE // max(matrix.shape[1], 1), 1)
    for start in range(0, len(matrix), step):
        with np.errstate(over="ignore"):
            finite = np.isfinite(np.asarray(matrix[start : start + step], dtype))
        if not finite.all():
            return start + int(finite.all(axis=1).argmin())
    return None


def not_finite(place: str, key: Any, vector: NDArray[Any]) -> ValueError:
    worst = vector[np.abs(vector).argmax()]
    cause = "too large for the datatype" if np.isfinite(worst) else "not a finite number"
    return ValueError(f"{place}: the vector of {key!r} holds {worst}, which is {cause}")


def check_finite(
    name: str, keys: Sequence[Any], matrix: NDArray[Any], dtype: DTypeLike | None = None
) -> None:
    if (row := first_not_finite(matrix, dtype)) is not None:
        raise not_finite(f"{name}, vector {row + 1}", keys[row], matrix[row])
