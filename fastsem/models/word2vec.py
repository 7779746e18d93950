"""Word2Vec: skip-gram and CBOW, with negative sampling or hierarchical softmax."""

import copy
import dataclasses
import itertools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._checks import dimensions, whole_number
from fastsem._gensim import import_gensim
from fastsem.config import DEFAULT_MEMORY_LIMIT, resolve_workers, thread_count
from fastsem.corpora.batch import Sentences
from fastsem.corpora.readers import (
    MAX_WORDS_IN_BATCH,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
)
from fastsem.corpora.sources import CorpusFile, as_source
from fastsem.models._trainable import Trainable
from fastsem.models.callbacks import CallbackAny2Vec
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.training.epochs import sentence_losses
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

#: Programs written for gensim check that this is not negative: the compiled code is in use.
FAST_VERSION = 1


class Word2Vec(Trainable):
    """Learns a vector for each word; find them in `wv`.

    Given a corpus, the constructor builds the vocabulary and trains. Otherwise call `build_vocab`
    and then `train`.

    Args:
        sentences: Lists of tokens, from any iterable. Tokens may be any hashable values.
        corpus_file: Instead, files or folders in any form that `TextFiles` reads.
        vector_size: The number of dimensions.
        alpha: The learning rate at the start. It falls linearly to `min_alpha`.
        window: The greatest distance between a word and its context.
        min_count: Rarer tokens are left out.
        max_vocab_size: Prune rare tokens while counting, to hold no more than about this many.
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
    """

    _gensim_names = ("gensim.models.word2vec.Word2Vec",)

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
        self.seed, self.random = seed, np.random.RandomState(seed)
        self.hashfxn, self.compute_loss, self.comment = hashfxn, compute_loss, comment
        if not hasattr(self, "wv"):  # a subclass may have brought its own
            self.wv = KeyedVectors(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        super().__init__()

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

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, "
            f"alpha={self.alpha}>"
        )

    def predict_output_word(
        self, context_words_list: Iterable[Any], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """The likeliest centre words and their probabilities; None if no context word is known."""
        if not (self.negative or self.softmax) or not hasattr(self, "syn1neg"):
            raise RuntimeError("predict_output_word needs a model trained with negative sampling")
        words = listed(context_words_list)
        rows = [row for word in words if (row := self.wv.get_index(word, -1)) >= 0]
        if not rows:
            return None
        self._follow_rows()
        context = self.wv.vectors[rows]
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
        """The log-likelihood of each sentence, or of the first `total_sentences`.

        It needs `hs` or `softmax`. The other arguments tune gensim's queue, and change no result.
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
        """Deprecated, as in `KeyedVectors`."""
        self.wv.init_sims(replace)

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
        """A copy of the model that gensim itself can query, train and save."""
        gensim = import_gensim()
        self._follow_rows()
        if self.softmax:
            raise ValueError("gensim has no exact softmax; hand it model.wv.to_gensim()")
        model = self._blank_gensim_model(gensim.models)
        names = (vars(model).keys() | {"syn1", "syn1neg", "effective_min_count"}) - {"wv", "dv"}
        vars(model).update(copy.deepcopy({k: v for k, v in vars(self).items() if k in names}))
        model.wv, model.cum_table = self.wv.to_gensim(), self.cum_table
        return model

    def _blank_gensim_model(self, models: Any) -> Any:
        return models.Word2Vec(vector_size=self.vector_size)
