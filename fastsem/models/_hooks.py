"""Calling a model's callbacks."""

from collections.abc import Iterable

from fastsem.models.callbacks import CallbackAny2Vec, Checkpoint, StopTraining


class Hooks:
    def __init__(self, model: object, callbacks: Iterable[CallbackAny2Vec]) -> None:
        self._model, self._callbacks, self.stopped = model, list(callbacks), False
        self._checkpoints = [each for each in self._callbacks if isinstance(each, Checkpoint)]

    def call(self, name: str) -> None:
        for callback in self._callbacks:
            try:
                getattr(callback, name)(self._model)
            except StopTraining:
                self.stopped = True

    def start(self, resumed: bool) -> None:
        for checkpoint in self._checkpoints:
            checkpoint.start(self._model, resumed)

    def pause(self) -> None:
        for checkpoint in self._checkpoints:
            checkpoint.pause(self._model)
