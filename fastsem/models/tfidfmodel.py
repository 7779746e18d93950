"""TfidfModel: counts weighed by how rare their terms are."""

import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsem._helpers import identity
from fastsem._native.bags.weighting import Local, Norm, Weighting
from fastsem._util.checks import one_of, require_documents
from fastsem._util.watched import Watched
from fastsem.corpora.bags import Bag, Bags, bag_batches
from fastsem.corpora.terms import TermStatistics
from fastsem.matutils import unitvec
from fastsem.models._weighting import WeightingModel, by_id
from fastsem.storage.names import storable
from fastsem.text.display import repr_showing

Scheme = Literal["gensim", "sklearn", "textbook"]

_LOCALS = {
    "n": Local.COUNT,
    "t": Local.COUNT,
    "l": Local.LOG2,
    "d": Local.DOUBLE_LOG2,
    "a": Local.AUGMENTED,
    "b": Local.BINARY,
    "L": Local.MEAN_LOG2,
}
_NORMS = {"n": Norm.L2, "c": Norm.L2, "u": Norm.UNIQUE, "b": Norm.CHARACTERS}  # under a pivot
_GENSIM = "gensim.models.tfidfmodel."


def resolve_weights(smartirs: str) -> str:
    """Return the SMART code `smartirs` in its standard letters, or raise ValueError."""
    if not (isinstance(smartirs, str) and re.fullmatch("[btnaldL][xnftp][xncub]", smartirs)):
        raise ValueError(
            "smartirs must be three letters, one each of btnaldL, xnftp and xncub, "
            f"not {smartirs!r}. Documents and queries that differ take a model each"
        )
    return smartirs[0].replace("t", "n") + smartirs[1:].replace("x", "n")


@storable(_GENSIM + "df2idf")
def df2idf(docfreq: Any, totaldocs: int, log_base: float = 2.0, add: float = 0.0) -> Any:
    """Return the inverse document frequency, `add` + log(`totaldocs` / `docfreq`) to `log_base`."""
    return add + np.log(float(totaldocs) / docfreq) / np.log(log_base)


@storable()
def smooth_idf(docfreq: Any, totaldocs: int) -> Any:
    """Return scikit-learn's idf, which is 1 + ln((`totaldocs` + 1) / (`docfreq` + 1))."""
    return np.log((totaldocs + 1) / (docfreq + 1)) + 1


@storable(_GENSIM + "smartirs_wglobal")
def smartirs_wglobal(docfreq: int, totaldocs: int, global_scheme: str) -> float:
    """Compute a term's global weight in the SMART notation.

    Args:
        docfreq: The number of documents that hold the term, df.
        totaldocs: The number of all documents, N.
        global_scheme: "n" or "x" for 1; or log2 of N / df for "f", of (N + 1) / df for "t", and of
            max(1, (N - df) / df) for "p".

    Returns:
        The weight.
    """
    odds = {
        "f": totaldocs / docfreq,
        "t": (totaldocs + 1) / docfreq,
        "p": max(1, (totaldocs - docfreq) / docfreq),
    }
    return 1.0 if global_scheme in "nx" else math.log2(odds[global_scheme])


@storable(_GENSIM + "smartirs_wlocal")
def smartirs_wlocal(tf: ArrayLike, local_scheme: str) -> NDArray[np.float64]:
    """Compute a document's local weights in the SMART notation.

    Args:
        tf: The counts of its terms.
        local_scheme: "n" or "t" for tf, "b" for 1, "l" for 1 + log2 tf, "d" for that twice over,
            "a" for 0.5 + 0.5 tf / max tf, and "L" for (1 + log2 tf) / (1 + log2 mean tf).

    Returns:
        An array of the weights.
    """
    return _local_weights(tf, _LOCALS[local_scheme])


@storable()
def share_of_document(tf: ArrayLike) -> NDArray[np.float64]:
    """Return an array of the counts `tf` divided by their sum."""
    return _local_weights(tf, Local.SHARE)


def _local_weights(tf: ArrayLike, local: Local) -> NDArray[np.float64]:
    counts = np.array(tf, np.float64)
    weighting = Weighting(local, np.ones(1), Norm.NONE)
    return weighting.batch(np.array([0, len(counts)]), np.zeros(len(counts), np.int32), counts)[2]


