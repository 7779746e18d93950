"""The one loop of epochs, callbacks, checkpoints and resuming. A `Trainer` does the arithmetic."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from fastsem._util.progress import progress_bar
from fastsem.storage.saveload import SaveLoad
from fastsem.training.callbacks import CallbackAny2Vec, Checkpoint, CheckpointError, StopTraining


class Trainer(ABC):
    """One call of `train` or `resume`, for one kind of model. `run` says how far it has come."""

    run: Any  # a `Progress`

    @abstractmethod
    def open(self) -> None:
        """Get ready, and refuse a corpus that the run did not begin with."""

    @abstractmethod
    def train_epoch(self, show: Callable[[float], None], pause: Callable[[], None]) -> None:
        """Go on to the end of the epoch. `show` takes the epochs done so far. Call `pause` now and
        then, when the weights agree with `run`, so that a checkpoint can be saved."""

    @abstractmethod
    def close(self, is_finished: bool) -> None:
        """Called after the last epoch, or after a callback has stopped the run."""


class Resumable(SaveLoad):
    """A model that `run_epochs` trains, which keeps the state of its runs for `resume`."""

    _run: dict[str, Any] | None = None  # of a run that has not finished
    _finished: dict[str, Any] | None = None  # of the last that has
    _run_id: str | None = None  # what checkpoints know their run by
    # A corpus that could be read only once, and its encoding, until a run has used it.
    _spent: tuple[object, Any] | None = None
    _unsaved: ClassVar[tuple[str, ...]] = ("_spent",)

    def _forget_runs(self) -> None:
        self._run = self._finished = self._run_id = None

    def _kept(self, stream: object, encode: Callable[[], Any]) -> Any:
        if self._spent is None or self._spent[0] is not stream:
            self._spent = stream, encode()
        return self._spent[1]

    def _release(self, *given: object) -> None:
        if self._spent and any(self._spent[0] is each for each in given):
            self._spent = None


def run_epochs(
    model: Resumable,
    trainer: Trainer,
    callbacks: Iterable[CallbackAny2Vec],
    report_delay: float = 1.0,
) -> None:
    """Train until the run is finished, or a callback raises `StopTraining`."""
    hooks, run = _Hooks(model, callbacks), trainer.run

    def pause() -> None:
        model._run = run.state()
        hooks.pause()

    hooks.call("on_train_begin")
    resumed = run.has_begun
    trainer.open()
    hooks.start(run.state(), resumed)
    with progress_bar("Training", "epochs", run.epochs, report_delay) as show:
        while run.epoch < run.epochs and not hooks.stopped:
            if not run.is_within_epoch:
                hooks.call("on_epoch_begin")
            if hooks.stopped:
                break
            trainer.train_epoch(show, pause)
            run.end_epoch()
            model._run = run.state()
            show(run.epoch)
            hooks.call("on_epoch_end")
            hooks.pause()
    if is_finished := run.epoch == run.epochs:
        model._run, model._finished = None, run.state()
    trainer.close(is_finished)
    hooks.call("on_train_end")


class _Hooks:
    def __init__(self, model: Resumable, callbacks: Iterable[CallbackAny2Vec]) -> None:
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
            checkpoint._check(model, resumed)
        model._run = run
        if self._checkpoints and not (resumed and model._run_id):
            model._run_id = secrets.token_hex(8)
        for checkpoint in self._checkpoints:
            checkpoint._start(model)

    def pause(self) -> None:
        for checkpoint in self._checkpoints:
            checkpoint.pause(self._model)
