"""FastText's word vectors in a small part of the memory."""

import functools
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from fastsem._native.classify.predictor import Predictor, Texts
from fastsem._util.checks import whole_number
from fastsem.config import thread_count
from fastsem.formats import facebook
from fastsem.formats.files import Source
from fastsem.formats.finite import check_finite
from fastsem.models import _classifier_files as files
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.vectors.features import Features, run_on
from fastsem.vectors.ngrams import Matrix
from fastsem.vectors.norms import lengths, unit
from fastsem.vectors.quantized import QuantizedMatrix, QuantizedRows, Quantizer, blocks, quantize
from fastsem.vectors.search import Rows
from fastsem.vectors.table import Key, Vector

_SEARCHED_PART = 2  # dimensions for a byte, in the known words' vectors


class QuantizedFastTextKeyedVectors(KeyedVectors):
    """Read-only vectors for any word, from `FastTextKeyedVectors.quantize` or a .ftz file.

    Args:
        features: What the rows stand for.
        rows: The codes of the words' own rows, then of the buckets that were kept.

    Attributes:
        vectors: The known words' vectors, which are what queries search. They are composed and
            coded on first use, a block at a time, and indexing them decodes the rows asked for.
    """

    __module__ = "fastsem.models.fasttext"
    _unsaved = (*KeyedVectors._unsaved, "_embedder", "vectors")

    def __init__(self, features: Features, rows: QuantizedMatrix) -> None:
        super().__init__(rows.shape[1])
        self._features, self._rows = features, rows
        self.min_n, self.max_n, self.bucket = features.min_n, features.max_n, features.bucket
        self.index_to_key, self.next_index = features.words(), features.dictionary.word_count
        self.expandos["count"] = features.dictionary.counts[: len(self)].copy()
        del self.vectors, self.key_to_index

    @classmethod
    def _from_facebook(cls, saved: facebook.Model) -> "QuantizedFastTextKeyedVectors":
        return cls(Features.of(saved.dictionary, saved.header), QuantizedMatrix(*saved.inputs))

    def __getstate__(self) -> dict[str, Any]:
        return {"features": self._features, "rows": self._rows, "expandos": self.expandos}

    def __setstate__(self, state: dict[str, Any]) -> None:
        QuantizedFastTextKeyedVectors.__init__(self, state["features"], state["rows"])
        self.expandos = state["expandos"]

    def __repr__(self) -> str:
        size = f"{len(self):,} keys, {self.vector_size} dimensions"
        return f"<{type(self).__name__}: {size}, {self._rows.nbytes / 1e6:,.1f} MB of codes>"

    @functools.cached_property
    def vectors(self) -> Any:  # type: ignore[override]
        """See the class."""
        if not (keys := self.index_to_key):
            return np.empty((0, self.vector_size), np.float32)

        def composed(rows: Rows) -> Matrix:
            return self._vectors_of([keys[row] for row in rows.tolist()])

        return quantize(composed, len(keys), _SEARCHED_PART, True, thread_count(None))

    @functools.cached_property
    def _embedder(self) -> Predictor:
        return self._features.predictor(self._rows)

    def _row_store(self) -> Any:
        return QuantizedRows(self.vectors) if len(self) else super()._row_store()

    def _vectors_of(self, words: Sequence[Key]) -> Matrix:
        if unknown := [word for word in words if word not in self]:
            raise KeyError(f"Key '{unknown[0]}' not present, and the model has no n-grams")
        keys = self.index_to_key
        texts = [w if type(w) is str else keys[self.get_index(w)] for w in words]
        return run_on(Texts(texts), self._embedder.embed, None, True)[0]

    def __contains__(self, key: Key) -> bool:
        return bool(self.bucket and self.max_n and isinstance(key, str)) or self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> Vector:
        """The vector of any word in `key_or_keys`; for a list of words, a matrix."""
        if self._is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        return self._vectors_of(list(key_or_keys))

    def get_vector(self, key: Key, norm: bool = False) -> Vector:
        """Compose the vector of the word `key` from its codes, at length 1 if `norm`."""
        vector: Vector = self._vectors_of([key])[0]
        return unit(vector) if norm else vector

    def get_sentence_vector(self, sentence: Sequence[Key] | str) -> Vector:
        """Return the mean of the unit vectors of the words of `sentence`, a list or a string."""
        return self.get_mean_vector(sentence.split() if isinstance(sentence, str) else sentence)

    def save_facebook(self, path: Source) -> None:
        """Write a .ftz file at `path`, which Facebook's fastText and `fastsem.load` read."""
        features, dim = self._features, self.vector_size
        grams = features.bucket, features.min_n, features.max_n if features.bucket else 0
        kind = facebook.NEGATIVE, facebook.SKIP_GRAM
        header = facebook.Header(dim, 5, 5, 5, 5, 1, *kind, *grams, 100, 1e-4)
        files.write(path, header, features, self._rows, np.empty((0, dim), np.float32))

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        """Raise TypeError: `*_` and `**__` cannot change quantised vectors."""
        raise TypeError("quantised vectors cannot change: copy some with vectors_for_all")

    add_vector = add_vectors = resize_vectors = unit_normalize_all = _refuse
    intersect_word2vec_format = _keep_rows = _add_keys = _refuse


