"""FastText: Word2Vec whose words are made of character n-grams (Bojanowski et al. 2017)."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem.config import DEFAULT_MEMORY_LIMIT
from fastsem.corpora.batch import Sentences
from fastsem.corpora.readers import MAX_WORDS_IN_BATCH
from fastsem.corpora.sources import CorpusFile
from fastsem.formats import facebook
from fastsem.formats.container import MapMode
from fastsem.formats.files import Source, reading, writing
from fastsem.formats.finite import check_finite
from fastsem.formats.kinds import read_head
from fastsem.models._fasttext_vectors import FastTextKeyedVectors
from fastsem.models._final_vectors import Steps
from fastsem.models._output_layer import OutputLayer, engine_weights
from fastsem.models._quantized_vectors import QuantizedFastTextKeyedVectors
from fastsem.models.word2vec import Word2Vec
from fastsem.training.callbacks import CallbackAny2Vec
from fastsem.training.huffman import build_tree
from fastsem.training.network import Subwords, as_locks
from fastsem.training.vocabulary import TrimRule, keep_chances
from fastsem.vectors.ngrams import (
    END_OF_SENTENCE,
    compute_ngrams,
    compute_ngrams_bytes,
    ft_hash_bytes,
    ft_ngram_hashes,
)

__all__ = [
    "FastText",
    "FastTextKeyedVectors",
    "QuantizedFastTextKeyedVectors",
    "compute_ngrams",
    "compute_ngrams_bytes",
    "ft_hash_bytes",
    "ft_ngram_hashes",
    "load_facebook_model",
    "load_facebook_vectors",
    "save_facebook_model",
]

_EXPORTED_BUCKETS = 1 << 16  # at once


class FastText(Word2Vec):
    """Learns vectors for words and their pieces, so `wv` has one for any word.

    Args:
        sentences: As for `Word2Vec`, and so are `corpus_file`, `sg`, `hs`, `vector_size`, `alpha`,
            `window`, `min_count`, `max_vocab_size`, `sample`, `seed`, `workers`, `min_alpha`,
            `negative`, `ns_exponent`, `cbow_mean`, `hashfxn`, `epochs`, `null_word`,
            `sorted_vocab`, `trim_rule`, `batch_words`, `callbacks`, `max_final_vocab`,
            `shrink_windows`, `compute_loss`, `softmax`, `deterministic`, `memory_limit`,
            `position_weights`, `row_rates`, `shuffle` and `final_vectors`.
        min_n: The shortest n-grams, in characters. A word is first put between "<" and ">".
        max_n: The longest. Below `min_n`, there are none.
        bucket: How many vectors the n-grams are hashed into. Only those in use take memory.
        word_ngrams: Must be 1.

    >>> model = FastText([["the", "cat", "sat"]] * 10, vector_size=8, bucket=1000)
    >>> "cats" in model.wv.key_to_index, model.wv["cats"].shape
    (False, (8,))
    """

    wv: FastTextKeyedVectors
    _gensim_names = ("gensim.models.fasttext.FastText",)
    _lacks_classifier = False  # it was loaded from a supervised model, and not trained since
    _output_weight = 0.75  # outputs know nothing of spelling: at 1, analogies fall by 0.02

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int | None = None,
        min_alpha: float = 0.0001,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        min_n: int = 3,
        max_n: int = 6,
        sorted_vocab: int = 1,
        bucket: int = 2000000,
        trim_rule: TrimRule | None = None,
        batch_words: int = MAX_WORDS_IN_BATCH,
        callbacks: Iterable[CallbackAny2Vec] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        compute_loss: bool = False,
        softmax: bool = False,
        deterministic: bool = False,
        memory_limit: int = DEFAULT_MEMORY_LIMIT,
        position_weights: bool = False,
        row_rates: bool = False,
        shuffle: bool = False,
        final_vectors: str = "input",
    ) -> None:
        if word_ngrams != 1:
            raise NotImplementedError("word_ngrams belongs to supervised fastText; it must be 1")
        self.word_ngrams = word_ngrams
        self.wv = FastTextKeyedVectors(vector_size, min_n, max_n, bucket if max_n >= min_n else 0)
        super().__init__(
            sentences=sentences,
            corpus_file=corpus_file,
            sg=sg,
            hs=hs,
            vector_size=vector_size,
            alpha=alpha,
            window=window,
            min_count=min_count,
            max_vocab_size=max_vocab_size,
            sample=sample,
            seed=seed,
            workers=workers,
            min_alpha=min_alpha,
            negative=negative,
            ns_exponent=ns_exponent,
            cbow_mean=cbow_mean,
            hashfxn=hashfxn,
            epochs=epochs,
            null_word=null_word,
            sorted_vocab=sorted_vocab,
            trim_rule=trim_rule,
            batch_words=batch_words,
            callbacks=callbacks,
            max_final_vocab=max_final_vocab,
            shrink_windows=shrink_windows,
            compute_loss=compute_loss,
            softmax=softmax,
            deterministic=deterministic,
            memory_limit=memory_limit,
            position_weights=position_weights,
            row_rates=row_rates,
            shuffle=shuffle,
            final_vectors=final_vectors,
        )

    def _finish_training(self) -> None:
        self._lacks_classifier = False
        self.wv.adjust_vectors()
        super()._finish_training()

    def _move_inputs(self, steps: Steps, shift: NDArray[np.float32]) -> None:
        """A word's own row takes its step, and the n-grams shift too, for unknown words' sake."""
        wv = self.wv
        parts = (1 + np.diff(wv._hashes().starts)).astype(np.float32)
        own = engine_weights(wv, "vectors_vocab", (len(wv), self.vector_size), False)
        for rows, step in steps:
            own[rows] += step * parts[rows, None] + shift
        engine_weights(wv, "ngram_rows", wv.ngram_rows.shape, False)[:] += shift
        wv.adjust_vectors()

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Bytes by part, with the n-grams'. `vocab_size` and `report` are as in `Word2Vec`."""
        report = {} if report is None else report
        stored = len(self.wv.ngram_rows) or min(self.wv.bucket, 20 * (vocab_size or len(self.wv)))
        report["syn0_vocab"] = (vocab_size or len(self.wv)) * self.vector_size * 4
        report["syn0_ngrams"] = stored * self.vector_size * 4
        return super().estimate_memory(vocab_size, report)

    def _clear_inputs(self) -> None:
        self.wv.vectors_vocab = np.empty((0, self.vector_size), np.float32)
        self.wv._clear_ngrams(int(np.random.default_rng(self.seed).integers(2**63)))

    def _inputs(self, read_only: bool) -> dict[str, Any]:
        wv, hashes = self.wv, self.wv._hashes()
        rows = wv._reserve(hashes.buckets)
        stored = wv.bucket if wv.ngram_buckets is None else len(wv.ngram_buckets)
        locks = as_locks("vectors_ngrams_lockf", wv.vectors_ngrams_lockf)
        if wv.ngram_buckets is not None and len(locks) > 1:
            locks = locks[wv.ngram_buckets % len(locks)]
        grams = engine_weights(wv, "ngram_rows", (stored, self.vector_size), read_only)
        if not read_only:
            wv._invalidate()
        return {
            "vectors": engine_weights(wv, "vectors_vocab", (len(wv), self.vector_size), read_only),
            "locks": as_locks("vectors_vocab_lockf", wv.vectors_vocab_lockf),
            "subwords": Subwords(grams, locks, hashes.starts, rows) if len(rows) else None,
        }

    def _blank_gensim_model(self, models: Any) -> Any:
        return models.FastText(vector_size=self.vector_size)


