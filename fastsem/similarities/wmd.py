"""WmdSimilarity: ranking by Word Mover's Distance (Kusner et al. 2015)."""

import heapq
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.encoder import as_list
from fastsem.corpora.bags import Bags, peek
from fastsem.corpora.dictionary import Dictionary
from fastsem.matutils._measures import scaling
from fastsem.similarities.base import Best, SimilarityABC
from fastsem.text.display import repr_showing
from fastsem.utils import grouper
from fastsem.vectors.norms import unit

Tokens = list[str]


class WmdSimilarity(SimilarityABC):
    """An index that scores lists of tokens by 1 / (1 + Word Mover's Distance).

    It needs the extra `fastsem[wmd]`.

    Args:
        corpus: Lists of tokens. It is read once, and kept as `corpus`.
        kv_model: The word vectors. Out-of-vocabulary words are left out.
        num_best: If set, a query gives this many (document, score) pairs instead of every score. A
            lower bound then spares most documents the exact distance, with the same answer.
        chunksize: The number of documents that are scored at once when iterating.
    """

    _gensim_names = ("gensim.similarities.docsim.WmdSimilarity",)
    _gensim_unused = (*SimilarityABC._gensim_unused, "index")
    _unsaved = ("_kept",)
    _kept: tuple[Any, int, list[str], Bags] | None = None
    __repr__ = repr_showing("num_best", documents=len)

    def __init__(
        self, corpus: Any, kv_model: Any, num_best: int | None = None, chunksize: int = 256
    ) -> None:
        self.corpus, self.wv = list(map(as_list, corpus)), kv_model
        self.num_best, self.chunksize = num_best, chunksize

    def __len__(self) -> int:
        return len(self.corpus)

    @property
    def index(self) -> NDArray[np.intp]:
        """The documents' numbers, as an array. Such an array may be given as a query."""
        return np.arange(len(self))

    def _own_queries(self, size: int) -> Iterator[list[Tokens]]:
        return grouper(self.corpus, size)

    def _queries(self, query: Any, normalize: bool) -> tuple[bool, list[Tokens]]:
        """An array of integers holds the numbers of the index's own documents."""
        if isinstance(query, np.ndarray) and query.dtype.kind in "iu":
            query = [self.corpus[number] for number in query]
        many, query = peek(query, lambda first: not isinstance(first, str))
        return many, list(map(as_list, query if many else [query]))

    def _count(self, queries: list[Tokens]) -> int:
        return len(queries)

    def _normalized_bags(self, documents: list[Tokens]) -> tuple[list[str], Bags]:
        """The words that have vectors, and each one's share of each document."""
        terms = Dictionary(documents, prune_at=None)
        terms.filter_tokens([term for word, term in terms.token2id.items() if word not in self.wv])
        bags = Bags.joined(terms.corpus2bow(documents).batches())
        return [terms[term] for term in range(len(terms))], Bags(*scaling("l1").batch(*bags))

    def _distances(self, query: Tokens) -> tuple[NDArray[np.float64], Callable[[int], float]]:
        """A lower bound for each document, and a function for its exact distance."""
        from ot import emd2
        from scipy.spatial.distance import cdist

        if self._kept is None or self._kept[0] is not self.corpus or self._kept[1] != len(self):
            self._kept = self.corpus, len(self), *self._normalized_bags(self.corpus)
        *_, words, (starts, ids, masses) = self._kept
        own_words, (_, _, own_masses) = self._normalized_bags([query])
        bounds, filled = np.full(len(self), np.inf), np.flatnonzero(np.diff(starts))
        if not (words and own_words):
            return bounds, lambda _: np.inf
        costs = cdist(unit(self.wv[own_words]), unit(self.wv[words]))
        # Each word must move at least as far as the other side's nearest.
        theirs = np.add.reduceat(costs.min(axis=0)[ids] * masses, starts[filled])
        nearest = (np.minimum.reduceat(row[ids], starts[filled]) for row in costs)
        bounds[filled] = np.maximum(theirs, sum(map(np.multiply, own_masses, nearest)))

        def exact(document: int) -> float:
            part = slice(starts[document], starts[document + 1])
            return float(emd2(own_masses, masses[part], np.ascontiguousarray(costs[:, ids[part]])))

        return bounds, exact

    def _similarities(self, query: Tokens, k: int) -> NDArray[np.float64]:
        """Exact for the k nearest at least, and 0 for documents that cannot be among them."""
        bounds, exact = self._distances(query)
        scores, nearest = np.zeros(len(self)), [-np.inf] * k  # a heap of negated distances
        for document in np.argsort(bounds, kind="stable").tolist():
            if bounds[document] == np.inf or bounds[document] > -nearest[0] + 1e-9:
                break
            heapq.heappushpop(nearest, -(distance := exact(document)))
            scores[document] = 1 / (1 + distance)
        return scores

    def _scores(self, queries: list[Tokens]) -> NDArray[Any]:
        rows = [self._similarities(query, len(self)) for query in queries]
        return np.array(rows).reshape(len(queries), len(self))

    def _best(self, queries: list[Tokens], k: int) -> Best:
        return Best.of(np.array([self._similarities(query, k) for query in queries]), k)
