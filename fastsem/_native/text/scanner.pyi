from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.encoder import Encoder

_Batch = tuple[NDArray[np.int32], NDArray[np.int64]]

class TextScanner:
    def __init__(
        self,
        encoder: Encoder,
        keep_empty: bool,
        split_lines: bool,
        longest_sentence: int,
        last_line: int,
    ) -> None: ...
    @property
    def block(self) -> int: ...
    @property
    def line(self) -> int: ...
    def encode(
        self, blocks: tuple[bytes, ...], first_lines: Sequence[int | None], threads: int
    ) -> _Batch: ...
    def finish(self) -> _Batch: ...

def encode_strings(
    encoder: Encoder,
    data: NDArray[np.uint8],
    offsets: NDArray[np.int32],
    starts: NDArray[np.int64],
    threads: int,
) -> _Batch: ...
def encode_integers(
    encoder: Encoder, tokens: NDArray[Any], starts: NDArray[np.int64], threads: int
) -> _Batch: ...
def as_lines(data: NDArray[np.uint8], offsets: NDArray[np.int64]) -> bytes: ...