def load_facebook_vectors(
    path: Source, encoding: str = "utf-8", mmap: MapMode | None = None
) -> Any:
    """The `wv` of `load_facebook_model`, which describes `path`, `encoding` and `mmap`.

    A quantised file (.ftz) gives `QuantizedFastTextKeyedVectors`, whose words must be UTF-8.
    """
    with reading(path) as file:
        saved = facebook.read(file, read_head(file), path, mmap)
    if isinstance(saved.inputs, facebook.Codes):
        return QuantizedFastTextKeyedVectors._from_facebook(saved)
    return from_facebook(saved, encoding).wv


def load_facebook_model(
    path: Source, encoding: str = "utf-8", mmap: MapMode | None = None
) -> FastText:
    """Read a .bin that Facebook's fastText wrote.

    Args:
        path: The file, compressed or not.
        encoding: Of its words.
        mmap: With "r" it opens at once, but must not be overwritten in place while it is open.

    Returns:
        A model that can be trained further. Of a supervised one, only the word vectors are kept:
        `fastsem.load` gives its `TextClassifier`.

    Raises:
        ValueError: The file is damaged, quantised or of another kind.
    """
    with reading(path) as file:
        return from_facebook(facebook.read(file, read_head(file), path, mmap), encoding)


def from_facebook(saved: facebook.Model, encoding: str = "utf-8") -> FastText:
    if isinstance(saved.inputs, facebook.Codes):
        raise ValueError(
            "this fastText model is quantised (.ftz), so it cannot be trained: "
            "open it with fastsem.load or load_facebook_vectors"
        )
    header, known = saved.header, saved.dictionary.word_count
    words, counts = saved.dictionary.decoded(encoding)[:known], saved.dictionary.counts[:known]
    unsupervised = header.model != facebook.SUPERVISED
    hs = unsupervised and header.loss == facebook.HIERARCHICAL
    model = FastText(
        sg=header.model == facebook.SKIP_GRAM,
        hs=hs,
        negative=0 if hs else max(header.negative, 1),
        softmax=unsupervised and header.loss == facebook.SOFTMAX,
        vector_size=header.dim,
        window=max(header.window, 1),
        epochs=max(header.epochs, 1),
        min_count=header.min_count,
        sample=header.sample,
        min_n=header.min_n,
        max_n=header.max_n,
        bucket=header.bucket if header.max_n else 0,
        workers=-1,
    )
    wv = model.wv
    wv.index_to_key, wv.vectors_vocab = words, saved.inputs[:known]
    wv.vectors_ngrams = saved.inputs[known : known + wv.bucket]
    if saved.version < facebook.VERSION and wv.bucket and END_OF_SENTENCE in words:
        # It had n-grams then, and has none now: its own row takes the mean of them all.
        row = words.index(END_OF_SENTENCE)
        grams = compute_ngrams_bytes(END_OF_SENTENCE, wv.min_n, wv.max_n)
        rows = [row, *(known + ft_hash_bytes(gram) % wv.bucket for gram in grams)]
        wv.vectors_vocab[row] = saved.inputs[rows].mean(axis=0)
    wv._is_unchecked, model._lacks_classifier = saved.is_mapped, not unsupervised
    del wv.key_to_index
    wv._invalidate()
    wv.expandos.update(count=counts, sample_int=keep_chances(counts, model.sample))
    if hs:
        wv.expandos.update(build_tree(counts).attributes())
    outputs = saved.outputs if unsupervised else np.zeros((known, header.dim), np.float32)
    setattr(model, "syn1" if hs else "syn1neg", outputs)
    model.corpus_total_words = saved.dictionary.tokens
    return model


