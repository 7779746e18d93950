"""Hooks into training."""

import errno
import logging
import math
import os
import time
from typing import Any

from fastsem._util.checks import real_number
from fastsem.formats.files import FilePath, local_path
from fastsem.storage.saveload import saved_attributes

logger = logging.getLogger("fastsem.models.callbacks")


class CallbackAny2Vec:
    """Override any of these. No thread is training while they run, so they may change the model."""

    def on_train_begin(self, model: Any) -> None:
        """Called with the `model` before its first epoch, and again by `resume`."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called with the `model` before each epoch reads the corpus."""

    def on_epoch_end(self, model: Any) -> None:
        """Called with the `model` after each epoch, whose mean loss is `model.loss_history[-1]`."""

    def on_train_end(self, model: Any) -> None:
        """Called with the `model` after its last epoch, or after `StopTraining`."""


class StopTraining(Exception):
    """Raise it in a callback to end training there, without an error. `resume` can go on."""


class CheckpointError(OSError):
    """The last checkpoint could not be saved. The trained `model` is here, to save elsewhere."""

    model: Any


class Checkpoint(CallbackAny2Vec):
    """Saves the model when training starts, then every so many seconds, and when it ends.

    To go on after a crash: `fastsem.load(path).resume(corpus, callbacks=[Checkpoint(path)])`.
    It never replaces the file of another run, unless this object saved it in an earlier `train` of
    the same model. A save that fails midway is logged, and training goes on; the last one raises
    `CheckpointError`.

    Args:
        path: Where to save.
        every: The seconds between saves.
    """

    _saved_run: str | None = None

    def __init__(self, path: FilePath, every: float = 600) -> None:
        self.path, self.every = path, real_number("every", every, least=0)
        self._saved_at = -math.inf

    def __repr__(self) -> str:
        return f"Checkpoint({self.path!r}, every={self.every:g})"

    def _check(self, model: Any, resumed: bool) -> None:
        """Refuse a file that is not this run's to replace."""
        if (saved := self._saved()) is None:
            return
        if (run := saved.get("_run_id")) is None:  # checkpoints of version 1 do not name theirs
            is_own = resumed and model._run_id is None and saved.get("_run") is not None
        else:
            is_own = run == model._run_id and (resumed or run == self._saved_run)
        if not is_own:
            message = "The file is another run's. Resume from it, delete it, or choose another path"
            raise FileExistsError(errno.EEXIST, message, os.fspath(self.path))

    def _start(self, model: Any) -> None:
        if (self._saved() or {}).get("_run_id") != model._run_id:
            model.save(self.path)  # whatever is wrong with saving shows now
        self._saved_at, self._saved_run = time.monotonic(), model._run_id

    def pause(self, model: Any) -> None:
        """Save the `model` if that is due. Called whenever training could be resumed from there."""
        if time.monotonic() - self._saved_at >= self.every:
            try:
                self.on_train_end(model)
            except CheckpointError as error:
                logger.error("%s", error)

    def on_train_end(self, model: Any) -> None:
        """Save the `model`, or raise `CheckpointError`."""
        try:
            if (self._saved() or {}).get("_run_id") not in (None, model._run_id):
                raise FileExistsError(errno.EEXIST, "another run has taken its place")
            model.save(self.path)
        except OSError as error:
            failure = CheckpointError(
                error.errno, f"cannot save the checkpoint {self.path}: {error.strerror or error}"
            )
            failure.model = model
            raise failure from error
        finally:
            self._saved_at = time.monotonic()

    def _saved(self) -> dict[str, Any] | None:
        """What the file says of its model, if there is a file."""
        if path := local_path(self.path):
            if not os.path.exists(path):
                return None
            return saved_attributes(path) if os.path.isfile(path) else {}
        try:
            return saved_attributes(self.path)
        except Exception:  # each kind of storage has its own error for a missing file
            return None
