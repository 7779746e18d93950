"""GloVe's weights. `wv` holds the sums that users want, and is the only copy of the words' half."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastsem._util.memory import require_memory
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.training.network import as_locks
from fastsem.training.tiles import Floats, Side

_WORD_ARRAYS = "word_biases", "word_history"
_CONTEXT_ARRAYS = "context_vectors", "context_biases", "context_history"


class GloVeWeights:
    """Keeps a model's arrays in step with its `wv`."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def word_vectors(self) -> Floats:
        model = self._model
        self.follow_words()
        vectors = np.array(model.wv.vectors, np.float32)
        vectors -= model.context_vectors if model.summed else 0
        return vectors

    def clear(self, contexts: int | None = None) -> None:
        """`contexts` is their number, if they are not the words themselves."""
        model = self._model
        model.wv = KeyedVectors(model.vector_size)
        model.wv.vectors_lockf = np.ones(1, np.float32)
        model.summed = contexts is None
        model.loss_history = []
        for name in _WORD_ARRAYS + _CONTEXT_ARRAYS:
            setattr(model, name, self._fresh(name, contexts or 0 if name in _CONTEXT_ARRAYS else 0))

    def _fresh(self, name: str, count: int) -> Floats:
        model = self._model
        if name.endswith("history"):
            return np.ones((count, 2), np.float32)
        shape = (count, model.vector_size) if name.endswith("vectors") else (count,)
        return np.asarray((model.random.random(shape) - 0.5) / model.vector_size, np.float32)

    def add_words(self, counts: Mapping[Any, int]) -> None:
        model = self._model
        known = len(model.wv)
        keys = [key for key in counts if key not in model.wv.key_to_index]
        size = 24 * (known + len(keys)) * model.vector_size  # both sides, and training's copies
        require_memory(size, "the weights", "lower vector_size or raise min_count")
        model.wv.add_vectors(keys, self._fresh("vectors", len(keys)))
        self.follow_words()
        if model.summed:
            model.wv.vectors[known:] += model.context_vectors[known:]
        model.wv.allocate_vecattrs(["count"], [int])
        model.wv.expandos["count"][[model.wv.key_to_index[key] for key in counts]] += [
            *counts.values()
        ]
        for row, key in enumerate(keys, start=known):
            if model.initial_vectors is not None and key in model.initial_vectors.key_to_index:
                model.wv.vectors[row] = model.initial_vectors[key]
                if model.summed:
                    model.context_vectors[row] = model.wv.vectors[row] / 2
        model.initial_vectors = None  # it may be huge, and would be saved with the model

    def follow_words(self) -> None:
        """Keep a row of each array for each key, as `wv` adds, sorts and removes them."""
        model = self._model
        moved, model.wv._former_rows = model.wv._former_rows, None
        for name in _WORD_ARRAYS + _CONTEXT_ARRAYS * model.summed:
            array = getattr(model, name)
            if moved is not None or len(array) < len(model.wv):
                rows = np.arange(len(array)) if moved is None else moved
                kept = np.flatnonzero(rows < len(array))
                setattr(model, name, self._fresh(name, len(model.wv)))
                getattr(model, name)[kept] = array[rows[kept]]

    def sides(self) -> tuple[Side, Side]:
        model = self._model
        vectors, locks = self.word_vectors(), as_locks("vectors_lockf", model.wv.vectors_lockf)
        for name in _WORD_ARRAYS + _CONTEXT_ARRAYS:
            setattr(model, name, np.require(getattr(model, name), np.float32, ["W"]))
        words = Side(vectors, model.word_biases, model.word_history, locks)
        locks = locks if model.summed else np.ones(1, np.float32)
        contexts = Side(model.context_vectors, model.context_biases, model.context_history, locks)
        words.check(len(model.wv), model.vector_size)
        contexts.check(len(model.wv if model.summed else model.context_biases), model.vector_size)
        return words, contexts

    def publish(self, words: Side) -> None:
        model = self._model
        words.vectors += model.context_vectors if model.summed else 0
        model.wv._fit_rows()
        moving = np.resize(words.locks, len(model.wv)) != 0  # or rounding would creep into the rest
        np.copyto(model.wv.vectors, words.vectors, where=moving[:, None])
