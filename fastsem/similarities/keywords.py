"""BM25 and TF-IDF over an `InvertedIndex`, as it stands between two updates.

The index holds only counts, and whatever depends on the other documents is worked out here. That
is why an updated index gives the scores of a fresh one.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.search import inverter
from fastsem._native.search.postings import Searcher
from fastsem._native.search.queries import weigh_queries
from fastsem._util.checks import fraction, real_number
from fastsem._util.jobs import run_sized
from fastsem.models.tfidfmodel import smooth_idf
from fastsem.similarities.base import Best
from fastsem.similarities.inverted import InvertedIndex, Mask

_STEPS_A_QUERY = 1 << 14  # however few the documents are


class KeywordRanker:
    """A query is a list of terms. `is_live` is None if no document has been removed."""

    _searcher: Searcher
    _idfs: NDArray[np.float64]  # 0 for a term of removed documents only
    _is_cosine: bool

    def __init__(self, index: InvertedIndex) -> None:
        self._vocabulary, self._size = index.vocabulary, len(index.lengths)

    def best(self, queries: Iterable[list[str]], k: int, among: NDArray[np.int32] | None) -> Best:
        """The k best documents for each query, in order, of all or of those listed `among`."""
        weighted = weigh_queries(queries, self._vocabulary, self._idfs, self._is_cosine)
        work = partial(self._searcher.best, weighted, k, among)
        return Best(*run_sized(work, self._steps(len(weighted[0]) - 1)))

    def add_scores(self, queries: list[list[str]], best: float, out: NDArray[np.float32]) -> None:
        """Add every document's score to each query's row, scaled so that the highest is `best`."""
        highest = self.best(queries, 1, None).scores[:, 0]
        weighted = weigh_queries(queries, self._vocabulary, self._idfs, self._is_cosine)
        weighted[2][:] *= np.repeat(best / np.where(highest, highest, 1), np.diff(weighted[0]))
        run_sized(partial(self._searcher.add_scores, weighted, out), 8 * self._steps(len(queries)))

    def _steps(self, queries: int) -> int:
        """One query alone has no use for more threads."""
        return (queries - 1) * (_STEPS_A_QUERY + self._size // 4)


class Bm25Ranker(KeywordRanker):
    """The scores of `LuceneBM25Model`."""

    _is_cosine = False

    def __init__(self, index: InvertedIndex, is_live: Mask | None, k1: Any, b: Any) -> None:
        super().__init__(index)
        k1, b = real_number("k1", k1, least=0), fraction("b", b)
        lengths = index.lengths if is_live is None else index.lengths[is_live]
        frequencies = index.frequencies(is_live)
        self._idfs = np.log((len(lengths) + 1) / (frequencies + 0.5)) * (frequencies > 0)
        factors = index.lengths.astype(np.float32)
        factors *= k1 * b * len(lengths) / max(int(lengths.sum()), 1)
        factors += k1 * (1 - b)
        if is_live is not None:
            factors[~is_live] = np.inf
        self._searcher = Searcher(index.segments, factors, saturated=True)


class TfidfRanker(KeywordRanker):
    """Cosines between the weights of `TfidfModel(scheme="sklearn")`."""

    _is_cosine = True

    def __init__(self, index: InvertedIndex, is_live: Mask | None) -> None:
        super().__init__(index)
        documents = self._size if is_live is None else int(is_live.sum())
        frequencies, squares = index.frequencies(is_live), np.zeros(self._size)
        self._idfs = smooth_idf(frequencies, documents) * (frequencies > 0)
        for segment in index.segments:
            run_sized(partial(inverter.add_squares, segment, self._idfs, squares), 4 * segment.size)
        squares[(squares == 0) if is_live is None else (squares == 0) | ~is_live] = np.inf
        self._searcher = Searcher(index.segments, (1 / np.sqrt(squares)).astype(np.float32))
