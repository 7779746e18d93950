"""LsiModel: latent semantic analysis, the truncated SVD of a term-document matrix."""

import logging
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastsem._helpers import FakeDict
from fastsem._native.counts.products import project
from fastsem._util.checks import positive_number, whole_number
from fastsem._util.jobs import run_sized
from fastsem._util.memory import require_memory
from fastsem._util.sparse import is_sparse
from fastsem.config import DEFAULT_MEMORY_LIMIT, resolve_workers, thread_count
from fastsem.corpora.bags import Bags, bag_batches, regrouped
from fastsem.corpora.transformed import BagTransformation
from fastsem.counting.svd import Factors, merged, refined, signs, truncated_svd
from fastsem.matutils import argsort
from fastsem.storage.saveload import SaveLoad
from fastsem.text.display import repr_showing

logger = logging.getLogger(__name__)

_TAIL = 1e-6  # the share of the squared spectrum that is cut, as in gensim
_ENTRY_BYTES = 40  # as given, joined, in float32 and transposed


class Projection(SaveLoad):
    """`u` has a row for each of `m` terms and up to `k` columns, with the singular values `s`."""

    _gensim_names = ("gensim.models.lsimodel.Projection",)

    def __init__(self, m: int, k: int, u: Any = None, s: Any = None) -> None:
        self.m, self.k, self.u, self.s = m, k, u, s