def precompute_idfs(
    wglobal: Callable[[int, int], float], dfs: Mapping[int, int], total_docs: int
) -> dict[int, float]:
    """Compute the global weight of every term that is in some document.

    Args:
        wglobal: A function of a document frequency and `total_docs`. It is called once for each
            distinct frequency.
        dfs: The document frequencies, by id.
        total_docs: The number of documents.

    Returns:
        The weights, by id.
    """
    weights = {df: float(wglobal(df, total_docs)) for df in set(dfs.values()) if df}
    return {term: weights[df] for term, df in dfs.items() if df}


class TfidfModel(WeightingModel):
    """TF-IDF: by default count x log2(N / df), with each document scaled to length 1.

    N is the number of documents, and df the number that hold the term.

    Args:
        corpus: Bags of words, or a SciPy matrix of terms x documents. It is read once.
        id2word: The words by id, for `keywords`.
        dictionary: A `Dictionary`, whose counts are used in place of a corpus's.
        wlocal: The term frequency weight: a function of a document's counts, as an array.
        wglobal: The inverse document frequency: a function of df and N.
        normalize: Whether to scale to length 1, or a function that scales a weighted document.
        smartirs: A SMART code, such as "ltc", in place of those three.
        pivot: If given, documents are divided by (1 - slope) x pivot + slope x their norm.
        slope: The slope of that pivoted normalisation.
        scheme: "sklearn" is count x (1 + ln((1 + N) / (1 + df))). "textbook" is count / document
            length x ln(N / df), and is never normalised.

    Raises:
        ValueError: The SMART code or scheme is invalid or conflicts with other arguments, the
            dictionary has counted no documents, or the corpus is a used-up iterator.

    Attributes:
        idfs: Each term's inverse document frequency, by id.
        dfs: Each term's document frequency, by id.

    Example:
        >>> from fastsem.corpora import Dictionary
        >>> dictionary = Dictionary([["the", "cat"], ["the", "dog"]])
        >>> model = TfidfModel(dictionary=dictionary)
        >>> model.keywords(dictionary.doc2bow(["the", "dog"]))
        [('dog', 1.0)]
    """

    _gensim_names = (_GENSIM + "TfidfModel",)
    idfs = Watched()
    term_lens = Watched()
    __repr__ = repr_showing("num_docs", "num_nnz")

    def __init__(
        self,
        corpus: Any = None,
        id2word: Mapping[int, str] | None = None,
        dictionary: Any = None,
        wlocal: Callable[[Any], Any] = identity,
        wglobal: Callable[[int, int], float] = df2idf,
        normalize: bool | Callable[..., Any] = True,
        smartirs: str | None = None,
        pivot: float | None = None,
        slope: float = 0.25,
        *,
        scheme: Scheme = "gensim",
    ) -> None:
        one_of("scheme", scheme, Scheme)
        if scheme != "gensim" and (smartirs or wlocal is not identity or wglobal is not df2idf):
            raise ValueError("a scheme takes the place of smartirs, wlocal and wglobal")
        if scheme == "sklearn":
            wglobal = smooth_idf
        elif scheme == "textbook":
            wlocal, wglobal, normalize = share_of_document, partial(df2idf, log_base=math.e), False
        self.smartirs = None if smartirs is None else resolve_weights(smartirs)
        if self.smartirs:
            wlocal = partial(smartirs_wlocal, local_scheme=self.smartirs[0])
            wglobal = partial(smartirs_wglobal, global_scheme=self.smartirs[1])
        self.id2word = dictionary if id2word is None else id2word
        self.wlocal, self.wglobal, self.normalize = wlocal, wglobal, normalize
        self.pivot, self.slope, self.eps = pivot, slope, 1e-12
        self.num_docs: Any = None
        self.num_nnz: Any = None
        self.idfs = self.term_lens = self.cfs = None
        if dictionary is not None:
            self.cfs = dict(dictionary.cfs)
            self.term_lens = {term: len(token) for token, term in dictionary.token2id.items()}
            self._fit(dict(dictionary.dfs), dictionary.num_docs, dictionary.num_nnz)
        elif self.smartirs and self.smartirs[2] == "b":
            raise ValueError("the SMART norm 'b' needs the lengths of terms: pass dictionary=")
        elif corpus is not None:
            self.initialize(corpus)

    def initialize(self, corpus: Any) -> None:
        """Learn the idfs afresh from `corpus`. Raise ValueError if it is a used-up iterator."""
        found = TermStatistics.of(bag_batches(corpus))
        require_documents(found.documents, corpus)
        if found.documents:  # as in gensim, an empty list is no corpus
            self._fit(found.document_counts(), found.documents, found.entries)

    def _fit(self, dfs: dict[int, int], documents: int, entries: int) -> None:
        if not documents:
            raise ValueError("the dictionary has counted no documents: its num_docs is 0")
        self.dfs, self.num_docs, self.num_nnz = dfs, documents, entries
        self.idfs = precompute_idfs(self.wglobal, dfs, documents)
        norm = self.smartirs[2] if self.smartirs and self.pivot is None else None
        if norm == "u":
            self.pivot = entries / documents
        elif norm == "b":
            if not self.cfs:
                raise ValueError("the SMART norm 'b' needs pivot=, or a dictionary with its cfs")
            sizes = (count * (self.term_lens[term] + 1) for term, count in self.cfs.items())
            self.pivot = sum(sizes) / documents

    def __getitem__(self, bow: Any, eps: float = 1e-12) -> Any:
        """Weigh the terms of documents. Those that are out of vocabulary are left out.

        Args:
            bow: A bag of words, a corpus of them, or a SciPy matrix of terms x documents.
            eps: Weights of no larger magnitude are left out too.

        Returns:
            A list of (id, weight) pairs, a lazy corpus or a SciPy matrix, to match.

        Raises:
            ValueError: The model has not been given a corpus, or an id or count is invalid.
            TypeError: A document is not a list of (id, count) pairs.
        """
        return self._transform(bow, eps)

    def _local(self) -> Local | None:
        """None for a function of the user's own."""
        if self.wlocal is identity:
            return Local.COUNT
        if isinstance(self.wlocal, partial) and self.wlocal.func is smartirs_wlocal:
            return _LOCALS[self.wlocal.keywords["local_scheme"]]
        return Local.SHARE if self.wlocal is share_of_document else None

    def _norm(self) -> Norm | None:
        if self.smartirs:
            pivoted = self.pivot is not None or self.smartirs[2] == "c"
            return _NORMS[self.smartirs[2].replace("x", "n")] if pivoted else Norm.NONE
        if not self.normalize or self.normalize is identity:
            return Norm.NONE
        return None if callable(self.normalize) and self.normalize is not unitvec else Norm.L2

    def _weighting(self, *options: Any) -> Weighting:
        norm = self._norm() or Norm.NONE
        pivot, slope = (0, 1) if self.pivot is None or not norm else (self.pivot, self.slope)
        return Weighting(
            self._local() or Local.COUNT,
            self._by_term(),
            norm,
            least=options[0],
            pivot=pivot,
            slope=slope,
            term_lengths=self.term_lens.derived(by_id) if norm is Norm.CHARACTERS else None,
        )

    def _batch(self, bags: Bags, *options: Any) -> Bags:
        if self._local() is None or self._norm() is None:
            return Bags.of(self._document(bag, *options) for bag in bags.pairs())
        return super()._batch(bags, *options)

    def _document(self, bag: Any, *options: Any) -> Bag:
        if self._local() is None:
            _, ids, counts = Bags.of([bag])
            whole = counts.astype(np.int64)
            weights = self.wlocal(whole if (whole == counts).all() else counts) if len(ids) else []
            bag = zip(ids.tolist(), weights, strict=True)
        weighted = super()._document(bag, *options)
        if self._norm() is not None or not callable(self.normalize):
            return weighted
        if self.pivot is None:
            weighted = self.normalize(weighted)
        else:
            length = self.normalize(weighted, return_norm=True)[1]
            divisor = (1 - self.slope) * self.pivot + self.slope * length
            weighted = [(term, weight / divisor) for term, weight in weighted]
        return [(term, weight) for term, weight in weighted if abs(weight) > options[0]]

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        state.pop("term_lengths", None)
        idfs = state["idfs"] and {term: float(idf) for term, idf in state["idfs"].items()}
        return {"pivot": None, "slope": 0.25, "smartirs": None, **state, "idfs": idfs}
