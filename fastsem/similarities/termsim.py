"""How alike terms are, for soft cosines (Sidorov et al. 2014; Novotný 2018)."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from fastsem._util.sparse import Csr, is_sparse
from fastsem.corpora.bags import Bags, bag_batches, is_corpus
from fastsem.storage.saveload import SaveLoad
from fastsem.text.display import repr_showing

Similar = Iterable[tuple[str, float]]
Normalization = bool | Literal["maintain"]

_TERMS_AT_ONCE = 1024


class TermSimilarityIndex(SaveLoad):
    """The base of sources of similar terms. A subclass provides `most_similar`."""

    __repr__ = repr_showing("keyedvectors", "threshold", "exponent", "term_similarity")

    def most_similar(self, term: str, topn: int = 10) -> Similar:
        """Return up to `topn` (other term, similarity) pairs for `term`, nearest first."""
        raise NotImplementedError

    def _each_most_similar(self, terms: list[str], topn: int) -> Iterator[Similar] | None:
        """The same for many terms, if that is faster."""
        return None


class UniformTermSimilarityIndex(TermSimilarityIndex):
    """An index in which every two terms of `dictionary` have the same `term_similarity`."""

    _gensim_names = ("gensim.similarities.termsim.UniformTermSimilarityIndex",)

    def __init__(self, dictionary: Mapping[int, str], term_similarity: float = 0.5) -> None:
        self.dictionary, self.term_similarity = sorted(dictionary.items()), term_similarity

    def most_similar(self, t1: str, topn: int = 10) -> Similar:
        """Return (term, similarity) pairs for the first `topn` terms, by id, other than `t1`."""
        others = ((term, self.term_similarity) for _, term in self.dictionary if term != t1)
        return itertools.islice(others, topn)


class WordEmbeddingSimilarityIndex(TermSimilarityIndex):
    """An index of similar terms, by the cosine similarity of their embeddings.

    Args:
        keyedvectors: The word vectors.
        threshold: Only cosines over this count.
        exponent: They are raised to this power.
        kwargs: A dict of other arguments for `keyedvectors.most_similar`.
    """

    _gensim_names = ("gensim.similarities.termsim.WordEmbeddingSimilarityIndex",)

    def __init__(
        self,
        keyedvectors: Any,
        threshold: float = 0.0,
        exponent: float = 2.0,
        kwargs: dict[str, Any] | None = None,
    ) -> None:
        self.keyedvectors, self.kwargs = keyedvectors, kwargs or {}
        self.threshold, self.exponent = threshold, exponent

    def most_similar(self, t1: str, topn: int = 10) -> Similar:
        """Yield up to `topn` (term, similarity) pairs for `t1`, or none if it has no vector."""
        if self._has_direction(t1):
            yield from self._kept(self.keyedvectors.most_similar([t1], topn=topn, **self.kwargs))

    def _has_direction(self, term: str) -> bool:
        return term in self.keyedvectors and bool(np.count_nonzero(self.keyedvectors[term]))

    def _kept(self, similar: Similar) -> Similar:
        return [(term, score**self.exponent) for term, score in similar if score > self.threshold]

    def _each_most_similar(self, terms: list[str], topn: int) -> Iterator[Similar] | None:
        own = type(self).most_similar is WordEmbeddingSimilarityIndex.most_similar
        if self.kwargs or not (own and hasattr(self.keyedvectors, "most_similar_batch")):
            return None
        return self._in_batches(terms, topn)

    def _in_batches(self, terms: list[str], topn: int) -> Iterator[Similar]:
        for start in range(0, len(terms), _TERMS_AT_ONCE):
            part = terms[start : start + _TERMS_AT_ONCE]
            known = [term for term in part if self._has_direction(term)]
            found = dict(zip(known, self.keyedvectors.most_similar_batch(known, topn), strict=True))
            yield from (self._kept(found.get(term, ())) for term in part)


class SparseTermSimilarityMatrix(SaveLoad):
    """The similarities between terms, for soft cosine similarity.

    Args:
        source: A `TermSimilarityIndex`, or a SciPy matrix. A matrix is used as it is, whatever the
            other arguments say.
        dictionary: The `Dictionary` of the terms.
        tfidf: A `TfidfModel`. If given, the terms with the highest idf get their neighbours first.
        symmetric: Whether each similarity is entered both ways.
        dominant: Whether to keep the sum of each column's off-diagonal magnitudes below 1.
        nonzero_limit: The most off-diagonal entries in a column. None sets no limit.
        dtype: The type of the matrix and of `inner_product`.

    Raises:
        ValueError: `source` is neither kind, or an index comes without any terms.

    Attributes:
        matrix: The similarities, as a SciPy CSC matrix.
    """

    _gensim_names = ("gensim.similarities.termsim.SparseTermSimilarityMatrix",)
    __repr__ = repr_showing(terms=lambda self: self.matrix.shape[0])

    def __init__(
        self,
        source: Any,
        dictionary: Any = None,
        tfidf: Any = None,
        symmetric: bool = True,
        dominant: bool = False,
        nonzero_limit: int | None = 100,
        dtype: DTypeLike = np.float32,
    ) -> None:
        if is_sparse(source):
            self.matrix = source.tocsc()
            return
        if not hasattr(source, "most_similar") or not dictionary:
            raise ValueError("pass a SciPy matrix, or a TermSimilarityIndex and some terms")
        ranks = {term: term for term in sorted(dictionary.keys())}
        if tfidf is not None:
            order = sorted(ranks, key=lambda term: -tfidf.idfs.get(term, 0))
            ranks = {term: rank for rank, term in enumerate(order)}
        limit = len(dictionary) if nonzero_limit is None else nonzero_limit
        columns = _fill(source, dictionary, ranks, symmetric, dominant, limit)
        from_all = [[(term, 1), *columns.get(term, {}).items()] for term in range(max(ranks) + 1)]
        kind = np.promote_types(dtype, np.float32)  # SciPy's loops have no float16
        self.matrix = Bags.of(from_all).csr(len(from_all), kind).sorted_indices().T
        self.matrix.data = self.matrix.data.astype(dtype)

    def rows(self, bags: Bags, normalization: Normalization) -> Csr:
        """Scale a batch of documents under these similarities.

        Args:
            bags: The documents.
            normalization: True scales each to a soft length of 1, "maintain" scales its soft length
                to its Euclidean length, and False leaves it as it is.

        Returns:
            A CSR matrix with a row for each document.

        Raises:
            ValueError: An id is beyond the matrix, or a squared soft length is negative.
        """
        rows = bags.csr(bags.within(self.matrix.shape[0], "the number of terms")).copy()
        if _is_wanted(normalization):
            parts = (rows[start : start + 1024] for start in range(0, rows.shape[0] + 1, 1024))
            squares = np.concatenate([self.spread(p).multiply(p).sum(1).A1 for p in parts])
            plain = rows.power(2).sum(1).A1 if normalization == "maintain" else 1
            rows.data *= np.repeat(_scales(squares, plain), np.diff(rows.indptr))
        return rows

    def spread(self, rows: Csr) -> Csr:
        """Return the CSR `rows` times the transposed matrix, reading only their terms' columns."""
        matrix = self.matrix
        parts = matrix.data.astype(np.promote_types(matrix.dtype, np.float32), copy=False)
        columns = type(matrix)((parts, matrix.indices, matrix.indptr), matrix.shape)
        used, places = np.unique(rows.indices, return_inverse=True)
        narrow = type(rows)((rows.data, places, rows.indptr), (rows.shape[0], len(used)))
        return narrow @ columns[:, used].T

    def inner_product(
        self, X: Any, Y: Any, normalized: tuple[Normalization, Normalization] = (False, False)
    ) -> Any:
        """Compute X' S Y, where S is the matrix of similarities.

        Args:
            X, Y: Each is a bag of words, or a corpus of them.
            normalized: How each side is scaled, as in `rows`. (True, True) gives soft cosines.

        Returns:
            A number for two documents, a SciPy matrix for two corpora, and otherwise an array. If a
            side is one empty document, it is the number 0.

        Raises:
            ValueError: An id is beyond the matrix, or a squared soft length is negative.
        """
        dtype = self.matrix.dtype
        (many_x, X), (many_y, Y) = is_corpus(X), is_corpus(Y)
        if not (many_x or many_y):
            return dtype.type(self._pair_product(Bags.of([X, Y]), normalized))
        sides = [
            Bags.joined(bag_batches(side if many else [side]))
            for side, many in ((X, many_x), (Y, many_y))
        ]
        left, right = map(self.rows, sides, normalized)
        if not (many_x or left.nnz) or not (many_y or right.nnz):
            return dtype.type(0)
        products = (left @ self.spread(right).T).tocsr()
        if normalized[0] is normalized[1] is True:
            products.data = products.data.clip(-1, 1)
        if many_x and many_y:
            return products.astype(np.promote_types(dtype, np.float32))
        return products.toarray().astype(dtype)

    def _pair_product(self, pair: Bags, normalized: tuple[Normalization, Normalization]) -> float:
        """Without SciPy's matrices, which take far longer to make than two documents to compare."""
        matrix = self.matrix
        pair.within(matrix.shape[0], "the number of terms")
        terms, places = np.unique(pair.ids, return_inverse=True)
        weights = pair._replace(ids=places.astype(np.int32)).dense(len(terms), np.float64)
        starts = matrix.indptr[terms]
        sizes = matrix.indptr[terms + 1] - starts
        columns = np.arange(len(terms)).repeat(sizes)
        entries = (starts - sizes.cumsum() + sizes)[columns] + np.arange(len(columns))
        rows = terms.searchsorted(others := matrix.indices[entries]) % max(len(terms), 1)
        values = matrix.data[entries] * (terms[rows] == others)
        products = (weights[:, rows] * values).dot(weights[:, columns].T)
        product: float = products[0, 1]
        for side, normalization in enumerate(normalized):
            if _is_wanted(normalization):
                plain = weights[side].dot(weights[side]) if normalization == "maintain" else 1
                product *= _scales(products[side, side], plain)
        return min(max(product, -1), 1) if normalized[0] is normalized[1] is True else product


