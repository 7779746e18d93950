"""Calling a model's callbacks."""

import secrets
from collections.abc import Iterable
from typing import Any

from fastsem.models.callbacks import CallbackAny2Vec, Checkpoint, CheckpointError, StopTraining


class Hooks:
    def __init__(self, model: Any, callbacks: Iterable[CallbackAny2Vec]) -> None:
        self._model, self._callbacks, self.stopped = model, list(callbacks), False
        self._checkpoints = [each for each in self._callbacks if isinstance(each, Checkpoint)]

    def call(self, name: str) -> None:
        failure = None
        for callback in self._callbacks:
            try:
                getattr(callback, name)(self._model)
            except StopTraining:
                self.stopped = True
            except CheckpointError as error:  # another callback may yet save the model
                failure = error
        if failure:
            raise failure

    def start(self, run: dict[str, Any], resumed: bool) -> None:
        """Make `run` the model's unfinished one, unless its checkpoints would replace another's."""
        model = self._model
        for checkpoint in self._checkpoints:
            checkpoint.check(model, resumed)
        model._run = run
        if self._checkpoints and not (resumed and model._run_id):
            model._run_id = secrets.token_hex(8)
        for checkpoint in self._checkpoints:
            checkpoint.start(model)

    def pause(self) -> None:
        for checkpoint in self._checkpoints:
            checkpoint.pause(self._model)