def check_whole(model: object) -> None:
    """Refuse to pass a supervised model's word vectors off as a copy of that model."""
    if getattr(model, "_lacks_classifier", False):
        raise ValueError(
            "this is a supervised fastText model, and the file would lack its classifier; "
            "open it with fastsem.load to keep that, or write only its word vectors"
        )


def save_facebook_model(
    model: FastText,
    path: Source,
    encoding: str = "utf-8",
    lr_update_rate: int = 100,
    word_ngrams: int = 1,
) -> None:
    """Write a .bin that Facebook's fastText reads. It holds every bucket, used or not.

    Args:
        model: What to write.
        path: The file.
        encoding: Of its words.
        lr_update_rate: With `word_ngrams`, only stored in the file's header.

    Raises:
        ValueError: The model came from a supervised one, or holds values that are not finite.
    """
    check_whole(model)
    wv = model.wv
    OutputLayer(model).follow_words()
    loss = facebook.HIERARCHICAL if model.hs else facebook.NEGATIVE
    header = facebook.Header(
        dim=wv.vector_size,
        window=model.window,
        epochs=model.epochs,
        min_count=model.min_count,
        negative=model.negative,
        word_ngrams=word_ngrams,
        loss=facebook.SOFTMAX if model.softmax else loss,
        model=facebook.SKIP_GRAM if model.sg else facebook.CBOW,
        bucket=wv.bucket,
        min_n=wv.min_n,
        max_n=wv.max_n if wv.bucket else 0,  # Facebook's would divide by the 0 buckets
        lr_update_rate=lr_update_rate,
        sample=model.sample,
    )
    spellings = facebook.spell(wv.index_to_key, encoding)
    dictionary = facebook.Dictionary(spellings, model._counts(), len(wv), model.corpus_total_words)
    buckets = (
        wv._bucket_vectors(np.arange(start, min(start + _EXPORTED_BUCKETS, wv.bucket)))
        for start in range(0, wv.bucket, _EXPORTED_BUCKETS)
    )
    check_finite("the model", wv.index_to_key, wv.vectors_vocab)
    with writing(path) as file:
        facebook.write_start(file, header, dictionary)
        facebook.write_matrix(
            file, (len(wv) + wv.bucket, wv.vector_size), [wv.vectors_vocab], buckets
        )
        outputs = model.syn1 if model.hs else model.syn1neg
        facebook.write_matrix(file, outputs.shape, [outputs])
