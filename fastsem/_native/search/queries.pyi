from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

def weigh_queries(
    queries: Iterable[list[str]],
    vocabulary: dict[str, int],
    idfs: NDArray[np.float64],
    is_cosine: bool,
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]: ...
def list_hits(
    documents: NDArray[np.int64], scores: NDArray[np.float32], ids: list[Any] | NDArray[np.int64]
) -> list[list[tuple[Any, float]]]: ...
