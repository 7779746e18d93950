"""Hooks into training."""

import errno
import logging
import math
import os
import time
from typing import Any

from fastsem._checks import real_number
from fastsem.formats.files import FilePath, local_path

logger = logging.getLogger(__name__)


class CallbackAny2Vec:
    """Override any of these. No thread is training while they run, so they may change the model."""

    def on_train_begin(self, model: Any) -> None:
        """Called before the first epoch, and again by `resume`."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch reads the corpus."""

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch, whose mean loss is `model.loss_history[-1]`."""

    def on_train_end(self, model: Any) -> None:
        """Called after the last epoch, or after `StopTraining`."""


class StopTraining(Exception):
    """Raise it in a callback to end training there, without an error. `resume` can go on."""


class Checkpoint(CallbackAny2Vec):
    """Saves the model when training starts, then every so many seconds, and when it ends.

    To go on after a crash: `fastsem.load(path).resume(corpus, callbacks=[Checkpoint(path)])`.
    A new run refuses to replace another's file. A later save that fails is logged, and training
    goes on.
    """

    def __init__(self, path: FilePath, every: float = 600) -> None:
        self.path, self.every = path, real_number("every", every, least=0)
        self._saved_at = -math.inf

    def start(self, model: Any, resumed: bool) -> None:
        path = local_path(self.path)
        if not resumed and self._saved_at == -math.inf and path and os.path.exists(path):
            message = "Resume from this checkpoint, or delete it to start again"
            raise FileExistsError(errno.EEXIST, message, path)
        if not resumed:
            model.save(self.path)  # whatever is wrong with saving shows now
        self._saved_at = time.monotonic()

    def pause(self, model: Any) -> None:
        """Called every few seconds of training, when the model could be resumed."""
        if time.monotonic() - self._saved_at >= self.every:
            self.on_train_end(model)

    def on_train_end(self, model: Any) -> None:
        try:
            model.save(self.path)
        except OSError as error:
            logger.error("cannot save the checkpoint %s: %s", self.path, error)
        self._saved_at = time.monotonic()
