"""GloVe: word vectors fitted to the logarithms of co-occurrence counts (Pennington et al. 2014)."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from fastsem import _sparse as sparse
from fastsem._checks import dimensions, positive_number, real_number, whole_number
from fastsem._progress import progress_bar
from fastsem.config import DEFAULT_MEMORY_LIMIT, resolve_workers, thread_count
from fastsem.corpora.sources import CorpusFile
from fastsem.counting.windows import Side, Weighting, Window
from fastsem.models._glove_weights import GloVeWeights
from fastsem.models._hooks import Hooks
from fastsem.models.callbacks import CallbackAny2Vec
from fastsem.models.cooccurrence import Cooccurrence
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.training import vocabulary
from fastsem.training.fingerprints import (
    Fingerprint,
    counts_digest,
    fingerprint,
    recognised,
    require_same,
    text_digest,
)
from fastsem.training.tiles import Cells, Tiles

logger = logging.getLogger(__name__)

_SAFE_RATE = 0.25


class GloVe(GloVeWeights):
    """Learns a vector for each word; find them in `wv`. The same seed gives the same vectors, on
    any number of threads.

    Args:
        sentences: Lists of tokens, a `Cooccurrence`, or a SciPy matrix of words by contexts, whose
            words are its row numbers.
        corpus_file: Instead, a file, folder or list of files with a sentence on each line.
        vector_size: The number of dimensions.
        window: With `weighting`, `side`, `sample`, `min_count` and `max_final_vocab`, says how to
            count text: see `Cooccurrence`.
        x_max: Counts from here up have full weight in the cost.
        exponent: Below it, a count has the weight (count / x_max) ** exponent.
        alpha: AdaGrad's learning rate.
        epochs: Passes over the counts.
        initial_vectors: A KeyedVectors to start from, for the words that it has.
        workers: The number of threads. None or -1 means all usable cores.
        callbacks: `CallbackAny2Vec` objects, for the constructor's own training.
        memory_limit: Bytes of counts to keep in memory; the rest is in temporary files.

    Attributes:
        wv: Each word's vector plus its vector as a context; the first alone if the matrix was not
            square. Changes to it, and its `vectors_lockf`, count in further training.
        word_vectors: With `context_vectors`, `word_biases` and `context_biases`, the weights.
        loss_history: Each epoch's mean of weight * error ** 2 / 2, which Stanford calls the cost.
    """

    _corpus_share = 1 / 8
    _run: dict[str, Any] | None = None  # the state of a `train` that has not finished
    _finished: dict[str, Any] | None = None  # that of the last that has
    _run_id: str | None = None  # what checkpoints know their run by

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
        self._settings(alpha)
        Window(window, weighting, side)
        if initial_vectors is not None and initial_vectors.vector_size != self.vector_size:
            raise ValueError(f"initial_vectors must have vector_size={self.vector_size} dimensions")
        self.initial_vectors = initial_vectors
        self._clear()
        if sentences is not None or corpus_file is not None:
            self.train(sentences, corpus_file, callbacks=callbacks)

    def build_vocab(
        self, sentences: Any = None, corpus_file: CorpusFile | None = None, update: bool = False
    ) -> None:
        """Choose the words and give them starting weights; with `update`, add to those there are.

        `train` does this by itself for a new model.
        """
        source = self._source(sentences, corpus_file)
        known = self.wv.index_to_key if update else []
        contexts = None
        if isinstance(source, Cooccurrence):
            found = dict(zip(source.index_to_key, source.word_counts.tolist(), strict=True))
        elif sparse.is_sparse(source):
            found = dict.fromkeys(range(source.shape[0]), 0)
            contexts = source.shape[1] if source.shape[0] != source.shape[1] else None
        else:
            found = self._chosen(self._encoded(source).token_counts(), known)
        self._take_words(found, contexts, update)

    def _chosen(self, counts: dict[Any, int], known: list[Any]) -> dict[Any, int]:
        new = vocabulary.new_words(counts, known, self.min_count, self.max_final_vocab)
        return {key: counts.get(key, 0) for key in [*known, *new]}

    def _take_words(self, found: dict[Any, int], contexts: int | None, update: bool) -> None:
        if not found:
            raise ValueError(f"no word occurs min_count={self.min_count} times")
        if not update:
            self._clear(contexts)
            self._run = self._finished = self._run_id = None
        self._add_words(found)

    def train(
        self,
        sentences: Any = None,
        corpus_file: CorpusFile | None = None,
        epochs: int | None = None,
        alpha: float | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> None:
        """Train on text or counts, going on from earlier calls. Unknown words are left out."""
        self._train_here(self._new_run(epochs, alpha), sentences, corpus_file, callbacks)

    def resume(
        self,
        sentences: Any = None,
        corpus_file: CorpusFile | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> None:
        """Finish the training that a checkpoint, an error or Ctrl-C caught, on the same corpus.

        Another corpus is refused, even if that training did finish.
        """
        if run := self._unfinished_run():
            self._train_here(run, sentences, corpus_file, callbacks)
        elif self._finished and not (sentences is corpus_file is None):
            recognised(self._finished.get("content"), _content(self._read(sentences, corpus_file)))
            self._release(sentences, corpus_file)

    def _new_run(self, epochs: int | None, alpha: float | None = None) -> dict[str, Any]:
        return {
            "epoch": 0,
            "epochs": whole_number("epochs", self.epochs if epochs is None else epochs, least=1),
            "alpha": self._settings(self.alpha if alpha is None else alpha)[0],
        }

    def _unfinished_run(self) -> dict[str, Any] | None:
        if self._run is None and not self.loss_history:
            raise RuntimeError("this model's training has not begun: call train")
        return self._run and dict(self._run)

    def _seeds(self, run: dict[str, Any]) -> list[int]:
        """For subsampling and for shuffling. Both are always drawn, so that text and its counts
        give the same vectors."""
        seeds: list[int] = run.get("seeds") or self.random.randint(2**31, size=2).tolist()
        run["seeds"] = seeds
        return seeds

    def _train_here(
        self,
        run: dict[str, Any],
        sentences: Any,
        corpus_file: CorpusFile | None,
        callbacks: Iterable[CallbackAny2Vec],
    ) -> None:
        self._carry_out(run, self._tiles(self._read(sentences, corpus_file), run), callbacks)
        if self._run is None:
            self._release(sentences, corpus_file)

    def _carry_out(
        self, run: dict[str, Any], tiles: Cells, callbacks: Iterable[CallbackAny2Vec]
    ) -> None:
        hooks, resumed = Hooks(self, callbacks), "cells" in run
        settings = self._settings(run["alpha"])
        if not len(tiles):
            raise ValueError("there are no co-occurrences to learn from: the matrix is empty")
        require_same(run.setdefault("cells", len(tiles)) == len(tiles))
        keys = list(self.wv.index_to_key)
        hooks.call("on_train_begin")
        hooks.start(run, resumed)
        with progress_bar("Training", "epochs", run["epochs"]) as show:
            while run["epoch"] < run["epochs"] and not hooks.stopped:
                hooks.call("on_epoch_begin")
                if hooks.stopped:
                    break
                if self.wv.index_to_key != keys:
                    raise RuntimeError("the vocabulary cannot change in the middle of training")
                self._train_epoch(tiles, settings, partial(_report, show, run["epoch"]))
                run["epoch"] += 1
                show(run["epoch"])
                hooks.call("on_epoch_end")
                hooks.pause()
        if run["epoch"] == run["epochs"]:
            self._run, self._finished = None, run
        hooks.call("on_train_end")

    def _settings(self, alpha: float) -> tuple[float, float, float]:
        return (
            real_number("alpha", alpha, least=0),
            positive_number("x_max", self.x_max),
            real_number("exponent", self.exponent, least=0),
        )

    def _source(self, sentences: Any, corpus_file: CorpusFile | None) -> Any:
        if corpus_file is None and _is_counted(sentences):
            return sentences
        return self._replayable(sentences, corpus_file)

    def _read(self, sentences: Any, corpus_file: CorpusFile | None) -> Any:
        """An EncodedCorpus, or a Cooccurrence or matrix that has been checked."""
        source = self._source(sentences, corpus_file)
        if sparse.is_sparse(source):
            return sparse.checked(source, counts=True)
        if not isinstance(source, Cooccurrence):
            return self._encoded(source)
        source._checked_matrix()
        return source

    def _tiles(self, source: Any, run: dict[str, Any]) -> Tiles:
        run["content"] = recognised(run.get("content"), _content(source))
        if not len(self.wv):
            self.build_vocab(source)
        self._follow_wv()
        counting_seed, seed = self._seeds(run)
        if not _is_counted(source):
            source = Cooccurrence(
                source,
                window=self.window,
                weighting=self.weighting,
                side=self.side,
                sample=self.sample,
                vocabulary=self.wv.index_to_key,
                seed=counting_seed,
                workers=self.workers,
                memory_limit=self.memory_limit,
            )
        keys: Sequence[Any]
        if isinstance(source, Cooccurrence):
            matrix, keys = source.matrix, source.index_to_key
        else:
            matrix, keys = source, range(source.shape[0])
        words = np.array([self.wv.key_to_index.get(key, -1) for key in keys], np.int32)
        rows = np.full(len(self.wv), -1)
        rows[words[words >= 0]] = np.flatnonzero(words >= 0)
        contexts = words if self.summed else np.arange(len(self.context_vectors), dtype=np.int32)
        if matrix.shape[1] != len(contexts):
            raise ValueError(f"the matrix must have {len(contexts)} columns, not {matrix.shape[1]}")
        budget = self.memory_limit - sparse.bytes_in_memory(matrix)
        return Tiles(
            matrix, rows, contexts, self.vector_size, seed, thread_count(self.workers), budget
        )

    def _train_epoch(
        self, tiles: Cells, settings: tuple[float, float, float], show: Callable[[float], None]
    ) -> None:
        words, contexts = self._sides()
        threads = thread_count(self.workers)
        cost = tiles.train_epoch(words, contexts, settings, self.random, threads, show)
        self._publish(words)
        too_high = settings[0] > _SAFE_RATE and cost > 0.1 + 2 * tiles.untrained_cost(*settings[1:])
        if too_high or not math.isfinite(cost):
            raise FloatingPointError(
                f"training diverged (cost {cost:.3g}): the learning rate {settings[0]:g} is too "
                "high, or the weights were not finite to begin with. Start again with a lower alpha"
            )
        self.loss_history.append(cost)
        logger.info("trained on %d cells; cost %.5f", len(tiles), cost)


def _is_counted(source: object) -> bool:
    return isinstance(source, Cooccurrence) or sparse.is_sparse(source)


def _content(source: Any) -> Fingerprint:
    if isinstance(source, Cooccurrence):
        return fingerprint("counts", [counts_digest(source.matrix, source.index_to_key)])
    if sparse.is_sparse(source):
        return fingerprint("counts", [counts_digest(source, range(source.shape[0]))])
    return fingerprint("text", [text_digest(source)])


def _report(show: Callable[[float], None], epoch: int, share: float) -> None:
    show(epoch + share)
