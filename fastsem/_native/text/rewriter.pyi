from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.encoder import Encoder

class Rewriter:
    def __init__(
        self, analyse: Callable[[Any], Sequence[Any]], target: Encoder, keep_empty: bool
    ) -> None: ...
    def rewrite(
        self, ids: NDArray[np.int32], ends: NDArray[np.int64], tokens: list[Any]
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
