"""SoftCosineSimilarity: cosines in which different terms count as partly the same."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem.corpora.bags import Bags, bag_batches, row_batches
from fastsem.corpora.views import Sparse2Corpus
from fastsem.similarities.base import SimilarityABC
from fastsem.similarities.sparse import Postings
from fastsem.similarities.termsim import Normalization, SparseTermSimilarityMatrix
from fastsem.text.display import repr_showing


class SoftCosineSimilarity(SimilarityABC):
    """An index of documents by soft cosine similarity, in which similar terms partly match.

    Args:
        corpus: Lists of (id, weight). It is read once, and kept as `corpus`.
        similarity_matrix: A `SparseTermSimilarityMatrix`, whose `inner_product` gives the scores.
        num_best: If set, a query gives this many (document, score) pairs instead of every score.
        chunksize: The number of documents that are scored at once when iterating.
        normalized: The next two arguments as a pair, which takes their place.
        normalize_queries: True, False or "maintain", as in `SparseTermSimilarityMatrix.rows`.
        normalize_documents: The same, for the documents.

    Raises:
        ValueError: A document has an id beyond the matrix.
    """

    _gensim_names = ("gensim.similarities.docsim.SoftCosineSimilarity",)
    _gensim_unused = (*SimilarityABC._gensim_unused, "index")
    _unsaved = ("_kept",)
    _kept: tuple[tuple[Any, ...], Postings, SparseTermSimilarityMatrix] | None = None
    __repr__ = repr_showing("num_best", documents=len)

    def __init__(
        self,
        corpus: Any,
        similarity_matrix: SparseTermSimilarityMatrix,
        num_best: int | None = None,
        chunksize: int = 256,
        normalized: tuple[Normalization, Normalization] | None = None,
        normalize_queries: Normalization = True,
        normalize_documents: Normalization = True,
    ) -> None:
        self.similarity_matrix = similarity_matrix
        self.num_best, self.chunksize = num_best, chunksize
        self.normalized = normalized or (normalize_queries, normalize_documents)
        rows = similarity_matrix.rows(Bags.joined(bag_batches(corpus)), False)
        self.corpus: Any = Sparse2Corpus(rows.T)

    def __len__(self) -> int:
        return len(self.corpus)

    @property
    def index(self) -> NDArray[np.intp]:
        """The documents' numbers, as an array. Such an array may be given as a query."""
        return np.arange(len(self))

    def _documents(self) -> Iterator[Bags]:
        return bag_batches(self.corpus)

    def _queries(self, query: Any, normalize: bool) -> tuple[bool, Bags]:
        """An array holds the numbers of the index's own documents."""
        if isinstance(query, np.ndarray):
            query = [self.corpus[number] for number in query]
        return super()._queries(query, normalize)

    def _scores(self, queries: Bags) -> NDArray[Any]:
        terms = self.similarity_matrix
        sources = self.corpus, terms.matrix, self.normalized[1]
        if self._kept is None or any(map(operator.is_not, self._kept[0], sources)):
            rows = terms.rows(Bags.joined(self._documents()), self.normalized[1])
            self._kept = sources, Postings(rows.T), SparseTermSimilarityMatrix(terms.matrix.T)
        _, postings, transposed = self._kept
        spread = transposed.spread(terms.rows(queries, self.normalized[0]))
        scores = postings.scores(Bags.joined(row_batches(spread)))
        if self.normalized[0] is self.normalized[1] is True:
            scores = scores.round(14).clip(-1, 1)  # a document's own score is then exactly 1
        return scores.astype(terms.matrix.dtype)
