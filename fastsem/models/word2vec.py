"""Word2Vec: skip-gram and CBOW, with negative sampling or hierarchical softmax."""

import copy
import dataclasses
import functools
import itertools
import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._util.checks import dimensions, real_number, whole_number
from fastsem._util.gensim import import_gensim
from fastsem._util.memory import require_memory
from fastsem.config import DEFAULT_MEMORY_LIMIT, resolve_workers, thread_count
from fastsem.corpora.batch import Sentences
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.corpora.readers import (
    MAX_WORDS_IN_BATCH,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
)
from fastsem.corpora.sources import CorpusFile, as_source, choose_corpus
from fastsem.models import _sgd
from fastsem.models._final_vectors import FinalVectors, Steps
from fastsem.models._output_layer import OutputLayer, engine_weights
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.training import vocabulary
from fastsem.training.callbacks import CallbackAny2Vec
from fastsem.training.epochs import sentence_losses
from fastsem.training.feed import Feed, as_encoded
from fastsem.training.huffman import build_tree, extend_tree
from fastsem.training.loop import Resumable, run_epochs
from fastsem.training.network import LONGEST_SPAN, WIDEST_WINDOW, Composition, Network, as_locks
from fastsem.training.run import Run
from fastsem.training.vocabulary import TrimRule, keep_chances
from fastsem.vectors.table import listed

__all__ = [
    "FAST_VERSION",
    "MAX_WORDS_IN_BATCH",
    "LineSentence",
    "PathLineSentences",
    "Text8Corpus",
    "Word2Vec",
]

logger = logging.getLogger(__name__)

#: Programs written for gensim check that this is not negative: the compiled code is in use.
FAST_VERSION = 1