def _is_wanted(normalization: Normalization) -> bool:
    if normalization not in (True, False, "maintain"):
        raise ValueError(f"normalized takes True, False or 'maintain', not {normalization!r}")
    return bool(normalization)


def _scales(squares: Any, wanted: Any) -> Any:
    """What brings documents' squared soft lengths to those wanted."""
    if np.count_nonzero(squares < 0):
        raise ValueError("a document's soft length is negative: try dominant=True")
    return np.sqrt(wanted / (squares + (squares == 0)))


def _fill(
    index: Any, dictionary: Any, ranks: dict[int, int], symmetric: bool, dominant: bool, limit: int
) -> dict[int, dict[int, float]]:
    """Each column's entries, taken greedily. `ranks` orders the terms."""
    columns: dict[int, dict[int, float]] = {term: {} for term in ranks}
    sums, ids = dict.fromkeys(ranks, 0.0), dictionary.token2id
    batched = getattr(index, "_each_most_similar", None)
    ready = batched and batched([dictionary[term] for term in ranks], limit)

    def is_full(column: int, row: int, score: float) -> bool:
        crowded = len(columns[column]) >= limit or row in columns[column]
        return crowded or (dominant and sums[column] + abs(score) >= 1)

    for term in ranks if limit > 0 else ():
        room = limit - len(columns[term])
        if ready:
            similar: Similar = itertools.islice(next(ready), room)
        else:
            similar = index.most_similar(dictionary[term], topn=room) if room else ()
        found = [(ids[word], score) for word, score in similar if word in ids]
        for other, score in sorted(found, key=lambda pair: ranks[pair[0]]):
            if is_full(term, other, score) or (symmetric and is_full(other, term, score)):
                continue
            for column, row in [(term, other), (other, term)][: 1 + symmetric]:
                columns[column][row] = score
                sums[column] += abs(score)
    return columns
