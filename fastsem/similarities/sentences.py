"""SentenceEncoder: a text as the weighted mean of its words' vectors."""

import itertools
import os
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fastsem import loading
from fastsem._native.search.pooling import Pooler
from fastsem._util.checks import one_of, positive_number
from fastsem._util.jobs import run_sized
from fastsem.corpora import EncodedCorpus, RawText
from fastsem.corpora.sources import as_source, holds_strings
from fastsem.corpora.terms import look_up
from fastsem.models import KeyedVectors
from fastsem.storage.saveload import SaveLoad
from fastsem.text.display import repr_showing
from fastsem.text.tokenizer import AnyTokenizer, Tokenizer, tokens_of
from fastsem.vectors.norms import unit

Weighting = Literal["mean", "sif"]
Rows = NDArray[np.float32]

_FEW_TEXTS, _FEW_CHARACTERS = 2048, 1 << 19
_COMMON_WORDS = 50_000  # that the common direction is taken from


def word_vectors(model: Any) -> Any:
    """The word vectors of a `KeyedVectors`, a model, or the path of either."""
    model = loading.load(model) if isinstance(model, (str, os.PathLike)) else model
    if getattr(model, "dbow", False) and not model.dbow_words:
        raise ValueError("Doc2Vec's DBOW trains no word vectors, unless it has dbow_words=1")
    if not isinstance(vectors := getattr(model, "wv", model), KeyedVectors):
        raise TypeError(f"expected word vectors, a model with them or its path, not {model!r:.80}")
    return vectors


def encoded_documents(documents: Any, tokenizer: AnyTokenizer) -> EncodedCorpus:
    """Strings, which are tokenised, or lists of tokens. Empty ones keep their places."""
    if isinstance(documents, (str, bytes)) or hasattr(documents, "columns"):
        raise ValueError("pass a list or column of documents: strings, or lists of tokens")
    are_strings, documents = holds_strings(documents)
    source = RawText(documents, None, tokenizer) if are_strings else as_source(documents)
    return EncodedCorpus(source.with_empty_lines())


def gathered(tokens: Iterable[Any], wv: Any, unit_words: bool) -> tuple[dict[Any, int], Rows]:
    """The rows of those distinct tokens that have vectors, and a table of the vectors."""
    words = [token for token in tokens if token in wv]
    table = np.ascontiguousarray(wv[words] if words else np.empty((0, wv.vector_size)), np.float32)
    return dict(zip(words, range(len(words)), strict=True)), unit(table) if unit_words else table


def pooled(text: EncodedCorpus, key_to_row: dict[Any, int], pooler: Pooler, width: int) -> Rows:
    """A row for each sentence."""
    rows, done = look_up(text.tokens, key_to_row), 0
    out = np.zeros((len(text), width), np.float32)
    for batch, _ in text.stream(1):
        own, done = out[done : done + len(batch.ends)], done + len(batch.ends)
        work = partial(pooler.pool, rows.take(batch.ids), batch.starts, own)
        run_sized(work, len(batch.ids) * width)
    return out


