"""Character n-grams, their buckets, and sums of the buckets' vectors."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text import ngrams
from fastsem._util.jobs import run_sized

Matrix = NDArray[np.float32]

_FLOAT = np.dtype(np.float32)
END_OF_SENTENCE = "</s>"  # Facebook's mark, which it gives no n-grams


class Hashes(NamedTuple):
    """Word i's n-grams are in the `buckets[starts[i]:starts[i + 1]]`."""

    starts: NDArray[np.int64]
    buckets: NDArray[np.integer]


def hash_words(words: Iterable[Any], min_n: int, max_n: int, buckets: int) -> Hashes:
    """The bucket of each n-gram of each word, for n from `min_n` to `max_n`."""
    texts = [
        b"" if word == END_OF_SENTENCE else f"<{word}>".encode("utf-8", "surrogatepass")
        for word in words
    ]
    work = partial(ngrams.hash_words, texts, min_n, max_n, buckets)
    return Hashes(*run_sized(work, 200 * len(texts)))


def ft_ngram_hashes(word: str, minn: int, maxn: int, num_buckets: int) -> list[int]:
    """Hash a word's character n-grams, exactly as Facebook's fastText does.

    Args:
        word: The word, without the brackets "<" and ">".
        minn: The fewest characters in an n-gram.
        maxn: The most.
        num_buckets: How many buckets there are.

    Returns:
        The bucket of each n-gram, in the order of `compute_ngrams_bytes`.
    """
    found: list[int] = hash_words([word], minn, maxn, num_buckets).buckets.tolist()
    return found


def ft_hash_bytes(bytez: bytes) -> int:
    """Hash bytes with Facebook's variant of 32-bit FNV-1a, which extends each byte's sign.

    Args:
        bytez: An n-gram in UTF-8.

    Returns:
        A number below 2**32.
    """
    return ngrams.hash_bytes(bytez)


def compute_ngrams(word: str, min_n: int, max_n: int) -> list[str]:
    """List the character n-grams of "<word>".

    Args:
        word: The word, without the brackets.
        min_n: The fewest characters in an n-gram.
        max_n: The most.

    Returns:
        The n-grams, by length and then by position.

    Examples:
        >>> compute_ngrams("cat", 3, 4)
        ['<ca', 'cat', 'at>', '<cat', 'cat>']
    """
    text = f"<{word}>"
    sizes = range(min_n, min(max_n, len(text)) + 1)
    return [text[at : at + n] for n in sizes for at in range(len(text) - n + 1)]


def compute_ngrams_bytes(word: str, min_n: int, max_n: int) -> list[bytes]:
    """List the character n-grams of "<word>" that are hashed: all but a bracket alone.

    Args:
        word: The word, without the brackets.
        min_n: The fewest characters in an n-gram.
        max_n: The most.

    Returns:
        The n-grams in UTF-8, by position and then by length.
    """
    text = f"<{word}>"
    return [
        text[at : at + n].encode()
        for at in range(len(text))
        for n in range(max(min_n, 1), min(max_n, len(text) - at) + 1)
        if n > 1 or 0 < at < len(text) - 1
    ]


def add_rows(out: Matrix, starts: NDArray[np.int64], rows: Any, matrix: Any, seed: int) -> None:
    """Add to each row of `out` its share of `rows`, in which ~b means bucket b's initial value."""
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
