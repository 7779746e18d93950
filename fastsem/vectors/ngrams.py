"""Character n-grams, their buckets, and a table that stores only the buckets in use."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._jobs import run_sized
from fastsem._native import ngrams

Matrix = NDArray[np.float32]

_FLOAT = np.dtype(np.float32)
END_OF_SENTENCE = "</s>"  # Facebook's mark, which it gives no n-grams


class Hashes(NamedTuple):
    """Word i's n-grams are in the `buckets[starts[i]:starts[i + 1]]`."""

    starts: NDArray[np.int64]
    buckets: NDArray[np.integer]


def hash_words(words: Iterable[Any], min_n: int, max_n: int, buckets: int) -> Hashes:
    texts = [
        b"" if word == END_OF_SENTENCE else f"<{word}>".encode("utf-8", "surrogatepass")
        for word in words
    ]
    work = partial(ngrams.hash_words, texts, min_n, max_n, buckets)
    return Hashes(*run_sized(work, 200 * len(texts)))


def ft_ngram_hashes(word: str, minn: int, maxn: int, num_buckets: int) -> list[int]:
    """The buckets of a word's n-grams."""
    found: list[int] = hash_words([word], minn, maxn, num_buckets).buckets.tolist()
    return found


def ft_hash_bytes(bytez: bytes) -> int:
    """Facebook's variant of the 32-bit FNV-1a hash."""
    return ngrams.hash_bytes(bytez)


def compute_ngrams(word: str, min_n: int, max_n: int) -> list[str]:
    """The pieces of "<word>", by length and then by place."""
    text = f"<{word}>"
    sizes = range(min_n, min(max_n, len(text)) + 1)
    return [text[at : at + n] for n in sizes for at in range(len(text) - n + 1)]


def compute_ngrams_bytes(word: str, min_n: int, max_n: int) -> list[bytes]:
    """The pieces that are hashed: by place and then by length, and never a bracket alone."""
    text = f"<{word}>"
    return [
        text[at : at + n].encode()
        for at in range(len(text))
        for n in range(max(min_n, 1), min(max_n, len(text) - at) + 1)
        if n > 1 or 0 < at < len(text) - 1
    ]


def add_rows(out: Matrix, starts: NDArray[np.int64], rows: Any, matrix: Any, seed: int) -> None:
    """Add to each row of `out` its share of `rows`, in which ~b means bucket b's first value."""
    rows = np.asarray(rows, np.int64)
    if not (
        isinstance(matrix, np.ndarray) and matrix.dtype == _FLOAT and matrix.flags.c_contiguous
    ):
        if matrix.shape[0] <= rows.max(initial=-1):
            raise ValueError(f"vectors_ngrams cannot have the shape {matrix.shape}")
        needed, rows = np.unique(rows, return_inverse=True)  # anything with rows will do
        matrix = np.array([matrix[row] for row in needed.tolist()], np.float32)
        matrix = matrix.reshape(len(needed), -1) if len(needed) else out[:0]
    run_sized(partial(ngrams.add_rows, out, starts, rows, matrix, seed), len(rows) * out.shape[1])
