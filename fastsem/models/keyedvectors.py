"""KeyedVectors: what every model produces, and what vector files load as."""

import copy
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from fastsem._gensim import import_gensim
from fastsem.vectors.comparisons import Comparisons
from fastsem.vectors.evaluation import Evaluation
from fastsem.vectors.exchange import Exchange
from fastsem.vectors.table import Key, Vector, listed

__all__ = ["Doc2VecKeyedVectors", "EuclideanKeyedVectors", "KeyedVectors", "Word2VecKeyedVectors"]


class KeyedVectors(Comparisons, Evaluation, Exchange):
    """A vector for each key, with look-up, search, evaluation and files.

    Attributes:
        vectors: The matrix, a row for each key. Queries always see its present values.
        index_to_key: The keys, by row.
        key_to_index: The rows, by key.
        expandos: Attributes of the keys, such as "count", as arrays by row.
    """

    _gensim_names = tuple(
        f"gensim.models.keyedvectors.{prefix}KeyedVectors"
        for prefix in ("", "Word2Vec", "Euclidean", "WordEmbeddings")
    )

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """A new KeyedVectors with those of `keys` that have a vector here, in the order given.

        With `allow_inference`, that includes keys for which a subclass can make one up.
        """
        source = self if allow_inference else self.key_to_index
        chosen = [key for key in dict.fromkeys(listed(keys)) if key in source]
        subset = KeyedVectors(self.vector_size, dtype=self.vectors.dtype)
        subset.add_vectors(chosen, self[chosen], {"count": np.arange(len(chosen), 0, -1)})
        if self._numbers_as_text:
            subset._numbers_as_text = True
        rows = np.array([self.get_index(key, -1) for key in chosen], np.intp)
        for name, values in self.expandos.items() if copy_vecattrs else ():
            subset.expandos[name] = values[rows]
            subset.expandos[name][rows < 0] = 0
        return subset

    def word_vec(self, *args: Any, **kwargs: Any) -> Vector:
        _deprecated("word_vec", "get_vector")
        return self.get_vector(*args, **kwargs)

    def words_closer_than(self, word1: Key, word2: Key) -> list[Key]:
        _deprecated("words_closer_than", "closer_than")
        return self.closer_than(word1, word2)

    def init_sims(self, replace: bool = False) -> None:
        _deprecated("init_sims", "fill_norms or unit_normalize_all")
        (self.unit_normalize_all if replace else self.fill_norms)()

    def to_gensim(self) -> Any:
        """A copy, as gensim's own KeyedVectors."""
        gensim = import_gensim()
        other = gensim.models.KeyedVectors(self.vector_size)
        other.vectors, other.next_index = np.array(self.vectors, order="C"), self.next_index
        other.index_to_key, other.key_to_index = list(self.index_to_key), dict(self.key_to_index)
        other.expandos = copy.deepcopy({k: np.asarray(v) for k, v in self.expandos.items()})
        if hasattr(self, "vectors_lockf"):
            other.vectors_lockf = np.array(self.vectors_lockf, np.float32)
        return other

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        if "vocab" in state:
            state = _from_gensim_3(state)
        if len(state["vectors"]) != len(state["index_to_key"]):
            raise ValueError("its keys and its vectors differ in number")
        return {"next_index": 0, "mapfile_path": None, **state, "norms": None}


def _from_gensim_3(state: dict[str, Any]) -> dict[str, Any]:
    entries = state["vocab"]
    keys = sorted(entries, key=lambda key: entries[key].index)
    vectors = state["vectors"] if "vectors" in state else state["syn0"]
    expandos = {}
    for name in vars(entries[keys[0]]).keys() - {"index"} if keys else ():
        values = [getattr(entries[key], name, 0) for key in keys]
        ragged = isinstance(values[0], (list, np.ndarray))
        expandos[name] = np.fromiter(values, object) if ragged else np.array(values)
    return {
        "vector_size": vectors.shape[1],
        "vectors": vectors,
        "index_to_key": keys,
        "expandos": expandos,
    }


def _deprecated(old: str, new: str) -> None:
    warnings.warn(f"{old} is deprecated: use {new}", DeprecationWarning, stacklevel=3)


Word2VecKeyedVectors = Doc2VecKeyedVectors = EuclideanKeyedVectors = KeyedVectors
REAL = np.float32


def pseudorandom_weak_vector(
    size: int, seed_string: str | None = None, hashfxn: Callable[[str], int] = hash
) -> Vector:
    """Random numbers within +-0.5 / size, which follow from `seed_string` if there is one."""
    random = np.random.Generator(
        np.random.SFC64(hashfxn(seed_string) % 2**32 if seed_string else None)
    )
    return (random.random(size).astype(REAL) - 0.5) / size
