"""Vectors for any word, made from those of its character n-grams."""

import functools
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastsem._arrays import offsets
from fastsem._checks import whole_number
from fastsem._gensim import import_gensim
from fastsem.formats.finite import first_not_finite
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.vectors.buckets import Buckets
from fastsem.vectors.ngrams import Hashes, Matrix, hash_words
from fastsem.vectors.norms import unit
from fastsem.vectors.table import Key, Vector, first_vectors


class FastTextKeyedVectors(Buckets, KeyedVectors):
    """A known word's vector is the mean of its own row and its n-grams'; any other word's is the
    mean of its n-grams'. So `in` is always true: `key_to_index` tells which words are known.

    Attributes:
        vectors_vocab: The known words' own rows.
        vectors_ngrams: The rows of all `bucket` buckets that n-grams are hashed into.
        vectors: The known words' vectors. Call `adjust_vectors` after changing the other two.
    """

    __module__ = "fastsem.models.fasttext"  # the name that saved files use
    _gensim_names = ("gensim.models.fasttext.FastTextKeyedVectors",)
    _unsaved = (*Buckets._unsaved, "_hashed")
    _hashed: tuple[object, Hashes] | None = None  # every epoch asks for them
    _is_unchecked = False  # a mapped file of Facebook's, whose rows are checked as they are used

    def __init__(
        self,
        vector_size: int,
        min_n: int,
        max_n: int,
        bucket: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n, self.max_n = whole_number("min_n", min_n, 0), whole_number("max_n", max_n, 0)
        self.bucket = whole_number("bucket", bucket, least=0)
        if self.bucket >= 2**31:
            raise ValueError(f"bucket must be below 2**31, not {bucket}")
        self.compatible_hash = True
        self.vectors_vocab: Any = np.zeros((count, vector_size), dtype)
        self.vectors_vocab_lockf, self.vectors_ngrams_lockf = np.ones((2, 1), np.float32)
        self._clear_ngrams(0)

    @functools.cached_property
    def vectors(self) -> Vector:  # type: ignore[override]
        """Composed on first use, so that a mapped model opens without being read."""
        return self._composed(self.vectors_vocab, self._hashes())

    @functools.cached_property
    def buckets_word(self) -> Any:
        """Each known word's buckets. Once it exists, training and `adjust_vectors` follow it."""
        starts, buckets = self._hashes()
        return [buckets[start:end].copy() for start, end in pairwise(starts.tolist())]

    def __contains__(self, key: Key) -> bool:
        return bool(self.bucket) or self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> Vector:
        if self._is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        return self._vectors_of(list(key_or_keys))

    def get_vector(self, word: Key, norm: bool = False) -> Vector:
        if "vectors" in vars(self) and self.has_index_for(word):
            return super().get_vector(word, norm)
        vector: Vector = self._vectors_of([word])[0]
        return unit(vector) if norm else vector

    def get_sentence_vector(self, sentence: Iterable[Key] | str) -> Vector:
        """The mean of the words' vectors, each scaled to length 1. A string is split at spaces."""
        words = sentence.split() if isinstance(sentence, str) else sentence
        return self.get_mean_vector(words)

    def recalc_char_ngram_buckets(self) -> None:
        """A subclass may set `buckets_word` here, to give words other parts than their n-grams."""
        vars(self).pop("buckets_word", None)

    def adjust_vectors(self) -> None:
        """Compose `vectors` afresh."""
        self.vectors, self.norms = self._composed(self.vectors_vocab, self._hashes()), None

    def resize_vectors(self, seed: int | None = 0) -> None:
        """Give random rows to the words that have none, and store their buckets."""
        self.vectors_vocab_lockf = self._longer_locks(self.vectors_vocab_lockf, self.vectors_vocab)
        self.vectors_vocab = first_vectors(len(self), self.vectors_vocab, seed)
        self.allocate_vecattrs()
        self.recalc_char_ngram_buckets()
        self._reserve(self._hashes().buckets)
        self._invalidate()

    def add_vectors(self, keys: Any, weights: ArrayLike, *args: Any, **kwargs: Any) -> None:
        """As in KeyedVectors. The words' own rows make up the difference to their n-grams."""
        keys = [keys] if self._is_one_key(keys) else list(keys)
        self.vectors  # noqa: B018  (composed while the keys still match their rows)
        super().add_vectors(keys, np.reshape(weights, (len(keys), -1)), *args, **kwargs)
        self._absorb([self.key_to_index[key] for key in keys])

    def intersect_word2vec_format(self, *args: Any, **kwargs: Any) -> None:
        """As in KeyedVectors. `lockf` holds the words' own rows; their n-grams go on learning."""
        self.vectors_lockf = self.vectors_vocab_lockf
        super().intersect_word2vec_format(*args, **kwargs)
        self.vectors_vocab_lockf = vars(self).pop("vectors_lockf")
        self._absorb(list(range(len(self))))

    def to_gensim(self) -> Any:
        gensim = import_gensim()
        kind = gensim.models.fasttext.FastTextKeyedVectors
        other = kind(self.vector_size, self.min_n, self.max_n, self.bucket)
        vars(other).update(vars(super().to_gensim()))
        for name in "vectors_vocab", "vectors_vocab_lockf", "vectors_ngrams_lockf":
            setattr(other, name, np.array(getattr(self, name), np.float32))
        other.vectors_ngrams = self._bucket_vectors(np.arange(self.bucket))
        other.recalc_char_ngram_buckets()
        return other

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        if not state.get("compatible_hash") or "vocab" in state:
            raise ValueError("the vectors are from before gensim 4.0: load and save them with it")
        rows = state.pop("vectors_ngrams")
        state = {k: v for k, v in state.items() if k not in ("vectors", "buckets_word")}
        return {**state, "ngram_rows": rows, "ngram_buckets": None, "ngram_seed": 0, "norms": None}

    def _clear_ngrams(self, seed: int) -> None:
        self.ngram_seed = seed
        self._store(np.empty((0, self.vector_size), np.float32), np.empty(0, np.int64))

    def _invalidate(self) -> None:
        vars(self).pop("vectors", None)
        self.norms = None

    def _hashes(self, rows: Sequence[int] | None = None) -> Hashes:
        """The buckets of all known words, or of some."""
        given = vars(self).get("buckets_word")
        source = self.index_to_key if given is None else given
        chosen = source if rows is None else [source[row] for row in rows]
        if given is None and rows is None:
            subject = self.index_to_key, self.min_n, self.max_n, self.bucket
            if self._hashed is None or self._hashed[0] != subject:
                self._hashed = (list(self.index_to_key), *subject[1:]), hash_words(*subject)
            return self._hashed[1]
        if given is None:
            return hash_words(chosen, self.min_n, self.max_n, self.bucket)
        buckets = np.concatenate([np.empty(0, np.int64), *chosen]).astype(np.int64)
        return Hashes(offsets(np.fromiter(map(len, chosen), np.int64)), buckets)

    def _add_ngrams(self, out: Matrix, hashes: Hashes) -> Matrix:
        super()._add_ngrams(out, hashes)
        if self._is_unchecked and first_not_finite(out) is not None:
            raise ValueError("the fastText model holds a number that is not finite")
        return out

    def _composed(self, own: Any, hashes: Hashes) -> Matrix:
        vectors = np.array(own, np.float32, order="C")
        if vectors.shape != (len(hashes.starts) - 1, self.vector_size):
            raise ValueError(f"vectors_vocab must have a row for each word, not {vectors.shape}")
        self._add_ngrams(vectors, hashes)
        vectors /= np.diff(hashes.starts).astype(np.float32)[:, None] + 1
        return vectors

    def _vectors_of(self, words: Sequence[Key]) -> Matrix:
        found = [self.get_index(word, -1) for word in words]
        unknown = [word for word, row in zip(words, found, strict=True) if row < 0]
        if unknown and not self.bucket:
            raise KeyError(f"Key '{unknown[0]}' not present, and the model has no n-grams")
        hashes = hash_words(unknown, self.min_n, self.max_n, self.bucket)
        made = self._add_ngrams(np.zeros((len(unknown), self.vector_size), np.float32), hashes)
        if len(words) == len(unknown) == 1:
            made /= len(hashes.buckets) or 1
            return made
        made /= np.maximum(np.diff(hashes.starts), 1).astype(np.float32)[:, None]
        if len(unknown) == len(words):
            return made
        rows = np.array(found, np.intp)
        vectors, known = np.empty((len(words), self.vector_size), np.float32), rows[rows >= 0]
        vectors[rows < 0] = made
        vectors[rows >= 0] = (
            self.vectors[known]
            if "vectors" in vars(self)
            else self._composed(self.vectors_vocab[known], self._hashes(known.tolist()))
        )
        return vectors

    def _absorb(self, rows: list[int]) -> None:
        """Set these words' own rows so that composing gives the vectors that they now have."""
        if len(self.vectors_vocab) < len(self):
            self.recalc_char_ngram_buckets()
            self.vectors_vocab_lockf = self._longer_locks(
                self.vectors_vocab_lockf, self.vectors_vocab
            )
        self.vectors_vocab = self._writable(self.vectors_vocab)
        hashes = self._hashes(rows)
        sums = self._add_ngrams(np.zeros((len(rows), self.vector_size), np.float32), hashes)
        self.vectors_vocab[rows] = self.vectors[rows] * (np.diff(hashes.starts)[:, None] + 1) - sums

    def _keep_rows(self, rows: NDArray[np.intp]) -> None:
        self.vectors  # noqa: B018  (composed while the keys still match their rows)
        if len(self.vectors_vocab_lockf) == len(self) > 1:
            self.vectors_vocab_lockf = self.vectors_vocab_lockf[rows]
        super()._keep_rows(rows)
        self.vectors_vocab = self.vectors_vocab[rows]
        self.recalc_char_ngram_buckets()
