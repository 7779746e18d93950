from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.classify.features import FeatureMap
from fastsem._native.classify.lexicon import Lexicon
from fastsem._native.common.control import Control

_Floats = NDArray[np.float32]

class Texts:
    def __init__(self, given: bytes | Iterable[Any]) -> None: ...
    def __len__(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def longest(self) -> int: ...
    def has_line_breaks(self) -> bool: ...

def ragged(
    numbers: NDArray[np.int32], chances: _Floats, names: list[str]
) -> tuple[list[list[str]], list[_Floats]]: ...

class Predictor:
    def __init__(
        self,
        lexicon: Lexicon,
        features: FeatureMap,
        prefix: bytes,
        inputs: Any,
        head: tuple[int, int, _Floats | None, NDArray[Any]] | None = None,
    ) -> None: ...
    def predict_one(
        self, text: str, k: int, threshold: float, names: list[Any]
    ) -> tuple[tuple[Any, ...], NDArray[np.float64]]: ...
    def predict_row(
        self, text: str, k: int, threshold: float, names: list[Any]
    ) -> tuple[NDArray[np.object_], _Floats]: ...
    def predict(
        self, texts: Texts, k: int, threshold: float, threads: int, control: Control
    ) -> tuple[NDArray[np.int32], _Floats]: ...
    def probabilities(self, texts: Texts, threads: int, control: Control) -> _Floats: ...
    def embed(
        self, texts: Texts, are_words: bool, threads: int, control: Control
    ) -> tuple[_Floats, NDArray[np.int32]]: ...