class Word2Vec(Resumable):
    """Learns a vector for each word; find them in `wv`.

    Given a corpus, the constructor builds the vocabulary and trains. Otherwise call `build_vocab`
    and then `train`.

    Args:
        sentences: Lists of tokens, from any iterable. Tokens may be any hashable values.
        corpus_file: Instead, files or folders in any form that `TextFiles` reads.
        vector_size: The number of dimensions.
        alpha: The learning rate at the start.
        min_alpha: The learning rate at the end. It falls linearly from `alpha`.
        window: The greatest distance between a word and its context.
        min_count: Rarer tokens are left out.
        max_vocab_size: Count only about this many of the commonest tokens, to bound the memory.
        sample: Words above about this share of the text are subsampled; 0 keeps them all.
        seed: With one worker, the same seed gives the same vectors.
        workers: The number of threads. None or -1 means all usable cores.
        sg: Skip-gram if true, else CBOW.
        hs: Use hierarchical softmax. Set `negative=0` with it, or both losses are trained.
        negative: Negative samples for each prediction.
        ns_exponent: Negatives are drawn in proportion to their counts raised to this power.
        cbow_mean: CBOW averages its context if true, else sums it.
        hashfxn: Only stored. As in gensim 4, the first vectors depend on `seed` alone.
        epochs: Passes over the corpus.
        null_word: Add the padding word "\\0" to the vocabulary.
        trim_rule: Takes (word, count, min_count) and returns one of `fastsem.utils.RULE_*`.
        sorted_vocab: Order words by descending count if true, else by first sight.
        batch_words: How many tokens a thread takes at once, all at one learning rate.
        compute_loss: Keep the sum that `get_latest_training_loss` returns.
        callbacks: `CallbackAny2Vec` objects, for the constructor's own training.
        comment: Any note to keep with the model.
        max_final_vocab: Raise `min_count` until at most this many words are left.
        shrink_windows: Draw each position's window from 1 to `window`, favouring near words.
        softmax: Use the exact softmax in place of negatives. For small vocabularies.
        deterministic: The same seed and number of workers give the same vectors. It is slower.
        memory_limit: Bytes of encoded corpus to keep in memory; the rest is in a temporary file.
        position_weights: CBOW learns a vector for each offset in the window, and multiplies the
            context word's by it. It scores best with `shrink_windows=False`.
        row_rates: Rare words learn at up to 10 times the rate, and frequent ones at less.
        shuffle: Train on short blocks of the text in another order each epoch.
        final_vectors: What `wv` holds after training: the "input" vectors, or those "summed" with
            the output vectors, both centred and equally long on average.

    Attributes:
        wv: The word vectors, as `KeyedVectors`.
        loss_history: The mean loss of a prediction, for each epoch that has been trained.
        position_vectors: With `position_weights`, those of the offsets -window to window but 0.
        effort: For a model from `fastsem.train`, its effort; otherwise None.
        recipe: Likewise, the settings that it chose.

    Raises:
        TypeError: The corpus is not made of token lists.
        ValueError: A setting is out of range. `train` lists the errors of training.

    >>> model = Word2Vec([["the", "cat", "sat"], ["the", "dog", "sat"]] * 10, vector_size=8)
    >>> model
    Word2Vec<vocab=4, vector_size=8, alpha=0.025>
    >>> model.wv["cat"].shape
    (8,)
    """

    _gensim_names = ("gensim.models.word2vec.Word2Vec",)
    _least_window = 1
    _needs_context = True
    # In a model that gensim or an earlier release saved:
    softmax = deterministic = position_weights = row_rates = shuffle = False
    final_vectors = "input"
    effort: str | None = None
    recipe: dict[str, Any] | None = None
    _sum: dict[str, Any] | None = None  # how `wv` was summed, while it is
    _output_weight = 1.0  # in that sum
    _counted: EncodedCorpus | None = None  # from `scan_vocab` until `prepare_vocab`
    syn1: NDArray[np.float32]
    syn1neg: NDArray[np.float32]
    position_vectors: NDArray[np.float32]

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int | None = None,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        callbacks: Iterable[CallbackAny2Vec] = (),
        comment: Any = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        softmax: bool = False,
        deterministic: bool = False,
        memory_limit: int = DEFAULT_MEMORY_LIMIT,
        position_weights: bool = False,
        row_rates: bool = False,
        shuffle: bool = False,
        final_vectors: str = "input",
    ) -> None:
        self.vector_size = self.layer1_size = dimensions(vector_size)
        self.alpha, self.min_alpha, self.epochs = alpha, min_alpha, epochs
        self.window, self.shrink_windows = window, shrink_windows
        self.min_count, self.sample = min_count, sample
        self.max_vocab_size, self.max_final_vocab = max_vocab_size, max_final_vocab
        self.null_word, self.sorted_vocab = null_word, sorted_vocab
        self.sg, self.cbow_mean = int(sg), int(cbow_mean)
        self.hs, self.softmax = int(hs), bool(softmax)
        self.negative, self.ns_exponent = 0 if softmax else negative, ns_exponent
        self.workers, self.deterministic = resolve_workers(workers), bool(deterministic)
        self.batch_words, self.memory_limit = batch_words, memory_limit
        self.position_weights, self.row_rates = bool(position_weights), bool(row_rates)
        self.shuffle, self.final_vectors = bool(shuffle), final_vectors
        self.seed, self.random = seed, np.random.RandomState(seed)
        self.hashfxn, self.compute_loss, self.comment = hashfxn, compute_loss, comment
        if not hasattr(self, "wv"):  # a subclass may have brought its own
            self.wv = KeyedVectors(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.raw_vocab = {}
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        _sgd.check_settings(self)
        if self.hs and self.negative:
            logger.warning(
                "Both hierarchical softmax and negative sampling are activated. "
                "Set negative=0 to train with hierarchical softmax alone"
            )
        self.total_train_time = self.running_training_loss = 0.0
        self.min_alpha_yet_reached = float(self.alpha)
        self.loss_history: list[float] = []

        if sentences is not None or corpus_file is not None:
            corpus = self._corpus(sentences, corpus_file)
            if as_source(corpus).is_fixed and not max_vocab_size:
                corpus = self._encoded(corpus)
            self.build_vocab(corpus, trim_rule=trim_rule)
            self.train(
                corpus,
                total_examples=self.corpus_count,
                total_words=self.corpus_total_words,
                epochs=epochs,
                compute_loss=compute_loss,
                callbacks=callbacks,
            )

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, "
            f"alpha={self.alpha}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if state.pop("_counted", None) is not None:
            state["raw_vocab"] = self.raw_vocab
        return state

    @functools.cached_property
    def raw_vocab(self) -> dict[Any, int]:
        """The count of every token, from `scan_vocab` until `prepare_vocab`."""
        return {} if self._counted is None else self._counted.token_counts()

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **kwargs: Any,
    ) -> None:
        """Count a corpus, choose the words and give them starting weights.

        Args:
            corpus_iterable: Any corpus of token lists.
            corpus_file: Instead, files or folders in any form that `TextFiles` reads.
            update: Add to the vocabulary. Known words keep their weights.
            progress_per: Paces gensim's log, and has no part here.
            keep_raw_vocab: Leave the count of every token in `raw_vocab`.
            trim_rule: As for the constructor.
            kwargs: `min_count`, `sample` or `dry_run`, for `prepare_vocab`.

        Raises:
            RuntimeError: There is no vocabulary to update.
            MemoryError: The model could not fit in this machine's memory.
        """
        self._require_vocabulary(update)
        self.corpus_total_words, self.corpus_count = self.scan_vocab(
            corpus_iterable, corpus_file, trim_rule=trim_rule
        )
        self.prepare_vocab(update, keep_raw_vocab, trim_rule, **kwargs)
        if not kwargs.get("dry_run"):
            self.prepare_weights(update)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Like `build_vocab`, from counts that you already have.

        Args:
            word_freq: How often each token occurs.
            keep_raw_vocab: With `trim_rule` and `update`, as for `build_vocab`.
            corpus_count: The number of sentences that were counted.
        """
        self.raw_vocab, self.corpus_count = dict(word_freq), corpus_count or 0
        self.prepare_vocab(update, keep_raw_vocab, trim_rule)
        self.prepare_weights(update)

    def scan_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Count tokens into `raw_vocab`: the first step of `build_vocab`.

        Args:
            corpus_iterable: Any corpus of token lists.
            corpus_file: Instead, files or folders in any form that `TextFiles` reads.
            progress_per: Paces gensim's log, and has no part here.
            workers: Threads to read on, instead of the model's.
            trim_rule: Applies when `max_vocab_size` prunes the counts.

        Returns:
            The numbers of tokens and of sentences.
        """
        corpus = self._replayable(corpus_iterable, corpus_file, workers)
        return self._count(
            corpus if self.max_vocab_size else self._encoded(corpus, workers), trim_rule
        )

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Choose words from `raw_vocab`: the second step of `build_vocab`.

        Args:
            update: With `keep_raw_vocab` and `trim_rule`, as for `build_vocab`.
            min_count: Instead of the model's.
            sample: Instead of the model's.
            dry_run: Only report, and change nothing.

        Returns:
            How many words and tokens are kept, dropped and subsampled, under gensim's names.
        """
        self._require_vocabulary(update)
        sample = real_number("sample", self.sample if sample is None else sample, least=0)
        min_count = self.min_count if min_count is None else min_count
        needs_all = update or trim_rule or keep_raw_vocab or "raw_vocab" in vars(self)
        if needs_all or self._counted is None:
            found, distinct = self.raw_vocab, len(self.raw_vocab)
        else:  # the rare tokens, which may be millions, need never become objects
            found, distinct = self._counted.token_counts(min_count), len(self._counted.counts)
        min_count = vocabulary.count_to_fit(found, min_count, self.max_final_vocab)
        chosen = vocabulary.select(found, min_count, trim_rule)
        if update:
            known = self.wv.index_to_key, self._counts()
            keys, counts = vocabulary.merged(*known, chosen, found)
        else:
            padded = {**chosen, "\0": 1} if self.null_word else chosen
            keys, counts = vocabulary.words_and_counts(padded, bool(self.sorted_vocab))
        keep = vocabulary.keep_chances(counts, sample)
        report = {
            "drop_unique": distinct - len(chosen),
            "retain_total": sum(chosen.values()),
            "downsample_unique": int((keep < vocabulary.ALWAYS_KEEP).sum()),
            "downsample_total": int((counts * (keep / vocabulary.ALWAYS_KEEP)).sum()),
            "num_retained_words": len(chosen),
        }
        logger.info("keeping %d of %d distinct tokens", len(chosen), distinct)
        if dry_run:
            return report

        self._require_memory(len(keys))
        FinalVectors(self).part()
        (outputs := OutputLayer(self)).follow_words()
        old_tree = outputs.tree() if update and self.hs and "point" in self.wv.expandos else None
        self.effective_min_count = min_count
        self.wv.index_to_key = keys
        self.wv.key_to_index = {key: index for index, key in enumerate(keys)}
        self.wv.expandos = self.wv.expandos if update else {}
        self.wv.expandos.update(count=counts, sample_int=keep)
        if self.hs and keys:
            tree = extend_tree(old_tree, counts) if old_tree else build_tree(counts)
            self.wv.expandos.update(tree.attributes())
        self.raw_vocab = found if keep_raw_vocab else {}
        vars(self).pop("_counted", None)
        return report

    def prepare_weights(self, update: bool = False) -> None:
        """Give random input and zero output weights to all words, or with `update` to new ones."""
        if not update:
            self._clear_inputs()
            self._forget_runs()
            self.wv._former_rows = None
            for name in "_sum", "position_vectors":
                vars(self).pop(name, None)
        self.wv.resize_vectors(seed=self.seed)
        OutputLayer(self).allocate(keep_rows=update)

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Take a copy of `other_model`'s vocabulary, with fresh weights."""
        self.wv._take_keys(other_model.wv)
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words
        if self.hs:
            self.wv.expandos.update(build_tree(self._counts()).attributes())
        self.prepare_weights()

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """How much memory the model needs.

        Args:
            vocab_size: For so many words, instead of those that it has.
            report: A dict to add to.

        Returns:
            The bytes of each part, and their "total".
        """
        words = vocab_size or len(self.wv)
        report = {} if report is None else report
        report["vocab"] = words * (700 if self.hs else 500)  # gensim's allowance; an upper bound
        report["vectors"] = words * self.vector_size * 4
        report.update(dict.fromkeys(OutputLayer(self).names, words * self.layer1_size * 4))
        report["total"] = sum(size for name, size in report.items() if name != "total")
        return report

    @property
    def cum_table(self) -> NDArray[np.uint32] | None:
        """The cumulative distribution of negatives, out of 2^31 - 1. It follows the word counts."""
        if not (self.negative and len(self.wv)):
            return None
        shares = vocabulary.noise_shares(self._counts(), self.ns_exponent)
        return np.round(np.cumsum(shares) * (2**31 - 1)).astype(np.uint32)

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
        """Train on a corpus, going on from earlier calls. Unknown words are left out.

        Args:
            corpus_iterable: Any corpus of token lists.
            corpus_file: Instead, files or folders in any form that `TextFiles` reads.
            total_examples: The sentences in the corpus, such as `corpus_count`.
            total_words: Or its tokens, such as `corpus_total_words`. One of the two is required,
                and paces the learning rate.
            epochs: Passes over the corpus. Required.
            start_alpha: The first learning rate of this call, instead of `alpha`.
            end_alpha: Its last, instead of `min_alpha`.
            word_count: Tokens already trained on: the rate starts that far along its way.
            queue_factor: Tunes gensim's job queue, and changes no result.
            report_delay: The least number of seconds between updates of the progress bar.
            compute_loss: Keep the sum that `get_latest_training_loss` returns.
            callbacks: Hooks for this call.

        Returns:
            The numbers of words trained on and of tokens read, in all epochs.

        Raises:
            RuntimeError: There is no vocabulary yet.
            ValueError: The corpus is empty or used up, or has no sentence of two tokens.
            FloatingPointError: Training diverged.
        """
        self._corpus(corpus_iterable, corpus_file)  # refuses a wrong kind before anything changes
        totals = total_examples, total_words
        run = _sgd.new_run(self, *totals, epochs, start_alpha, end_alpha, word_count, compute_loss)
        run_epochs(self, self._trainer(run, corpus_iterable, corpus_file), callbacks, report_delay)
        return run.trained, run.tokens

    def resume(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> tuple[int, int]:
        """Finish the training that a checkpoint, an error or Ctrl-C caught.

        Args:
            corpus_iterable: The corpus that the training began with.
            corpus_file: Instead, its files.
            callbacks: Hooks for this call, such as the `Checkpoint` again.

        Returns:
            What that `train` would have, or zeros if it did finish.

        Raises:
            ValueError: The corpus is another, even if that training did finish.
            RuntimeError: No training has begun.
        """
        given = corpus_iterable, corpus_file
        if (run := _sgd.unfinished_run(self)) is not None:
            run_epochs(self, self._trainer(run, *given), callbacks)
            return run.trained, run.tokens
        if self._finished and not (corpus_iterable is corpus_file is None):
            self._trainer(Run.from_state(self._finished), *given).open()
            self._release(*given)
        return 0, 0

    def get_latest_training_loss(self) -> float:
        """The loss summed over the latest call of `train` so far, if `compute_loss` was set."""
        return self.running_training_loss

    def predict_output_word(
        self, context_words_list: Iterable[Any], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """The likeliest words to stand among some others.

        Args:
            context_words_list: The words around the gap.
            topn: How many to give.

        Returns:
            Pairs of a word and its probability; None if no context word is known.

        Raises:
            RuntimeError: The model has neither negative sampling nor the exact softmax.
        """
        if not (self.negative or self.softmax) or not hasattr(self, "syn1neg"):
            raise RuntimeError("predict_output_word needs a model trained with negative sampling")
        words = listed(context_words_list)
        rows = [row for word in words if (row := self.wv.get_index(word, -1)) >= 0]
        if not rows:
            return None
        OutputLayer(self).follow_words()
        context = FinalVectors(self).inputs(rows)
        if self.position_weights:  # the words' places are not known
            context *= self._position_vectors(read_only=True).mean(axis=0)
        scores = self.syn1neg @ (context.mean(axis=0) if self.cbow_mean else context.sum(axis=0))
        odds = np.exp(scores - scores.max())
        return self.wv._ranked(odds / odds.sum(), topn)

    def score(
        self,
        sentences: Sentences,
        total_sentences: int | None = None,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> NDArray[np.float32]:
        """How likely the model finds each sentence.

        Args:
            sentences: Any corpus of token lists.
            total_sentences: Score only the first so many.
            chunksize: With `queue_factor` and `report_delay`, tunes gensim's queue, to no effect.

        Returns:
            Each sentence's log-likelihood.

        Raises:
            RuntimeError: The model has neither `hs` nor `softmax`.
        """
        if not (self.hs or self.softmax):
            raise RuntimeError("score needs a model trained with hs=1 or softmax=True")
        corpus: Sentences = as_source(sentences)
        if total_sentences is not None:
            corpus = itertools.islice(corpus, whole_number("total_sentences", total_sentences, 0))
        network = self._network(read_only=True)
        everything = keep_chances(network.counts, 0)
        network = dataclasses.replace(network, keep=everything, shrink_windows=False, negative=0)
        feed = self._feed(corpus)
        threads = thread_count(self.workers)
        losses = [sentence_losses(network, feed, batch, threads) for batch in feed.batches()]
        return -np.concatenate([[], *losses]).astype(np.float32)

    def init_sims(self, replace: bool = False) -> None:
        """Deprecated. With `replace`, scales each vector to length 1, as in `KeyedVectors`."""
        self.wv.init_sims(replace)

    def _corpus(self, sentences: Sentences | None, corpus_file: CorpusFile | None) -> Any:
        return choose_corpus(sentences, corpus_file)

    def _encoded(self, corpus: Any, workers: int | None = None) -> Any:
        return as_encoded(corpus, self.workers if workers is None else workers, self.memory_limit)

    def _replayable(
        self,
        sentences: Sentences | None,
        corpus_file: CorpusFile | None,
        workers: int | None = None,
    ) -> Any:
        """The corpus itself, or its encoding if reading uses it up."""
        if not as_source(corpus := self._corpus(sentences, corpus_file)).is_stream:
            return corpus
        given = corpus_file if sentences is None else sentences
        return self._kept(given, lambda: self._encoded(corpus, workers))

    def _count(self, corpus: Any, trim_rule: TrimRule | None) -> tuple[int, int]:
        """`corpus` is an EncodedCorpus, unless `max_vocab_size` is set."""
        if self.max_vocab_size:
            most = whole_number("max_vocab_size", self.max_vocab_size, least=1)
            self.raw_vocab, tokens, sentences = vocabulary.count_within(
                corpus, most, trim_rule, thread_count(self.workers)
            )
            return tokens, sentences
        vars(self).pop("raw_vocab", None)
        self._counted = corpus
        return len(corpus.ids), len(corpus)

    def _require_memory(self, words: int) -> None:
        size = self.estimate_memory(words)["total"]
        require_memory(size, f"a model of {words:,} words", "lower vector_size or raise min_count")

    def _clear_inputs(self) -> None:
        self.wv.vectors = np.empty((0, self.vector_size), np.float32)

    def _counts(self) -> NDArray[np.int64]:
        return np.asarray(self.wv.expandos["count"], np.int64)

    def _require_vocabulary(self, needed: bool = True) -> None:
        if needed and not len(self.wv):
            raise RuntimeError(
                "the model has no vocabulary: call build_vocab first (without update=True), "
                f"on a corpus with words that occur at least min_count={self.min_count} times"
            )

    def _trainer(self, run: Run, *given: Any) -> _sgd.SgdTrainer:
        return _sgd.SgdTrainer(self, run, _sgd.LocalPasses(self, run, *given))

    def _feed(self, corpus: Sentences) -> Feed:
        return Feed(corpus, self.wv.key_to_index, self.workers, self.memory_limit)

    def _key_tables(self) -> list[dict[Any, int]]:
        """What a feed's numbers come from. Sorting or removing keys replaces these."""
        return [self.wv.key_to_index]

    def _network(self, read_only: bool = False, **others: Any) -> Network:
        """The model as it is now: users may have changed or replaced any of its arrays."""
        FinalVectors(self).part()
        (outputs := OutputLayer(self)).follow_words()
        counts = self._counts()
        parts: dict[str, Any] = {
            "counts": counts,
            "keep": self.wv.expandos["sample_int"] if self.sample else keep_chances(counts, 0),
            "window": min(int(self.window), WIDEST_WINDOW),
            "shrink_windows": bool(self.shrink_windows),
            "composition": self._composition(),
            "span_size": min(int(self.batch_words), LONGEST_SPAN),
            "deterministic": bool(self.deterministic),
            "row_rates": bool(self.row_rates),
            "shuffle": bool(self.shuffle),
            "position_weights": self._position_vectors(read_only)
            if self.position_weights
            else None,
        }
        return Network(**parts | outputs.for_engine(read_only) | self._inputs(read_only) | others)

    def _position_vectors(self, read_only: bool) -> NDArray[np.float32]:
        shape = 2 * int(self.window), self.vector_size
        vars(self).setdefault("position_vectors", np.ones(shape, np.float32))
        return engine_weights(self, "position_vectors", shape, read_only)

    def _composition(self) -> Composition:
        if self.sg:
            return Composition.EACH
        return Composition.MEAN if self.cbow_mean else Composition.SUM

    def _inputs(self, read_only: bool) -> dict[str, Any]:
        """The fields of the Network that say what predicts a word."""
        return {
            "vectors": engine_weights(
                self.wv, "vectors", (len(self.wv), self.vector_size), read_only
            ),
            "locks": as_locks("vectors_lockf", self.wv.vectors_lockf),
        }

    def _finish_training(self) -> None:
        """Bring anything that is derived from the weights up to date."""
        FinalVectors(self).join()

    def _move_inputs(self, steps: Steps, shift: NDArray[np.float32]) -> None:
        """Move the words' vectors by their `steps`, and all by `shift`."""
        vectors = engine_weights(self.wv, "vectors", (len(self.wv), self.vector_size), False)
        for rows, step in steps:
            vectors[rows] += step + shift
        self.wv.norms = None

    @classmethod
    def _check_loaded(cls, loaded: object) -> None:
        if not isinstance(loaded, Word2Vec):
            raise AttributeError(  # the error that programs written for gensim catch
                f"the file holds a {type(loaded).__name__}, not a {cls.__name__}; "
                "open it with fastsem.load"
            )

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        if "vocabulary" in state or "trainables" in state or "iter" in state:
            raise ValueError("the model is from before gensim 4.0: load and save it with gensim 4")
        defaults = {"shrink_windows": True, "memory_limit": DEFAULT_MEMORY_LIMIT}
        state = {**defaults, "loss_history": [], **state}
        state.pop("cum_table", None)
        return state

    def to_gensim(self) -> Any:
        """A copy of the model that gensim itself can query, train and save.

        Raises:
            ImportError: gensim is not installed.
            ValueError: The model has the exact softmax, position weights or summed vectors, which
                gensim could not train further.
        """
        OutputLayer(self).follow_words()
        for lacked, is_used in [
            ("exact softmax", self.softmax),
            ("position weights", self.position_weights),
            ("summed vectors", self._sum is not None),
        ]:
            if is_used:
                raise ValueError(f"gensim has no {lacked}; hand it model.wv.to_gensim()")
        model, state = self._blank_gensim_model(import_gensim().models), self.__getstate__()
        names = (vars(model).keys() | {"syn1", "syn1neg", "effective_min_count"}) - {"wv", "dv"}
        vars(model).update(copy.deepcopy({k: v for k, v in state.items() if k in names}))
        model.wv, model.cum_table = self.wv.to_gensim(), self.cum_table
        return model

    def _blank_gensim_model(self, models: Any) -> Any:
        return models.Word2Vec(vector_size=self.vector_size)
