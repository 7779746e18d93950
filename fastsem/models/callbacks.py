"""Hooks into training."""

from typing import Any


class CallbackAny2Vec:
    """Override any of these. No thread is training while they run, so they may change the model."""

    def on_train_begin(self, model: Any) -> None:
        """Called before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch reads the corpus."""

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch, whose mean loss is `model.loss_history[-1]`."""

    def on_train_end(self, model: Any) -> None:
        """Called after the last epoch."""