class SentenceEncoder(SaveLoad):
    """Turns sentences or documents into vectors by pooling their words' vectors.

    Args:
        vectors: A `KeyedVectors`, a model, or the path of either.
        weighting: "mean" weighs words equally. "sif" (Arora et al. 2017) weighs them by smoothing /
            (smoothing + frequency), and removes the direction that all sentences share.
        tokenizer: Any function from a string to its tokens. The default is `Tokenizer()`.
        corpus: Texts like those to come, from which "sif" takes the words' frequencies. By default
            it takes the counts saved with the vectors, or else goes by their order and Zipf's law.
        unit_words: Whether to scale each word's vector to length 1 first.
        smoothing: The constant of "sif".

    Raises:
        TypeError: `vectors` holds no word vectors.
        ValueError: The weighting is unknown, `smoothing` is not above 0, or `corpus` is of no use.

    Example:
        >>> vectors = KeyedVectors(2)
        >>> vectors.add_vectors(["cat", "kitten", "tax"], [[1, 0], [0.8, 0.6], [0, 1]])
        >>> encoder = SentenceEncoder(vectors, "mean")
        >>> round(encoder.similarity("A cat!", "The kitten"), 2)
        0.8
        >>> encoder.encode(["Cat tax", "unknown"]).tolist()
        [[0.5, 0.5], [0.0, 0.0]]
    """

    __repr__ = repr_showing("weighting", "wv")

    def __init__(
        self,
        vectors: Any,
        weighting: Weighting = "sif",
        tokenizer: AnyTokenizer | None = None,
        *,
        corpus: Any = None,
        unit_words: bool = False,
        smoothing: float = 1e-3,
    ) -> None:
        one_of("weighting", weighting, Weighting)
        smoothing = positive_number("smoothing", smoothing)
        self.wv, self.weighting, self.unit_words = word_vectors(vectors), weighting, unit_words
        self.tokenizer = Tokenizer() if tokenizer is None else tokenizer
        if weighting != "sif" and corpus is not None:
            raise ValueError("corpus would apply only to the weighting 'sif'")
        self._weights = np.ones(len(self.wv) + 1, np.float32)  # the last is for other words
        self._direction: Rows | None = None
        if weighting == "sif":
            frequencies = self._frequencies(corpus)
            weights = self._weights[:-1] = smoothing / (smoothing + frequencies)
            # The mean of all sentences, which is close to their first principal direction.
            common = np.argsort(-frequencies, kind="stable")[:_COMMON_WORDS]
            keys = [self.wv.index_to_key[at] for at in common.tolist()]
            shares = (frequencies * weights)[common].astype(np.float32)
            self._direction = unit(shares @ gathered(keys, self.wv, unit_words)[1])

    def encode(self, texts: Any, normalize: bool = False) -> Rows:
        """Embed texts.

        Args:
            texts: One string; or a list, column or corpus of strings or of lists of tokens.
            normalize: Whether to scale each vector to length 1.

        Returns:
            An array of float32 with a row for each text, or one vector for one string.
            Out-of-vocabulary words are left out, and a text with no others gives zeros.
        """
        if isinstance(texts, str):
            vector: Rows = self.encode([texts], normalize)[0]
            return vector
        if (sentences := self._few_sentences(texts)) is not None:
            key_to_row, pooler = self._pooler(itertools.chain.from_iterable(sentences))
            rows = pooler.pool_lists(sentences, key_to_row)
        else:
            text = encoded_documents(texts, self.tokenizer)
            rows = pooled(text, *self._pooler(text.tokens), self.wv.vector_size)
        return unit(rows) if normalize else rows

    def similarity(self, first: Any, second: Any) -> Any:
        """Compare two texts, or the texts of two lists pair by pair.

        Args:
            first, second: Two strings, or two collections of as many texts as each other.

        Returns:
            The cosine similarity as a float, or an array of them. It is 0 where a text has no word
            with a vector.

        Raises:
            ValueError: The two do not hold as many texts.
        """
        if isinstance(first, str) and isinstance(second, str):
            return float(np.dot(*self.encode([first, second], normalize=True)))
        one, other = self.encode(first, normalize=True), self.encode(second, normalize=True)
        if one.shape != other.shape:
            raise ValueError("pass two strings, or two lists with as many texts as each other")
        return np.einsum("ij,ij->i", one, other)

    def _frequencies(self, corpus: Any) -> NDArray[np.float64]:
        """By the words' rows."""
        size = len(self.wv)
        counts = np.asarray(self.wv.expandos.get("count", ()), np.float64)[:size]
        if corpus is not None:
            text = encoded_documents(corpus, self.tokenizer)
            counts = np.zeros(size + 1)  # the last takes the other words
            counts[look_up(text.tokens, self.wv.key_to_index)] = text.counts
            counts = counts[:-1]
            if not counts.any():
                raise ValueError("the corpus has no word that has a vector")
        elif len(counts) < size or not counts.any() or (np.diff(counts) == -1).all():
            counts = 1 / np.arange(2, size + 2)  # a file without counts loads with a countdown
        return np.asarray(counts / counts.sum(), np.float64)

    def _few_sentences(self, texts: Any) -> list[list[Any]] | None:
        """Their tokens, if they are not worth the parallel tokeniser's setting up."""
        if type(texts) not in (list, tuple) or len(texts) > _FEW_TEXTS:
            return None
        if set(map(type, texts)) != {str} or sum(map(len, texts)) > _FEW_CHARACTERS:
            return None
        return [tokens_of(self.tokenizer, text) for text in texts]

    def _pooler(self, tokens: Iterable[Any]) -> tuple[dict[Any, int], Pooler]:
        """Plain vectors are read in place. Any others are first gathered, for these tokens."""
        wv = self.wv
        is_plain = type(wv) is KeyedVectors and _is_plain(wv.vectors) and not self.unit_words
        if is_plain and len(wv.vectors) < len(self._weights):
            return wv.key_to_index, Pooler(wv.vectors, self._weights, direction=self._direction)
        key_to_row, table = gathered(dict.fromkeys(tokens), wv, self.unit_words)
        places = look_up(list(key_to_row), wv.key_to_index).clip(max=len(self._weights) - 1)
        return key_to_row, Pooler(table, self._weights[places], direction=self._direction)


def _is_plain(table: Any) -> bool:
    return isinstance(table, np.ndarray) and table.dtype == np.float32 and table.flags.c_contiguous
