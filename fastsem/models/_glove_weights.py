"""GloVe's weights. `wv` holds the sums that users want, and is the only copy of the words' half."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastsem._memory import require_memory
from fastsem.models._reading import CorpusModel
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.training.network import as_locks
from fastsem.training.tiles import Floats, Side

_WORD_ARRAYS = "word_biases", "word_history"
_CONTEXT_ARRAYS = "context_vectors", "context_biases", "context_history"


class GloVeWeights(CorpusModel):
    vector_size: int
    random: np.random.RandomState
    initial_vectors: KeyedVectors | None
    word_biases: Floats
    word_history: Floats
    context_vectors: Floats
    context_biases: Floats
    context_history: Floats

    @property
    def word_vectors(self) -> Floats:
        """Read-only: change `wv.vectors` instead."""
        vectors = self._own_vectors()
        vectors.setflags(write=False)
        return vectors

    def _own_vectors(self) -> Floats:
        self._follow_wv()
        vectors = np.array(self.wv.vectors, np.float32)
        vectors -= self.context_vectors if self.summed else 0
        return vectors

    def _clear(self, contexts: int | None = None) -> None:
        """`contexts` is their number, if they are not the words themselves."""
        self.wv = KeyedVectors(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.summed = contexts is None
        self.loss_history: list[float] = []
        for name in _WORD_ARRAYS + _CONTEXT_ARRAYS:
            setattr(self, name, self._fresh(name, contexts or 0 if name in _CONTEXT_ARRAYS else 0))

    def _fresh(self, name: str, count: int) -> Floats:
        if name.endswith("history"):
            return np.ones((count, 2), np.float32)
        shape = (count, self.vector_size) if name.endswith("vectors") else (count,)
        return ((self.random.random(shape) - 0.5) / self.vector_size).astype(np.float32)

    def _add_words(self, counts: Mapping[Any, int]) -> None:
        known = len(self.wv)
        keys = [key for key in counts if key not in self.wv.key_to_index]
        size = 24 * (known + len(keys)) * self.vector_size  # both sides, and training's copies
        require_memory(size, "the weights", "lower vector_size or raise min_count")
        self.wv.add_vectors(keys, self._fresh("vectors", len(keys)))
        self._follow_wv()
        if self.summed:
            self.wv.vectors[known:] += self.context_vectors[known:]
        self.wv.allocate_vecattrs(["count"], [int])
        self.wv.expandos["count"][[self.wv.key_to_index[key] for key in counts]] += [
            *counts.values()
        ]
        for row, key in enumerate(keys, start=known):
            if self.initial_vectors is not None and key in self.initial_vectors.key_to_index:
                self.wv.vectors[row] = self.initial_vectors[key]
                if self.summed:
                    self.context_vectors[row] = self.wv.vectors[row] / 2
        self.initial_vectors = None  # it may be huge, and would be saved with the model

    def _follow_wv(self) -> None:
        """Keep a row of each array for each key, as `wv` adds, sorts and removes them."""
        moved, self.wv._former_rows = self.wv._former_rows, None
        for name in _WORD_ARRAYS + _CONTEXT_ARRAYS * self.summed:
            array = getattr(self, name)
            if moved is not None or len(array) < len(self.wv):
                rows = np.arange(len(array)) if moved is None else moved
                kept = np.flatnonzero(rows < len(array))
                setattr(self, name, self._fresh(name, len(self.wv)))
                getattr(self, name)[kept] = array[rows[kept]]

    def _sides(self) -> tuple[Side, Side]:
        vectors, locks = self._own_vectors(), as_locks("vectors_lockf", self.wv.vectors_lockf)
        for name in _WORD_ARRAYS + _CONTEXT_ARRAYS:
            setattr(self, name, np.require(getattr(self, name), np.float32, ["W"]))
        words = Side(vectors, self.word_biases, self.word_history, locks)
        locks = locks if self.summed else np.ones(1, np.float32)
        contexts = Side(self.context_vectors, self.context_biases, self.context_history, locks)
        words.check(len(self.wv), self.vector_size)
        contexts.check(len(self.wv if self.summed else self.context_biases), self.vector_size)
        return words, contexts

    def _publish(self, words: Side) -> None:
        words.vectors += self.context_vectors if self.summed else 0
        self.wv._fit_rows()
        moving = np.resize(words.locks, len(self.wv)) != 0  # or rounding would creep into the rest
        np.copyto(self.wv.vectors, words.vectors, where=moving[:, None])
