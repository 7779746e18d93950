"""The second half of a word-vector model's life: training it."""

import logging
import operator
import time
from collections.abc import Callable, Iterable, Sized
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fastsem._checks import real_number, whole_number
from fastsem._progress import progress_bar
from fastsem.config import thread_count
from fastsem.corpora.batch import Sentences
from fastsem.corpora.sources import CorpusFile
from fastsem.models._hooks import Hooks
from fastsem.models._vocabulary import VocabularyBuilder
from fastsem.models.callbacks import CallbackAny2Vec
from fastsem.training.epochs import Passes, train_epoch
from fastsem.training.feed import Feed
from fastsem.training.fingerprints import Fingerprint, KnownFeed, outline, require_same
from fastsem.training.network import (
    LONGEST_SPAN,
    MOST_NEGATIVES,
    WIDEST_WINDOW,
    Composition,
    Network,
    as_locks,
)
from fastsem.training.run import Run, Schedule, Tally
from fastsem.training.vocabulary import keep_chances, noise_shares

logger = logging.getLogger("fastsem.models.word2vec")


class Trainable(VocabularyBuilder):
    alpha: float
    min_alpha: float
    epochs: int
    window: int
    shrink_windows: bool
    sg: int
    cbow_mean: int
    batch_words: int
    compute_loss: bool
    random: np.random.RandomState
    deterministic = False
    _run: dict[str, Any] | None = None  # the state of a `train` that has not finished
    _finished: dict[str, Any] | None = None  # that of the last that has
    _run_id: str | None = None  # what checkpoints know their run by
    _least_window = 1
    _needs_context = True

    def __init__(self) -> None:
        super().__init__()
        self._check_settings()
        if self.hs and self.negative:
            logger.warning(
                "Both hierarchical softmax and negative sampling are activated. "
                "Set negative=0 to train with hierarchical softmax alone"
            )
        self.train_count = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.min_alpha_yet_reached = float(self.alpha)
        #: The mean loss of a prediction, for each epoch that the model has been trained.
        self.loss_history: list[float] = []

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> tuple[int, int]:
        """Train, and return the numbers of words trained on and of tokens read.

        Args:
            total_examples: The sentences in the corpus. This or `total_words`, its tokens, paces
                the learning rate; `corpus_count` and `corpus_total_words` hold those last counted.
            epochs: Passes over the corpus. Required.
            start_alpha: The first learning rate of this call, instead of `alpha`.
            end_alpha: Its last, instead of `min_alpha`.
            word_count: Tokens already trained on: the rate starts that far along its way.
            queue_factor: Tunes gensim's job queue, and changes no result.
            report_delay: The least number of seconds between updates of the progress bar.
            compute_loss: Keep the sum that `get_latest_training_loss` returns.
            callbacks: Hooks for this call.
        """
        self._corpus(corpus_iterable, corpus_file)  # refuses a wrong kind before anything changes
        totals = total_examples, total_words
        run = self._new_run(*totals, epochs, start_alpha, end_alpha, word_count, compute_loss)
        passes = _LocalPasses(self, run, corpus_iterable, corpus_file)
        return self._carry_out(run, passes, callbacks, report_delay)

    def resume(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> tuple[int, int]:
        """Finish the training that a checkpoint, an error or Ctrl-C caught, on the same corpus.

        Returns what that `train` would have, or zeros if it did finish. Either way, another corpus
        is refused.
        """
        given = corpus_iterable, corpus_file
        if (run := self._unfinished_run()) is not None:
            return self._carry_out(run, _LocalPasses(self, run, *given), callbacks)
        if self._finished and not (corpus_iterable is corpus_file is None):
            run = Run.from_state(self._finished)
            passes = _LocalPasses(self, run, *given)
            require_same(passes.open(run.schedule) == run.fingerprint)
            passes.finish()
        return 0, 0

    def _unfinished_run(self) -> Run | None:
        self._require_vocabulary()
        if self._run is None and not self.train_count:
            raise RuntimeError("this model's training has not begun: call train")
        self._check_settings()
        return None if self._run is None else Run.from_state(self._run)

    def _carry_out(
        self,
        run: Run,
        passes: Passes,
        callbacks: Iterable[CallbackAny2Vec],
        report_delay: float = 1.0,
    ) -> tuple[int, int]:
        hooks, schedule = Hooks(self, callbacks), run.schedule
        time_zero = time.perf_counter() - self.total_train_time

        def pause() -> None:
            self._run, self.total_train_time = run.state(), time.perf_counter() - time_zero
            hooks.pause()

        hooks.call("on_train_begin")
        resumed, fingerprint = run.fingerprint is not None, passes.open(schedule)
        require_same(not resumed or run.fingerprint == fingerprint)
        run.fingerprint = fingerprint
        hooks.start(run.state(), resumed)
        with progress_bar("Training", "epochs", schedule.epochs, report_delay) as show:
            while run.epoch < schedule.epochs and not hooks.stopped:
                if not run.is_within_epoch:
                    hooks.call("on_epoch_begin")
                if hooks.stopped:
                    break
                self.wv.norms = None
                passes.train_epoch(run, show, pause)
                self._record(run.tally, schedule.rate(run.epoch + 1), run.sums_loss)
                run.end_epoch()
                self._run = run.state()
                hooks.call("on_epoch_end")
                pause()
        if run.epoch == schedule.epochs:
            passes.finish()
            self._run, self._finished, self.train_count = None, run.state(), self.train_count + 1
        self._finish_training()
        hooks.call("on_train_end")
        return run.trained, run.tokens

    def _finish_training(self) -> None:
        """Bring anything that is derived from the weights up to date."""

    def prepare_weights(self, update: bool = False) -> None:
        super().prepare_weights(update)
        if not update:  # fresh weights have nothing to go on from
            self._run = self._finished = self._run_id = None

    def get_latest_training_loss(self) -> float:
        """The loss summed over the latest call of `train` so far, if `compute_loss` was set."""
        return self.running_training_loss

    def _check_settings(self) -> None:
        real_number("alpha", self.alpha, least=0)
        real_number("min_alpha", self.min_alpha, least=0)
        real_number("min_count", self.min_count)
        real_number("sample", self.sample, least=0)
        real_number("ns_exponent", self.ns_exponent)
        whole_number("epochs", self.epochs, least=1)
        whole_number("window", self.window, self._least_window)
        whole_number("batch_words", self.batch_words, least=1)
        if self.softmax and (self.hs or self.negative):
            raise ValueError("softmax=True replaces the other losses: it needs hs=0")
        if not (
            whole_number("negative", self.negative, 0, MOST_NEGATIVES) or self.hs or self.softmax
        ):
            raise ValueError("with hs=0 and negative=0 there is nothing to train: set one of them")

    def _new_run(
        self,
        total_examples: int | None,
        total_words: int | None,
        epochs: int | None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        compute_loss: bool = False,
    ) -> Run:
        self._require_vocabulary()
        self._check_settings()
        if total_examples is None and total_words is None:
            raise ValueError("pass total_examples or total_words, such as model.corpus_count")
        if epochs is None:
            raise ValueError("pass epochs, such as model.epochs")
        schedule = Schedule(
            real_number("start_alpha", self.alpha if start_alpha is None else start_alpha, 0),
            real_number("end_alpha", self.min_alpha if end_alpha is None else end_alpha, 0),
            whole_number("epochs", epochs, least=1),
            real_number("the corpus's total", total_words or total_examples or 0, least=0),
            counts_sentences=not total_words,
            head_start=word_count / max(total_words or self.corpus_total_words, 1),
        )
        if schedule.start_rate > self.min_alpha_yet_reached:
            logger.warning("Effective 'alpha' higher than previous training cycles")
        self.epochs, self.running_training_loss = schedule.epochs, 0.0
        return Run(schedule, bool(compute_loss or self.compute_loss))

    def _feed(self, corpus: Sentences) -> Feed:
        return Feed(corpus, self.wv.key_to_index, self.workers, self.memory_limit)

    def _key_tables(self) -> list[dict[Any, int]]:
        """What a feed's numbers come from. Sorting or removing keys replaces these."""
        return [self.wv.key_to_index]

    def _network(self, read_only: bool = False, **others: Any) -> Network:
        """The model as it is now: users may have changed or replaced any of its arrays."""
        self._follow_rows()
        counts, shape = self._counts(), (len(self.wv), self.layer1_size)
        parts: dict[str, Any] = {
            "counts": counts,
            "keep": self.wv.expandos["sample_int"] if self.sample else keep_chances(counts, 0),
            "window": min(int(self.window), WIDEST_WINDOW),
            "shrink_windows": bool(self.shrink_windows),
            "composition": self._composition(),
            "span_size": min(int(self.batch_words), LONGEST_SPAN),
            "output_dim": self.layer1_size,
            "softmax": bool(self.softmax),
            "deterministic": bool(self.deterministic),
        }
        if self.hs:
            parts.update(
                tree=self._tree(), node_vectors=self._weights(self, "syn1", shape, read_only)
            )
        if self.negative or self.softmax:
            parts.update(target_vectors=self._weights(self, "syn1neg", shape, read_only))
        if self.negative:
            parts.update(negative=int(self.negative), noise=noise_shares(counts, self.ns_exponent))
        return Network(**parts | self._inputs(read_only) | others)

    def _composition(self) -> Composition:
        if self.sg:
            return Composition.EACH
        return Composition.MEAN if self.cbow_mean else Composition.SUM

    def _inputs(self, read_only: bool) -> dict[str, Any]:
        """The fields of the Network that say what predicts a word."""
        return {
            "vectors": self._weights(
                self.wv, "vectors", (len(self.wv), self.vector_size), read_only
            ),
            "locks": as_locks("vectors_lockf", self.wv.vectors_lockf),
        }

    def _weights(
        self, owner: object, name: str, shape: tuple[int, int], read_only: bool
    ) -> NDArray[np.float32]:
        """An array that the engine can use. For training, a converted one replaces the original."""
        if not hasattr(owner, name):
            raise RuntimeError(f"the model has no {name}: call build_vocab after changing its loss")
        flags: Any = ["C", "A"] if read_only else ["C", "A", "W"]
        weights: NDArray[np.float32] = np.require(getattr(owner, name), np.float32, flags)
        if weights.shape != shape:
            raise ValueError(f"{name} must have the shape {shape}, not {weights.shape}")
        if not read_only:
            setattr(owner, name, weights)
        return weights

    def _record(self, tally: Tally, rate: float, sum_loss: bool) -> None:
        if tally.tokens and self._needs_context and not tally.has_context and not self.train_count:
            raise ValueError(
                "there is nothing to learn from: no sentence has two tokens. "
                "Is the text split into words?"
            )
        self.loss_history.append(tally.loss / max(tally.predictions, 1))
        self.running_training_loss += tally.loss if sum_loss else 0
        self.min_alpha_yet_reached = min(self.min_alpha_yet_reached, rate)
        logger.info(
            "trained on %d of %d tokens; mean loss %.4f",
            *(tally.trained, tally.tokens, self.loss_history[-1]),
        )
        if tally.tokens and not tally.trained:
            logger.warning("nothing was learned: every token was unknown, or subsampled away")


class _LocalPasses(Passes):
    def __init__(
        self,
        model: Trainable,
        run: Run,
        sentences: Sentences | None,
        corpus_file: CorpusFile | None,
    ) -> None:
        self._model, self._run, self._given = model, run, (sentences, corpus_file)
        self._scratch: dict[object, NDArray[np.float32]] = {}

    def open(self, schedule: Schedule) -> list[int]:
        self._corpus = self._model._replayable(*self._given)
        self._read(self._run.content)
        if text := self._feed.text:
            schedule.cover(len(text.ends), len(text.ids))
        return outline(text)

    def train_epoch(
        self, run: Run, show: Callable[[float], None], pause: Callable[[], None]
    ) -> None:
        model, sentences = self._model, self._given[0]
        if not all(map(operator.is_, self._tables, model._key_tables())):  # a callback's doing
            self._read(None)
        network, threads = model._network(scratch=self._scratch), thread_count(model.workers)
        train_epoch(network, cast(Feed, self._feed), run, threads, model.random, show, pause)
        if not run.tally.sentences and not (isinstance(sentences, Sized) and len(sentences) == 0):
            self.finish()
            raise ValueError(
                "the corpus gave no sentences: it is empty, or an iterator that has been used up"
            )

    def finish(self) -> None:
        self._model._release(*self._given)

    def _read(self, earlier: Fingerprint | None) -> None:
        model = self._model
        feed, self._tables = model._feed(self._corpus), model._key_tables()
        # The memory limit sets the size of a stream's batches.
        basis = [*map(len, self._tables), *[model.memory_limit] * (feed.text is None)]
        self._feed = KnownFeed(feed, model.wv.index_to_key, basis)
        self._feed.recognise(earlier)
        self._run.content = self._feed.fingerprint
