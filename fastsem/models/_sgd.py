"""The `Trainer` of Word2Vec and its subclasses, and its passes over a corpus on this machine."""

import logging
import operator
import time
from collections.abc import Callable, Sized
from typing import Any, cast

from fastsem._util.checks import real_number, whole_number
from fastsem.config import thread_count
from fastsem.models._final_vectors import CHOICES
from fastsem.training.epochs import Passes, train_epoch
from fastsem.training.feed import Feed
from fastsem.training.fingerprints import Fingerprint, KnownFeed, outline, require_same
from fastsem.training.loop import Trainer
from fastsem.training.network import MOST_NEGATIVES, WIDEST_WEIGHTED_WINDOW, Matrix
from fastsem.training.run import Run, Schedule

logger = logging.getLogger("fastsem.models.word2vec")


def check_settings(model: Any) -> None:
    """Users may set any attribute between calls."""
    for name in "alpha", "min_alpha", "sample":
        real_number(name, getattr(model, name), least=0)
    for name in "min_count", "ns_exponent":
        real_number(name, getattr(model, name))
    for name, least in ("epochs", 1), ("window", model._least_window), ("batch_words", 1):
        whole_number(name, getattr(model, name), least)
    negative = whole_number("negative", model.negative, 0, MOST_NEGATIVES)
    if model.softmax and (model.hs or negative):
        raise ValueError("softmax=True replaces the other losses: it needs hs=0")
    if not (negative or model.hs or model.softmax):
        raise ValueError("with hs=0 and negative=0 there is nothing to train: set one of them")
    _check_options(model)


def _check_options(model: Any) -> None:
    if model.final_vectors not in CHOICES:
        raise ValueError(f"final_vectors must be 'input' or 'summed', not {model.final_vectors!r}")
    is_summed = model.final_vectors == "summed"
    if hasattr(model, "dv") and (model.position_weights or model.row_rates or is_summed):
        raise ValueError("position_weights, row_rates and final_vectors are not for Doc2Vec")
    if model.position_weights:
        if model.sg:
            raise ValueError("position_weights are for CBOW: they need sg=0")
        whole_number("window, with position_weights,", model.window, 1, WIDEST_WEIGHTED_WINDOW)
    if model.row_rates and model.softmax:
        raise ValueError("softmax=True steps every row alike: it needs row_rates=False")
    if is_summed and (model.hs or model.softmax):
        raise ValueError("final_vectors='summed' needs negative sampling, with no other loss")


def new_run(
    model: Any,
    total_examples: int | None,
    total_words: int | None,
    epochs: int | None,
    start_alpha: float | None = None,
    end_alpha: float | None = None,
    word_count: int = 0,
    compute_loss: bool = False,
) -> Run:
    """From the arguments of `Word2Vec.train`."""
    model._require_vocabulary()
    check_settings(model)
    if total_examples is None and total_words is None:
        raise ValueError("pass total_examples or total_words, such as model.corpus_count")
    if epochs is None:
        raise ValueError("pass epochs, such as model.epochs")
    schedule = Schedule(
        real_number("start_alpha", model.alpha if start_alpha is None else start_alpha, 0),
        real_number("end_alpha", model.min_alpha if end_alpha is None else end_alpha, 0),
        whole_number("epochs", epochs, least=1),
        real_number("the corpus's total", total_words or total_examples or 0, least=0),
        counts_sentences=not total_words,
        head_start=word_count / max(total_words or model.corpus_total_words, 1),
    )
    if schedule.start_rate > model.min_alpha_yet_reached:
        logger.warning("Effective 'alpha' higher than previous training cycles")
    model.epochs, model.running_training_loss = schedule.epochs, 0.0
    return Run(schedule, bool(compute_loss or model.compute_loss))


def unfinished_run(model: Any) -> Run | None:
    model._require_vocabulary()
    if model._run is None and not model.train_count:
        raise RuntimeError("this model's training has not begun: call train")
    check_settings(model)
    return None if model._run is None else Run.from_state(model._run)


class SgdTrainer(Trainer):
    """Has `passes` train the model, and keeps its record of losses and times."""

    run: Run

    def __init__(self, model: Any, run: Run, passes: Passes) -> None:
        self._model, self.run, self._passes = model, run, passes
        self._time_zero = time.perf_counter() - model.total_train_time

    def open(self) -> None:
        lengths = self._passes.open(self.run.schedule)
        require_same(self.run.fingerprint in (None, lengths))
        self.run.fingerprint = lengths

    def train_epoch(self, show: Callable[[float], None], pause: Callable[[], None]) -> None:
        model, run, tally = self._model, self.run, self.run.tally

        def timed_pause() -> None:
            model.total_train_time = time.perf_counter() - self._time_zero
            pause()

        model.wv.norms = None
        self._passes.train_epoch(run, show, timed_pause)
        if tally.tokens and model._needs_context and not (tally.has_context or model.train_count):
            raise ValueError(
                "there is nothing to learn from: no sentence has two tokens. "
                "Is the text split into words?"
            )
        model.total_train_time = time.perf_counter() - self._time_zero
        model.loss_history.append(loss := tally.loss / max(tally.predictions, 1))
        model.running_training_loss += tally.loss if run.sums_loss else 0
        rate = run.schedule.rate(run.epoch + 1)
        model.min_alpha_yet_reached = min(model.min_alpha_yet_reached, rate)
        logger.info("trained on %d of %d tokens; mean loss %.4f", tally.trained, tally.tokens, loss)
        if tally.tokens and not tally.trained:
            logger.warning("nothing was learned: every token was unknown, or subsampled away")

    def close(self, is_finished: bool) -> None:
        if is_finished:
            self._passes.finish()
            self._model.train_count += 1
        self._model._finish_training()


class LocalPasses(Passes):
    """`given` are the arguments `sentences` and `corpus_file`."""

    def __init__(self, model: Any, run: Run, *given: Any) -> None:
        self._model, self._run, self._given = model, run, given
        self._scratch: dict[object, Matrix] = {}

    def open(self, schedule: Schedule) -> list[int]:
        self._corpus = self._model._replayable(*self._given)
        earlier = self._run.content
        if (
            self._model.recipe and earlier and earlier["form"] == "text"
        ):  # as `fastsem.train` read it
            self._corpus = self._model._encoded(self._corpus)
        self._read(earlier)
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
        self._tables: list[dict[Any, int]] = model._key_tables()
        feed = model._feed(self._corpus)
        # The memory limit sets the size of a stream's batches.
        basis = [*map(len, self._tables), *[model.memory_limit] * (feed.text is None)]
        self._feed = KnownFeed(feed, model.wv.index_to_key, basis)
        self._feed.recognise(earlier)
        self._run.content = self._feed.fingerprint
