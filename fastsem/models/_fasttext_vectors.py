"""Vectors for any word, made from those of its character n-grams."""

import functools
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastsem._native.text.ngrams import find_rows
from fastsem._util.arrays import offsets
from fastsem._util.checks import whole_number
from fastsem._util.gensim import import_gensim
from fastsem.formats.finite import first_not_finite
from fastsem.models._quantized_vectors import QuantizedFastTextKeyedVectors, quantize_subwords
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.vectors.growth import grown_locks, initial_vectors, writable
from fastsem.vectors.ngrams import Hashes, Matrix, add_rows, hash_words
from fastsem.vectors.norms import unit
from fastsem.vectors.table import Key, Vector


class FastTextKeyedVectors(KeyedVectors):
    """KeyedVectors that have a vector for out-of-vocabulary words too.

    A known word's vector is the mean of its own row and its n-grams'; any other word's is the
    mean of its n-grams'. So `in` is always true: `key_to_index` tells which words are known.

    Args:
        vector_size: The number of dimensions.
        min_n: The fewest characters in an n-gram.
        max_n: The most.
        bucket: How many buckets the n-grams are hashed into; 0 for no n-grams.
        count: How many rows to preallocate for `add_vector`.
        dtype: The type of the words' own rows.

    Attributes:
        vectors_vocab: The known words' own rows.
        vectors_ngrams: The rows of all `bucket` buckets.
        vectors: The known words' vectors. Call `adjust_vectors` after changing the other two.
        ngram_rows: The rows of the buckets that are stored, which are those in use. Any other
            bucket has its initial value, a fixed function of `ngram_seed` and its number.
        ngram_buckets: The buckets of `ngram_rows`; None if they are all there, in order.

    Raises:
        ValueError: If a size is negative, or `bucket` is 2**31 or more.

    Examples:
        >>> wv = FastTextKeyedVectors(4, min_n=3, max_n=5, bucket=1000)
        >>> wv
        <FastTextKeyedVectors: 0 keys, 4 dimensions, 3- to 5-grams in 1,000 buckets>
        >>> "unseen" in wv, "unseen" in wv.key_to_index, wv["unseen"].shape
        (True, False, (4,))
    """

    __module__ = "fastsem.models.fasttext"  # the name that saved files use
    _gensim_names = ("gensim.models.fasttext.FastTextKeyedVectors",)
    _unsaved = (*KeyedVectors._unsaved, "_slots", "_hashed")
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
        """The known words' vectors. Composed on first use, so that a mapped model opens at once."""
        return self._composed(self.vectors_vocab, self._hashes())

    @functools.cached_property
    def buckets_word(self) -> Any:
        """Each known word's buckets. Once it exists, training and `adjust_vectors` follow it."""
        starts, buckets = self._hashes()
        return [buckets[start:end].copy() for start, end in pairwise(starts.tolist())]

    @property
    def vectors_ngrams(self) -> Any:
        """A row for every bucket. From its first use on, this matrix is the storage."""
        if self.ngram_buckets is not None:
            self.vectors_ngrams = self._bucket_vectors(np.arange(self.bucket))
        return self.ngram_rows

    @vectors_ngrams.setter
    def vectors_ngrams(self, matrix: Any) -> None:
        self._store_ngrams(matrix, None)

    def __repr__(self) -> str:
        size = f"{len(self):,} keys, {self.vector_size} dimensions"
        ngrams = f"{self.min_n}- to {self.max_n}-grams in {self.bucket:,} buckets"
        return f"<{type(self).__name__}: {size}, {ngrams}>"

    def __contains__(self, key: Key) -> bool:
        return bool(self.bucket) or self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> Vector:
        """The vector of any word in `key_or_keys`; for a list of words, a matrix."""
        if self._is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        return self._vectors_of(list(key_or_keys))

    def get_vector(self, word: Key, norm: bool = False) -> Vector:
        """Look up a word's vector, or compose one from its n-grams.

        Args:
            word: Any word.
            norm: Scale the result to length 1.

        Returns:
            The vector; zeros for an unknown word that is too short to have n-grams.

        Raises:
            KeyError: If the word is unknown and `bucket` is 0.
        """
        if "vectors" in vars(self) and self.has_index_for(word):
            return super().get_vector(word, norm)
        vector: Vector = self._vectors_of([word])[0]
        return unit(vector) if norm else vector

    def get_sentence_vector(self, sentence: Iterable[Key] | str) -> Vector:
        """Embed a sentence.

        Args:
            sentence: Its words, or a string to split at spaces.

        Returns:
            The mean of the words' vectors, each scaled to length 1.

        Raises:
            ValueError: If there are no words.
        """
        return self.get_mean_vector(sentence.split() if isinstance(sentence, str) else sentence)

    def recalc_char_ngram_buckets(self) -> None:
        """Forget `buckets_word`. A subclass may set it here, to give words other subwords."""
        vars(self).pop("buckets_word", None)

    def adjust_vectors(self) -> None:
        """Compose `vectors` afresh, from `vectors_vocab` and `vectors_ngrams`."""
        self.vectors, self.norms = self._composed(self.vectors_vocab, self._hashes()), None

    def resize_vectors(self, seed: int | None = 0) -> None:
        """Give random rows to the words that have none, and store their buckets.

        Args:
            seed: Of the random numbers.
        """
        self._grow_own_locks()
        self.vectors_vocab = initial_vectors(len(self), self.vectors_vocab, seed)
        self.allocate_vecattrs()
        self.recalc_char_ngram_buckets()
        self._reserve(self._hashes().buckets)
        self._invalidate()

    def add_vectors(self, keys: Any, weights: ArrayLike, *args: Any, **kwargs: Any) -> None:
        """Add words. Their own rows make up the difference between `weights` and their n-grams.

        Args:
            keys: A word, or an iterable of words.
            weights: Its vector, or a row for each word.
            *args: `extras` and `replace`, as in `KeyedVectors.add_vectors`.
            **kwargs: The same, by name.

        Raises:
            ValueError: If `weights` or an attribute has the wrong shape.
        """
        keys = [keys] if self._is_one_key(keys) else list(keys)
        self.vectors  # noqa: B018  (composed while the keys still match their rows)
        super().add_vectors(keys, np.reshape(weights, (len(keys), -1)), *args, **kwargs)
        self._solve_own_rows([self.key_to_index[key] for key in keys])

    def intersect_word2vec_format(self, *args: Any, **kwargs: Any) -> None:
        """Take a word2vec file's vectors for the words that are here already.

        `lockf` applies to the words' own rows: their n-grams go on learning.

        Args:
            *args: As in `KeyedVectors.intersect_word2vec_format`.
            **kwargs: The same, by name.

        Raises:
            EOFError: If the file ends too soon.
            ValueError: If it is malformed, or has another number of dimensions.
        """
        self.vectors_lockf = self.vectors_vocab_lockf
        super().intersect_word2vec_format(*args, **kwargs)
        self.vectors_vocab_lockf = vars(self).pop("vectors_lockf")
        self._solve_own_rows(list(range(len(self))))

    def quantize(
        self, cutoff: int | None = None, part_size: int = 4
    ) -> QuantizedFastTextKeyedVectors:
        """Make a much smaller, read-only copy, which answers queries from its codes.

        Args:
            cutoff: Keep only so many buckets, or with 0 all that the known words use. By default,
                those that several of them use.
            part_size: How many dimensions share a byte.

        Returns:
            The copy, with every known word.

        Raises:
            ValueError: If there are no vectors.
        """
        return quantize_subwords(self, cutoff, part_size)

    def to_gensim(self) -> Any:
        """Convert to gensim.

        Returns:
            A copy with every bucket, as gensim's own FastTextKeyedVectors.

        Raises:
            ImportError: If gensim is not installed.
        """
        kind = import_gensim().models.fasttext.FastTextKeyedVectors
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
        self._store_ngrams(np.empty((0, self.vector_size), np.float32), np.empty(0, np.int64))

    def _store_ngrams(self, rows: Any, buckets: NDArray[np.int64] | None) -> None:
        self.ngram_rows, self.ngram_buckets = rows, buckets
        vars(self).pop("_slots", None)

    @functools.cached_property
    def _slots(self) -> NDArray[np.int32]:
        """One more than each bucket's row, or 0."""
        slots = np.zeros(self.bucket, np.int32)
        slots[self.ngram_buckets] = np.arange(1, len(self.ngram_rows) + 1)
        return slots

    def _bucket_rows(self, buckets: NDArray[np.integer]) -> NDArray[np.int64]:
        """Rows of `ngram_rows`, or ~b for a bucket b that has none."""
        slots = None if self.ngram_buckets is None else self._slots
        return find_rows(np.ascontiguousarray(buckets, np.int64), self.bucket, slots)

    def _reserve(self, buckets: NDArray[np.integer]) -> NDArray[np.int32]:
        """Store these buckets, so that they can be trained, and return their rows."""
        rows = self._bucket_rows(buckets)
        if self.ngram_buckets is not None and rows.min(initial=0) < 0:
            # In order of first use, so that a word's rows, and the busy ones, lie together.
            needed = np.concatenate([self.ngram_buckets, buckets[rows < 0]]).astype(np.int64)
            places, firsts = np.arange(len(needed)), np.full(self.bucket, len(needed))
            np.minimum.at(firsts, needed, places)
            stored = needed[firsts[needed] == places]
            self._store_ngrams(self._bucket_vectors(stored), stored)
            rows = self._bucket_rows(buckets)
        return rows.astype(np.int32)

    def _bucket_vectors(self, buckets: NDArray[np.int64]) -> Matrix:
        return self._ngram_sums(Hashes(np.arange(len(buckets) + 1, dtype=np.int64), buckets))

    def _stored_rows(self, rows: NDArray[np.int64], kept: NDArray[np.int64] | None) -> Matrix:
        """Rows as Facebook's files number them: the words', then all buckets' or those `kept`."""
        found, own = np.empty((len(rows), self.vector_size), np.float32), rows < len(self)
        found[own], places = self.vectors_vocab[rows[own]], rows[~own] - len(self)
        found[~own] = self._bucket_vectors(places if kept is None else kept[places])
        return found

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

    def _ngram_sums(self, hashes: Hashes, out: Matrix | None = None) -> Matrix:
        """The sum of each word's buckets, added to its row of `out` if that is given."""
        starts, buckets = hashes
        out = np.zeros((len(starts) - 1, self.vector_size), np.float32) if out is None else out
        add_rows(out, starts, self._bucket_rows(buckets), self.ngram_rows, self.ngram_seed)
        if self._is_unchecked and first_not_finite(out) is not None:
            raise ValueError("the fastText model holds a number that is not finite")
        return out

    def _composed(self, own: Any, hashes: Hashes) -> Matrix:
        vectors = np.array(own, np.float32, order="C")
        if vectors.shape != (len(hashes.starts) - 1, self.vector_size):
            raise ValueError(f"vectors_vocab must have a row for each word, not {vectors.shape}")
        self._ngram_sums(hashes, out=vectors)
        vectors /= np.diff(hashes.starts).astype(np.float32)[:, None] + 1
        return vectors

    def _vectors_of(self, words: Sequence[Key]) -> Matrix:
        found = [self.get_index(word, -1) for word in words]
        unknown = [word for word, row in zip(words, found, strict=True) if row < 0]
        if unknown and not self.bucket:
            raise KeyError(f"Key '{unknown[0]}' not present, and the model has no n-grams")
        hashes = hash_words(unknown, self.min_n, self.max_n, self.bucket)
        made = self._ngram_sums(hashes)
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

    def _solve_own_rows(self, rows: list[int]) -> None:
        """Set these words' own rows so that composing gives the vectors that they now have."""
        if len(self.vectors_vocab) < len(self):
            self.recalc_char_ngram_buckets()
            self._grow_own_locks()
        self.vectors_vocab = writable(self.vectors_vocab, len(self))
        sums = self._ngram_sums(hashes := self._hashes(rows))
        self.vectors_vocab[rows] = self.vectors[rows] * (np.diff(hashes.starts)[:, None] + 1) - sums

    def _grow_own_locks(self) -> None:
        locks = self.vectors_vocab_lockf
        self.vectors_vocab_lockf = grown_locks(locks, len(self.vectors_vocab), len(self))

    def _keep_rows(self, rows: NDArray[np.intp]) -> None:
        self.vectors  # noqa: B018  (composed while the keys still match their rows)
        if len(self.vectors_vocab_lockf) == len(self) > 1:
            self.vectors_vocab_lockf = self.vectors_vocab_lockf[rows]
        super()._keep_rows(rows)
        self.vectors_vocab = self.vectors_vocab[rows]
        self.recalc_char_ngram_buckets()
