"""What `wv` holds after training: the input vectors, or their sums with the output vectors."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem.models._output_layer import OutputLayer
from fastsem.training.network import Matrix

CHOICES = "input", "summed"
#: Some consecutive words, and how far each of their vectors is to move.
Steps = Iterable[tuple[slice, Matrix]]

_ROWS = 1024  # at once, which then stay in the cache


class FinalVectors:
    """Sums in place, and takes the sum apart again before any more training. So the model keeps
    no third matrix, and edits to `wv` carry over into training.

    Each side is centred, since the direction that all its vectors share says nothing about a word.
    The outputs are then scaled to the inputs' length, which differs with the model and its rate.
    """

    def __init__(self, model: Any) -> None:
        self._model = model

    def join(self) -> None:
        model = self._model
        if model.final_vectors == "summed" and model._sum is None:
            OutputLayer(model).follow_words()
            inputs, outputs = _moments(model.wv.vectors), _moments(model.syn1neg)
            scale = model._output_weight * inputs[1] / outputs[1] if outputs[1] else 0.0
            model._sum = {"input_mean": inputs[0], "output_mean": outputs[0], "scale": scale}
            self._move(1)

    def part(self) -> None:
        if self._model._sum is not None:
            OutputLayer(self._model).follow_words()
            self._move(-1)
            self._model._sum = None

    def inputs(self, rows: list[int]) -> Matrix:
        """The input vectors of some words, whichever `wv` holds."""
        vectors: Matrix = self._model.wv.vectors[rows]
        if (added := self._model._sum) is not None:
            vectors = vectors - self._outputs(rows, 1) + added["input_mean"]
        return vectors

    def _outputs(self, rows: list[int] | slice, sign: int) -> Matrix:
        outputs: Matrix = self._model.syn1neg[rows] - self._model._sum["output_mean"]
        outputs *= sign * self._model._sum["scale"]
        return outputs

    def _move(self, sign: int) -> None:
        words = len(self._model.wv)
        parts = (slice(start, min(start + _ROWS, words)) for start in range(0, words, _ROWS))
        steps = ((rows, self._outputs(rows, sign)) for rows in parts)
        self._model._move_inputs(steps, -sign * self._model._sum["input_mean"])


def _moments(vectors: NDArray[np.float32]) -> tuple[Matrix, float]:
    """Their mean, and the root of their mean squared distance from it."""
    mean = vectors.mean(axis=0, dtype=np.float64)
    square = np.einsum("ij,ij->i", vectors, vectors).mean(dtype=np.float64)
    return mean.astype(np.float32), float(np.sqrt(max(square - mean @ mean, 0)))
