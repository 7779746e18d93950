"""What all indexes of documents share: the forms of queries and of answers."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._util.sparse import is_sparse
from fastsem.corpora.bags import Bag, Bags, bag_batches, is_corpus, peek, regrouped, row_batches
from fastsem.matutils import any2sparse, argsort, ismatrix
from fastsem.matutils._measures import NormName, scaling
from fastsem.storage.saveload import SaveLoad

_SCORES_AT_ONCE = 1 << 24


class Best(NamedTuple):
    """For each query, some documents (or -1) and their scores.

    Scores may be float64, so they are ranked here, in the order that `top.pxd` gives.
    """

    documents: NDArray[np.int64]
    scores: NDArray[Any]

    @classmethod
    def of(cls, scores: NDArray[Any], k: int) -> "Best":
        """The k documents of each row of `scores` with the largest magnitude."""
        found = [argsort(np.abs(row), k, reverse=True) for row in scores]
        documents = np.array(found, np.int64).reshape(len(scores), min(k, scores.shape[1]))
        return cls(documents, np.take_along_axis(scores, documents, 1))

    def first(self, k: int) -> "Best":
        """The best k: by the magnitude of the score, and among equals the earlier document."""
        order = np.lexsort((self.documents, -np.abs(self.scores)))[:, :k]
        return Best(*(np.take_along_axis(part, order, 1) for part in self))

    def pairs(self) -> list[Bag]:
        """The (document, score) pairs of each query, without zeros and NaN."""
        kept = np.abs(self.scores) > 1e-9
        documents, scores = self.documents[kept].tolist(), self.scores[kept].tolist()
        pairs = zip(documents, scores, strict=True)
        return [list(itertools.islice(pairs, count)) for count in kept.sum(axis=1).tolist()]


def document_batches(corpus: Any, norm: NormName | None) -> Iterator[Bags]:
    """Bags of words, scaled by `norm`; or vectors or the rows of a matrix, as they are."""
    if ismatrix(corpus):
        return row_batches(corpus)
    if not hasattr(corpus, "batches"):
        are_vectors, corpus = peek(corpus, lambda v: isinstance(v, np.ndarray) or is_sparse(v))
        if are_vectors:
            return bag_batches(any2sparse(vector, 0) for vector in corpus)
    batches = bag_batches(corpus)
    return (Bags(*scaling(norm).batch(*bags)) for bags in batches) if norm else batches


class SimilarityABC(SaveLoad):
    """`index[query]` scores every document, and `index[corpus]` does so for many queries at once.

    Iterating gives that for each document of the index itself.

    Attributes:
        num_best: If set, answers are so many (document, score) pairs, largest in magnitude first
            and without zeros.
        normalize: Whether queries, other than matrices, are scaled to length 1.
    """

    num_best: int | None = None
    normalize: Any = False
    chunksize = 256

    def __len__(self) -> int:
        raise NotImplementedError

    def get_similarities(self, query: Any) -> Any:
        """Score every document, whatever `num_best` and `normalize` say.

        Args:
            query: A bag of words or a vector; or a corpus or matrix of them. It is not scaled.

        Returns:
            An array with a score for each document; for several queries, a row for each.

        Raises:
            ValueError: If the query has a term beyond the index's features.
        """
        many, queries = self._queries(query, normalize=False)
        return self._shaped(self._scores(queries), many)

    def __getitem__(self, query: Any) -> Any:
        """Answer a query, or several.

        Args:
            query: A bag of words or a vector; or a corpus or matrix of them.

        Returns:
            A score for each document, or the `num_best` (document, score) pairs. For several
            queries, that for each.

        Raises:
            ValueError: If the query has a term beyond the index's features.
        """
        many, queries = self._queries(query, bool(self.normalize))
        return self._answer(queries, many)

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.iter_chunks())

    def iter_chunks(self, chunksize: int | None = None) -> Iterator[Any]:
        """Query the index with its own documents.

        Args:
            chunksize: How many to score at once; by default, the attribute `chunksize`.

        Yields:
            The answers for so many documents.
        """
        for queries in self._own_queries(chunksize or self.chunksize or 1):
            yield self._answer(queries, many=True)

    def _own_queries(self, size: int) -> Iterator[Any]:
        return regrouped(self._documents(), size)

    def _documents(self) -> Iterator[Bags]:
        raise NotImplementedError

    def _scores(self, queries: Any) -> NDArray[Any]:
        raise NotImplementedError

    def _best(self, queries: Any, k: int) -> Best:
        step = _SCORES_AT_ONCE // len(self) + 1
        parts = [Best.of(self._scores(part), k) for part in regrouped([queries], step)]
        return Best(*map(np.vstack, zip(*parts, strict=True)))

    def _queries(self, query: Any, normalize: bool) -> tuple[bool, Any]:
        """Whether there are several, and all of them as one batch."""
        if ismatrix(query):
            return self._is_several(query), Bags.joined(row_batches(query))
        if isinstance(query, np.ndarray):
            many, queries = False, Bags.of_dense(query[None], 0)
        else:
            many, query = is_corpus(query)
            queries = Bags.joined(bag_batches(query if many else [query]))
        return many, Bags(*scaling("l2").batch(*queries)) if normalize else queries

    def _is_several(self, matrix: Any) -> bool:
        return True

    def _count(self, queries: Any) -> int:
        return int(queries.documents)

    def _answer(self, queries: Any, many: bool) -> Any:
        if self.num_best is None:
            return self._shaped(self._scores(queries), many)
        k, count = min(self.num_best, len(self)), self._count(queries)
        if k > 0 and count:
            return self._listed(self._best(queries, k).first(k).pairs(), many)
        return self._listed([[] for _ in range(count)], many)

    def _shaped(self, scores: NDArray[Any], many: bool) -> Any:
        return scores if many else scores[0]

    def _listed(self, best: list[Bag], many: bool) -> Any:
        return best if many else best[0]
