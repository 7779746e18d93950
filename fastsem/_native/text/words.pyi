import enum
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Kind(enum.IntFlag):
    LETTER = 1
    DIGIT = 2
    UNDERSCORE = 4
    MARK = 8
    OTHER = 16
    UNSPACED = 32

def find_words(
    text: str,
    inside: int,
    shortest: int,
    longest: int,
    underscored: bool = True,
    joiners: str = "",
) -> list[str]: ...
def take_texts(texts: Iterator[Any], size: int) -> list[str]: ...
def join_lines(texts: list[Any], table: bytes) -> bytes: ...
def sorted_order(words: list[Any]) -> NDArray[np.int64]: ...
def is_spaced_word(word: str, joiners: str) -> bool: ...
def is_unspaced(word: str) -> bool: ...
def character_pairs(word: str, joiners: str) -> list[str]: ...
def as_text(text: object) -> str: ...
