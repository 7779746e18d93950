"""Cooccurrence: how often each word occurs near each other word."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fastsem._util import sparse
from fastsem._util.checks import one_of, positive_number, real_number, whole_number
from fastsem._util.sparse import Block, Csr
from fastsem.config import DEFAULT_MEMORY_LIMIT, resolve_workers, thread_count
from fastsem.corpora.batch import Sentences
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.corpora.sources import CorpusFile, choose_corpus
from fastsem.counting import association
from fastsem.counting.windows import Counter, Side, Weighting, Window
from fastsem.formats import stanford
from fastsem.formats.files import Source, name_of, writing
from fastsem.formats.word2vec_writer import encode_keys
from fastsem.storage.saveload import SaveLoad
from fastsem.training import vocabulary
from fastsem.training.feed import Feed, as_encoded
from fastsem.vectors import search

MeasureName = Literal["ppmi", "pmi", "npmi", "count", "log"]


def encoded_for_counting(corpus: Any, model: Any) -> EncodedCorpus:
    """Most of the model's `memory_limit` is left for the counts."""
    return as_encoded(corpus, model.workers, model.memory_limit // 8)


class Cooccurrence(SaveLoad):
    """Counts the words within a window of each word. Windows never cross sentences, and close over
    the tokens that are left out.

    Args:
        sentences: Lists of tokens, from any iterable.
        corpus_file: Instead, files or folders in any form that `TextFiles` reads.
        window: The greatest distance between a word and its context.
        weighting: At distance d, "flat" adds 1, "harmonic" 1/d, "linear" (window + 1 - d)/window.
        min_count: Rarer tokens are left out.
        side: Count the contexts on "both" sides of a word, or those to its "left" or "right".
        sample: Subsample frequent words, as Word2Vec does; 0 keeps them all.
        max_final_vocab: Raise `min_count` until at most this many words are left.
        vocabulary: Count exactly these words, in this order, whatever their counts.
        seed: For subsampling.
        workers: The number of threads. It never changes the counts.
        memory_limit: Bytes of working data; past it, the matrix is a mapped temporary file.

    Attributes:
        matrix: A SciPy CSR matrix of float64, of words by contexts.
        index_to_key: The words, of rows and of columns alike.
        key_to_index: Their numbers.
        word_counts: How often each occurs.

    >>> counts = Cooccurrence([["the", "cat", "sat"]] * 2, window=1, min_count=1)
    >>> counts.associations("the", measure="count")
    [('cat', 2.0)]
    """

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        window: int = 5,
        weighting: Weighting = "flat",
        min_count: int = 5,
        *,
        side: Side = "both",
        sample: float = 0,
        max_final_vocab: int | None = None,
        vocabulary: Iterable[Any] | None = None,
        seed: int | None = 1,
        workers: int | None = None,
        memory_limit: int = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        Window(window, weighting, side)
        self.window, self.weighting, self.side = int(window), weighting, side
        self.min_count, self.max_final_vocab = min_count, max_final_vocab
        self.sample = real_number("sample", sample, least=0)
        self.random, self.workers = np.random.RandomState(seed), resolve_workers(workers)
        self.memory_limit = whole_number("memory_limit", memory_limit, least=0)
        self.fixed_vocabulary = vocabulary is not None
        keys = list(dict.fromkeys(() if vocabulary is None else vocabulary))
        self._set(keys, np.zeros(len(keys), np.int64), sparse.empty(len(keys)))
        if sentences is not None or corpus_file is not None:
            self.add_corpus(sentences, corpus_file)

    def _set(self, keys: list[Any], word_counts: NDArray[np.int64], matrix: Csr) -> None:
        self.index_to_key, self.word_counts, self.matrix = keys, word_counts, matrix
        self.key_to_index = {key: index for index, key in enumerate(keys)}

    def __repr__(self) -> str:
        return f"<Cooccurrence: {len(self.index_to_key):,} words, {self.matrix.nnz:,} cells>"

    def add_corpus(
        self, sentences: Sentences | None = None, corpus_file: CorpusFile | None = None
    ) -> None:
        """Count more text. New words that reach `min_count` in it are numbered after the others.

        Args:
            sentences: Any corpus of token lists.
            corpus_file: Instead, files or folders in any form that `TextFiles` reads.

        Raises:
            ValueError: The corpus is empty, or no word occurs often enough.
        """
        corpus = encoded_for_counting(choose_corpus(sentences, corpus_file), self)
        if not len(corpus) and not isinstance(sentences, list):
            raise ValueError("the corpus gave no sentences: it is empty, or a used-up iterator")
        keys = self.index_to_key
        found = corpus.token_counts(0 if keys else self.min_count)
        if not self.fixed_vocabulary:
            keys = keys + vocabulary.new_words(found, keys, self.min_count, self.max_final_vocab)
        if not keys:
            raise ValueError(f"no word occurs min_count={self.min_count} times")
        counts = np.array([found.get(key, 0) for key in keys], np.int64)
        counts[: len(self.word_counts)] += self.word_counts
        feed = Feed(corpus, {key: i for i, key in enumerate(keys)}, self.workers, self.memory_limit)
        matrix = self._counter(len(keys)).count(
            corpus.checked(),
            feed.entries(vocabulary.keep_chances(counts, self.sample)),
            Window(self.window, self.weighting, self.side),
            int(self.random.randint(2**63, dtype=np.int64)),
            self._checked_matrix() if self.matrix.nnz else None,
        )
        self._set(keys, counts, matrix)

    def pmi(self, smoothing: float = 1.0) -> Csr:
        """log2(p(w, c) / (p(w) p(c))) for the pairs that occur. See `ppmi` for `smoothing`."""
        return self._weighted(association.pmi(self._margins(), 1, smoothing))

    def ppmi(self, shift: float = 1, smoothing: float = 1.0) -> Csr:
        """Positive pointwise mutual information, max(PMI - log2(shift), 0).

        Args:
            shift: Plays the part of Word2Vec's number of negatives.
            smoothing: Contexts' counts are raised to it: 0.75 tempers PMI's taste for rare ones.

        Returns:
            A CSR matrix of the shape of `matrix`.
        """
        return self._weighted(association.ppmi(self._margins(), shift, smoothing))

    def npmi(self) -> Csr:
        """PMI / -log2 p(w, c), from -1 to 1."""
        return self._weighted(self._measure("npmi"))

    def log_counts(self) -> Csr:
        """log2(1 + count)."""
        return self._weighted(self._measure("log"))

    def clipped_counts(self, most: float = 100) -> Csr:
        """A matrix of the counts, with those above `most` lowered to it."""
        most = positive_number("most", most)
        return self._weighted(lambda block: np.minimum(block.values, most))

    def associations(
        self, word: Any, topn: int = 10, measure: MeasureName = "ppmi", min_count: float = 0
    ) -> list[tuple[Any, float]]:
        """A word's strongest contexts.

        Args:
            word: A key.
            topn: How many to give.
            measure: "ppmi", "pmi", "npmi", "count" or "log".
            min_count: Leave out contexts that were counted with it less often.

        Returns:
            Pairs of a context and its score, the highest first.

        Raises:
            KeyError: The word is unknown.
        """
        row = self._row(word)
        scores = self._measure(measure)(row)
        scores = np.where(row.values >= min_count, scores, np.nan)
        best = search.highest(scores, topn)
        return [(self.index_to_key[row.columns[at]], float(scores[at])) for at in best]

    def most_similar(
        self, word: Any, topn: int = 10, measure: MeasureName = "ppmi"
    ) -> list[tuple[Any, float]]:
        """The words whose rows have the highest cosine with this word's.

        Args:
            word: A key.
            topn: How many to give.
            measure: How the counts are weighted, as for `associations`.

        Returns:
            Pairs of a word and its cosine, the highest first.

        Raises:
            KeyError: The word is unknown.
        """
        row, weigh = self._row(word), self._measure(measure)
        query = np.zeros(self.matrix.shape[1])
        query[row.columns] = weigh(row)
        dots, squares = np.zeros((2, self.matrix.shape[0]))
        for block in sparse.blocks(self.matrix):
            values = weigh(block)
            dots[block.rows] = block.row_sums(values * query.take(block.columns))
            squares[block.rows] = block.row_sums(values * values)
        lengths = np.sqrt(squares * squares[row.rows])
        cosines = dots / (lengths + (lengths == 0))
        cosines[row.rows] = np.nan
        return [(self.index_to_key[i], float(cosines[i])) for i in search.highest(cosines, topn)]

    def save_stanford_format(self, vocab_file: Source, cooccurrence_file: Source) -> None:
        """Write the `vocab_file` and `cooccurrence_file` that Stanford's programs take."""
        names = encode_keys(map(str, self.index_to_key), binary=True)
        with writing(vocab_file) as words, writing(cooccurrence_file) as records:
            words.write(stanford.format_counts(names, self.word_counts))
            for rows, sizes, columns, values in sparse.blocks(self._checked_matrix()):
                numbers = np.repeat(np.arange(rows.start, rows.stop), sizes)
                stanford.write_records(records, numbers, columns, values)

    @classmethod
    def load_stanford_format(
        cls, vocab_file: Source, cooccurrence_file: Source, **settings: Any
    ) -> "Cooccurrence":
        """Read counts that Stanford's programs made.

        Args:
            vocab_file: From `vocab_count`.
            cooccurrence_file: From `cooccur` or `shuffle`.
            settings: How they were counted, which the files do not say; for `add_corpus`.

        Returns:
            A new `Cooccurrence`.

        Raises:
            ValueError: A file is damaged, or the two do not belong together.
        """
        from scipy.sparse import csr_matrix

        counts = stanford.read_counts(vocab_file)
        size = len(counts)
        if not 0 < size == len(dict(counts)):
            raise ValueError(
                f"{name_of(vocab_file)} must list at least one word, and each only once"
            )
        self = cls(**{"window": 15, "weighting": "harmonic", **settings})
        at_once = min(max(self.memory_limit // 100, 1 << 16), 1 << 23)
        matrix = self._counter(size).add_up(
            csr_matrix((records["count"], (records["word"], records["context"])), (size, size))
            for records in stanford.read_records(cooccurrence_file, size, at_once)
        )
        self._set([word for word, _ in counts], np.array([n for _, n in counts], np.int64), matrix)
        return self

    def _counter(self, words: int) -> Counter:
        return Counter(words, thread_count(self.workers), self.memory_limit)

    def _checked_matrix(self) -> Csr:
        """Users may have changed the matrix, or put another in its place."""
        if self.matrix.shape != (len(self.index_to_key),) * 2:
            raise ValueError(
                f"matrix must have a row and a column for each word, not {self.matrix.shape}"
            )
        self.matrix = sparse.checked(self.matrix, counts=True)
        return self.matrix

    def _margins(self) -> association.Margins:
        return association.margins_of(self._checked_matrix())

    def _measure(self, name: MeasureName) -> association.Measure:
        one_of("measure", name, MeasureName)
        if name in ("count", "log"):
            return lambda block: block.values if name == "count" else np.log2(1 + block.values)
        measure: association.Measure = getattr(association, name)(self._margins())
        return measure

    def _weighted(self, measure: association.Measure) -> Csr:
        return sparse.mapped(self._checked_matrix(), measure, self.memory_limit)

    def _row(self, word: Any) -> Block:
        if word not in self.key_to_index:
            raise KeyError(f"Key '{word}' not present")
        index = self.key_to_index[word]
        row = sparse.checked(self.matrix[[index]], counts=True)
        return Block(slice(index, index + 1), np.array([row.nnz]), row.indices, row.data)
