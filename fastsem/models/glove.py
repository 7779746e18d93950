"""GloVe: word vectors fitted to the logarithms of co-occurrence counts (Pennington et al. 2014)."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from fastsem._util import sparse
from fastsem._util.checks import dimensions, whole_number
from fastsem.config import DEFAULT_MEMORY_LIMIT, resolve_workers
from fastsem.corpora.sources import CorpusFile, as_source, choose_corpus
from fastsem.counting.windows import Side, Weighting, Window
from fastsem.models import _glove_trainer as training
from fastsem.models._glove_weights import GloVeWeights
from fastsem.models.cooccurrence import Cooccurrence, encoded_for_counting
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.training import vocabulary
from fastsem.training.callbacks import CallbackAny2Vec
from fastsem.training.fingerprints import (
    Fingerprint,
    counts_digest,
    fingerprint,
    recognised,
    text_digest,
)
from fastsem.training.loop import Resumable, run_epochs
from fastsem.training.run import GloVeRun
from fastsem.training.tiles import Floats


class GloVe(Resumable):
    """Learns a vector for each word; find them in `wv`. The same seed gives the same vectors, on
    any number of threads.

    Args:
        sentences: Lists of tokens, a `Cooccurrence`, or a SciPy matrix of words by contexts, whose
            words are its row numbers.
        corpus_file: Instead, files or folders in any form that `TextFiles` reads.
        vector_size: The number of dimensions.
        window: With `weighting`, `side`, `sample`, `min_count` and `max_final_vocab`, says how to
            count text: see `Cooccurrence`.
        x_max: Counts from here up have full weight in the cost.
        exponent: Below it, a count has the weight (count / x_max) ** exponent.
        alpha: AdaGrad's learning rate.
        epochs: Passes over the counts.
        initial_vectors: A KeyedVectors to start from, for the words that it has.
        seed: For the first vectors and the order of the counts.
        workers: The number of threads. None or -1 means all usable cores.
        callbacks: `CallbackAny2Vec` objects, for the constructor's own training.
        memory_limit: Bytes of counts to keep in memory; the rest is in temporary files.

    Attributes:
        wv: Each word's vector plus its vector as a context; the first alone if the matrix was not
            square. Changes to it, and its `vectors_lockf`, count in further training.
        word_vectors: With `context_vectors`, `word_biases` and `context_biases`, the weights.
        loss_history: Each epoch's mean of weight * error ** 2 / 2, which Stanford calls the cost.

    >>> GloVe([["the", "cat", "sat"], ["the", "dog", "sat"]] * 10, vector_size=8)
    GloVe<vocab=4, vector_size=8, epochs trained=15>
    """

    wv: KeyedVectors
    summed: bool
    loss_history: list[float]

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: CorpusFile | None = None,
        vector_size: int = 100,
        window: int = 10,
        min_count: int = 5,
        *,
        x_max: float = 10,
        exponent: float = 0.75,
        alpha: float = 0.1,
        epochs: int = 15,
        weighting: Weighting = "harmonic",
        side: Side = "both",
        sample: float = 0,
        max_final_vocab: int | None = None,
        initial_vectors: KeyedVectors | None = None,
        seed: int | None = 1,
        workers: int | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
        memory_limit: int = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        self.vector_size = dimensions(vector_size)
        self.window, self.weighting, self.side, self.sample = window, weighting, side, sample
        self.min_count, self.max_final_vocab = min_count, max_final_vocab
        self.x_max, self.exponent, self.alpha, self.epochs = x_max, exponent, alpha, epochs
        self.random, self.workers = np.random.RandomState(seed), resolve_workers(workers)
        self.memory_limit = whole_number("memory_limit", memory_limit, least=0)
        training.checked_settings(self, alpha)
        Window(window, weighting, side)
        if initial_vectors is not None and initial_vectors.vector_size != self.vector_size:
            raise ValueError(f"initial_vectors must have vector_size={self.vector_size} dimensions")
        self.initial_vectors = initial_vectors
        GloVeWeights(self).clear()
        if sentences is not None or corpus_file is not None:
            self.train(sentences, corpus_file, callbacks=callbacks)

    def __repr__(self) -> str:
        sizes = f"vocab={len(self.wv)}, vector_size={self.vector_size}"
        return f"{type(self).__name__}<{sizes}, epochs trained={len(self.loss_history)}>"

    @property
    def word_vectors(self) -> Floats:
        """The vectors without their contexts' share. Read-only: change `wv.vectors` instead."""
        vectors = GloVeWeights(self).word_vectors()
        vectors.setflags(write=False)
        return vectors

    def build_vocab(
        self, sentences: Any = None, corpus_file: CorpusFile | None = None, update: bool = False
    ) -> None:
        """Choose the words and give them starting weights. `train` does so for a new model.

        Args:
            sentences: Token lists, a `Cooccurrence` or a SciPy matrix, as for the constructor.
            corpus_file: Instead, files or folders.
            update: Add to the words that there are, which keep their weights.

        Raises:
            ValueError: No word occurs `min_count` times.
        """
        source = self._read(sentences, corpus_file)
        if isinstance(source, Cooccurrence):
            counts = dict(zip(source.index_to_key, source.word_counts.tolist(), strict=True))
            self._take_words(counts, update)
        elif sparse.is_sparse(source):
            rows, columns = source.shape
            self._take_words(
                dict.fromkeys(range(rows), 0), update, None if rows == columns else columns
            )
        else:
            self._choose_words(source.token_counts(0 if update else self.min_count), update)

    def train(
        self,
        sentences: Any = None,
        corpus_file: CorpusFile | None = None,
        epochs: int | None = None,
        alpha: float | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> None:
        """Train on text or counts, going on from earlier calls. Unknown words are left out.

        Args:
            sentences: Token lists, a `Cooccurrence` or a SciPy matrix, as for the constructor.
            corpus_file: Instead, files or folders.
            epochs: Instead of the model's, for this call.
            alpha: Likewise.
            callbacks: Hooks for this call.

        Raises:
            ValueError: No two words occur together.
            FloatingPointError: Training diverged.
        """
        self._train(training.new_run(self, epochs, alpha), sentences, corpus_file, callbacks)

    def resume(
        self,
        sentences: Any = None,
        corpus_file: CorpusFile | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> None:
        """Finish the training that a checkpoint, an error or Ctrl-C caught.

        Args:
            sentences: The text or counts that the training began with.
            corpus_file: Instead, its files.
            callbacks: Hooks for this call, such as the `Checkpoint` again.

        Raises:
            ValueError: The corpus is another, even if that training did finish.
            RuntimeError: No training has begun.
        """
        if run := training.unfinished_run(self):
            self._train(run, sentences, corpus_file, callbacks)
        elif self._finished and not (sentences is corpus_file is None):
            recognised(self._finished.get("content"), _content(self._read(sentences, corpus_file)))
            self._release(sentences, corpus_file)

    def _choose_words(self, counts: dict[Any, int], update: bool) -> None:
        known = self.wv.index_to_key if update else []
        new = vocabulary.new_words(counts, known, self.min_count, self.max_final_vocab)
        self._take_words({key: counts.get(key, 0) for key in [*known, *new]}, update)

    def _take_words(
        self, counts: dict[Any, int], update: bool, contexts: int | None = None
    ) -> None:
        if not counts:
            raise ValueError(f"no word occurs min_count={self.min_count} times")
        if not update:
            GloVeWeights(self).clear(contexts)
            self._forget_runs()
        GloVeWeights(self).add_words(counts)

    def _train(
        self,
        run: GloVeRun,
        sentences: Any,
        corpus_file: CorpusFile | None,
        callbacks: Iterable[CallbackAny2Vec],
    ) -> None:
        source = self._read(sentences, corpus_file)
        run.content = recognised(run.content, _content(source))
        if not len(self.wv):
            self.build_vocab(source)
        trainer = training.GloVeTrainer(self, run, training.local_tiles(self, run, source))
        del source  # the tiles hold all that is needed of it
        run_epochs(self, trainer, callbacks)
        if self._run is None:
            self._release(sentences, corpus_file)

    def _read(self, sentences: Any, corpus_file: CorpusFile | None) -> Any:
        """An EncodedCorpus, or a Cooccurrence or matrix that has been checked."""
        if corpus_file is None and sparse.is_sparse(sentences):
            return sparse.checked(sentences, counts=True)
        if corpus_file is None and isinstance(sentences, Cooccurrence):
            sentences._checked_matrix()
            return sentences
        encode = partial(
            encoded_for_counting, corpus := choose_corpus(sentences, corpus_file), self
        )
        given = corpus_file if sentences is None else sentences
        return self._kept(given, encode) if as_source(corpus).is_stream else encode()


def _content(source: Any) -> Fingerprint:
    if isinstance(source, Cooccurrence):
        return fingerprint("counts", [counts_digest(source.matrix, source.index_to_key)])
    if sparse.is_sparse(source):
        return fingerprint("counts", [counts_digest(source, range(source.shape[0]))])
    return fingerprint("text", [text_digest(source)])
