"""The BM25 weightings. Score them against queries of ones, without normalising either side."""

import math
from collections.abc import Mapping
from typing import Any

from fastsem._native.bags.weighting import Local, Norm, Weighting
from fastsem._util.checks import real_number
from fastsem._util.watched import Watched
from fastsem.corpora.bags import bag_batches
from fastsem.corpora.terms import TermStatistics
from fastsem.models._weighting import WeightingModel
from fastsem.models.tfidfmodel import precompute_idfs
from fastsem.text.display import repr_showing


class BM25ABC(WeightingModel):
    """The base of the BM25 weightings, in which out-of-vocabulary terms weigh 0.

    The weight is idf x gain x count / (count + k1 (1 - b + b x length / avgdl)). The gain is k1 + 1
    unless a subclass says otherwise. In their formulas, N is the number of documents and df the
    number that hold the term.

    Args:
        corpus: Bags of words, or a SciPy matrix of terms x documents.
        dictionary: A `Dictionary`, whose counts are used in place of a corpus's.
        k1: The saturation of term frequency. The larger it is, the more a term's repeats count.
        b: The length normalisation, from 0 to 1: how much a document's length counts against it.

    Raises:
        ValueError: No tokens were counted, or `k1` or `b` is negative.

    Attributes:
        avgdl: The mean number of tokens in a document.
        idfs: Each term's inverse document frequency, by id.
    """

    idfs = Watched()
    __repr__ = repr_showing("k1", "b", "avgdl", terms=lambda self: len(self.idfs or ()))

    def __init__(
        self, corpus: Any = None, dictionary: Any = None, k1: float = 1.5, b: float = 0.75
    ) -> None:
        self.k1, self.b = real_number("k1", k1, least=0), real_number("b", b, least=0)
        self.avgdl, self.idfs, self.id2word = 0.0, None, dictionary
        if dictionary is not None:
            dfs, documents = dictionary.dfs, dictionary.num_docs
            tokens = sum(dictionary.cfs.values())
        elif corpus is not None:
            found = TermStatistics.of(bag_batches(corpus))
            dfs, documents, tokens = found.document_counts(), found.documents, found.sums.sum()
        else:
            return
        if not documents or tokens <= 0:
            raise ValueError("BM25 needs the mean length of documents, but no tokens were counted")
        self.avgdl, self.idfs = float(tokens / documents), self.precompute_idfs(dfs, documents)

    def precompute_idfs(self, dfs: Mapping[int, int], num_docs: int) -> dict[int, float]:
        """Return each term's idf, by id, from its count in `dfs` among `num_docs` documents."""
        return precompute_idfs(self._idf, dfs, num_docs)

    def _idf(self, df: int, documents: int) -> float:
        raise NotImplementedError

    def _gain(self) -> float:
        return self.k1 + 1

    def _weighting(self, *options: Any) -> Weighting:
        by_term = self._by_term()
        saturation = self._gain(), self.k1 * (1 - self.b), self.k1 * self.b / self.avgdl
        return Weighting(Local.SATURATED, by_term, Norm.NONE, unknown=0, saturation=saturation)


class OkapiBM25Model(BM25ABC):
    """Okapi BM25, whose idf is ln((N - df + 0.5) / (df + 0.5)).

    Args:
        corpus, dictionary, k1, b: These are as in `BM25ABC`, and so are the errors.
        epsilon: A negative idf is replaced by this multiple of the mean idf.

    Example:
        >>> model = OkapiBM25Model([[(0, 1)], [(1, 1)], [(1, 1)]])
        >>> [(term, round(weight, 3)) for term, weight in model[[(0, 1)]]]
        [(0, 0.511)]
    """

    _gensim_names = ("gensim.models.bm25model.OkapiBM25Model",)

    def __init__(
        self,
        corpus: Any = None,
        dictionary: Any = None,
        k1: float = 1.5,
        b: float = 0.75,
        epsilon: float = 0.25,
    ) -> None:
        self.epsilon = real_number("epsilon", epsilon)
        super().__init__(corpus, dictionary, k1, b)

    def precompute_idfs(self, dfs: Mapping[int, int], num_docs: int) -> dict[int, float]:
        """Return the idfs for `dfs` among `num_docs` documents, with negative ones replaced."""
        idfs = super().precompute_idfs(dfs, num_docs)
        floor = self.epsilon * sum(idfs.values()) / len(idfs)
        return {term: floor if idf < 0 else idf for term, idf in idfs.items()}

    def _idf(self, df: int, documents: int) -> float:
        return math.log((documents - df + 0.5) / (df + 0.5))


class LuceneBM25Model(BM25ABC):
    """Lucene's BM25, whose idf is ln((N + 1) / (df + 0.5)) and whose gain is 1.

    `corpus`, `dictionary`, `k1`, `b` and the errors are as in `BM25ABC`.
    """

    _gensim_names = ("gensim.models.bm25model.LuceneBM25Model",)

    def _idf(self, df: int, documents: int) -> float:
        return math.log((documents + 1) / (df + 0.5))

    def _gain(self) -> float:
        return 1


class AtireBM25Model(BM25ABC):
    """ATIRE's BM25, whose idf is ln(N / df).

    `corpus`, `dictionary`, `k1`, `b` and the errors are as in `BM25ABC`.
    """

    _gensim_names = ("gensim.models.bm25model.AtireBM25Model",)

    def _idf(self, df: int, documents: int) -> float:
        return math.log(documents / df)
