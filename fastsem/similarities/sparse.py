"""SparseMatrixSimilarity: for each term, the documents that hold it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastsem._native.search import postings
from fastsem._util import sparse
from fastsem._util.checks import require_documents
from fastsem._util.jobs import run_sized
from fastsem.corpora.bags import Bag, Bags, row_batches
from fastsem.matutils._conversions import check_count
from fastsem.similarities.base import Best, SimilarityABC, document_batches
from fastsem.text.display import repr_showing


class Postings:
    """A matrix of terms x documents, checked and laid out for the native code."""

    def __init__(self, matrix: Any) -> None:
        dtype = np.float32 if matrix.dtype == np.float32 else np.float64
        self.matrix = sparse.checked(matrix, counts=False).astype(dtype, copy=False)
        if self.matrix.shape[1] >= 2**31:
            raise ValueError("an index holds fewer than 2^31 documents: use Similarity")
        self._starts = self.matrix.indptr.astype(np.int64)
        documents = np.ascontiguousarray(self.matrix.indices, np.int32)
        values = np.ascontiguousarray(self.matrix.data)
        self._parts = self._starts, documents, values
        if dtype == np.float32:
            self._searcher = postings.Searcher([(*self._parts, 0, self.matrix.shape[1])])

    def _steps(self, queries: Bags) -> int:
        queries.within(self.matrix.shape[0], "num_features")
        if queries.documents < 2:
            return 0
        return 4 * int((self._starts[queries.ids + 1] - self._starts[queries.ids]).sum())

    def scores(self, queries: Bags) -> NDArray[Any]:
        out = np.zeros((queries.documents, self.matrix.shape[1]), self.matrix.dtype)
        steps = self._steps(queries) + out.size
        if out.size and out.dtype == np.float32:
            run_sized(partial(self._searcher.add_scores, queries, out), steps)
        elif out.size:
            run_sized(partial(postings.add_wide_scores, *self._parts, queries, out), steps)
        return out

    def best(self, queries: Bags, k: int) -> Best:
        """The matrix must be of float32."""
        work = partial(self._searcher.best, queries, k, None)
        return Best(*run_sized(work, self._steps(queries)))


class SparseMatrixSimilarity(SimilarityABC):
    """An inverted index of sparse documents, such as TF-IDF's, by cosine similarity.

    Args:
        corpus: Lists of (id, weight), vectors, or the rows of a matrix. It is read once.
        num_features, num_terms: Either gives the number of terms, unless the corpus knows it.
        num_docs: The number of documents, if it is to be checked.
        num_nnz: This is accepted for gensim's sake, and changes nothing.
        num_best: If set, a query gives this many (document, score) pairs instead of every score.
        chunksize: The number of documents that are scored at once when iterating.
        dtype: The type of the weights and the scores.
        maintain_sparsity: Whether a corpus of queries is answered with a SciPy matrix.
        normalize_queries: Whether to scale queries, other than matrices, to length 1.
        normalize_documents: Whether to scale lists of pairs to length 1.

    Raises:
        ValueError: The number of terms is unknown or too small, `num_docs` is wrong, or the corpus
            is a used-up iterator.

    Example:
        >>> index = SparseMatrixSimilarity([[(0, 1)], [(1, 2)]], num_features=2, num_best=1)
        >>> index[[(1, 1)]]
        [(1, 1.0)]
    """

    _gensim_names = ("gensim.similarities.docsim.SparseMatrixSimilarity",)
    _unsaved = ("_postings", "_rows")
    _rows: Any = None
    __repr__ = repr_showing("num_best", documents=len)

    def __init__(
        self,
        corpus: Any,
        num_features: int | None = None,
        num_terms: int | None = None,
        num_docs: int | None = None,
        num_nnz: int | None = None,
        num_best: int | None = None,
        chunksize: int = 500,
        dtype: DTypeLike = np.float32,
        maintain_sparsity: bool = False,
        normalize_queries: bool = True,
        normalize_documents: bool = True,
    ) -> None:
        self.num_best, self.chunksize, self.normalize = num_best, chunksize, normalize_queries
        self.maintain_sparsity = maintain_sparsity
        own = corpus.shape[-1] if hasattr(corpus, "shape") else getattr(corpus, "num_terms", None)
        width = next((n for n in (num_features, num_terms, own) if n is not None), None)
        if width is None and corpus is not None:
            raise ValueError("pass num_features, the number of terms, such as len(dictionary)")
        if sparse.is_sparse(corpus) and own == width:
            rows = sparse.checked(corpus, counts=False).astype(dtype, copy=False)
        else:
            norm: Any = "l2" if normalize_documents else None
            bags = Bags.joined(() if corpus is None else document_batches(corpus, norm))
            rows = bags.csr(bags.within(width, "num_features"), dtype)
        require_documents(rows.shape[0], corpus)
        check_count(rows.shape[0], num_docs)
        self._postings = Postings(rows.T)

    @property
    def index(self) -> Any:
        """The documents as the rows of a read-only CSR matrix. Assign to it to change them."""
        if self._rows is None:
            self._rows = self._postings.matrix.T.tocsr()
        (self._rows.data if sparse.is_sparse(self._rows) else self._rows).setflags(write=False)
        return self._rows

    @index.setter
    def index(self, rows: Any) -> None:
        from scipy.sparse import csr_matrix

        self._postings, self._rows = Postings(csr_matrix(rows).T), None
        if isinstance(rows, np.ndarray):
            self._rows = rows.copy()

    def __len__(self) -> int:
        return int(self._postings.matrix.shape[1])

    def _documents(self) -> Iterator[Bags]:
        return row_batches(self._postings.matrix.T)

    def _scores(self, queries: Bags) -> NDArray[Any]:
        return self._postings.scores(queries)

    def _best(self, queries: Bags, k: int) -> Best:
        if self._postings.matrix.dtype != np.float32:
            return super()._best(queries, k)
        return self._postings.best(queries, k)

    def _is_several(self, matrix: Any) -> bool:
        return bool(matrix.shape[0] != 1)

    def _answer(self, queries: Bags, many: bool) -> Any:
        if not (self.maintain_sparsity and many and self.num_best is None):
            return super()._answer(queries, many)
        terms = self._postings.matrix
        return queries.csr(queries.within(terms.shape[0], "num_features"), terms.dtype) @ terms

    def _listed(self, best: list[Bag], many: bool) -> Any:
        if self.maintain_sparsity and many:
            return Bags.of(best).csr(len(self), self._postings.matrix.dtype)
        return super()._listed(best, many)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"postings": self._postings.matrix}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._postings = Postings(state.pop("postings"))
        vars(self).update(state)

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        return {"postings": state.pop("index").T, "maintain_sparsity": False, **state}
