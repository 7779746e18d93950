"""The first half of a word-vector model's life: counting a corpus and making room for its words."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._checks import real_number
from fastsem._memory import require_memory
from fastsem.corpora.batch import Sentences
from fastsem.corpora.sources import CorpusFile
from fastsem.models._reading import CorpusModel
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.training import vocabulary
from fastsem.training.huffman import Tree, build_tree, extend_tree
from fastsem.training.vocabulary import TrimRule

logger = logging.getLogger("fastsem.models.word2vec")


class VocabularyBuilder(CorpusModel):
    wv: KeyedVectors
    vector_size: int
    layer1_size: int
    min_count: int
    max_vocab_size: int | None
    max_final_vocab: int | None
    sample: float
    sorted_vocab: int
    null_word: int
    hs: int
    negative: int
    softmax = False
    ns_exponent: float
    seed: int | None
    syn1: NDArray[np.float32]
    syn1neg: NDArray[np.float32]

    def __init__(self) -> None:
        self.raw_vocab: dict[Any, int] = {}
        self.corpus_count = self.corpus_total_words = 0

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

        With `update`, known words keep their weights and new ones join them. Other keywords go to
        `prepare_vocab`. `progress_per` paces gensim's log, and has no part here.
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
        """Like `build_vocab`, from counts that you already have."""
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
        """Count tokens into `raw_vocab`, and return the numbers of tokens and sentences."""
        corpus = self._replayable(corpus_iterable, corpus_file, workers)
        return self._count(
            corpus if self.max_vocab_size else self._encoded(corpus, workers), trim_rule
        )

    def _count(self, corpus: Any, trim_rule: TrimRule | None) -> tuple[int, int]:
        """`corpus` is an EncodedCorpus, unless `max_vocab_size` is set."""
        if self.max_vocab_size:
            self.raw_vocab, tokens, sentences = vocabulary.count_within(
                corpus, self.max_vocab_size, trim_rule
            )
            return tokens, sentences
        self.raw_vocab = corpus.token_counts()
        return len(corpus.ids), len(corpus)

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Choose words from `raw_vocab`, and report on them. A `dry_run` only reports."""
        self._require_vocabulary(update)
        sample = real_number("sample", self.sample if sample is None else sample, least=0)
        min_count = self.min_count if min_count is None else min_count
        min_count = vocabulary.count_to_fit(self.raw_vocab, min_count, self.max_final_vocab)
        chosen = vocabulary.select(self.raw_vocab, min_count, trim_rule)
        keys, counts = self._merged(chosen) if update else self._ordered(chosen)
        keep = vocabulary.keep_chances(counts, sample)
        report = {
            "drop_unique": len(self.raw_vocab) - len(chosen),
            "retain_total": sum(chosen.values()),
            "downsample_unique": int((keep < vocabulary.ALWAYS_KEEP).sum()),
            "downsample_total": int((counts * (keep / vocabulary.ALWAYS_KEEP)).sum()),
            "num_retained_words": len(chosen),
        }
        logger.info("keeping %d of %d distinct tokens", len(chosen), len(self.raw_vocab))
        if dry_run:
            return report

        self._require_memory(len(keys))
        self._follow_rows()
        old_tree = self._tree() if update and self.hs and "point" in self.wv.expandos else None
        self.effective_min_count = min_count
        self.wv.index_to_key = keys
        self.wv.key_to_index = {key: index for index, key in enumerate(keys)}
        self.wv.expandos = self.wv.expandos if update else {}
        self.wv.expandos.update(count=counts, sample_int=keep)
        if self.hs and keys:
            tree = extend_tree(old_tree, counts) if old_tree else build_tree(counts)
            self.wv.expandos.update(tree.attributes())
        if not keep_raw_vocab:
            self.raw_vocab = {}
        return report

    def prepare_weights(self, update: bool = False) -> None:
        """Give random input and zero output weights to all words, or with `update` to new ones."""
        if not update:
            self._clear_inputs()
            self.wv._former_rows = None
        self.wv.resize_vectors(seed=self.seed)
        for name, wanted in ("syn1", self.hs), ("syn1neg", self.negative or self.softmax):
            if wanted:
                weights = np.zeros((len(self.wv), self.layer1_size), np.float32)
                if update and hasattr(self, name):
                    weights[: len(getattr(self, name))] = getattr(self, name)
                setattr(self, name, weights)

    def reset_from(self, other_model: "VocabularyBuilder") -> None:
        """Take a copy of another model's vocabulary, with fresh weights."""
        self.wv._take_keys(other_model.wv)
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words
        if self.hs:
            self.wv.expandos.update(build_tree(self._counts()).attributes())
        self.prepare_weights()

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """The bytes that each part of the model needs, and their total."""
        words = vocab_size or len(self.wv)
        report = {} if report is None else report
        report["vocab"] = words * (700 if self.hs else 500)  # gensim's allowance; an upper bound
        report["vectors"] = words * self.vector_size * 4
        for name, wanted in ("syn1", self.hs), ("syn1neg", self.negative or self.softmax):
            if wanted:
                report[name] = words * self.layer1_size * 4
        report["total"] = sum(size for name, size in report.items() if name != "total")
        return report

    @property
    def cum_table(self) -> NDArray[np.uint32] | None:
        """The cumulative distribution of negatives, out of 2^31 - 1. It follows the word counts."""
        if not (self.negative and len(self.wv)):
            return None
        shares = vocabulary.noise_shares(self._counts(), self.ns_exponent)
        return np.round(np.cumsum(shares) * (2**31 - 1)).astype(np.uint32)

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

    def _ordered(self, chosen: dict[Any, int]) -> tuple[list[Any], NDArray[np.int64]]:
        chosen = {**chosen, "\0": 1} if self.null_word else chosen
        keys = vocabulary.by_descending_count(chosen) if self.sorted_vocab else list(chosen)
        return keys, np.array([chosen[key] for key in keys], np.int64)

    def _merged(self, chosen: dict[Any, int]) -> tuple[list[Any], NDArray[np.int64]]:
        """Known words gain their new counts, however small, and new words follow them."""
        keys = self.wv.index_to_key + [key for key in chosen if key not in self.wv.key_to_index]
        counts = np.array([self.raw_vocab.get(key, 0) for key in keys], np.int64)
        counts[: len(self.wv)] += self._counts()
        return keys, counts

    def _tree(self) -> Tree:
        if len(getattr(self, "syn1", ())) > len(self.wv):
            raise ValueError(
                "words have been removed from a model with hs=1, whose tree needs them all. "
                "It can be queried but not trained further; remove words from a copy of wv instead"
            )
        if "point" not in self.wv.expandos:
            raise RuntimeError("the model has no syn1: call build_vocab after changing its loss")
        return Tree.from_attributes(self.wv.expandos)

    def _follow_rows(self) -> None:
        """Move the output rows of words that `wv` has sorted or removed."""
        moved, self.wv._former_rows = self.wv._former_rows, None
        if moved is not None and hasattr(self, "syn1neg"):
            known = moved < len(self.syn1neg)
            self.syn1neg = self.syn1neg[np.where(known, moved, 0)] * known[:, None]
