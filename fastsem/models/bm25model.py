"""The BM25 weightings. Score them against queries of ones, without normalising either side."""

import math
from collections.abc import Mapping
from typing import Any

from fastsem._checks import real_number
from fastsem._native.weighting import Local, Norm, Weighting
from fastsem._watched import Watched, WatchedDict
from fastsem.corpora.bags import bag_batches
from fastsem.corpora.terms import TermStatistics
from fastsem.models._weighting import WeightingModel
from fastsem.models.tfidfmodel import precompute_idfs


class BM25ABC(WeightingModel):
    """idf x gain x count / (count + k1 (1 - b + b x length / avgdl)). Unknown terms weigh 0.

    Args:
        corpus: Bags of words, or a SciPy matrix of terms x documents.
        dictionary: A `Dictionary`, whose counts are used in place of a corpus's.
        k1: The larger, the more a term's repeats count.
        b: From 0 to 1, how much a document's length counts against it.

    Attributes:
        avgdl: The mean number of tokens in a document.
        idfs: Each term's weight, by id.
    """

    idfs = Watched()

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
        return precompute_idfs(self._idf, dfs, num_docs)

    def _idf(self, df: int, documents: int) -> float:
        raise NotImplementedError

    def _gain(self) -> float:
        return self.k1 + 1

    def _term_weights(self) -> WatchedDict | None:
        weights: WatchedDict | None = self.idfs
        return weights

    def _weighting(self, *options: Any) -> Weighting:
        by_term = self._by_term()
        saturation = self._gain(), self.k1 * (1 - self.b), self.k1 * self.b / self.avgdl
        return Weighting(Local.SATURATED, by_term, Norm.NONE, unknown=0, saturation=saturation)


class OkapiBM25Model(BM25ABC):
    """idf = ln((N - df + 0.5) / (df + 0.5)); a negative one becomes `epsilon` x the mean idf."""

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
        idfs = super().precompute_idfs(dfs, num_docs)
        floor = self.epsilon * sum(idfs.values()) / len(idfs)
        return {term: floor if idf < 0 else idf for term, idf in idfs.items()}

    def _idf(self, df: int, documents: int) -> float:
        return math.log((documents - df + 0.5) / (df + 0.5))


class LuceneBM25Model(BM25ABC):
    """idf = ln((N + 1) / (df + 0.5)), and the gain is 1."""

    _gensim_names = ("gensim.models.bm25model.LuceneBM25Model",)

    def _idf(self, df: int, documents: int) -> float:
        return math.log((documents + 1) / (df + 0.5))

    def _gain(self) -> float:
        return 1


class AtireBM25Model(BM25ABC):
    """idf = ln(N / df)."""

    _gensim_names = ("gensim.models.bm25model.AtireBM25Model",)

    def _idf(self, df: int, documents: int) -> float:
        return math.log(documents / df)