def quantize_subwords(wv: Any, cutoff: int | None, part_size: int) -> QuantizedFastTextKeyedVectors:
    """The buckets are coded first. Each word's own row then makes up for what they have lost, so
    that a known word's error is that of one row, divided by the number of its n-grams."""
    keys, hashes, threads = wv.index_to_key, wv._hashes(), thread_count(None)
    if not keys:
        raise ValueError("there are no vectors to quantise")
    if not set(map(type, keys)) <= {str}:
        raise TypeError("only vectors whose keys are strings can be quantised")
    check_finite("the vectors", keys, wv.vectors_vocab)
    kept = _useful_buckets(wv, hashes.buckets, cutoff)
    counts = np.asarray(wv.expandos.get("count", np.ones(len(keys))), np.int64)
    dictionary = facebook.Dictionary(
        facebook.spell(keys), counts, len(keys), int(counts.sum()), kept.astype(np.int32)
    )
    features = Features(dictionary, wv.min_n, wv.max_n, 1, wv.bucket)
    stored = functools.partial(wv._stored_rows, kept=kept)
    coder = Quantizer(stored, len(features), part_size, True, threads)
    coder.allow_longer(float(np.median(np.diff(hashes.starts))) + 1)
    codes = coder.encode(stored, len(features))
    embed = features.predictor(codes).embed

    def made_up(rows: Rows) -> Matrix:
        words = [keys[row] for row in rows.tolist()]
        found, sizes = run_on(Texts(words), embed, None, True)
        own: Matrix = codes[rows] + (wv[words] - found) * sizes[:, None].astype(np.float32)
        return own

    own = coder.encode(made_up, len(keys))
    codes.overwrite(own)
    return QuantizedFastTextKeyedVectors(features, codes)


def _useful_buckets(wv: Any, used: NDArray[np.integer], cutoff: int | None) -> NDArray[np.int64]:
    """Only those that known words use were trained. A cutoff keeps the ones that weigh most."""
    buckets, words = np.unique(used.astype(np.int64), return_counts=True)
    if cutoff is None:
        return buckets[words > 1]
    if not 0 < (cutoff := whole_number("cutoff", cutoff, 0)) < len(buckets):
        return buckets
    spans = blocks(len(buckets), wv.vector_size)
    weights = words * np.concatenate([lengths(wv._bucket_vectors(buckets[at])) for at in spans])
    return np.sort(buckets[np.argpartition(-weights, cutoff - 1)[:cutoff]])
