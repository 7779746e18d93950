from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.encoder import SentenceEncoder

_Batch = tuple[NDArray[np.int32], NDArray[np.int64]]

class TextScanner:
    line: int
    def __init__(
        self, encoder: SentenceEncoder, split_lines: bool, longest_sentence: int, last_line: int
    ) -> None: ...
    def scan(self, blocks: Iterable[bytes], threads: int) -> None: ...
    def collect(self, block: int, keep_empty: bool) -> None: ...
    def end_sentence(self, even_empty: bool) -> int: ...

def encode_strings(
    encoder: SentenceEncoder,
    data: NDArray[np.uint8],
    offsets: NDArray[np.int32],
    starts: NDArray[np.int64],
    threads: int,
) -> _Batch: ...
def encode_integers(
    encoder: SentenceEncoder, tokens: NDArray[Any], starts: NDArray[np.int64], threads: int
) -> _Batch: ...
def as_lines(data: NDArray[np.uint8], offsets: NDArray[np.int64]) -> bytes: ...
