"""What the rows of a fastText model stand for: words, then buckets of n-grams."""

import functools
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsem._native.classify.features import FeatureMap
from fastsem._native.classify.lexicon import Lexicon, select
from fastsem._native.classify.predictor import Predictor, Texts
from fastsem._native.common.control import Control
from fastsem._util.jobs import run_job
from fastsem.config import thread_count
from fastsem.formats.facebook import Codes, Dictionary, Header
from fastsem.vectors.ngrams import Matrix
from fastsem.vectors.quantized import QuantizedMatrix

Result = TypeVar("Result")
Weights = Matrix | QuantizedMatrix

_BRIEF_CHARACTERS = 1 << 15  # not worth another thread


class Features:
    """A model's dictionary, and how it hashes n-grams. Nothing in it ever changes.

    The words are held as bytes: a million of Python's strings would outweigh most models.
    """

    def __init__(
        self, dictionary: Dictionary, min_n: int, max_n: int, word_ngrams: int, bucket: int
    ) -> None:
        self.dictionary, self.min_n, self.max_n = dictionary, min_n, max_n
        self.word_ngrams, self.bucket = word_ngrams, bucket
        self.map = FeatureMap(
            dictionary.word_count, min_n, max_n, word_ngrams, bucket, dictionary.kept
        )

    @classmethod
    def of(cls, dictionary: Dictionary, like: "Header | Features") -> "Features":
        return cls(dictionary, like.min_n, like.max_n, like.word_ngrams, like.bucket)

    def __getstate__(self) -> dict[str, Any]:
        settings = self.min_n, self.max_n, self.word_ngrams, self.bucket
        return {**self.dictionary._asdict(), "ngrams": settings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        dictionary = Dictionary(*(state[name] for name in Dictionary._fields))
        Features.__init__(self, dictionary, *state["ngrams"])

    def __len__(self) -> int:
        """The number of rows."""
        return self.map.row_count

    @functools.cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.dictionary.spellings)

    @property
    def label_counts(self) -> NDArray[np.int64]:
        return self.dictionary.counts[self.dictionary.word_count :]

    @functools.cached_property
    def label_spellings(self) -> list[bytes]:
        return self.dictionary.spellings.tobytes().rsplit(b"\0", len(self.label_counts) + 1)[
            -len(self.label_counts) - 1 : -1
        ]

    def words(self, errors: str = "backslashreplace") -> list[str]:
        return self.dictionary.decoded(errors=errors)[: self.dictionary.word_count]

    def pruned(self, rows: NDArray[np.int64]) -> "Features":
        """With only these rows, which are in ascending order."""
        spellings, counts, words, tokens, kept = self.dictionary
        own, buckets = rows[rows < words], rows[rows >= words] - words
        entries = np.concatenate([own, np.arange(words, len(counts))])
        kept = (buckets if kept is None else kept[buckets]).astype(np.int32)
        left = Dictionary(select(spellings, entries), counts[entries], len(own), tokens, kept)
        return Features.of(left, self)

    def predictor(
        self, inputs: Any, label_prefix: str = "__label__", head: Any = None
    ) -> Predictor:
        """Without a `head`, it only embeds."""
        words, kept = self.dictionary.word_count, self.dictionary.kept
        if kept is not None and len(inputs) == len(self) and (np.diff(kept) < 0).any():
            # Facebook's are in order of their lengths. Sorted, a bucket's row needs no look-up.
            order = np.concatenate([np.arange(words), words + np.argsort(kept)])
            inputs = inputs.take(order) if isinstance(inputs, QuantizedMatrix) else inputs[order]
        return Predictor(self.lexicon, self.map, label_prefix.encode(), inputs, head)


def as_weights(matrix: Matrix | Codes) -> Weights:
    return QuantizedMatrix(*matrix) if isinstance(matrix, Codes) else matrix


def run_on(
    texts: Texts, work: Callable[..., Result], workers: int | None, *arguments: Any
) -> Result:
    """Call a Predictor's method: on this thread if it is over in a moment."""
    if texts.size + 32 * len(texts) < _BRIEF_CHARACTERS:
        return work(texts, *arguments, 1, Control())
    threads = min(thread_count(workers), len(texts))
    return run_job(partial(work, texts, *arguments, threads))
