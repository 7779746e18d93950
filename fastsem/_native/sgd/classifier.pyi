from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.classify.features import FeatureMap
from fastsem._native.common.control import Control
from fastsem._native.sgd.engine import Engine

_Ids = NDArray[np.int32]
_Offsets = NDArray[np.int64]

class Examples:
    def __init__(
        self,
        features: FeatureMap,
        spellings: NDArray[np.uint8],
        tokens: NDArray[Any],
        ids: _Ids,
        starts: _Offsets,
        labels: _Ids,
        label_starts: _Offsets,
        most_bytes: int,
    ) -> None: ...
    def rows(self, documents: _Ids, enough: int) -> tuple[_Ids, int]: ...

class ClassifierEngine(Engine):
    def __init__(
        self, network: Any, layers: Any, pace: Any, examples: Examples, predicts_all: bool
    ) -> None: ...
    def train_on(
        self,
        order: _Ids,
        first_rate: float,
        last_rate: float,
        seed: int,
        start: int,
        stop: int,
        control: Control,
    ) -> tuple[int, int, float, float]: ...
