"""MatrixSimilarity: documents as the rows of an array."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastsem._util.checks import require_documents
from fastsem.corpora.bags import Bags, row_batches
from fastsem.matutils._conversions import check_count, stack_dense
from fastsem.similarities.base import Best, SimilarityABC, document_batches
from fastsem.vectors import search

_STEPS_AT_ONCE = 1 << 32  # BLAS cannot be interrupted


class MatrixSimilarity(SimilarityABC):
    """Cosines with dense documents, such as LSI's, held in the array `index`.

    Args:
        corpus: Lists of (id, weight), which are scaled to length 1; or vectors or the rows of a
            matrix, which are not. It is read once.
        num_best: See `SimilarityABC`.
        dtype: Of `index` and the scores.
        num_features: The number of dimensions; by default, as many as the corpus uses.
        chunksize: The documents that are scored at once when iterating.
        corpus_len: The number of documents, to be checked.

    Raises:
        ValueError: If a term is not below `num_features`, there are no terms and no
            `num_features`, or `corpus_len` is wrong.

    Examples:
        >>> index = MatrixSimilarity([[(0, 1)], [(1, 2)], [(0, 3), (1, 4)]], num_best=2)
        >>> index
        <MatrixSimilarity: 3 documents, 2 features, num_best=2>
        >>> [(document, round(score, 2)) for document, score in index[[(1, 5)]]]
        [(1, 1.0), (2, 0.8)]
    """

    _gensim_names = ("gensim.similarities.docsim.MatrixSimilarity",)

    def __init__(
        self,
        corpus: Any,
        num_best: int | None = None,
        dtype: DTypeLike = np.float32,
        num_features: int | None = None,
        chunksize: int = 256,
        corpus_len: int | None = None,
    ) -> None:
        self.num_best, self.chunksize, self.normalize = num_best, chunksize, True
        if num_features is None and hasattr(corpus, "shape"):
            num_features = corpus.shape[-1]
        if isinstance(corpus, np.ndarray) and corpus.shape[1:] == (num_features,):
            self.index = np.array(corpus, dtype, order="C")
        else:
            batches = () if corpus is None else document_batches(corpus, "l2")
            self.index = stack_dense(batches, num_features, dtype)
        require_documents(len(self.index), corpus)
        check_count(len(self.index), corpus_len)
        self.num_features = self.index.shape[1]
        if not self.num_features:
            raise ValueError("cannot index a corpus without any terms, unless given num_features")

    def __len__(self) -> int:
        return len(self.index)

    def __str__(self) -> str:
        return f"{type(self).__name__}<{len(self)} docs, {self.index.shape[1]} features>"

    def __repr__(self) -> str:
        size = f"{len(self):,} documents, {self.index.shape[1]:,} features"
        return f"<{type(self).__name__}: {size}, num_best={self.num_best}>"

    def _documents(self) -> Iterator[Bags]:
        return row_batches(self.index)

    def _dense(self, queries: Bags) -> NDArray[Any]:
        return queries.dense(queries.within(self.index.shape[1], "num_features"), self.index.dtype)

    def _scores(self, queries: Bags) -> NDArray[Any]:
        dense = self._dense(queries)
        scores = np.empty((len(dense), len(self)), self.index.dtype)
        step = _STEPS_AT_ONCE // max(dense.size, 1) + 256
        for start in range(0, len(self), step):
            part = slice(start, start + step)
            np.matmul(dense, self.index[part].T, out=scores[:, part])
        return scores

    def _best(self, queries: Bags, k: int) -> Best:
        if self.index.dtype != np.float32:
            return super()._best(queries, k)
        dense = self._dense(queries)
        rows, sizes = search.nearest(self.index, dense, k, search.Metric.MAGNITUDE)
        dots = [self.index[found] @ query for found, query in zip(rows, dense, strict=True)]
        return Best(rows, np.where(rows >= 0, sizes, 0) * np.sign(dots))
