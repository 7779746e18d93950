import enum
from collections.abc import Container, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.encoder import Encoder
from fastsem._native.text.phrase_table import PhraseTable

class Scoring(enum.IntEnum):
    ORIGINAL = 0
    NPMI = 1
    CUSTOM = 2
    STORED = 3

def original_score(
    first: float, second: float, pair: float, keys: float, min_count: float
) -> float: ...
def npmi_score(
    first: float, second: float, pair: float, tokens: float, min_count: float
) -> float: ...

class Joiner:
    def __init__(
        self,
        table: PhraseTable,
        connectors: Container[str],
        scoring: Scoring,
        extra: Any,
        threshold: float,
        min_count: float = 0,
        corpus_tokens: float = 0,
    ) -> None: ...
    def phrases(self, sentence: Iterable[str]) -> list[tuple[str, float]]: ...
    def sentence(self, sentence: Iterable[str], scored: bool) -> list[Any]: ...
    def batch(
        self,
        ids: NDArray[np.int32],
        ends: NDArray[np.int64],
        tokens: list[Any],
        target: Encoder,
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