class LsiModel(BagTransformation):
    """Latent semantic analysis (LSA, or LSI): topics from the truncated SVD of a corpus.

    Each topic's sign makes its largest entry positive.

    Args:
        corpus: Weighted documents, or a SciPy matrix of terms x documents.
        num_topics: The number of factors. A corpus of lower rank gives fewer.
        id2word: The words by id, which also fix the number of terms.
        chunksize: The number of documents between two decays.
        decay: Earlier documents' weights are multiplied by this before each chunk.
        distributed: This must be false.
        onepass: A corpus larger than `memory_limit` is factored piece by piece. If this is false,
            it is then read `power_iters` more times, which makes up for that, and `decay` applies
            once.
        power_iters: The number of power iterations. More bring the last factors closer to exact.
        extra_samples: The number of factors that are found besides, to the same end.
        dtype: The type of `projection.u` and of results. The factoring itself is in float32.
        random_seed: The seed. None is a seed too, so every run gives the same result.
        workers: The number of threads. None or -1 means all usable cores.
        memory_limit: The bytes for documents and their factors. The terms' factors are extra.

    Raises:
        ValueError: A setting is out of range, or neither `corpus` nor `id2word` is given.
            `add_documents` lists the errors of a corpus.

    Attributes:
        projection: The terms' singular vectors as `u`, and the singular values as `s`.

    Example:
        >>> from fastsem.test.utils import common_corpus, common_dictionary
        >>> model = LsiModel(common_corpus, num_topics=2, id2word=common_dictionary)
        >>> model.print_topic(1, topn=2)
        '0.623*"graph" + 0.490*"trees"'
        >>> model.transform(common_corpus).shape
        (9, 2)
    """

    _gensim_names = ("gensim.models.lsimodel.LsiModel",)
    _gensim_companions = ("projection",)
    _tail = _TAIL
    __repr__ = repr_showing("num_terms", "num_topics", "decay", "chunksize")

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int = 200,
        id2word: Mapping[int, str] | None = None,
        chunksize: int = 20_000,
        decay: float = 1.0,
        distributed: bool = False,
        onepass: bool = True,
        power_iters: int = 2,
        extra_samples: int = 100,
        dtype: DTypeLike = np.float64,
        random_seed: int | None = None,
        *,
        workers: int | None = None,
        memory_limit: int = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        if distributed:
            raise ValueError("LsiModel runs on one machine: leave out distributed=True")
        if corpus is None and id2word is None:
            raise ValueError("pass a corpus or id2word, so that the number of terms is known")
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
        self.num_topics = whole_number("num_topics", num_topics, least=1)
        self.chunksize = whole_number("chunksize", chunksize, least=1)
        self.power_iters = whole_number("power_iters", power_iters, least=0)
        self.extra_samples = whole_number("extra_samples", extra_samples, least=0)
        self.memory_limit = whole_number("memory_limit", memory_limit, least=0)
        self.decay, self.onepass, self.dtype = positive_number("decay", decay), onepass, dtype
        self.random_seed, self.workers = random_seed, resolve_workers(workers)
        self.id2word = FakeDict(0) if id2word is None else id2word
        self.num_terms = max(self.id2word.keys(), default=-1) + 1
        self.docs_processed, self.projection = 0, Projection(self.num_terms, self.num_topics)
        if corpus is not None:
            self.add_documents(corpus)

    def add_documents(
        self, corpus: Any, chunksize: int | None = None, decay: float | None = None
    ) -> None:
        """Update the factors with more documents. After an error, the model is as it was.

        Args:
            corpus: Weighted documents, or a SciPy matrix of terms x documents.
            chunksize, decay: If given, these replace the model's own for this call.

        Raises:
            ValueError: Every document is empty, or an id is beyond `id2word`.
            TypeError: `onepass` is false and the corpus can be read only once.
            MemoryError: The terms' factors would not fit in memory.
        """
        decay = self.decay if decay is None else positive_number("decay", decay)
        size = self.chunksize if chunksize is None else whole_number("chunksize", chunksize, 1)
        u, s = self.projection.u, self.projection.s
        old, terms = None if u is None else Factors(None, s, u), self.num_terms
        if is_sparse(corpus):
            terms = max(terms, corpus.shape[0]) if self._grows else terms
        if self.onepass and decay != 1 and not is_sparse(corpus):
            pieces = regrouped(bag_batches(corpus), size)
            factors, documents, terms, _ = self._merge_pieces(pieces, old, decay, terms)
        else:
            if not self.onepass and isinstance(corpus, Iterator):
                raise TypeError("onepass=False needs a corpus that can be read again")
            factors, documents, terms, count = self._merge_pieces(
                self._pieces(corpus), None, 1, terms
            )
            for _ in range(self.power_iters if count > 1 and not self.onepass else 0):
                matrices = (bags.csr(terms) for bags in self._pieces(corpus))
                factors = factors and refined(matrices, factors, thread_count(self.workers))
            factors = self._merged(old, factors, decay if documents else 1, terms)
        if factors:
            self.projection = Projection(terms, self.num_topics, *self._truncated(factors))
        elif documents:
            raise ValueError("LSI needs some terms, but every document is empty")
        self.num_terms, self.docs_processed = terms, self.docs_processed + documents
        self.id2word = FakeDict(terms) if self._grows else self.id2word

    @property
    def _grows(self) -> bool:
        return isinstance(self.id2word, FakeDict)

    @property
    def _rank(self) -> int:
        return self.num_topics + self.extra_samples

    def _merge_pieces(
        self, pieces: Iterator[Bags], factors: Factors | None, decay: float, terms: int
    ) -> tuple[Factors | None, int, int, int]:
        """The factors with each piece merged in, and the numbers of documents, terms and pieces."""
        documents = count = 0
        for bags in pieces:
            terms = max(terms, bags.width) if self._grows else bags.within(terms, "len(id2word)")
            documents, count = documents + bags.documents, count + 1
            needed = 16 * terms * min(self._rank, terms, self.docs_processed + documents)
            require_memory(needed, f"the factors of {terms:,} terms", "filter the dictionary")
            factors = self._merged(factors, self._factor(bags, terms), decay, terms)
        return factors, documents, terms, count

    def _merged(
        self, old: Factors | None, new: Factors | None, decay: float, terms: int
    ) -> Factors | None:
        new = new if new and new.values.any() else None
        if old:
            grown = terms - len(old.right)
            right = np.pad(old.right, ((0, grown), (0, 0))) if grown else old.right
            old = Factors(None, old.values * decay, right)
        return (
            merged(old, new, self._rank, thread_count(self.workers)) if old and new else old or new
        )

    def _pieces(self, corpus: Any) -> Iterator[Bags]:
        held: list[Bags] = []
        size = 0
        for bags in bag_batches(corpus):
            held.append(bags)
            size += _ENTRY_BYTES * len(bags.ids) + 4 * self._rank * bags.documents
            if size > self.memory_limit:
                piece, held, size = Bags.joined(held), [], 0
                yield piece
        if held:
            piece, held = Bags.joined(held), []
            yield piece

    def _factor(self, bags: Bags, terms: int) -> Factors:
        """Only the terms that occur take part, so a few documents cost little."""
        occurs = np.zeros(terms, bool)
        occurs[bags.ids] = True
        used = int(occurs.sum())
        if compacted := used < terms // 2:
            bags = bags._replace(ids=(np.cumsum(occurs, dtype=np.int32) - 1)[bags.ids])
        matrix = bags.csr(used if compacted else terms)
        settings = self.power_iters, 0, self.random_seed or 0, thread_count(self.workers)
        rank = max(min(self._rank, *matrix.shape), 1)
        found = truncated_svd(matrix, rank, *settings, with_left=False)
        if not compacted:
            return found
        right = np.zeros((terms, found.right.shape[1]), found.right.dtype)
        right[occurs] = found.right
        return found._replace(right=right)

    def _truncated(self, factors: Factors) -> tuple[NDArray[Any], NDArray[Any]]:
        squares = factors.values[: self.num_topics] ** 2
        count = int((squares[::-1].cumsum() > self._tail * squares.sum()).sum())
        u = factors.right[:, :count]
        flipped = np.multiply(u, signs(u, u.dtype), out=np.empty(u.shape, self.dtype))
        return flipped, factors.values[:count].astype(self.dtype)

    def __getitem__(self, bow: Any, scaled: bool = False, chunksize: int = 512) -> Any:
        """Project documents onto the topics.

        Args:
            bow: A weighted document, a corpus of them, or a SciPy matrix of terms x documents.
            scaled: Whether to divide by the singular values.
            chunksize: This is accepted for gensim's sake, and changes nothing.

        Returns:
            A list of (topic, weight) pairs without magnitudes up to 1e-9, a lazy corpus of such
            lists, or an array of topics x documents.

        Raises:
            ValueError: The model has no documents yet, or an id is beyond its terms.
        """
        self._trained()
        return self._transform(bow, scaled)

    def transform(self, corpus: Any, scaled: bool = False) -> NDArray[Any]:
        """Project a corpus onto the topics, as an array.

        Args:
            corpus: Weighted documents, or a SciPy matrix of terms x documents.
            scaled: Whether to divide by the singular values.

        Returns:
            An array of documents x `num_topics`, with zeros for topics beyond the model's rank.

        Raises:
            ValueError: The model has no documents yet, or an id is beyond its terms.
        """
        rows = [self._dense(bags, scaled) for bags in (Bags.of([]), *bag_batches(corpus))]
        return np.pad(np.concatenate(rows), ((0, 0), (0, self.num_topics - rows[0].shape[1])))

    def _trained(self) -> NDArray[Any]:
        if self.projection.u is None:
            raise ValueError("this LsiModel has no documents yet: call add_documents")
        u: NDArray[Any] = self.projection.u
        return u

    def _dense(self, bags: Bags, scaled: bool) -> NDArray[Any]:
        u = self._trained()
        bags.within(len(u), "the model's num_terms")
        if not (u.flags.c_contiguous and u.flags.aligned and u.dtype.char in "fd"):
            used, places = np.unique(bags.ids, return_inverse=True)
            u, bags = np.ascontiguousarray(u[used], float), bags._replace(ids=places.astype("i4"))
        out = np.zeros((bags.documents, u.shape[1]), u.dtype)
        run_sized(partial(project, *bags, u, out), len(bags.ids) * u.shape[1])
        return (out / self.projection.s if scaled else out)[:, : self.num_topics]

    def _batch(self, bags: Bags, *options: Any) -> Bags:
        return Bags.of_dense(self._dense(bags, *options))

    def _matrix(self, matrix: Any, *options: Any) -> NDArray[Any]:
        return self.transform(matrix, *options).T

    def _known_terms(self) -> int:
        return self.num_terms

    def get_topics(self) -> NDArray[Any]:
        """Return an array of topics x terms, whose rows have length 1."""
        return np.array(self._trained().T, order="C")

    def show_topic(self, topicno: int, topn: int = 10) -> list[tuple[str, float]]:
        """Return the `topn` (word, weight) pairs of largest magnitude in topic `topicno`.

        The list is empty for a topic beyond the model's rank.
        """
        if topicno >= self._trained().shape[1]:
            return []
        weights = self.projection.u[:, topicno]
        best = argsort(np.abs(weights), topn, reverse=True).tolist()
        return [(self.id2word[term], float(weights[term])) for term in best if term in self.id2word]

    def print_topic(self, topicno: int, topn: int = 10) -> str:
        """Return the `topn` main words of topic `topicno`, with their weights, as one string."""
        pairs = self.show_topic(topicno, topn)
        return " + ".join(f'{weight:.3f}*"{word}"' for word, weight in pairs)

    def show_topics(
        self, num_topics: int = -1, num_words: int = 10, log: bool = False, formatted: bool = True
    ) -> list[tuple[int, Any]]:
        """Describe the first topics by their main words.

        Args:
            num_topics: The number of topics, or -1 for all.
            num_words: The number of words for each.
            log: Whether to log them too, at the level INFO.
            formatted: Whether each is a string from `print_topic`, or a list from `show_topic`.

        Returns:
            A list of (topic number, description) pairs.

        Raises:
            ValueError: The model has no documents yet.
        """
        show = self.print_topic if formatted else self.show_topic
        count = min(self._trained().shape[1], self.num_topics if num_topics < 0 else num_topics)
        topics = [(number, show(number, num_words)) for number in range(count)]
        for number, topic in topics if log else ():
            logger.info("topic #%i(%.3f): %s", number, self.projection.s[number], topic)
        return topics

    def print_topics(self, num_topics: int = 20, num_words: int = 10) -> list[tuple[int, Any]]:
        """Log and return `show_topics` for `num_topics` topics of `num_words` words each."""
        return self.show_topics(num_topics, num_words, log=True)

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        own = {"workers": resolve_workers(None), "memory_limit": DEFAULT_MEMORY_LIMIT}
        return {"random_seed": None, "dtype": np.float64, **state, **own}


def stochastic_svd(
    corpus: Any,
    rank: int,
    num_terms: int,
    chunksize: int = 20_000,
    extra_dims: int | None = None,
    power_iters: int = 0,
    dtype: DTypeLike = np.float64,
    eps: float = _TAIL,
    random_seed: int | None = None,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Compute the randomised truncated SVD of a corpus.

    Args:
        corpus: Weighted documents, or a SciPy matrix of terms x documents.
        rank: The most factors to find.
        num_terms: The number of terms. It grows if the corpus has more.
        extra_dims: The number of factors that are found besides, for accuracy. By default it is
            `rank`, and at least 10.
        eps: The last factors are dropped while they hold at most this share of the squared singular
            values.
        chunksize, power_iters, dtype, random_seed: These are as in `LsiModel`.

    Returns:
        The terms' singular vectors as an array of terms x factors, and the singular values.

    Raises:
        ValueError: The corpus has no terms.
    """
    extra = max(10, rank) if extra_dims is None else extra_dims
    model = LsiModel(
        None, rank, FakeDict(num_terms), chunksize, 1, False, True, power_iters, extra, dtype,
        random_seed,
    )  # fmt: skip
    model._tail = eps
    model.add_documents(corpus)
    return model._trained(), model.projection.s
